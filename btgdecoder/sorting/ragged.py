"""Rows of different lengths in one flat array: row i is `values[starts[i]:starts[i + 1]]`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inner


class Ragged(NamedTuple):
    values: np.ndarray
    starts: np.ndarray  # int64

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def row(self, number: int) -> list[int]:
        return self.values[self.starts[number] : self.starts[number + 1]].tolist()


def starts_of(lengths: np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def from_columns(*columns: np.ndarray) -> Ragged:
    values = np.stack(columns, axis=1, dtype=np.int32).ravel()
    return Ragged(values, np.arange(0, len(values) + 1, len(columns), dtype=np.int64))


def take_spans(values: np.ndarray, firsts: np.ndarray, lengths: np.ndarray) -> Ragged:
    starts = starts_of(lengths)
    taken = np.empty(starts[-1], values.dtype)
    _copy_spans(values, np.ascontiguousarray(firsts, np.int64), np.diff(starts), taken, starts)
    return Ragged(taken, starts)


def take_rows(rows: Ragged, chosen: np.ndarray) -> Ragged:
    firsts = rows.starts[chosen]
    return take_spans(rows.values, firsts, rows.starts[chosen + 1] - firsts)


def end_to_end(parts: Sequence[Ragged]) -> Ragged:
    """The rows of the first part, then those of the second, and so on."""
    lengths = np.concatenate([part.lengths for part in parts])
    return Ragged(np.concatenate([part.values for part in parts]), starts_of(lengths))


def side_by_side(*parts: Ragged) -> Ragged:
    """Each row of the first part, continued by the same row of the others."""
    starts = np.sum([part.starts for part in parts], axis=0)
    values, places = np.empty(starts[-1], parts[0].values.dtype), starts[:-1].copy()
    for part in parts:
        lengths = part.lengths
        _copy_spans(part.values, part.starts, lengths, values, places)
        places += lengths
    return Ragged(values, starts)


@inner
def _copy_spans(
    values: np.ndarray,
    firsts: np.ndarray,
    lengths: np.ndarray,
    copy: np.ndarray,
    places: np.ndarray,
) -> None:
    for span in range(len(lengths)):
        first, place = firsts[span], places[span]
        for offset in range(lengths[span]):
            copy[place + offset] = values[first + offset]
