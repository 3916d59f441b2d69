"""Counting phrase pairs: parts of the corpus write runs of them, and ranges of those are merged.

A row is one variant of a pair: `source ||| target |||`, its links, and a code for its orientations.
So rows sort as a table's lines do. The code is negative, which keeps equal alignments together.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.phrases.extraction.bitext import Bitext, Corpus, CorpusSlice
from btgdecoder.phrases.extraction.lexicon import word_weights
from btgdecoder.phrases.extraction.occurrences import find_occurrences
from btgdecoder.phrases.extraction.orienting import DIRECTIONS, ORIENTATIONS, orient
from btgdecoder.phrases.extraction.smoothing import summands
from btgdecoder.sorting.ragged import Ragged, starts_of, take_rows, take_spans
from btgdecoder.sorting.rows import Sorted, group_rows, sort_rows
from btgdecoder.sorting.spilling import (
    ROW_ALLOWANCE,
    RaggedRun,
    Range,
    cut_runs,
    read_range,
    write_run,
)
from btgdecoder.sorting.tally import Tally

LINK_SHIFT = 16  # A link is its source position << LINK_SHIFT, plus its target position.
DETAILS = np.dtype(
    [
        ("source_weight", np.float64),  # lex(f|e)
        ("target_weight", np.float64),  # lex(e|f)
        ("count", np.int32),
        ("source_length", np.uint8),
        ("target_length", np.uint8),
    ]
)

_SEPARATORS = 2


class Pairs(NamedTuple):
    """Distinct pairs, sorted. Each has the row and details of its commonest alignment."""

    rows: Ragged
    details: np.ndarray
    sources: np.ndarray  # Numbers the source phrases.
    counts: np.ndarray  # The summands of smoothing, then orientations by unit and direction.

    def source(self, pair: int) -> tuple[int, ...]:
        return tuple(self.rows.row(pair)[: self.details["source_length"][pair]])

    def targets(self) -> Ragged:
        firsts = self.rows.starts[:-1] + self.details["source_length"] + 1
        return take_spans(self.rows.values, firsts, self.details["target_length"])


class Extraction(NamedTuple):
    corpus: Corpus
    max_length: int
    units: Sequence[str]  # Those whose orientations are counted.
    folder: Path
    size: int  # Of a shard.


def extract_part(job: Extraction, links: Tally, part: CorpusSlice) -> list[RaggedRun]:
    runs: list[RaggedRun] = []
    bitext = job.corpus.lay_out(part)
    weights = word_weights(bitext, links.totals(part.number))
    row_size = ROW_ALLOWANCE + DETAILS.itemsize + 4 * 3 * (job.max_length + 1)
    for found in find_occurrences(bitext, job.max_length, job.size // row_size + 1):
        rows, details = _rows_of(job, bitext, found), np.empty(len(found), DETAILS)
        _weigh(found, *weights, details)
        examples, places = group_rows(rows)
        details["count"][examples] = np.bincount(places)
        path = job.folder / f"pairs-{part.number}-{len(runs)}"
        runs.append(write_run(path, rows, details, examples))
    return runs


def cut_between_pairs(job: Extraction, runs: Sequence[RaggedRun]) -> list[Range]:
    """A range may end inside a source phrase, so that a very common one overflows no shard."""

    def pair_of(row: list[int]) -> list[int]:
        separator = job.corpus.vocabulary.separator
        return row[: row.index(separator, row.index(separator) + 1) + 1]

    return cut_runs(runs, job.size, pair_of)


def read_pairs(job: Extraction, runs: Sequence[RaggedRun], wanted: Range) -> Pairs:
    rows, details, _ = read_range(runs, wanted)
    ordered = sort_rows(rows)
    details = details.take(ordered.order)
    is_new = ordered.shared < details["source_length"] + details["target_length"] + _SEPARATORS
    firsts = np.flatnonzero(is_new)
    totals = np.add.reduceat(details["count"], firsts, dtype=np.int64)
    orientations = len(job.units) * len(DIRECTIONS) * ORIENTATIONS
    counts = np.pad(summands(totals), [(0, 0), (0, orientations)])
    chosen = np.empty(len(firsts), np.int64)
    _merge_variants(rows, ordered, details, is_new, chosen, counts, counts.shape[1] - orientations)
    sources = np.cumsum(ordered.shared[firsts] <= details["source_length"][firsts]) - 1
    return Pairs(take_rows(rows, ordered.order[chosen]), details.take(chosen), sources, counts)


def _rows_of(job: Extraction, bitext: Bitext, found: np.ndarray) -> Ragged:
    codes = np.zeros(len(found), np.int32)
    for unit in reversed(job.units):
        for orientations in orient(bitext, found, unit, job.max_length).T[::-1]:
            codes = codes * ORIENTATIONS + orientations
    sources, source_lengths = found["source_start"], found["source_length"]
    links = bitext.link_starts[sources + source_lengths] - bitext.link_starts[sources]
    starts = starts_of(links + source_lengths + found["target_length"] + _SEPARATORS + 1)
    rows = Ragged(np.empty(starts[-1], np.int32), starts)
    _fill_rows(bitext, found, job.corpus.vocabulary.separator, codes, rows.values)
    return rows


@inner
def _fill_rows(
    bitext: Bitext, found: np.ndarray, separator: int, codes: np.ndarray, values: np.ndarray
) -> None:
    at = 0
    for index in range(len(found)):
        pair = found[index]
        source, target = pair.source_start, pair.target_start
        at = _put_phrase(values, at, bitext.source.words, source, pair.source_length, separator)
        at = _put_phrase(values, at, bitext.target.words, target, pair.target_length, separator)
        end = source + pair.source_length
        for link in range(bitext.link_starts[source], bitext.link_starts[end]):
            i, j = bitext.links[link, 0] - source, bitext.links[link, 1] - target
            values[at] = (i << LINK_SHIFT) + j
            at += 1
        values[at] = ~codes[index]
        at += 1


@inlined
def _put_phrase(
    values: np.ndarray, at: int, words: np.ndarray, start: int, length: int, separator: int
) -> int:
    for offset in range(length):
        values[at + offset] = words[start + offset]
    values[at + length] = separator
    return at + length + 1


@inner
def _weigh(found: np.ndarray, source: np.ndarray, target: np.ndarray, details: np.ndarray) -> None:
    for index in range(len(found)):
        pair, row = found[index], details[index]
        row.source_length, row.target_length = pair.source_length, pair.target_length
        row.source_weight = _product(source, pair.source_start, pair.source_length)
        row.target_weight = _product(target, pair.target_start, pair.target_length)


@inlined
def _product(factors: np.ndarray, start: int, length: int) -> float:
    product = 1.0
    for position in range(start, start + length):
        product *= factors[position]
    return product


@inner
def _merge_variants(
    rows: Ragged,
    ordered: Sorted,
    details: np.ndarray,
    is_new: np.ndarray,
    chosen: np.ndarray,
    counts: np.ndarray,
    first_column: int,
) -> None:
    """Count each pair's orientations, and choose a variant with its commonest alignment."""
    pair, seen, most = -1, 0, 0
    for index in range(len(details)):
        row, count = ordered.order[index], details[index].count
        if is_new[index]:
            pair, seen, most = pair + 1, 0, 0
        elif ordered.shared[index] < rows.starts[row + 1] - rows.starts[row] - 1:
            seen = 0
        seen += count
        if seen > most or (
            seen == most
            and _lot(rows, row, details[index])
            < _lot(rows, ordered.order[chosen[pair]], details[index])
        ):
            chosen[pair], most = index, seen
        if first_column < counts.shape[1]:
            code = ~rows.values[rows.starts[row + 1] - 1]
            for column in range(first_column, counts.shape[1], ORIENTATIONS):
                counts[pair, column + code % ORIENTATIONS] += count
                code //= ORIENTATIONS


@inlined
def _lot(rows: Ragged, row: int, pair: np.record) -> np.uint64:
    """A hash of a variant's alignment. It breaks ties, and favours no shape."""
    code, (first, end) = np.uint64(0), link_span(rows, row, pair)
    for at in range(first, end):
        code = (code + np.uint64(rows.values[at] + 1)) * np.uint64(0x9E3779B97F4A7C15)
    return code


@inlined
def link_span(rows: Ragged, row: int, pair: np.record) -> tuple[int, int]:
    first = rows.starts[row] + pair.source_length + pair.target_length + _SEPARATORS
    return first, rows.starts[row + 1] - 1
