"""The encoder while it learns: its parameters, and the gradient of one batch."""

from __future__ import annotations

import math

import numpy as np

from btgdecoder.reordering.encoder import heads, lstm
from btgdecoder.reordering.encoder.adam import SHARDS, Adam
from btgdecoder.reordering.encoder.backward import add_rows, backpropagate, transpose_recurrent
from btgdecoder.reordering.encoder.choices import mark_targets
from btgdecoder.reordering.encoder.data import LONGEST_SENTENCE, Batch, TrainingData
from btgdecoder.reordering.encoder.heads import UNITS, Heads
from btgdecoder.reordering.encoder.losses import (
    Scored,
    add_choice_loss,
    add_reordering_losses,
    make_workspace,
)
from btgdecoder.reordering.encoder.network import (
    embed,
    encode,
    make_network,
    make_pass,
    parameter_shapes,
)
from btgdecoder.reordering.encoder.products import aligned_zeros
from btgdecoder.reordering.model import UNKNOWN
from btgdecoder.reordering.word_vectors import WordVectors

WIDTH = 96
_WEIGHT_DECAY = 0.03
_WORD_SPEED = 2  # Source vectors seldom get a gradient, so they take longer steps.
# A target word seen less often than this learns more slowly, or it would learn its sentences.
_COMMON = 2000
_DROPOUT = 0.2
_WORD_DROPOUT = 3  # A word seen n times is hidden with odds of this to n.
_SPARSE = ("words", "spellings", "targets")


class EncoderLearner:
    batch_words = 320
    learning_rate = 0.007

    def __init__(self, data: TrainingData, rng: np.random.Generator, width: int = WIDTH) -> None:
        self._data = data
        sizes = len(data.source_vocabulary), len(data.target_vocabulary), len(data.characters)
        self._shapes = parameter_shapes(*sizes, width)
        # All the parameters are views of one matrix, so that one optimiser serves.
        counts = [-(-math.prod(shape) // UNITS) for shape in self._shapes.values()]
        ends = np.cumsum(counts).tolist()
        self._rows = {
            name: slice(end - count, end) for name, count, end in zip(self._shapes, counts, ends)
        }
        matrix = aligned_zeros(ends[-1], UNITS)
        self.parameters = self._views(matrix)
        _initialize(self.parameters, rng)
        self.optimizer = Adam(matrix, list(aligned_zeros(SHARDS, *matrix.shape)), _WEIGHT_DECAY)
        for name in ("words", "spellings"):
            self.optimizer.speeds[self._rows[name]] = _WORD_SPEED
        target_speeds = np.sqrt(np.minimum(data.target_counts / _COMMON, 1))
        self.optimizer.speeds[self._rows["targets"]] = np.repeat(target_speeds, 3)
        self.gradients = [self._views(gradient) for gradient in self.optimizer.gradients]
        self.refresh()
        # Sentences of one word need the most rows.
        self._passes = [make_pass(self._network, 1, self.batch_words) for _ in range(SHARDS)]
        self._workspaces = [make_workspace(LONGEST_SENTENCE) for _ in range(SHARDS)]

    def start_from(self, source: WordVectors | None, target: WordVectors | None) -> None:
        """Only the source words are inputs here."""
        if source is not None:
            words = self.parameters["words"]  # The matrix's first rows.
            self.optimizer.decay_toward(source.copy_into(words, self._data.source_vocabulary))

    def _views(self, matrix: np.ndarray) -> dict[str, np.ndarray]:
        return {
            name: matrix[self._rows[name]].ravel()[: math.prod(shape)].reshape(shape)
            for name, shape in self._shapes.items()
        }

    def refresh(self) -> None:
        """Call after the parameters change."""
        self._network = make_network(self.parameters)
        self._transposed = transpose_recurrent(self.parameters)

    def add_gradient(
        self, shard: int, batch: Batch, rng: np.random.Generator, dropout: bool = True
    ) -> np.ndarray:
        """Give a shard the gradient of a batch's loss. Returns the tally (see `tally`)."""
        data, network, length, size = self._data, self._network, batch.length, len(batch.offsets)
        done, work, gradient = self._passes[shard], self._workspaces[shard], self.gradients[shard]
        positions = (np.arange(length)[:, None] + batch.offsets).ravel()
        words, spellings = data.source_words[positions], data.spellings(positions)
        choices = data.phrase_pairs.draw(batch.offsets, length, rng)
        inputs = done.inputs[: len(words)]
        mask = np.ones_like(inputs)
        if dropout:
            counts = data.source_counts[words]
            words[rng.random(len(words)) * (counts + _WORD_DROPOUT) < _WORD_DROPOUT] = UNKNOWN
            mask *= (rng.random(inputs.shape, np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
        embed(network, words, spellings, inputs)
        inputs *= mask
        encode(network, done, length, size)

        values = Scored(network.heads, done.gaps[: (length + 1) * size])
        slopes = Scored(
            Heads(*(gradient[name] for name in Heads._fields)), np.zeros_like(values.gaps)
        )
        work.tally[:] = 0
        add_reordering_losses(work, values, slopes, data.evidence, batch.offsets)
        touched = self.optimizer.touched[shard]
        add_choice_loss(work, values, slopes, choices, data.target_words, length)

        by_input = backpropagate(
            self.parameters, self._transposed, done, slopes.gaps, size, gradient
        )
        by_input *= mask
        add_rows(gradient["words"], words[:, None], by_input)
        add_rows(gradient["spellings"], spellings, by_input)
        for name, rows in self._rows.items():
            if name not in _SPARSE:
                touched[rows] = True
        touched[self._rows["words"]][words] = touched[self._rows["spellings"]][spellings] = True
        mark_targets(touched[self._rows["targets"]].reshape(-1, 3), choices, data.target_words)
        return work.tally.copy()

    def evaluate(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        tally = self.add_gradient(0, batch, rng, dropout=False)
        self.optimizer.discard(0)
        return tally


def _initialize(parameters: dict[str, np.ndarray], rng: np.random.Generator) -> None:
    spreads = {"words": 0.1, "spellings": 0.1, "outputs": 0.05}
    for name, array in parameters.items():
        if name.endswith(("input", "recurrent", "projection")):
            spreads[name] = 1 / math.sqrt(array.shape[-2])
        if name in spreads:
            array[:] = rng.normal(0, spreads[name], array.shape)
    for name in ("lower_bias", "upper_bias"):
        parameters[name].reshape(2, 4, -1)[:, lstm.FORGET] = 1
    parameters["output_bias"][heads.INVERSION] = -4  # Or nearly every tree would invert something.
