"""64-bit keys. The search takes equal keys for equal things, as KenLM does."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inlined

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@inlined
def mix(key: np.uint64 | int, value: np.uint64 | int) -> np.uint64:
    """The key of a sequence, from the key of all but its last value."""
    key = (np.uint64(key) + np.uint64(1)) * _MULTIPLIER
    key = (key ^ (key >> _HALF) ^ np.uint64(value)) * _MULTIPLIER
    return key ^ (key >> _HALF)


@inlined
def slot_of(key: np.uint64, table: np.ndarray) -> int:
    """Where to start looking in a table whose length is a power of two."""
    return np.int64(key & np.uint64(len(table) - 1))  # type: ignore[return-value]


@inlined
def next_slot(slot: int, table: np.ndarray) -> int:
    return (slot + 1) & (len(table) - 1)
