"""Entering n-grams in the tables of a probing binary.

Each step touches one table, and may visit a batch's rows a stretch of that table at a time. The
bytes are still those of entering the n-grams one by one, in the order of the file.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.lm.arpa import ArpaBatch
from btgdecoder.lm.probing import (
    ABSENT,
    SIGN,
    UNKNOWN,
    VOCABULARY,
    Tables,
    as_int,
    backoff_at,
    extend_key,
    extends_right,
    find,
    probability_at,
    probe,
    unigram,
)

# A row's state. An irregular n-gram lacks a shorter part, or has a back-off that its suffix hides.
REGULAR, IRREGULAR, REPEATED = range(3)


class NgramBatch(NamedTuple):
    """Consecutive n-grams of one order, whose words have been looked up."""

    ids: np.ndarray  # int32, a column per word
    probabilities: np.ndarray  # float32
    backoffs: np.ndarray  # float32
    lines: np.ndarray  # int64
    states: np.ndarray  # uint8


@inner
def add_words(fields: Tables, unknown_keys: np.ndarray, batch: ArpaBatch) -> int:
    """Enter unigrams. Returns how many come before the first that is repeated."""
    tables = by_reference(fields)
    for row in range(len(batch.lines)):
        key, word = batch.words[row, 0], UNKNOWN
        if key != unknown_keys[0] and key != unknown_keys[1]:
            if find(tables, VOCABULARY, key) != ABSENT:
                return row
            word = _add_word(tables, key)
        _store(tables, 1, unigram(tables, word), batch.probabilities[row], batch.backoffs[row])
    return len(batch.lines)


@inner
def identify(fields: Tables, unknown_keys: np.ndarray, words: np.ndarray, ids: np.ndarray) -> int:
    """Look up words. Returns how many rows come before the first with a word that is not listed."""
    tables = by_reference(fields)
    for row in range(len(words)):
        for i in range(words.shape[1]):
            key = words[row, i]
            value = find(tables, VOCABULARY, key)
            if value == ABSENT and key != unknown_keys[0] and key != unknown_keys[1]:
                return row
            ids[row, i] = UNKNOWN if value == ABSENT else tables.cells[value]
    return len(words)


@inner
def find_stretches(
    ids: np.ndarray, start: int, stop: int, buckets: int, stretch: int, out: np.ndarray
) -> None:
    """The stretch of the table where each row's words from `start` to `stop` belong."""
    for row in range(len(ids)):
        out[row] = as_int(_ngram_key(ids[row], start, stop) % np.uint64(buckets)) // stretch


@inner
def claim_buckets(fields: Tables, ngrams: NgramBatch, rows: np.ndarray) -> None:
    """Enter keys, with their rows' numbers for values. Equal keys must come in order.

    A row takes the bucket of a later one, which moves on, so it does not matter which came first.
    A stored probability has its sign set, and so is told from a row's number.
    """
    tables, order = by_reference(fields), ngrams.ids.shape[1]
    cells, table = tables.cells, tables.levels[order]
    for new_row in rows:
        row, key = as_int(new_row), _ngram_key(ngrams.ids[new_row], 0, order)
        bucket = as_int(key % table.buckets)
        while True:
            entry = as_int(table.start) + bucket * as_int(table.width)
            held = np.uint64(cells[entry]) | np.uint64(cells[entry + 1]) << np.uint64(32)
            holder = as_int(cells[entry + 2])
            if held == key:
                ngrams.states[row] = REPEATED
                break
            if held == 0 or row < holder < SIGN:
                _put_key(tables, entry, key)
                cells[entry + 2] = row
                if held == 0:
                    break
                row, key = holder, held
            bucket = bucket + 1 if bucket + 1 < as_int(table.buckets) else 0


@inner
def store_numbers(fields: Tables, ngrams: NgramBatch, rows: np.ndarray) -> None:
    tables, order = by_reference(fields), ngrams.ids.shape[1]
    for row in rows:
        if ngrams.states[row] != REPEATED:
            value = _look_up(tables, ngrams.ids[row], 0, order)
            _store(tables, order, value, ngrams.probabilities[row], ngrams.backoffs[row])


@inner
def mark_prefixes(fields: Tables, ngrams: NgramBatch, rows: np.ndarray) -> None:
    tables, order = by_reference(fields), ngrams.ids.shape[1]
    for row in rows:
        prefix = _look_up(tables, ngrams.ids[row], 0, order - 1)
        if prefix != ABSENT:
            _mark_extends_right(tables, prefix)
        elif ngrams.states[row] == REGULAR:
            ngrams.states[row] = IRREGULAR


