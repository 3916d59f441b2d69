"""A language model in a pack: a trie of its n-grams, in place of hash tables.

A probing binary keeps only a 64-bit key for each n-gram, which nothing can compress. But an n-gram
is its suffix with one more word on the left, and its prefix is in the model too. So each order is
found again by trying, for every suffix, the words that are known to precede that suffix's own
prefix. An n-gram is then stored as its place among those few candidates.
"""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.lm.binary import is_sound, lay_out, write_header
from btgdecoder.lm.insertion import claim
from btgdecoder.lm.probing import (
    ABSENT,
    MAX_ORDER,
    SIGN,
    UNKNOWN,
    VOCABULARY,
    Tables,
    extend_key,
    find,
)
from btgdecoder.packing.archive import Pack, PackWriter
from btgdecoder.sorting.ragged import starts_of
from btgdecoder.storage.integrity import seal

_STEP = 1 / 64  # Of a logarithm to base 10.
_BUCKETS_PER_ENTRY = 2.0
_MOST_WORDS = 400_000  # Finding the 2-grams takes a look at every pair of words.
_FILTER_BITS = 25
_EXTENDS_LEFT, _EXTENDS_RIGHT = 1, 2


class _Order(NamedTuple):
    """The n-grams of one length, grouped by suffix."""

    starts: np.ndarray  # Those with suffix s are starts[s]..starts[s + 1].
    words: np.ndarray  # The first word of each,
    prefixes: np.ndarray  # its prefix's number in the order below,
    keys: np.ndarray  # and its key.


class Found(NamedTuple):
    """The n-grams of one length, as they are stored."""

    extensions: np.ndarray  # How many each suffix has.
    places: np.ndarray  # Of each among its suffix's candidates.
    values: np.ndarray  # The cell where its numbers begin.


def find_ngrams(tables: Tables) -> list[Found] | None:
    """Every order from 2 up. None if some lack a prefix, or the words are too many."""
    words = _word_count(tables)
    if words > _MOST_WORDS:
        return None
    orders, below = [], _unigrams(words)
    for level in range(2, len(tables.levels)):
        entries = _entries(tables, level)
        keys = entries[:, 0] | entries[:, 1].astype(np.uint64) << np.uint64(32)
        keys = keys[keys != 0]
        # Nearly every candidate fails. One bit says so sooner than a probe, and stays in the cache.
        present = np.zeros(1 << _FILTER_BITS, np.bool_)
        present[keys >> np.uint64(64 - _FILTER_BITS)] = True
        found = Found(*(np.zeros(len(each), np.int64) for each in (below.keys, keys, keys)))
        bits = np.packbits(present, bitorder="little")
        if _search(tables, level, bits, below, found) != len(keys):
            return None
        orders.append(found)
        below = _extended(below, found.extensions, found.places)
    return orders


def pack_ngrams(pack: PackWriter, name: str, tables: Tables, orders: list[Found]) -> None:
    """The vocabulary and the unigrams are kept exactly."""
    cells, words = tables.cells, _word_count(tables)
    vocabulary = _entries(tables, VOCABULARY)
    vocabulary = vocabulary[vocabulary[:, :2].any(axis=1)]
    keys = np.zeros((words, 2), np.uint32)
    keys[vocabulary[:, 2]] = vocabulary[:, :2]
    pack.put_array(f"{name}/words", keys.view("<u8").ravel())
    pack.put_array(f"{name}/unigrams", _entries(tables, 1)[:words])
    for level, (extensions, places, values) in enumerate(orders, 2):
        numbers = cells[values]
        flags = (numbers < SIGN) * np.uint8(_EXTENDS_LEFT)
        pack.put_array(f"{name}/{level}/extensions", extensions.astype(np.uint32))
        pack.put_array(f"{name}/{level}/places", places.astype(np.uint32))
        pack.put_array(f"{name}/{level}/costs", np.abs(numbers.view(np.float32)), _STEP)
        if level <= len(orders):
            numbers = cells[values + 1]
            flags |= (numbers != SIGN) * np.uint8(_EXTENDS_RIGHT)
            pack.put_array(f"{name}/{level}/backoffs", numbers.view(np.float32), _STEP)
        pack.put_array(f"{name}/{level}/flags", flags)


