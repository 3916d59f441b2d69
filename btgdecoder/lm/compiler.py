"""Compiling an ARPA file to a KenLM probing binary.

A binary that does not fit in memory is built in its file. Each batch of n-grams is then as large as
memory allows, and sweeps through a table one stretch at a time.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.lm import insertion
from btgdecoder.lm.arpa import ArpaReader
from btgdecoder.lm.binary import lay_out, write_header
from btgdecoder.lm.insertion import IRREGULAR, REGULAR, REPEATED, NgramBatch
from btgdecoder.lm.probing import MAX_ORDER, UNKNOWN, VOCABULARY, Tables, hash_word
from btgdecoder.progress import log
from btgdecoder.resources import INTERPRETER, Resources
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.integrity import seal
from btgdecoder.storage.mapped import map_array, release_pages
from btgdecoder.storage.scanning import read_chunks

# Most look-ups in a search fail, and a failure probes half as far as with KenLM's usual 1.5.
_BUCKETS_PER_ENTRY = 2.0
_MAX_LOAD = 0.75
_MISSING_UNKNOWN = -100.0  # KenLM's log10 probability for <unk> in a model that lacks it.
_LISTED_TWICE = "this n-gram is listed twice; remove one"

_READING_BYTES, _MIN_WORKING_BYTES = 40 << 20, 120 << 20
_STRETCH_BYTES = 16 << 20
_PAGE_BYTES = 2 << 20  # The most that Linux maps when one cell of a file is touched.
_ROW_BYTES = 48  # In a batch, besides its word ids.
_MAX_BATCH_ROWS = 1 << 30


class _Steps(NamedTuple):
    """How much is done at once."""

    batch_rows: int
    stretch_cells: int | None  # None if the binary is held in memory.
    irregular_rows: int


_IN_MEMORY = _Steps(1 << 13, None, 1 << 13)


def compile_arpa(source: PathLike, output: Path, resources: Resources | None = None) -> None:
    """Without `resources`, the binary is built in memory whatever its size."""
    spare = [0] * MAX_ORDER
    while True:
        with closing(read_chunks(source, "Compiling language model")) as chunks:
            reader = ArpaReader(chunks, source)
            counts = [a + b for a, b in zip(reader.counts, spare, strict=False)]
            if _Builder(counts, source, output, resources).build(reader):
                return seal(output)
        # Pruning took so many parts of longer n-grams that putting them back overflowed a table.
        for order in range(2, len(reader.counts)):
            spare[order - 1] = 2 * spare[order - 1] + max(reader.counts[order:])


def _choose_steps(levels: np.ndarray, size: int, resources: Resources | None) -> _Steps:
    if resources is None or INTERPRETER + _READING_BYTES + 4 * size <= resources.memory:
        return _IN_MEMORY
    order, fixed = len(levels) - 1, _READING_BYTES + 4 * int(levels[2]["start"])
    resources.fitting(_MIN_WORKING_BYTES, fixed, "compiling this language model")
    quarter = (resources.memory - INTERPRETER - fixed) // 4  # For pages; the rest is for a batch.
    parts = order * (order - 1) // 2
    batch_rows = min(3 * quarter // (_ROW_BYTES + 4 * order), _MAX_BATCH_ROWS)
    return _Steps(batch_rows, _STRETCH_BYTES // 4, quarter // (parts * _PAGE_BYTES))


def _map_zeros(path: Path, size: int) -> np.ndarray:
    with open(path, "wb") as file:
        if 4 * size > shutil.disk_usage(path).free:
            raise MemoryError
        file.truncate(4 * size)
        if hasattr(os, "posix_fallocate"):  # Or a disk that fills later would be a crash.
            os.posix_fallocate(file.fileno(), 0, 4 * size)
    return map_array(path, np.uint32)


class _Builder:
    def __init__(
        self, counts: Sequence[int], source: PathLike, output: Path, resources: Resources | None
    ) -> None:
        self.counts, self.source, self.output = counts, source, output
        levels, size = lay_out(counts, _BUCKETS_PER_ENTRY)
        self.steps = _choose_steps(levels, size, resources)
        self.in_memory = self.steps.stretch_cells is None
        try:
            cells = np.zeros(size, np.uint32) if self.in_memory else _map_zeros(output, size)
        except MemoryError:
            space = "memory" if self.in_memory else "free disk"
            problem = f"its {sum(counts):,} n-grams need {4 * size / 1e9:,.1f} GB of {space}"
            raise InputError(f"{problem}; check the header, or prune the model", source) from None
        self.tables = Tables(cells, levels, len(counts), UNKNOWN)
        self.room = (levels["buckets"] * _MAX_LOAD).astype(np.int64)  # For entries, in each level.
        self.unknown_keys = np.array([_key(b"<unk>"), _key(b"<UNK>")], np.uint64)

    def build(self, reader: ArpaReader) -> bool:
        """Read the whole model. False if a table overflows."""
        self._add_unigrams(reader)
        for order in range(2, self.tables.order + 1):
            if not all(map(self._add_ngrams, self._batches(reader, order))):
                return False
        reader.finish()
        if self.in_memory:
            self.output.write_bytes(self.tables.cells.data)
        return True

    def _add_unigrams(self, reader: ArpaReader) -> None:
        for batch in reader.section(1):
            added = insertion.add_words(self.tables, self.unknown_keys, batch)
            if added < len(batch.lines):
                raise InputError(_LISTED_TWICE, self.source, int(batch.lines[added]))
        cells, levels = self.tables.cells, self.tables.levels
        unknown = int(levels[1]["start"])
        if not cells[unknown]:
            log.warning("%s has no <unk>: unknown words get log probability -100.", self.source)
            cells[unknown : unknown + 2].view(np.float32)[:] = _MISSING_UNKNOWN, -0.0
        words = cells[int(levels[VOCABULARY]["start"]) - 1] + 1
        write_header(cells, self.counts, _BUCKETS_PER_ENTRY, words)

    def _batches(self, reader: ArpaReader, order: int) -> Iterator[NgramBatch]:
        """Each is overwritten by the next."""
        capacity, size = min(self.steps.batch_rows, self.counts[order - 1]), 0
        numbers = (
            np.empty(capacity, kind) for kind in (np.float32, np.float32, np.int64, np.uint8)
        )
        held = NgramBatch(np.empty((capacity, order), np.int32), *numbers)
        try:
            for read in self._identified(reader, order):
                while len(read.lines):
                    taken = min(len(read.lines), capacity - size)
                    for column, values in zip(held, read, strict=True):
                        column[size : size + taken] = values[:taken]
                    read, size = _rows(read, slice(taken, None)), size + taken
                    if size == capacity:
                        yield held
                        size = 0
        except InputError:
            yield _rows(held, slice(size))  # A fault in an earlier line is the one to report.
            raise
        yield _rows(held, slice(size))

    def _identified(self, reader: ArpaReader, order: int) -> Iterator[NgramBatch]:
        for words, probabilities, backoffs, lines in reader.section(order):
            ids, states = np.empty(words.shape, np.int32), np.full(len(lines), REGULAR, np.uint8)
            known = insertion.identify(self.tables, self.unknown_keys, words, ids)
            yield _rows(NgramBatch(ids, probabilities, backoffs, lines, states), slice(known))
            if known < len(lines):
                problem = "a word here is not among the 1-grams, which must list every word"
                raise InputError(problem, self.source, int(lines[known]))

    def _add_ngrams(self, ngrams: NgramBatch) -> bool:
        """False if a table overflows."""
        order, tables = ngrams.ids.shape[1], self.tables
        for step, start, stop in (
            (insertion.claim_buckets, 0, order),
            (insertion.store_numbers, 0, order),
            (insertion.mark_prefixes, 0, order - 1),
            (insertion.mark_suffixes, 1, order),
        ):
            self._sweep(step, ngrams, start, stop)
        repeated = np.flatnonzero(ngrams.states == REPEATED)
        faults = repeated[(ngrams.ids[repeated] != UNKNOWN).all(axis=1)]  # <unk> has two spellings.
        if len(faults):
            raise InputError(_LISTED_TWICE, self.source, int(ngrams.lines[faults[0]]))
        self.room[order] -= len(ngrams.lines) - len(repeated)
        irregular, most = np.flatnonzero(ngrams.states == IRREGULAR), self.steps.irregular_rows
        for first in range(0, len(irregular), most):
            if not insertion.complete(tables, ngrams, irregular[first : first + most], self.room):
                return False
            release_pages(tables.cells)
        return True

    def _sweep(self, step: Callable[..., None], ngrams: NgramBatch, start: int, stop: int) -> None:
        """Take a step that looks up each row's words from `start` to `stop`."""
        _, buckets, width, _ = self.tables.levels[stop - start].item()
        if self.steps.stretch_cells is None or stop - start == 1:
            return step(self.tables, ngrams, np.arange(len(ngrams.lines)))
        stretch = max(self.steps.stretch_cells // width, (buckets >> 16) + 1)
        stretches = np.empty(len(ngrams.lines), np.uint16)  # NumPy sorts these in linear time.
        insertion.find_stretches(ngrams.ids, start, stop, buckets, stretch, stretches)
        ends = np.cumsum(np.bincount(stretches))
        for rows in np.split(np.argsort(stretches, kind="stable"), ends[:-1]):
            step(self.tables, ngrams, rows)
            release_pages(self.tables.cells)


def _rows(ngrams: NgramBatch, rows: slice) -> NgramBatch:
    return NgramBatch(*(column[rows] for column in ngrams))


def _key(word: bytes) -> np.uint64:
    return hash_word(np.frombuffer(word, np.uint8), 0, len(word))
