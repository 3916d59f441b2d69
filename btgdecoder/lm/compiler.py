"""Compiling an ARPA file to a KenLM probing binary."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.files import PathLike
from btgdecoder.kernels import inlined, inner
from btgdecoder.lm.arpa import ArpaReader, Batch
from btgdecoder.lm.binary import lay_out, write_header
from btgdecoder.lm.probing import (
    ABSENT,
    MAX_ORDER,
    SIGN,
    UNKNOWN,
    VOCABULARY,
    Tables,
    as_int,
    backoff_at,
    extend_key,
    extends_right,
    find,
    hash_word,
    probability_at,
    probe,
    unigram,
)
from btgdecoder.progress import log
from btgdecoder.references import by_reference
from btgdecoder.text.scanning import read_chunks

# Most look-ups in a search fail, and a failure probes half as far as with KenLM's usual 1.5.
_BUCKETS_PER_ENTRY = 2.0
_MAX_LOAD = 0.75
_MISSING_UNKNOWN = -100.0  # KenLM's log10 probability for <unk> in a model that lacks it.

_GOOD, _UNLISTED_WORD, _REPEATED, _FULL = range(4)
_PROBLEMS = {
    _UNLISTED_WORD: "a word here is not among the 1-grams, which must list every word",
    _REPEATED: "this n-gram is listed twice; remove one",
}


def compile_arpa(source: PathLike, output: Path) -> None:
    spare = [0] * MAX_ORDER
    while True:
        with closing(read_chunks(source, "Compiling language model")) as chunks:
            reader = ArpaReader(chunks, source)
            builder = _Builder([a + b for a, b in zip(reader.counts, spare, strict=False)], source)
            if builder.fill(reader):
                break
        # Pruning took so many parts of longer n-grams that putting them back overflowed a table.
        for order in range(2, len(reader.counts)):
            spare[order - 1] = 2 * spare[order - 1] + max(reader.counts[order:])
    output.write_bytes(builder.tables.cells.data)


class _Builder:
    def __init__(self, counts: Sequence[int], source: PathLike) -> None:
        self.counts, self.source = counts, source
        levels, size = lay_out(counts, _BUCKETS_PER_ENTRY)
        try:
            self.tables = Tables(np.zeros(size, np.uint32), levels, len(counts), UNKNOWN)
        except MemoryError:
            problem = f"its {sum(counts):,} n-grams need {4 * size / 1e9:,.0f} GB of memory"
            raise InputError(f"{problem}; check the header, or prune the model", source) from None
        self.room = (levels["buckets"] * _MAX_LOAD).astype(np.int64)

    def fill(self, reader: ArpaReader) -> bool:
        """Read the whole model. False if a table overflows."""
        ids = np.empty(self.tables.order, np.int64)
        unknown_keys = np.array([_key(b"<unk>"), _key(b"<UNK>")], np.uint64)
        for order in range(1, self.tables.order + 1):
            for batch in reader.section(order):
                fault, line = _insert_batch(self.tables, self.room, unknown_keys, batch, ids)
                if fault == _FULL:
                    return False
                if fault != _GOOD:
                    raise InputError(_PROBLEMS[fault], self.source, line)
            if order == 1:
                self._complete_unigrams()
        reader.finish()
        return True

    def _complete_unigrams(self) -> None:
        cells, levels = self.tables.cells, self.tables.levels
        unknown = int(levels[1]["start"])
        if not cells[unknown]:
            log.warning("%s has no <unk>: unknown words get log probability -100.", self.source)
            cells[unknown : unknown + 2].view(np.float32)[:] = _MISSING_UNKNOWN, -0.0
        words = cells[int(levels[VOCABULARY]["start"]) - 1] + 1
        write_header(cells, self.counts, _BUCKETS_PER_ENTRY, words)


def _key(word: bytes) -> np.uint64:
    return hash_word(np.frombuffer(word, np.uint8), 0, len(word))


@inner
def _insert_batch(
    fields: Tables, room: np.ndarray, unknown_keys: np.ndarray, batch: Batch, ids: np.ndarray
) -> tuple[int, int]:
    """Returns the first fault and its line. `room` counts down the entries that levels can take."""
    tables = by_reference(fields)
    order = batch.words.shape[1]
    for row in range(len(batch.lines)):
        has_unknown = False
        for i in range(order):
            key = batch.words[row, i]
            value = find(tables, VOCABULARY, key)
            if key == unknown_keys[0] or key == unknown_keys[1]:
                ids[i], has_unknown = UNKNOWN, True
            elif value != ABSENT:
                if order == 1:
                    return _REPEATED, batch.lines[row]
                ids[i] = tables.cells[value]
            elif order == 1:
                ids[i] = _add_word(tables, key)
            else:
                return _UNLISTED_WORD, batch.lines[row]
        probability, backoff = batch.probabilities[row], batch.backoffs[row]
        if order == 1:
            _store(tables, 1, unigram(tables, ids[0]), probability, backoff)
            continue
        fault = _add_ngram(tables, room, ids, order, probability, backoff)
        if fault == _FULL or (fault == _REPEATED and not has_unknown):  # <unk> has two spellings.
            return fault, batch.lines[row]
    return _GOOD, 0


@inlined
def _add_word(tables: Tables, key: np.uint64) -> int:
    last_id = as_int(tables.levels[VOCABULARY].start) - 1  # Where the header will count words.
    tables.cells[last_id] += 1
    tables.cells[_claim(tables, VOCABULARY, key)] = tables.cells[last_id]
    return tables.cells[last_id]


@inner
def _add_ngram(
    tables: Tables,
    room: np.ndarray,
    ids: np.ndarray,
    order: int,
    probability: float,
    backoff: float,
) -> int:
    if _look_up(tables, ids, 0, order) != ABSENT:
        return _REPEATED
    suffix, prefix = _look_up(tables, ids, 1, order), _look_up(tables, ids, 0, order - 1)
    if suffix == ABSENT or prefix == ABSENT:
        if not _restore_parts(tables, room, ids, order):
            return _FULL
        suffix, prefix = _look_up(tables, ids, 1, order), _look_up(tables, ids, 0, order - 1)
    room[order] -= 1
    _store(tables, order, _claim(tables, order, _ngram_key(ids, 0, order)), probability, backoff)
    _link(tables, prefix, suffix)
    if backoff != 0 and order < tables.order and not extends_right(tables, suffix):
        for start in range(1, order):  # A state must keep these words to charge this back-off.
            _mark_extends_right(tables, _look_up(tables, ids, start, order))
    return _GOOD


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
            value = _claim(tables, length, _ngram_key(ids, start, stop))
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
def _claim(tables: Tables, level: int, key: np.uint64) -> int:
    """Enter a new key, and return the cell where its value begins."""
    entry, _ = probe(tables, level, key)
    tables.cells[entry] = key & np.uint64(0xFFFFFFFF)
    tables.cells[entry + 1] = key >> np.uint64(32)
    return entry + 2


@inlined
def _store(tables: Tables, order: int, value: int, probability: float, backoff: float) -> None:
    """Write the numbers of an n-gram that, so far, extends neither way."""
    tables.cells[value] = np.float32(probability).view(np.uint32) | SIGN
    if order < tables.order:
        tables.cells[value + 1] = np.float32(backoff if backoff != 0 else -0.0).view(np.uint32)


@inlined
def _link(tables: Tables, prefix: int, suffix: int) -> None:
    """Record that an n-gram exists, in the two that are one word shorter."""
    tables.cells[suffix] &= SIGN - 1
    _mark_extends_right(tables, prefix)


@inlined
def _mark_extends_right(tables: Tables, value: int) -> None:
    if not extends_right(tables, value):
        tables.cells[value + 1] = 0