def unpack_ngrams(pack: Pack, name: str, output: Path) -> None:
    keys = pack.array(f"{name}/words").astype(np.uint64).ravel()
    names = [f"{name}/{level}" for level in range(2, MAX_ORDER + 1)]
    places = [pack.array(f"{own}/places") for own in names if f"{own}/places" in pack.arrays]
    counts = [len(keys), *map(len, places)]
    levels, size = lay_out(counts, _BUCKETS_PER_ENTRY)
    tables = Tables(np.zeros(size, np.uint32), levels, len(counts), UNKNOWN)
    write_header(tables.cells, counts, _BUCKETS_PER_ENTRY, len(keys))
    ids = np.flatnonzero(keys)  # <unk> has no key.
    _enter(tables, VOCABULARY, keys[ids], ids.astype(np.uint32)[:, None])
    _entries(tables, 1)[: len(keys)] = pack.array(f"{name}/unigrams")

    order = _unigrams(len(keys))
    for level, own in enumerate(names[: len(places)], 2):
        order = _extended(order, pack.array(f"{own}/extensions"), places[level - 2])
        flags, costs = pack.array(f"{own}/flags"), pack.array(f"{own}/costs")
        numbers = [np.where(flags & _EXTENDS_LEFT, costs, -costs)]
        if level < len(counts):
            backoffs = pack.array(f"{own}/backoffs")
            numbers.append(np.where(flags & _EXTENDS_RIGHT, backoffs, np.float32(-0.0)))
        rows = np.stack(numbers, axis=1, dtype=np.float32).reshape(len(order.keys), len(numbers))
        _enter(tables, level, order.keys, rows.view(np.uint32))
    if not is_sound(tables.cells, levels, counts):  # A pack may come from anyone.
        raise ValueError("the language model is not sound")
    output.write_bytes(tables.cells.data)
    seal(output)


def _word_count(tables: Tables) -> int:
    return int(tables.cells[int(tables.levels[VOCABULARY]["start"]) - 1])


def _entries(tables: Tables, level: int) -> np.ndarray:
    start, buckets, width, _ = tables.levels[level].item()
    return tables.cells[start : start + buckets * width].reshape(buckets, width)


def _unigrams(count: int) -> _Order:
    """Their suffix and their prefix are both the empty n-gram."""
    words = np.arange(count, dtype=np.int32)
    return _Order(np.array([0, count]), words, np.zeros(count, np.int64), words.astype(np.uint64))


def _extended(below: _Order, extensions: np.ndarray, places: np.ndarray) -> _Order:
    if len(extensions) != len(below.keys) or extensions.sum() != len(places):
        raise ValueError("the orders do not fit")
    prefixes = np.repeat(below.starts[below.prefixes], extensions) + places
    words, keys = below.words[prefixes], np.repeat(below.keys, extensions)
    _extend_keys(keys, words)
    return _Order(starts_of(extensions), words, prefixes, keys)


@inner
def _extend_keys(keys: np.ndarray, words: np.ndarray) -> None:
    for ngram in range(len(keys)):
        keys[ngram] = extend_key(keys[ngram], words[ngram])


@inner
def _search(tables: Tables, level: int, bits: np.ndarray, below: _Order, out: Found) -> int:
    """Returns how many n-grams it found, or -1 if keys have clashed."""
    count = 0
    for suffix in range(len(below.keys)):
        prefix, suffix_key = below.prefixes[suffix], below.keys[suffix]
        candidates = below.words[below.starts[prefix] : below.starts[prefix + 1]]
        for place in range(len(candidates)):
            key = extend_key(suffix_key, candidates[place])
            if not _may_be_present(bits, key):
                continue
            value = find(tables, level, key)
            if value != ABSENT:
                if count == len(out.places):
                    return -1
                out.places[count], out.values[count] = place, value
                out.extensions[suffix] += 1
                count += 1
    return count


@inlined
def _may_be_present(bits: np.ndarray, key: np.uint64) -> bool:
    bit = key >> np.uint64(64 - _FILTER_BITS)
    return (bits[bit >> np.uint64(3)] >> (bit & np.uint64(7))) & np.uint64(1) != 0


@inner
def _enter(tables: Tables, level: int, keys: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(keys)):
        first = claim(tables, level, keys[row])
        for column in range(values.shape[1]):
            tables.cells[first + column] = values[row, column]
