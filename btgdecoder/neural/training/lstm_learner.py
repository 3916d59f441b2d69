"""The encoder while it learns, whatever its heads are for: parameters, and both passes."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels.matmul import aligned_zeros
from btgdecoder.neural import lstm
from btgdecoder.neural.encoder import embed, encode, make_network, make_pass
from btgdecoder.neural.heads import UNITS, Heads
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.neural.supervision.word_vectors import WordVectors
from btgdecoder.neural.training.adam import SHARDS, Adam
from btgdecoder.neural.training.backward import add_rows, backpropagate, transpose_recurrent
from btgdecoder.neural.training.losses import Scored
from btgdecoder.storage.model_file import UNKNOWN

_WEIGHT_DECAY = 0.03
_WORD_SPEED = 2  # Source vectors seldom get a gradient, so they take longer steps.
_DROPOUT = 0.2
_WORD_DROPOUT = 3  # A word seen n times is hidden with odds of this to n.
_SPARSE = ("words", "spellings", "targets")


class Encoded(NamedTuple):
    """A batch after the forward pass. Its losses read `values` and add to `slopes`."""

    values: Scored
    slopes: Scored
    words: np.ndarray
    spellings: np.ndarray
    mask: np.ndarray


class LstmLearner(ABC):
    batch_words = 320
    learning_rate = 0.007

    def __init__(
        self, data: TrainingData, shapes: dict[str, tuple[int, ...]], rng: np.random.Generator
    ) -> None:
        self._data, self._shapes = data, shapes
        # All the parameters are views of one matrix, so that one optimiser serves.
        counts = [-(-math.prod(shape) // UNITS) for shape in shapes.values()]
        ends = np.cumsum(counts).tolist()
        self._rows = {name: slice(end - n, end) for name, n, end in zip(shapes, counts, ends)}
        matrix = aligned_zeros(ends[-1], UNITS)
        self.parameters = self._views(matrix)
        _initialize(self.parameters, rng)
        self.optimizer = Adam(matrix, list(aligned_zeros(SHARDS, *matrix.shape)), _WEIGHT_DECAY)
        for name in ("words", "spellings"):
            self.optimizer.speeds[self._rows[name]] = _WORD_SPEED
        self.gradients = [self._views(gradient) for gradient in self.optimizer.gradients]
        self.refresh()
        # Sentences of one word need the most rows.
        self._passes = [make_pass(self._network, 1, self.batch_words) for _ in range(SHARDS)]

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

    @abstractmethod
    def add_gradient(
        self, shard: int, batch: Batch, rng: np.random.Generator, dropout: bool = True
    ) -> np.ndarray:
        """Give a shard the gradient of a batch's loss. Returns the tally (see `tally`)."""

    def evaluate(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        tally = self.add_gradient(0, batch, rng, dropout=False)
        self.optimizer.discard(0)
        return tally

    def _forward(
        self, shard: int, batch: Batch, rng: np.random.Generator, dropout: bool
    ) -> Encoded:
        data, network, done, size = (
            self._data,
            self._network,
            self._passes[shard],
            len(batch.offsets),
        )
        positions = (np.arange(batch.length)[:, None] + batch.offsets).ravel()
        words, spellings = data.source_words[positions], data.spellings(positions)
        inputs = done.inputs[: len(words)]
        mask = np.ones_like(inputs)
        if dropout:
            counts = data.source_counts[words]
            words[rng.random(len(words)) * (counts + _WORD_DROPOUT) < _WORD_DROPOUT] = UNKNOWN
            mask *= (rng.random(inputs.shape, np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
        embed(network, words, spellings, inputs)
        inputs *= mask
        encode(network, done, batch.length, size)
        values = Scored(network.heads, done.gaps[: (batch.length + 1) * size])
        by_heads = Heads(*(self.gradients[shard][name] for name in Heads._fields))
        return Encoded(values, Scored(by_heads, np.zeros_like(values.gaps)), words, spellings, mask)

    def _backward(self, shard: int, batch: Batch, encoded: Encoded) -> None:
        done, gradient, size = self._passes[shard], self.gradients[shard], len(batch.offsets)
        by_input = encoded.mask * backpropagate(
            self.parameters, self._transposed, done, encoded.slopes.gaps, size, gradient
        )
        touched = self.optimizer.touched[shard]
        for name, rows in self._rows.items():
            if name not in _SPARSE:
                touched[rows] = True
        for name, ids in (("words", encoded.words[:, None]), ("spellings", encoded.spellings)):
            add_rows(gradient[name], ids, by_input)
            touched[self._rows[name]][ids] = True


def _initialize(parameters: dict[str, np.ndarray], rng: np.random.Generator) -> None:
    spreads = {"words": 0.1, "spellings": 0.1, "outputs": 0.05}
    for name, array in parameters.items():
        if name.endswith(("input", "recurrent", "projection")):
            spreads[name] = 1 / math.sqrt(array.shape[-2])
        if name in spreads:
            array[:] = rng.normal(0, spreads[name], array.shape)
    for name in ("lower_bias", "upper_bias"):
        parameters[name].reshape(2, 4, -1)[:, lstm.FORGET] = 1
