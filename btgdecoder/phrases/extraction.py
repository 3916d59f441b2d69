"""Finding and counting the phrase pairs that agree with a word alignment (Koehn et al., 2003).

A shard is the set of corpus positions where one of some source words stands. It yields all the
pairs that begin with those words, with their final counts, so no two shards share a source phrase.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.phrases.bitext import Bitext, Side
from btgdecoder.phrases.orienting import orient
from btgdecoder.references import by_reference

OCCURRENCE = np.dtype(
    [
        ("source_start", np.int32),
        ("target_start", np.int32),
        ("source_length", np.int16),
        ("target_length", np.int16),
    ]
)


class PairCounts(NamedTuple):
    """The distinct phrase pairs of a shard."""

    source_ids: np.ndarray  # The shard's own numbers.
    target_ids: np.ndarray  # The same numbers in all shards.
    counts: np.ndarray
    examples: np.ndarray  # OCCURRENCE: one with the pair's commonest word alignment
    orientations: dict[str, np.ndarray]  # For each unit: [pair, direction, orientation]


def split_into_shards(source: Side, size: int) -> list[np.ndarray]:
    """Shards of about `size` positions, in the order of their words."""
    positions = np.argsort(source.words, kind="stable")
    words = source.words[positions]
    cuts = np.unique(np.searchsorted(words, words[::size]))
    return [np.sort(shard) for shard in np.split(positions, cuts[1:])]


def number_phrases(side: Side, starts: np.ndarray, max_length: int) -> np.ndarray:
    """A number for each phrase that begins at one of `starts`, as [index of start, length - 1].

    Equal phrases get equal numbers: each is known by a shorter phrase's number and one more word.
    """
    ids = np.zeros((len(starts), max_length), np.int32)
    words_left, distinct = side.words_left[starts], 0
    for last in range(max_length):
        rows = np.flatnonzero(words_left > last)
        prefixes = ids[rows, max(last - 1, 0)].astype(np.int64)
        phrases = prefixes << 32 | side.words[starts[rows] + last]
        seen, numbers = np.unique(phrases, return_inverse=True)
        ids[rows, last] = distinct + numbers
        distinct += len(seen)
    return ids


def count_pairs(
    bitext: Bitext, shard: np.ndarray, target_phrases: np.ndarray, max_length: int, units: set[str]
) -> PairCounts:
    found = find_occurrences(bitext, shard, max_length)
    rows = np.searchsorted(shard, found["source_start"])
    source_phrases = number_phrases(bitext.source, shard, max_length)
    source_ids = source_phrases[rows, found["source_length"] - 1]
    target_ids = target_phrases[found["target_start"], found["target_length"] - 1]

    pairs = source_ids.astype(np.int64) << 32 | target_ids
    alignments = np.empty(len(found), np.uint64)
    _hash_alignments(bitext, found, alignments)
    order = np.lexsort((alignments, pairs))
    chosen, counts = np.empty(len(found), np.int64), np.zeros(len(found), np.int32)
    distinct = _count_runs(pairs[order], alignments[order], chosen, counts)
    chosen = order[chosen[:distinct]]
    cells = np.repeat(np.arange(distinct), counts[:distinct])[:, None] * 8 + [0, 4]
    orientations = {}
    for unit in units:
        seen = cells + orient(bitext, found, unit, max_length)[order]
        tally = np.bincount(seen.ravel(), minlength=8 * distinct)
        orientations[unit] = tally.astype(np.int32).reshape(-1, 2, 4)
    return PairCounts(
        source_ids[chosen],
        target_ids[chosen],
        counts[:distinct].copy(),
        found[chosen],
        orientations,
    )


def find_occurrences(bitext: Bitext, starts: np.ndarray, max_length: int) -> np.ndarray:
    """Every phrase pair whose source side begins at one of `starts`."""
    found = np.empty(max_length * len(starts), OCCURRENCE)
    while (needed := _find_all(bitext, starts, max_length, found)) > len(found):
        found = np.empty(needed, OCCURRENCE)
    return found[:needed]


@inner
def _find_all(bitext: Bitext, starts: np.ndarray, max_length: int, found: np.ndarray) -> int:
    """Fill `found` as far as it goes, and return how many there are."""
    sides, count = by_reference(bitext), 0
    source, target = sides.source, sides.target
    for start in starts:
        first, last = len(target.words), -1  # The target words that the source phrase links to.
        for end in range(start + 1, start + min(max_length, source.words_left[start]) + 1):
            first = min(first, source.first_link[end - 1])
            last = max(last, source.last_link[end - 1])
            if last - first >= max_length:
                break
            if first <= last and _links_stay_within(target, first, last, start, end):
                count = _add_widenings(target, start, end, first, last, max_length, found, count)
    return count


@inlined
def _links_stay_within(target: Side, first: int, last: int, start: int, end: int) -> bool:
    for position in range(first, last + 1):
        if target.first_link[position] < start or target.last_link[position] >= end:
            return False
    return True


@inlined
def _add_widenings(
    target: Side,
    start: int,
    end: int,
    first: int,
    last: int,
    max_length: int,
    found: np.ndarray,
    count: int,
) -> int:
    """Pair a source phrase with target words first..last, and any unaligned ones beside them."""
    lowest, highest = first, last
    while last - lowest + 1 < max_length and _follows_unaligned(target, lowest):
        lowest -= 1
    while highest - first + 1 < max_length and _precedes_unaligned(target, highest):
        highest += 1
    for target_start in range(lowest, first + 1):
        for target_end in range(last + 1, min(highest + 1, target_start + max_length) + 1):
            if count < len(found):
                pair = found[count]
                pair.source_start, pair.source_length = start, end - start
                pair.target_start, pair.target_length = target_start, target_end - target_start
            count += 1
    return count


@inlined
def _follows_unaligned(side: Side, position: int) -> bool:
    return position > 0 and side.words_left[position - 1] > 1 and side.last_link[position - 1] < 0


@inlined
def _precedes_unaligned(side: Side, position: int) -> bool:
    return side.words_left[position] > 1 and side.last_link[position + 1] < 0


@inner
def _hash_alignments(bitext: Bitext, found: np.ndarray, hashes: np.ndarray) -> None:
    for index in range(len(found)):
        pair, code = found[index], np.uint64(0)
        end = pair.source_start + pair.source_length
        for link in range(bitext.link_starts[pair.source_start], bitext.link_starts[end]):
            source = bitext.links[link, 0] - pair.source_start
            target = bitext.links[link, 1] - pair.target_start
            code = (code + np.uint64((source << 16) + target + 1)) * np.uint64(0x9E3779B97F4A7C15)
        hashes[index] = code


@inner
def _count_runs(
    pairs: np.ndarray, alignments: np.ndarray, chosen: np.ndarray, counts: np.ndarray
) -> int:
    """Count each run of equal pairs, and choose a member of its longest run of equal alignments."""
    pair, run, longest = -1, 0, 0
    for index in range(len(pairs)):
        if index == 0 or pairs[index] != pairs[index - 1]:
            pair, run, longest = pair + 1, 0, 0
        elif alignments[index] != alignments[index - 1]:
            run = 0
        run += 1
        counts[pair] += 1
        if run > longest:
            chosen[pair], longest = index, run
    return pair + 1
