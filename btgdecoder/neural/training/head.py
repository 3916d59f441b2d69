"""What a head is, and the layer that several are made of."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from btgdecoder.kernels import inlined
from btgdecoder.neural.heads import UNITS, ZERO, Heads
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.neural.training.row_layout import Arrays, Shapes
from btgdecoder.neural.training.tally import Tallies

OUTPUT_SPREAD = 0.05  # Of a row of `outputs`, at the start.
NEGLIGIBLE = 3e-4  # Most spans have a smaller slope, and skipping them saves most of the time.


class Scored(NamedTuple):
    """For kernels: the heads' arrays and gap vectors, or the gradient of the loss by them."""

    heads: Heads
    gaps: np.ndarray


class Encoded(NamedTuple):
    """A batch after the encoder's pass. A head reads the first two fields, and adds to the rest."""

    parameters: Arrays
    gaps: np.ndarray  # [sentence, gap, unit]
    gradient: Arrays
    gap_gradient: np.ndarray
    touched: Arrays  # By table, indexed as its vectors are.

    def scored(self) -> tuple[Scored, Scored]:
        """The values and their gradient."""
        values, gradient = (
            Heads(*(arrays[name] for name in Heads._fields))
            for arrays in (self.parameters, self.gradient)
        )
        return Scored(values, self.gaps), Scored(gradient, self.gap_gradient)


class Head(ABC):
    """A loss on the gap vectors, with its parameters. Threads share it, so it keeps no state."""

    columns: range  # Its own of the gap vectors, which widen to have them. In steps of UNITS.
    scores: dict[str, float] = {}  # What it gives the search, with default weights.
    tables: tuple[str, ...] = ()  # Its arrays of vectors that move only when marked as touched.

    def shapes(self, data: TrainingData) -> Shapes:
        """Its arrays that `encoder.parameter_shapes` lacks, or has in another shape."""
        return {}

    @abstractmethod
    def initialize(
        self, data: TrainingData, parameters: Arrays, speeds: Arrays, rng: np.random.Generator
    ) -> None:
        """Set its parameters that do not start at 0, and multiples of the learning rate."""

    @abstractmethod
    def examples(self, data: TrainingData, batch: Batch, rng: np.random.Generator) -> Any:
        """What the alignment says about a batch."""

    @abstractmethod
    def add_gradient(self, examples: Any, encoded: Encoded) -> Tallies:
        """As far back as the gap vectors. The tallies make its held-out report."""


@inlined
def through_output(
    heads: Heads, gradient: Heads, output: int, slope: np.float32, hidden: np.ndarray
) -> None:
    """Back from an output through its rectified units, which become the gradient by their input."""
    gradient.output_bias[output] += slope
    add_scaled(gradient.outputs[output], hidden, slope)
    for unit in range(UNITS):
        hidden[unit] = slope * heads.outputs[output, unit] if hidden[unit] > 0 else ZERO


@inlined
def add(total: np.ndarray, vector: np.ndarray) -> None:
    for unit in range(UNITS):
        total[unit] += vector[unit]


@inlined
def add_scaled(total: np.ndarray, vector: np.ndarray, factor: np.float32) -> None:
    for unit in range(UNITS):
        total[unit] += factor * vector[unit]
