"""The rows of a table, whatever its format."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from btgdecoder.storage.lines import MAX_LINE_CHARACTERS

TOP_ROWS = 20  # A header is among these.
_SAMPLE_ROWS = 1000


class Row(NamedTuple):
    number: int  # Of its first line.
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        return [position for position, cell in enumerate(self.cells) if cell.strip()]

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""

    def __str__(self) -> str:
        text = ", ".join(self.cells[position] for position in self.filled)
        return repr(text if len(text) <= 80 else text[:77] + "...")


def sample(rows: Iterable[Row]) -> Iterator[Row]:
    """The first rows that have text; fewer if they are huge."""
    size = 0
    for row in itertools.islice((row for row in rows if row.filled), _SAMPLE_ROWS):
        yield row
        size += len(row.cells) + sum(map(len, row.cells))
        if size > MAX_LINE_CHARACTERS:
            return


def mostly(test: Callable[[str], object], rows: Iterable[Row], position: int) -> bool:
    """Whether most of the text in a column passes a test."""
    cells = [cell for row in rows if (cell := row.cell(position))]
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)
