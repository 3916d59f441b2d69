"""Finding the phrase pairs that agree with a word alignment (Koehn et al., 2003)."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.phrases.extraction.bitext import Bitext, TextSide, in_sentence

OCCURRENCE = np.dtype(
    [
        ("source_start", np.int32),
        ("target_start", np.int32),
        ("source_length", np.int16),
        ("target_length", np.int16),
    ]
)


def find_occurrences(bitext: Bitext, max_length: int, batch: int) -> Iterator[np.ndarray]:
    """Every phrase pair, about `batch` at a time: a sparse alignment allows very many."""
    start = 0
    while start < len(bitext.source.words):
        found = np.empty(batch + max_length**3, OCCURRENCE)  # No word begins more than that.
        start, count = _find_from(bitext, start, max_length, batch, found)
        if count:
            yield found[:count]


@inner
def _find_from(
    bitext: Bitext, start: int, max_length: int, batch: int, found: np.ndarray
) -> tuple[int, int]:
    """Return the source position to go on from, and how many pairs were found."""
    sides, count = by_reference(bitext), 0
    source, target = sides.source, sides.target
    while start < len(source.words) and count < batch:
        first, last = len(target.words), -1  # The target words that the source phrase links to.
        for end in range(start + 1, start + min(max_length, source.words_left[start]) + 1):
            first = min(first, source.first_link[end - 1])
            last = max(last, source.last_link[end - 1])
            if last - first >= max_length:
                break
            if first <= last and _links_stay_within(target, first, last, start, end):
                count = _add_widenings(target, start, end, first, last, max_length, found, count)
        start += 1
    return start, count


@inlined
def _links_stay_within(target: TextSide, first: int, last: int, start: int, end: int) -> bool:
    for position in range(first, last + 1):
        if target.first_link[position] < start or target.last_link[position] >= end:
            return False
    return True


@inlined
def _add_widenings(
    target: TextSide,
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
    while last - lowest + 1 < max_length and _is_beside_unaligned(target, lowest, -1):
        lowest -= 1
    while highest - first + 1 < max_length and _is_beside_unaligned(target, highest, 1):
        highest += 1
    for target_start in range(lowest, first + 1):
        for target_end in range(last + 1, min(highest + 1, target_start + max_length) + 1):
            pair = found[count]
            pair.source_start, pair.source_length = start, end - start
            pair.target_start, pair.target_length = target_start, target_end - target_start
            count += 1
    return count


@inlined
def _is_beside_unaligned(side: TextSide, position: int, step: int) -> bool:
    return in_sentence(side, position, step) and side.last_link[position + step] < 0
