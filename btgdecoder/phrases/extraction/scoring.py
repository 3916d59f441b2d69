"""Scoring one range of phrase pairs, in two visits.

The first hands in what the range adds to the totals of its phrases. The second, once all ranges
have done so, writes its lines. Merging the runs twice costs less than keeping the pairs on disk.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.phrases.extraction.counting import Extraction, Pairs, read_pairs
from btgdecoder.phrases.extraction.orientation_scores import orientation_scores
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.phrases.extraction.orienting import DIRECTIONS, ORIENTATIONS
from btgdecoder.phrases.extraction.significance import occur_in, significances
from btgdecoder.phrases.extraction.smoothing import COUNT, TOTALS, Smoothing, count_counts
from btgdecoder.phrases.extraction.writing import phrase_lines, reordering_lines
from btgdecoder.phrases.settings import LONGEST_SINGLETON
from btgdecoder.sorting.ragged import Ragged, take_rows
from btgdecoder.sorting.rows import sum_by_group
from btgdecoder.sorting.spilling import RaggedRun, Range
from btgdecoder.sorting.tally import Counts, Tally, hand_in
from btgdecoder.storage.files import atomic_path

Phrase = tuple[int, ...]

_LINES_AT_ONCE = 1 << 13


class Survey(NamedTuple):
    """What the other ranges need to know of one."""

    pairs_by_count: np.ndarray
    targets: Counts
    outer_sources: dict[Phrase, np.ndarray]  # Sums for its first and last, which they may share.


class PairShard(NamedTuple):
    pairs: Range
    outer_sources: dict[Phrase, np.ndarray]  # Their totals over all ranges.


class Scoring(NamedTuple):
    smoothing: Smoothing
    targets: Tally
    kinds: Sequence[LexicalizedType]
    min_count: int
    significance: float | None
    trims: bool
    only_for: Ragged | None  # Source sentences.


class TableLines(NamedTuple):
    """One range's share of the tables."""

    files: list[Path]  # The phrase table's, then one for each kind of reordering table.
    pairs: int
    first_source: Phrase
    last_source: Phrase


def survey(
    job: Extraction, runs: Sequence[RaggedRun], with_sentences: bool, wanted: Range
) -> Survey:
    pairs = read_pairs(job, runs, wanted)
    outer = {
        pairs.source(pair): pairs.counts[pairs.sources == pairs.sources[pair]].sum(axis=0)
        for pair in _outer(pairs)
    }
    targets, counts = (
        pairs.targets(),
        np.pad(pairs.counts[:, :TOTALS], [(0, 0), (0, with_sentences)]),
    )
    del pairs
    handed_in = hand_in(job.folder / f"targets-{wanted.number}", targets, counts)
    return Survey(count_counts(counts[:, COUNT]), handed_in, outer)


def write_lines(
    job: Extraction, runs: Sequence[RaggedRun], scoring: Scoring, shard: PairShard
) -> TableLines | None:
    """None if no pair is kept."""
    wanted, outer_sources = shard
    pairs = read_pairs(job, runs, wanted)
    sources, targets = (
        sum_by_group(pairs.counts, pairs.sources),
        scoring.targets.totals(wanted.number),
    )
    for pair in _outer(pairs):
        sources[pairs.sources[pair]] = outer_sources[pairs.source(pair)]
    is_kept = pairs.counts[:, COUNT] >= scoring.min_count
    if scoring.trims:
        words = pairs.details["source_length"] + pairs.details["target_length"]
        is_kept &= (pairs.counts[:, COUNT] > 1) | (words <= LONGEST_SINGLETON)
    if scoring.only_for is not None:
        is_kept &= occur_in(job.corpus, pairs, scoring.only_for)
    if scoring.significance is not None and is_kept.any():
        is_kept &= significances(job.corpus, pairs, targets[:, TOTALS]) > scoring.significance
    kept = np.flatnonzero(is_kept)
    if not len(kept):
        return None

    texts = [
        _phrase_text(job, scoring.smoothing, pairs, kept, sources, targets),
        *(_reordering_text(job, kind, pairs, kept, sources) for kind in scoring.kinds),
    ]
    files = [job.folder / f"lines-{wanted.number}-{table}" for table in range(len(texts))]
    for path, text in zip(files, texts, strict=True):
        with atomic_path(path) as scratch, open(scratch, "wb") as file:
            file.writelines(lines.data for lines in text)
    return TableLines(files, len(kept), pairs.source(kept[0]), pairs.source(kept[-1]))


def _outer(pairs: Pairs) -> list[int]:
    return [0, len(pairs.sources) - 1] if len(pairs.sources) else []


def _batches(chosen: np.ndarray) -> list[np.ndarray]:
    return np.split(chosen, range(_LINES_AT_ONCE, len(chosen), _LINES_AT_ONCE))


def _phrase_text(
    job: Extraction,
    smoothing: Smoothing,
    pairs: Pairs,
    kept: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
) -> Iterator[np.ndarray]:
    spellings = job.corpus.vocabulary.spellings()
    for batch in _batches(kept):
        details, counts = pairs.details.take(batch), pairs.counts[batch, COUNT]
        source, target = sources.take(pairs.sources[batch], axis=0), targets.take(batch, axis=0)
        scores = [
            smoothing.probabilities(counts, source, given=target),
            details["source_weight"],
            smoothing.probabilities(counts, target, given=source),
            details["target_weight"],
        ]
        all_counts = np.stack([target[:, COUNT], source[:, COUNT], counts], axis=1)
        rows = take_rows(pairs.rows, batch)
        yield phrase_lines(rows, details, spellings, np.stack(scores, axis=1), all_counts)


def _reordering_text(
    job: Extraction, kind: LexicalizedType, pairs: Pairs, kept: np.ndarray, sources: np.ndarray
) -> Iterator[np.ndarray]:
    spellings, by_pair = job.corpus.vocabulary.spellings(), kind.conditioning == "fe"
    if not by_pair:
        kept = kept[np.diff(pairs.sources[kept], prepend=-1) > 0]
    for batch in _batches(kept):
        counts = pairs.counts[batch] if by_pair else sources[pairs.sources[batch]]
        by_unit = counts[:, TOTALS:].reshape(len(batch), -1, len(DIRECTIONS), ORIENTATIONS)
        scores = orientation_scores(kind, by_unit[:, job.units.index(kind.unit)])
        rows = take_rows(pairs.rows, batch)
        yield reordering_lines(rows, pairs.details.take(batch), spellings, scores, by_pair)
