"""Rows of different lengths in one flat array: row i is `values[starts[i]:starts[i + 1]]`."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inner


class Ragged(NamedTuple):
    values: np.ndarray
    starts: np.ndarray  # int64


def starts_of(lengths: np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def take_rows(rows: Ragged, chosen: np.ndarray) -> Ragged:
    starts = starts_of(np.diff(rows.starts)[chosen])
    taken = Ragged(np.empty(starts[-1], rows.values.dtype), starts)
    _copy_rows(rows, chosen, taken.values)
    return taken


@inner
def _copy_rows(rows: Ragged, chosen: np.ndarray, values: np.ndarray) -> None:
    filled = 0
    for row in chosen:
        for position in range(rows.starts[row], rows.starts[row + 1]):
            values[filled] = rows.values[position]
            filled += 1
