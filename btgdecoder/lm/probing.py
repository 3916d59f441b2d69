"""Looking up words and n-grams in the hash tables of a KenLM probing binary.

The file is read as 32-bit cells. An entry is a key (two cells), then its value: a word id in the
vocabulary; otherwise a log10 probability and, below the top order, a back-off weight. Unigrams have
no keys, and lie in order of id. Spare signs say whether longer n-grams exist: a probability is
stored positive if its n-gram extends left, and a back-off of -0.0 means that it does not extend
right.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.instructions import multiply_high, prefetch

MAX_ORDER = 6
VOCABULARY = 0  # The level below the unigrams.
UNKNOWN = 0  # The id of <unk>.
ABSENT = 0  # No value lies in the file's first cell.
SIGN = 0x80000000

# Where one table lies, in cells. `reciprocal` is (2**64 - 1) // buckets.
LEVEL = np.dtype([(name, np.uint64) for name in ("start", "buckets", "width", "reciprocal")])

Float32 = Any
as_int: Any = np.int64  # In a kernel, `int` would leave a narrow or unsigned type as it is.

_MURMUR = np.uint64(0xC6A4A7935BD1E995)
_KEY_FACTOR = np.uint64(8978948897894561157)
_WORD_FACTOR = np.uint64(17894857484156487943)


class Tables(NamedTuple):
    cells: np.ndarray  # uint32: the whole file
    levels: np.ndarray  # LEVEL: the vocabulary, then each order
    order: int  # Of the longest n-grams that are used. The file may hold longer ones.
    begin_id: int


@inner
def hash_word(text: np.ndarray, start: int, stop: int) -> np.uint64:
    """MurmurHash64A of some bytes, with seed 0: a word's key in the vocabulary."""
    key = np.uint64(stop - start) * _MURMUR
    for first in range(start, stop, 8):
        chunk = np.uint64(0)
        for i in range(min(8, stop - first)):
            chunk |= np.uint64(text[first + i]) << np.uint64(8 * i)
        if first + 8 <= stop:
            chunk *= _MURMUR
            chunk = (chunk ^ (chunk >> np.uint64(47))) * _MURMUR
        key = (key ^ chunk) * _MURMUR
    key = (key ^ (key >> np.uint64(47))) * _MURMUR
    return key ^ (key >> np.uint64(47))


@inlined
def extend_key(key: np.uint64, word: int) -> np.uint64:
    """The key of an n-gram with one more word on its left. A unigram's key is its id."""
    return (key * _KEY_FACTOR) ^ (np.uint64(word + 1) * _WORD_FACTOR)


@inlined
def find(tables: Tables, level: int, key: np.uint64) -> int:
    """The cell where the value of `key` begins, or ABSENT."""
    entry, found = probe(tables, level, key)
    return entry + 2 if found else ABSENT


@inlined
def probe(tables: Tables, level: int, key: np.uint64) -> tuple[int, bool]:
    """The first cell of the entry that holds `key`, or else of the empty one where it belongs."""
    cells, table = tables.cells, tables.levels[np.uint64(level)]
    bucket = _bucket(table, key)
    while True:
        entry = table.start + bucket * table.width
        held = np.uint64(cells[entry]) | np.uint64(cells[entry + np.uint64(1)]) << np.uint64(32)
        if held == key:
            return as_int(entry), True
        if held == 0:
            return as_int(entry), False
        bucket += np.uint64(1)
        if bucket == table.buckets:
            bucket = np.uint64(0)


@inlined
def expect(tables: Tables, level: int, key: np.uint64) -> None:
    """Start fetching what `find` will read."""
    table = tables.levels[np.uint64(level)]
    prefetch(tables.cells, table.start + _bucket(table, key) * table.width)


@inlined
def _bucket(table: np.record, key: np.uint64) -> np.uint64:
    """key % buckets, without dividing: this quotient is at most one too small."""
    bucket = key - multiply_high(key, table.reciprocal) * table.buckets
    return bucket - table.buckets if bucket >= table.buckets else bucket


@inlined
def unigram(tables: Tables, word: int) -> int:
    """The cell where a word's probability and back-off begin."""
    return as_int(tables.levels[1].start) + 2 * word


@inlined
def probability_at(tables: Tables, value: int) -> Float32:
    return np.uint32(tables.cells[np.uint64(value)] | SIGN).view(np.float32)


@inlined
def backoff_at(tables: Tables, value: int) -> Float32:
    return np.uint32(tables.cells[np.uint64(value + 1)]).view(np.float32)


@inlined
def extends_left(tables: Tables, value: int) -> bool:
    return tables.cells[np.uint64(value)] < SIGN


@inlined
def extends_right(tables: Tables, value: int) -> bool:
    return tables.cells[np.uint64(value + 1)] != SIGN
