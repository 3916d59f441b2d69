"""Sorting and grouping rows of int32 in memory. They compare as Python's lists do."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner, kernel
from btgdecoder.kernels.hashing import mix
from btgdecoder.sorting.ragged import Ragged

_END = -(1 << 32)  # What a row has after its last value.


class Sorted(NamedTuple):
    order: np.ndarray  # The rows' numbers.
    shared: np.ndarray  # In that order: how many first values a row shares with the one before.


class Groups(NamedTuple):
    """Equal rows, in the order of their values."""

    examples: np.ndarray  # A row of each group.
    places: np.ndarray  # The group of each row.


def sort_rows(rows: Ragged) -> Sorted:
    size = len(rows.starts) - 1
    result = Sorted(np.arange(size, dtype=np.int64), np.zeros(size, np.int32))
    if size:
        _quicksort(rows, result.order, result.shared, np.empty(size, np.int64))
    return result


def group_rows(rows: Ragged) -> Groups:
    order, shared = sort_rows(rows)
    is_new = shared < rows.lengths[order]
    places = np.empty(len(order), np.int64)
    places[order] = np.cumsum(is_new) - 1
    return Groups(order[is_new], places)


def sum_by_group(counts: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The sums of each column of `counts`, with a row for each group."""
    sums = np.zeros((places.max(initial=-1) + 1, counts.shape[1]), np.int64)
    _add_rows(np.ascontiguousarray(counts, np.int64), places, sums)
    return sums


@inner
def _add_rows(counts: np.ndarray, places: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(counts)):
        for column in range(counts.shape[1]):
            sums[places[row], column] += counts[row, column]


@kernel
def _quicksort(rows: Ragged, order: np.ndarray, shared: np.ndarray, keys: np.ndarray) -> None:
    """Bentley and Sedgewick's multikey quicksort. `keys` has each row's value at its depth."""
    _load_keys(rows, order, keys, 0, len(order), 0)
    pending = [(0, len(order), 0)]
    while len(pending):
        low, high, depth = pending.pop()
        pivot = keys[low + np.int64(mix(low, high) % np.uint64(high - low))]
        equal = _move_below(order, keys, low, high, pivot)
        above = _move_below(order, keys, equal, high, pivot + 1)
        if low < equal:
            shared[equal] = depth
        if above < high:
            shared[above] = depth
        if equal - low > 1:
            pending.append((low, equal, depth))
        if high - above > 1:
            pending.append((above, high, depth))
        if pivot == _END:
            for index in range(equal + 1, above):
                shared[index] = depth
        elif above - equal > 1:
            _load_keys(rows, order, keys, equal, above, depth + 1)
            pending.append((equal, above, depth + 1))


@inlined
def _load_keys(
    rows: Ragged, order: np.ndarray, keys: np.ndarray, low: int, high: int, depth: int
) -> None:
    for index in range(low, high):
        at = rows.starts[order[index]] + depth
        keys[index] = rows.values[at] if at < rows.starts[order[index] + 1] else _END


@inlined
def _move_below(order: np.ndarray, keys: np.ndarray, low: int, high: int, limit: int) -> int:
    """Move the keys below `limit` to the front, with no branch to mispredict; return their end."""
    front = np.uint64(low)  # Unsigned, so that Numba adds no test for negative indices.
    for index in range(np.uint64(low), np.uint64(high)):
        key = keys[index]
        keys[index], keys[front] = keys[front], key
        order[index], order[front] = order[front], order[index]
        front += np.uint64(key < limit)
    return int(np.int64(front))
