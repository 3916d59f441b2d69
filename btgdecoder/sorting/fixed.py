"""Sorting and grouping more rows than memory holds.

A row is some uint32 columns, of which the first few are its key. Shards write sorted *runs* of
rows. `partition` cuts all the runs at the same keys, so that each shard of the next stage reads one
piece of every run, and has all the rows of its keys.

Rows of one width can be sorted by counting, and searched in place. Rows that differ in length
cannot, and have `phrases/spilling.py`.
"""

from __future__ import annotations

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, kernel
from btgdecoder.storage.files import atomic_path
from btgdecoder.storage.mapped import map_array

MAX_SUM = 2**32 - 1


class FixedRun(NamedTuple):
    """The rows of a file from `first` up to `end`."""

    path: Path
    width: int
    first: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.first

    def piece(self, first: int, end: int) -> FixedRun:
        return self._replace(first=self.first + int(first), end=self.first + int(end))

    def mapped(self) -> np.ndarray:
        return map_array(self.path, np.uint32).reshape(-1, self.width)[self.first : self.end]


def write_run(path: Path, rows: np.ndarray) -> FixedRun:
    with atomic_path(path) as scratch:
        scratch.write_bytes(np.ascontiguousarray(rows, np.uint32).data)
    return FixedRun(path, rows.shape[1], 0, len(rows))


def read_runs(runs: Sequence[FixedRun]) -> np.ndarray:
    """The rows of one or more runs, end to end."""
    rows = np.empty((sum(run.size for run in runs), runs[0].width), np.uint32)
    at = 0
    for run in runs:
        with open(run.path, "rb") as file:
            file.seek(run.first * run.width * rows.itemsize)
            piece = rows[at : at + run.size]
            if file.readinto(piece.data) < piece.nbytes:
                raise OSError(f"{run.path} is cut short")
        at += run.size
    return rows


def remove_runs(runs: Sequence[FixedRun]) -> None:
    for run in runs:
        run.path.unlink()


def partition(runs: Sequence[FixedRun], key_width: int, size: int) -> np.ndarray:
    """Where to cut: shard s has the rows of run r from `cuts[r, s]` up to `cuts[r, s + 1]`.

    No key may be twice in a run. Then, however the keys are spread, no shard is empty, and none has
    more than `size` rows and one for each run.
    """
    # Counting in samples errs by at most two steps a run, for which a quarter of `size` is kept.
    step = max(1, size // (8 * len(runs)))
    samples = np.concatenate([run.mapped()[::step, :key_width].copy() for run in runs])
    samples = samples[sort_rows(samples, key_width)]
    bounds = np.unique(samples[:: max(1, size * 3 // 4 // step)], axis=0).tolist()
    cuts = np.empty((len(runs), len(bounds) + 1), np.int64)
    for i, run in enumerate(runs):
        rows = run.mapped()
        cuts[i] = [*(_count_below(rows, bound) for bound in bounds), run.size]
    return cuts


def between(runs: Sequence[FixedRun], low: list[int], high: list[int]) -> list[FixedRun]:
    """Of runs that follow one another in order, the rows that begin with `low` to `high`."""
    runs = [run for run in runs if run.size]
    first = bisect_left(runs, low, key=lambda run: run.mapped()[-1, : len(low)].tolist())
    end = bisect_right(runs, high, key=lambda run: run.mapped()[0, : len(high)].tolist())
    beyond = [*high, MAX_SUM + 1]
    return [
        run.piece(_count_below(run.mapped(), low), _count_below(run.mapped(), beyond))
        for run in runs[first:end]
    ]


def transpose(cuts: np.ndarray, answers: Sequence[FixedRun], run: int) -> list[FixedRun]:
    """Given each shard's answers to the rows that it read, the answers to one run's rows."""
    firsts, sizes = np.diff(cuts[:run].sum(axis=0)), np.diff(cuts[run])
    return list(
        itertools.starmap(FixedRun.piece, zip(answers, firsts, firsts + sizes, strict=True))
    )


def _count_below(rows: np.ndarray, key: list[int]) -> int:
    return bisect_left(rows, key, key=np.ndarray.tolist)


@kernel
def sort_rows(rows: np.ndarray, key_width: int) -> np.ndarray:
    """The rows' numbers in order of key, by a counting sort on each column: keys are word ids."""
    order, spare = np.arange(len(rows), dtype=np.uint32), np.empty(len(rows), np.uint32)
    values = np.empty(len(rows), np.uint32)
    for column in range(key_width - 1, -1, -1):
        highest = 0
        for i in range(len(rows)):
            values[i] = rows[order[i], column]
            highest = max(highest, values[i])
        starts = np.zeros(highest + 2, np.uint32)
        for value in values:
            starts[value + 1] += 1
        for i in range(highest):
            starts[i + 1] += starts[i]
        for i in range(len(rows)):
            spare[starts[values[i]]] = order[i]
            starts[values[i]] += 1
        order, spare = spare, order
    return order


@kernel
def sum_by_key(rows: np.ndarray, key_width: int) -> tuple[np.ndarray, np.ndarray]:
    """A sorted row for each key, with sums that stop at MAX_SUM; and where each row went."""
    sums, places = np.empty(rows.shape, np.uint32), np.empty((len(rows), 1), np.uint32)
    last = -1
    for row in sort_rows(rows, key_width):
        if last >= 0 and same_key(rows, row, sums, last, key_width):
            for column in range(key_width, rows.shape[1]):
                sums[last, column] = min(np.int64(sums[last, column]) + rows[row, column], MAX_SUM)
        else:
            last += 1
            for column in range(rows.shape[1]):
                sums[last, column] = rows[row, column]
        places[row, 0] = last
    return sums[: last + 1], places


@inlined
def same_key(rows: np.ndarray, row: int, others: np.ndarray, other: int, key_width: int) -> bool:
    column = key_width - 1  # Neighbours in a sorted run mostly differ at the end.
    while column >= 0 and rows[row, column] == others[other, column]:
        column -= 1
    return column < 0


def as_columns(numbers: np.ndarray) -> np.ndarray:
    """Floats of 64 bits, as two columns."""
    return numbers.view(np.uint32).reshape(-1, 2)


def last_number(rows: np.ndarray) -> np.ndarray:
    """The floats that `as_columns` put at the end of these rows."""
    return np.ascontiguousarray(rows[:, -2:]).view(np.float64).ravel()
