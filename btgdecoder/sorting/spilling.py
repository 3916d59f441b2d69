"""Sorting more rows than memory holds, where rows differ in length as phrases do.

Shards write sorted *runs*. `cut_runs` divides the rows of all the runs into ranges of like size,
and each shard of the next stage reads one range's piece of every run.

A shard's *size* is its bytes, plus an allowance for each row.
"""

from __future__ import annotations

import itertools
import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.resources import INTERPRETER, Resources
from btgdecoder.sorting.ragged import Ragged, end_to_end, take_rows
from btgdecoder.sorting.rows import sort_rows
from btgdecoder.storage.files import atomic_path
from btgdecoder.storage.mapped import map_array

ROW_ALLOWANCE = 64

# N shards read N * N pieces, so pieces must not be small: shards grow as the root of the data.
_BEST_PIECE = 4 << 20
_LEAST_PIECE = 256 << 10
_LEAST_SHARD = 8 << 20
_BUFFERS = 32 << 20  # For each thread.
_SAMPLES = 256  # For each range. Its size then errs by a few percent.
_ALIGNMENT = 8
_ABOVE_ALL = [1 << 31]


def plan_shards(
    resources: Resources, total: int, growth: float, shared: int, work: str
) -> tuple[Resources, int]:
    """The threads to use, and the size of a shard, for data of about the size `total`.

    A shard in hand takes `growth` times its size, and all of them need `shared` bytes besides.
    """
    resources = resources.fitting(_BUFFERS + int(growth * _LEAST_SHARD), shared, work)
    room = resources.memory - INTERPRETER - shared
    worthwhile = room // (_BUFFERS + int(growth * math.isqrt(total * _LEAST_PIECE)))
    threads = max(1, min(resources.threads, worthwhile))
    size = min(math.isqrt(total * _BEST_PIECE), int((room // threads - _BUFFERS) / growth))
    return replace(resources, threads=threads), size


class OnDisk(NamedTuple):
    """An array in a file."""

    path: Path
    offset: int
    dtype: np.dtype
    shape: tuple[int, ...]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def read(self, first: int = 0, end: int | None = None) -> np.ndarray:
        shape = int((self.shape[0] if end is None else end) - first), *self.shape[1:]
        offset = self.offset + int(first) * math.prod(shape[1:]) * self.dtype.itemsize
        return np.fromfile(self.path, self.dtype, math.prod(shape), offset=offset).reshape(shape)

    def mapped(self) -> np.ndarray:
        return np.ndarray(self.shape, self.dtype, map_array(self.path, np.uint8), self.offset)


def spill(path: Path, arrays: Iterable[np.ndarray]) -> list[OnDisk]:
    spilled = []
    with atomic_path(path) as scratch, open(scratch, "wb") as file:
        for array in arrays:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            spilled.append(OnDisk(path, file.tell(), array.dtype, array.shape))
            file.write(np.ascontiguousarray(array).data)
    return spilled


class RaggedRun(NamedTuple):
    """Sorted rows, each with some details that are not compared."""

    values: OnDisk
    starts: OnDisk
    details: OnDisk

    @property
    def rows(self) -> int:
        return self.details.shape[0]

    def mapped(self) -> Ragged:
        return Ragged(self.values.mapped(), self.starts.mapped())


class Range(NamedTuple):
    """The rows above `low`, up to and including `high`."""

    number: int
    low: list[int]
    high: list[int]


def size_of(values: np.ndarray | OnDisk, details: np.ndarray | OnDisk) -> int:
    return values.nbytes + details.nbytes + ROW_ALLOWANCE * details.shape[0]


def write_run(path: Path, rows: Ragged, details: np.ndarray, order: np.ndarray) -> RaggedRun:
    """Write the rows that `order` names, which must sort them."""
    return RaggedRun(*spill(path, [*take_rows(rows, order), details.take(order, axis=0)]))


def remove_runs(runs: Iterable[RaggedRun]) -> None:
    for run in runs:
        run.values.path.unlink()


def cut_runs(
    runs: Sequence[RaggedRun], size: int, group_of: Callable[[list[int]], list[int]] = list
) -> list[Range]:
    """Ranges of about this size. One may be empty.

    Equal rows stay together, as do those that `group_of` shortens to the same beginning.
    """
    count = -(-sum(size_of(run.values, run.details) for run in runs) // size)
    bounds = []
    if count > 1:
        step, rng = (
            max(1, sum(run.rows for run in runs) // (count * _SAMPLES)),
            np.random.default_rng(0),
        )
        samples = end_to_end(
            [take_rows(run.mapped(), np.arange(rng.integers(step), run.rows, step)) for run in runs]
        )
        order = sort_rows(samples).order
        sizes = np.cumsum(samples.lengths[order] * samples.values.itemsize + ROW_ALLOWANCE)
        chosen = order[np.searchsorted(sizes, np.arange(1, count) * sizes[-1] // count)]
        bounds = [bound for bound, _ in itertools.groupby(map(group_of, map(samples.row, chosen)))]
    ends = itertools.pairwise([[], *bounds, _ABOVE_ALL])
    return [Range(number, low, high) for number, (low, high) in enumerate(ends)]


def read_range(runs: Sequence[RaggedRun], wanted: Range) -> tuple[Ragged, np.ndarray, np.ndarray]:
    """A range's rows and their details, run after run, and how many each run gave."""
    pieces, details = zip(*(_read_piece(run, wanted) for run in runs), strict=True)
    return end_to_end(pieces), np.concatenate(details), np.array(list(map(len, details)))


def _read_piece(run: RaggedRun, wanted: Range) -> tuple[Ragged, np.ndarray]:
    rows = run.mapped()
    first = bisect_right(range(run.rows), wanted.low, key=rows.row)
    end = bisect_right(range(run.rows), wanted.high, first, key=rows.row)
    starts = run.starts.read(first, end + 1)
    piece = Ragged(run.values.read(starts[0], starts[-1]), starts - starts[0])
    return piece, run.details.read(first, end)
