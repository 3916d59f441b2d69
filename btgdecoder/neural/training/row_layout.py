"""Named arrays as views of one matrix, so that one optimiser serves them all."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable

import numpy as np

Arrays = dict[str, np.ndarray]
Shapes = dict[str, tuple[int, ...]]


class RowLayout:
    """The vectors of `tables` fill whole rows, so that each can move by itself."""

    def __init__(self, shapes: Shapes, tables: Collection[str]) -> None:
        self.shapes, self.tables = shapes, tables
        self.width = math.gcd(*(shapes[name][-1] for name in tables))
        self._ends = np.cumsum([-(-math.prod(shape) // self.width) for shape in shapes.values()])
        self.rows = int(self._ends[-1])

    def arrays(self, matrix: np.ndarray) -> Arrays:
        return {
            name: rows.ravel()[: math.prod(self.shapes[name])].reshape(self.shapes[name])
            for name, rows in self._split(matrix)
        }

    def by_vector(self, by_row: np.ndarray) -> Arrays:
        """Views of a value for each row. A table's is indexed as its vectors are."""
        return {
            name: own.reshape(*self.shapes[name][:-1], -1) if name in self.tables else own
            for name, own in self._split(by_row)
        }

    def _split(self, rows: np.ndarray) -> Iterable[tuple[str, np.ndarray]]:
        return zip(self.shapes, np.split(rows, self._ends[:-1]))
