"""The encoder while it learns, for any list of heads."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels.matmul import aligned_zeros, quantized
from btgdecoder.neural import lstm
from btgdecoder.neural.encoder import (
    MATRICES,
    embed,
    encode,
    make_network,
    make_pass,
    parameter_shapes,
)
from btgdecoder.neural.heads import GAP_WIDTH
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.neural.supervision.word_vectors import WordVectors
from btgdecoder.neural.training.adam import SLOTS, Adam
from btgdecoder.neural.training.backward import add_rows, backpropagate, transpose_recurrent
from btgdecoder.neural.training.head import Encoded, Head
from btgdecoder.neural.training.loop import Learner
from btgdecoder.neural.training.row_layout import Arrays, RowLayout
from btgdecoder.neural.training.tally import Tallies, add_up
from btgdecoder.storage.model_file import UNKNOWN

_WEIGHT_DECAY = 0.03
_WORD_SPEED = 2  # Source vectors seldom get a gradient, so they take longer steps.
_DROPOUT = 0.2
_WORD_DROPOUT = 3  # A word seen n times is hidden with odds of this to n.
_FEW_WORDS = 1_000_000  # A smaller corpus gains from twice the steps.
_INPUTS = "words", "spellings"


class EncoderSize(NamedTuple):
    lstm_width: int  # Each way. A multiple of 16.
    word_width: int
    passes: int


class EncoderLearner(Learner):
    name, learning_rate, batch_words = "Encoder", 0.007, 320

    def __init__(
        self,
        data: TrainingData,
        heads: Sequence[type[Head]],
        size: EncoderSize,
        rng: np.random.Generator,
        vectors: WordVectors | None = None,
    ) -> None:
        self._data, self._heads, self._dropout = data, [head(data) for head in heads], True
        first, end = min(x.columns.start for x in heads), max(x.columns.stop for x in heads)
        self._columns, self._gap_width = slice(first, end), max(end, GAP_WIDTH)
        if data.source_counts.sum() < _FEW_WORDS:
            self.batch_words //= 2
        self._layout = layout = self._lay_out(size)
        matrix = aligned_zeros(layout.rows, layout.width)
        self.optimizer = optimizer = Adam(matrix, _WEIGHT_DECAY)
        self.parameters = layout.arrays(matrix)
        self.gradients = [layout.arrays(gradient) for gradient in optimizer.gradients]
        self._touched = [layout.by_vector(touched) for touched in optimizer.touched]
        self._initialize(layout.by_vector(optimizer.speeds), rng)
        if vectors is not None:
            anchors = vectors.copy_into(self.parameters["words"], data.source_vocabulary)
            optimizer.decay_toward(anchors.reshape(-1, layout.width))  # They are the first rows.
        self.refresh()
        # Sentences of one word need the most rows.
        self._passes = [make_pass(self._network, 1, self.batch_words) for _ in range(SLOTS)]

    def _lay_out(self, size: EncoderSize) -> RowLayout:
        data, width = self._data, size.lstm_width
        words, characters = len(data.source_vocabulary), len(data.characters)
        shapes = parameter_shapes(words, None, characters, width, size.word_width) | {
            "projection": (2 * width, self._gap_width),
            "projection_bias": (self._gap_width,),
        }
        for head in self._heads:
            shapes |= head.shapes()
        return RowLayout(shapes, {*_INPUTS, *(name for x in self._heads for name in x.tables)})

    def _initialize(self, speeds: Arrays, rng: np.random.Generator) -> None:
        for name, array in self.parameters.items():
            if name in _INPUTS:
                array[:], speeds[name][:] = rng.normal(0, 0.1, array.shape), _WORD_SPEED
            elif name.endswith(("_input", "_recurrent", "projection")):
                array[:] = rng.normal(0, 1 / math.sqrt(array.shape[-2]), array.shape)
        for name in ("lower_bias", "upper_bias"):
            self.parameters[name].reshape(2, 4, -1)[:, lstm.FORGET] = 1
        for head in self._heads:
            head.initialize(self.parameters, speeds, rng)

    def arrays(self) -> Arrays:
        """As a model's file holds them."""
        matrices = {name: quantized(self.parameters[name]) for name in MATRICES}
        return self.parameters | matrices | {"characters": self._data.characters}

    def refresh(self) -> None:
        self._network = make_network(self._in_use(self.parameters))
        self._transposed = transpose_recurrent(self.parameters)

    def evaluate(self, batches: Iterable[Batch], rng: np.random.Generator) -> Tallies:
        self._dropout = False
        tallies = super().evaluate(batches, rng)
        self._dropout = True
        return tallies

    def add_gradient(self, slot: int, batch: Batch, rng: np.random.Generator) -> Tallies:
        done, gradient, touched = self._passes[slot], self.gradients[slot], self._touched[slot]
        examples = [head.examples(batch, rng) for head in self._heads]
        words, spellings, mask = self._read(batch, rng)
        size = len(batch.offsets)

        embed(self._network, words, spellings, done.inputs)
        done.inputs[: len(words)] *= mask
        encode(self._network, done, batch.length, size)
        gaps = np.zeros((size, batch.length + 1, self._gap_width), np.float32)
        gaps.reshape(-1, self._gap_width)[:, self._columns] = done.gaps[: len(words) + size]
        encoded = Encoded(self.parameters, gaps, gradient, np.zeros_like(gaps), touched)

        tallies = add_up(x.add_gradient(own, encoded) for x, own in zip(self._heads, examples))

        by_gap = encoded.gap_gradient[..., self._columns]
        by_input = mask * backpropagate(
            self._in_use(self.parameters), self._transposed, done, by_gap, self._in_use(gradient)
        )
        for name, ids in zip(_INPUTS, (words[:, None], spellings)):
            add_rows(gradient[name], ids, by_input)
            touched[name][ids] = True
        for name in touched.keys() - self._layout.tables:
            touched[name][:] = True
        return tallies

    def _in_use(self, arrays: Arrays) -> Arrays:
        """Columns that no head reads stay in the file, but take no time."""
        names = "projection", "projection_bias"
        return arrays | {name: arrays[name][..., self._columns] for name in names}

    def _read(self, batch: Batch, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """A batch's words and spellings, in the LSTM's order, and the inputs' dropout mask."""
        positions = (np.arange(batch.length)[:, None] + batch.offsets).ravel()
        words = self._data.source_words[positions]
        mask = np.ones((len(words), self.parameters["words"].shape[1]), np.float32)
        if self._dropout:
            counts = self._data.source_counts[words]
            words[rng.random(len(words)) * (counts + _WORD_DROPOUT) < _WORD_DROPOUT] = UNKNOWN
            mask *= (rng.random(mask.shape, np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
        return words, self._data.spellings(positions), mask
