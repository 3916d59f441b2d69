"""From word-aligned text to a phrase table: count each shard, merge the totals, score and write."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.files import PathLike, write_binary
from btgdecoder.phrases.bitext import MAX_POSITION, Bitext, Side, lay_out
from btgdecoder.phrases.extraction import PairCounts, count_pairs, number_phrases, split_into_shards
from btgdecoder.phrases.orientation_scores import orientation_scores
from btgdecoder.phrases.orientation_types import LexicalizedType
from btgdecoder.phrases.settings import DEFAULT_MAX_LENGTH, LONGEST_MAX_LENGTH, SMOOTHINGS
from btgdecoder.phrases.smoothing import Smoothing, Totals, estimate_smoothing
from btgdecoder.phrases.writing import ScoredPairs, format_lines, format_orientations
from btgdecoder.progress import log, progress
from btgdecoder.resources import Resources
from btgdecoder.text.corpus import AlignedCorpus

Shard = TypeVar("Shard")
Result = TypeVar("Result")

_SHARD_POSITIONS = 1 << 14


class _Merged(NamedTuple):
    """All that scoring one shard needs to know of the others."""

    smoothing: Smoothing
    target_totals: Totals


def train_phrase_table(
    corpus: AlignedCorpus,
    output: PathLike,
    *,
    max_length: int = DEFAULT_MAX_LENGTH,
    smoothing: str = "none",
    reordering_tables: Sequence[tuple[str, PathLike]] = (),
    threads: int | None = None,
    resources: Resources | None = None,
) -> int:
    """Write the corpus's phrase table in Moses' text format, and return the number of pairs."""
    _check(corpus, max_length, smoothing)
    threads = threads or (resources or Resources()).threads
    kinds = [LexicalizedType.parse(name) for name, _ in reordering_tables]
    with ExitStack() as stack:
        paths = [output, *(path for _, path in reordering_tables)]
        streams = [stack.enter_context(write_binary(path)) for path in paths]
        bitext = lay_out(corpus)
        shards = _count_shards(bitext, max_length, {kind.unit for kind in kinds}, threads)
        size = sum(len(shard.counts) for shard in shards)
        if size == 0:
            raise InputError(
                f"no phrase pair of up to {max_length} words agrees with the alignment; "
                "check the alignment, or raise --max-length"
            )
        merged = _merge(shards, smoothing)

        def lines_of(shard: PairCounts) -> list[bytes]:
            lines, order = format_lines(bitext, _score(bitext, shard, merged))
            return [lines, *(_orientation_lines(bitext, shard, order, kind) for kind in kinds)]

        for texts in _map(lines_of, shards, "Scoring phrase pairs", threads):
            for stream, text in zip(streams, texts, strict=True):
                stream.write(text)
    log.info("Extracted %s phrase pairs.", f"{size:,}")
    return size


def _check(corpus: AlignedCorpus, max_length: int, smoothing: str) -> None:
    if smoothing not in SMOOTHINGS:
        raise InputError(f"unknown smoothing {smoothing!r}; choose from {', '.join(SMOOTHINGS)}")
    if not 1 <= max_length <= LONGEST_MAX_LENGTH:
        raise InputError(f"the longest phrase must have from 1 to {LONGEST_MAX_LENGTH} words")
    if len(corpus.links) == 0:
        raise InputError("the alignment has no points; make one with btg align")
    most_words = MAX_POSITION // max_length
    if max(len(corpus.source.words), len(corpus.target.words)) > most_words:
        raise InputError(f"the corpus has over {most_words:,} words; lower --max-length, or cut it")


def _count_shards(
    bitext: Bitext, max_length: int, units: set[str], threads: int
) -> list[PairCounts]:
    targets = number_phrases(bitext.target, np.arange(len(bitext.target.words)), max_length)
    count = partial(count_pairs, bitext, target_phrases=targets, max_length=max_length, units=units)
    shards = split_into_shards(bitext.source, _SHARD_POSITIONS)
    return list(_map(count, shards, "Extracting phrase pairs", threads))


def _merge(shards: list[PairCounts], kind: str) -> _Merged:
    counts = np.concatenate([shard.counts for shard in shards])
    target_ids = np.concatenate([shard.target_ids for shard in shards])
    smoothing = estimate_smoothing(kind, counts)
    return _Merged(smoothing, smoothing.totals(target_ids, counts))


def _score(bitext: Bitext, shard: PairCounts, merged: _Merged) -> ScoredPairs:
    smoothing, counts, examples = merged.smoothing, shard.counts, shard.examples
    source = smoothing.totals(shard.source_ids, counts).take(shard.source_ids)
    target = merged.target_totals.take(shard.target_ids)
    scores = [
        smoothing.probabilities(counts, source, given=target),
        _lexical_weights(bitext.source, examples["source_start"], examples["source_length"]),
        smoothing.probabilities(counts, target, given=source),
        _lexical_weights(bitext.target, examples["target_start"], examples["target_length"]),
    ]
    all_counts = [target.counts, source.counts, counts]
    return ScoredPairs(examples, np.stack(scores, axis=1), np.stack(all_counts, axis=1))


def _orientation_lines(
    bitext: Bitext, shard: PairCounts, order: np.ndarray, kind: LexicalizedType
) -> bytes:
    examples, counts = shard.examples[order], shard.orientations[kind.unit][order]
    if kind.conditioning == "f":
        firsts = np.flatnonzero(np.diff(shard.source_ids[order], prepend=-1))
        examples, counts = examples[firsts], np.add.reduceat(counts, firsts)
    scores = orientation_scores(kind, counts)
    return format_orientations(bitext, examples, scores, kind.conditioning == "fe")


def _lexical_weights(side: Side, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    weights = np.ones(len(starts))
    for offset in range(lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > offset)
        weights[longer] *= side.lexical_weights[starts[longer] + offset]
    return weights


def _map(
    function: Callable[[Shard], Result], shards: Sequence[Shard], label: str, threads: int
) -> Iterator[Result]:
    """`map` on threads, a few shards at a time: their text would fill memory if it piled up."""
    batch = 2 * threads
    with ThreadPoolExecutor(threads) as pool, progress(None, label, len(shards)) as bar:
        for first in range(0, len(shards), batch):
            for result in pool.map(function, shards[first : first + batch]):
                yield result
                bar.update()
