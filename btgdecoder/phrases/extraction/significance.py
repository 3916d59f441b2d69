"""How unlikely it is that a pair's phrases meet by chance (Johnson et al., 2007).

The counts are of sentence pairs that hold the source phrase, the target phrase, or both, whatever
their alignment says. Significance is -ln p, by Fisher's exact test.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.phrases.extraction.bitext import Corpus, CorpusSlice, words_left
from btgdecoder.phrases.extraction.counting import Extraction, Pairs
from btgdecoder.phrases.extraction.smoothing import TOTALS
from btgdecoder.sorting.ragged import Ragged, take_rows, take_spans
from btgdecoder.sorting.rows import group_rows
from btgdecoder.sorting.tally import Counts, hand_in

_NEGLIGIBLE = 30.0  # In nats, below a sum.


class _Sightings(NamedTuple):
    """For each pair, in how many sentences something was seen, and in which one last."""

    counts: np.ndarray
    latest: np.ndarray


def count_target_sentences(job: Extraction, part: CorpusSlice) -> Counts:
    """Hand in how many sentences hold each target phrase, as one more column of its totals."""
    text = job.corpus.target(part)
    firsts, lasts = np.nonzero(words_left(text)[:, None] > np.arange(job.max_length))
    phrases = take_spans(text.values, firsts, lasts + 1)
    examples, places = group_rows(phrases)
    sentences = np.repeat(np.arange(part.end - part.first), text.lengths)[firsts]
    sightings = np.sort(places << 32 | sentences)
    counts = np.zeros((len(examples), TOTALS + 1), np.int64)
    counts[:, TOTALS] = np.bincount(sightings[np.diff(sightings, prepend=-1) > 0] >> 32)
    return hand_in(job.folder / f"sentences-{part.number}", take_rows(phrases, examples), counts)


def significances(corpus: Corpus, pairs: Pairs, with_target: np.ndarray) -> np.ndarray:
    """`with_target` has the number of sentences that hold each pair's target phrase."""
    size = len(pairs.details)
    source, both = (_Sightings(np.zeros(size, np.int64), np.full(size, -1)) for _ in range(2))
    for part in corpus.parts:
        texts = corpus.source(part), corpus.target(part)
        _find_sources(pairs.rows, corpus.vocabulary.separator, *texts, part.first, source, both)
    with_source = source.counts[np.searchsorted(pairs.sources, pairs.sources)]
    results = np.empty(size)
    _test_all(both.counts, with_source, with_target.copy(), len(corpus.aligned), results)
    return results


def occur_in(corpus: Corpus, pairs: Pairs, sentences: Ragged) -> np.ndarray:
    """Whether some sentence holds each pair's source phrase."""
    size, no_targets = len(pairs.details), Ragged(sentences.values[:0], 0 * sentences.starts)
    source, both = (_Sightings(np.zeros(size, np.int64), np.full(size, -1)) for _ in range(2))
    _find_sources(pairs.rows, corpus.vocabulary.separator, sentences, no_targets, 0, source, both)
    return source.counts[np.searchsorted(pairs.sources, pairs.sources)] > 0


@inner
def _find_sources(
    rows: Ragged,
    separator: int,
    sources: Ragged,
    targets: Ragged,
    first_sentence: int,
    source: _Sightings,
    both: _Sightings,
) -> None:
    """Walk the sorted rows as a trie. A source phrase's sightings go to its first pair."""
    for sentence in range(len(sources.starts) - 1):
        number, end = first_sentence + sentence, sources.starts[sentence + 1]
        target = targets.values[targets.starts[sentence] : targets.starts[sentence + 1]]
        for start in range(sources.starts[sentence], end):
            low, high = 0, len(rows.starts) - 1
            for depth in range(end - start):
                low, high = _narrow(rows, low, high, depth, sources.values[start + depth])
                if low == high:
                    break
                first, stop = _narrow(rows, low, high, depth + 1, separator)
                if first < stop and _sight(source, first, number):
                    _find_targets(rows, first, stop, depth + 2, separator, target, number, both)


@inner
def _find_targets(
    rows: Ragged,
    first: int,
    stop: int,
    skipped: int,
    separator: int,
    target: np.ndarray,
    sentence: int,
    both: _Sightings,
) -> None:
    for start in range(len(target)):
        low, high = first, stop
        for depth in range(len(target) - start):
            low, high = _narrow(rows, low, high, skipped + depth, target[start + depth])
            if low == high:
                break
            pair, end = _narrow(rows, low, high, skipped + depth + 1, separator)
            if pair < end:
                _sight(both, pair, sentence)


@inlined
def _sight(sightings: _Sightings, pair: int, sentence: int) -> bool:
    is_new = sightings.latest[pair] != sentence
    sightings.counts[pair] += is_new
    sightings.latest[pair] = sentence
    return is_new


@inlined
def _narrow(rows: Ragged, low: int, high: int, depth: int, word: int) -> tuple[int, int]:
    """Of some rows that agree before `depth`, those that have `word` there."""
    lowest, highest = (
        rows.values[rows.starts[low] + depth],
        rows.values[rows.starts[high - 1] + depth],
    )
    if not lowest <= word <= highest:
        return low, low
    low = _first_from(rows, low, high, depth, word)
    if rows.values[rows.starts[low] + depth] != word:
        return low, low
    return low, _first_from(rows, low, high, depth, word + 1)


@inlined
def _first_from(rows: Ragged, low: int, high: int, depth: int, word: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if rows.values[rows.starts[middle] + depth] < word:
            low = middle + 1
        else:
            high = middle
    return low


@inner
def _test_all(
    both: np.ndarray, source: np.ndarray, target: np.ndarray, sentences: int, results: np.ndarray
) -> None:
    for pair in range(len(results)):
        results[pair] = fisher(both[pair], source[pair], target[pair], sentences)


@inner
def fisher(both: int, source: int, target: int, sentences: int) -> float:
    """-ln of the chance that the phrases share at least `both` sentences, were they independent."""
    others = sentences - source
    term = _ln_ways(source, both) + _ln_ways(others, target - both) - _ln_ways(sentences, target)
    total = term
    for shared in range(both, min(source, target)):
        term += math.log((source - shared) / (shared + 1) * (target - shared))
        term -= math.log(others - target + shared + 1)
        if term < total - _NEGLIGIBLE:
            break
        total = max(total, term) + math.log1p(math.exp(-abs(total - term)))
    return -total


@inlined
def _ln_ways(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
