"""What a head is, and what it is given."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from btgdecoder.neural.heads import Heads
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.neural.training.row_layout import Arrays, Shapes
from btgdecoder.neural.training.tally import Tallies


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
    """A loss on the gap vectors, with its parameters. Threads share it, so it never changes."""

    columns: range  # Its own of the gap vectors, which widen to have them. In steps of UNITS.
    scores: tuple[str, ...] = ()  # What it gives the search.
    tables: tuple[str, ...] = ()  # Its arrays of vectors that move only when marked as touched.

    def __init__(self, data: TrainingData) -> None:
        self.data = data

    def shapes(self) -> Shapes:
        """Its arrays that `encoder.parameter_shapes` lacks, or has in another shape."""
        return {}

    @abstractmethod
    def initialize(self, parameters: Arrays, speeds: Arrays, rng: np.random.Generator) -> None:
        """Set its parameters that do not start at 0, and multiples of the learning rate."""

    @abstractmethod
    def examples(self, batch: Batch, rng: np.random.Generator) -> Any:
        """What the alignment says about a batch."""

    @abstractmethod
    def add_gradient(self, examples: Any, encoded: Encoded) -> Tallies:
        """As far back as the gap vectors. The tallies make its held-out report."""
