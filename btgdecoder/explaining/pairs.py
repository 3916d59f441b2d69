"""The phrase pairs that fit both a sentence and a given translation of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.text.source import Forced, Source


class Pair(NamedTuple):
    kind: str  # table, copied or forced, as in a Rule.
    source: tuple[int, int]
    target: tuple[int, int]
    entry: int = -1  # In the table.
    rank: int = 0  # Among the translations that the search chooses from, from 0.


def matching_pairs(book: Phrasebook, source: Source, target: Sequence[str]) -> list[Pair]:
    words, known = source.words, book.system.models.lexicon
    pairs = [
        Pair("forced", (span.start, span.end), place)
        for span in source.forced
        for place in occurrences(span.target, target)
    ]
    for start in range(len(words)):
        if words[start] not in known and not _touched(source, start, start + 1):
            places = occurrences([words[start]], target)
            pairs += [Pair("copied", (start, start + 1), place) for place in places]
        for end in range(start + 1, min(start + book.table.max_source_length, len(words)) + 1):
            entries = _permitted_entries(book, source, start, end)
            for rank in np.flatnonzero(book.outside(entries, target) == 0).tolist():
                entry = int(entries[rank])
                places = occurrences(book.target(entry), target)
                pairs += [Pair("table", (start, end), place, entry, rank) for place in places]
    return pairs


def occurrences(phrase: Sequence[str], words: Sequence[str]) -> Iterator[tuple[int, int]]:
    wanted, length = list(phrase), len(phrase)
    for start in range(len(words) - length + 1):
        if list(words[start : start + length]) == wanted:
            yield start, start + length


def _touched(source: Source, start: int, end: int) -> list[Forced]:
    return [span for span in source.forced if span.start < end and start < span.end]


def _permitted_entries(book: Phrasebook, source: Source, start: int, end: int) -> np.ndarray:
    entries, touched = book.entries(source.words[start:end]), _touched(source, start, end)
    if not touched:
        return entries
    if any(span.start < start or end < span.end or not span.target for span in touched):
        return entries[:0]
    lengths = book.outside(entries, [])
    sharing = entries[book.outside(entries, touched[0].target) < lengths]
    return sharing[[_holds_once(book.target(entry), touched) for entry in sharing.tolist()]]


def _holds_once(target: list[str], forced: list[Forced]) -> bool:
    """Whether each forced translation is in `target` once, in words of its own."""
    places = [list(occurrences(span.target, target)) for span in forced]
    claimed = [position for found in places for place in found for position in range(*place)]
    return all(len(found) == 1 for found in places) and len(claimed) == len(set(claimed))