@inner
def mark_suffixes(fields: Tables, ngrams: NgramBatch, rows: np.ndarray) -> None:
    tables, order = by_reference(fields), ngrams.ids.shape[1]
    for row in rows:
        suffix = _look_up(tables, ngrams.ids[row], 1, order)
        if suffix != ABSENT:
            _mark_extends_left(tables, suffix)
        if ngrams.states[row] == REGULAR and (
            suffix == ABSENT
            or (_backs_off(tables, ngrams, row) and not extends_right(tables, suffix))
        ):
            ngrams.states[row] = IRREGULAR


@inner
def complete(fields: Tables, ngrams: NgramBatch, rows: np.ndarray, room: np.ndarray) -> bool:
    """Finish irregular rows, in order, anywhere in the tables. False if `room` there runs out."""
    tables, order = by_reference(fields), ngrams.ids.shape[1]
    for row in rows:
        ids = ngrams.ids[row]
        if not _restore_parts(tables, room, ids, order):
            return False
        _link(tables, _look_up(tables, ids, 0, order - 1), _look_up(tables, ids, 1, order))
        if _backs_off(tables, ngrams, row):
            for start in range(1, order):  # A state must keep these words to charge this back-off.
                _mark_extends_right(tables, _look_up(tables, ids, start, order))
    return True


@inlined
def _backs_off(tables: Tables, ngrams: NgramBatch, row: int) -> bool:
    return ngrams.backoffs[row] != 0 and ngrams.ids.shape[1] < tables.order


@inlined
def _add_word(tables: Tables, key: np.uint64) -> int:
    last_id = as_int(tables.levels[VOCABULARY].start) - 1  # Where the header will count words.
    tables.cells[last_id] += 1
    tables.cells[claim(tables, VOCABULARY, key)] = tables.cells[last_id]
    return tables.cells[last_id]


@inner
def _restore_parts(tables: Tables, room: np.ndarray, ids: np.ndarray, order: int) -> bool:
    """Add the pruned parts of an n-gram, through which look-ups reach it, at backed-off scores."""
    for length in range(2, order):
        for start in range(order - length + 1):
            stop = start + length
            if _look_up(tables, ids, start, stop) != ABSENT:
                continue
            if room[length] <= 0:
                return False
            room[length] -= 1
            prefix = _look_up(tables, ids, start, stop - 1)
            suffix = _look_up(tables, ids, start + 1, stop)
            probability = min(backoff_at(tables, prefix) + probability_at(tables, suffix), 0.0)
            value = claim(tables, length, _ngram_key(ids, start, stop))
            _store(tables, length, value, probability, 0.0)
            _link(tables, prefix, suffix)
    return True


@inner
def _look_up(tables: Tables, ids: np.ndarray, start: int, stop: int) -> int:
    if stop - start == 1:
        return unigram(tables, ids[start])
    return find(tables, stop - start, _ngram_key(ids, start, stop))


@inlined
def _ngram_key(ids: np.ndarray, start: int, stop: int) -> np.uint64:
    key = np.uint64(ids[stop - 1])
    for i in range(stop - 2, start - 1, -1):
        key = extend_key(key, ids[i])
    return key


@inlined
def claim(tables: Tables, level: int, key: np.uint64) -> int:
    """Enter a new key, and return the cell where its value begins."""
    entry, _ = probe(tables, level, key)
    _put_key(tables, entry, key)
    return entry + 2


@inlined
def _put_key(tables: Tables, entry: int, key: np.uint64) -> None:
    tables.cells[entry] = key & np.uint64(0xFFFFFFFF)
    tables.cells[entry + 1] = key >> np.uint64(32)


@inlined
def _store(tables: Tables, order: int, value: int, probability: float, backoff: float) -> None:
    """Write the numbers of an n-gram that, so far, extends neither way."""
    tables.cells[value] = np.float32(probability).view(np.uint32) | SIGN
    if order < tables.order:
        tables.cells[value + 1] = np.float32(backoff if backoff != 0 else -0.0).view(np.uint32)


@inlined
def _link(tables: Tables, prefix: int, suffix: int) -> None:
    """Record that an n-gram exists, in the two that are one word shorter."""
    _mark_extends_left(tables, suffix)
    _mark_extends_right(tables, prefix)


@inlined
def _mark_extends_left(tables: Tables, value: int) -> None:
    tables.cells[value] &= SIGN - 1


@inlined
def _mark_extends_right(tables: Tables, value: int) -> None:
    if not extends_right(tables, value):
        tables.cells[value + 1] = 0
