"""Sharing a line's reference among the line's sentences."""

from __future__ import annotations

import difflib
import itertools
from collections.abc import Sequence

from btgdecoder.explaining.phrasebook import occurrences
from btgdecoder.text.input.preparing import RawSource
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.source import Source
from btgdecoder.text.spans import Kind

_STOPS = set(".!?。！？")
_REACH = 6  # How many words a cut may move to fall after a stop.


def split_reference(words: list[str], outputs: Sequence[list[str]]) -> list[list[str]]:
    """Cut `words` where, lined up with the sentences' translations, one of those ends."""
    joined = list(itertools.chain.from_iterable(outputs))
    edits = difflib.SequenceMatcher(None, joined, words).get_opcodes() if outputs[1:] else []
    cuts = [0]
    for end in itertools.accumulate(map(len, outputs[:-1])):
        cut = cuts[-1]
        for _, first, last, start, stop in edits:
            if first < end <= last:
                cut = max(cut, start + round((stop - start) * (end - first) / (last - first)))
        if end and joined[end - 1] in _STOPS:
            near = range(max(cut - _REACH, cuts[-1] + 1), min(cut + _REACH, len(words) - 1) + 1)
            stops = [(abs(place - cut), place) for place in near if words[place - 1] in _STOPS]
            cut = min(stops, default=(0, cut))[1]
        cuts.append(cut)
    return [words[start:end] for start, end in itertools.pairwise([*cuts, len(words)])]


def as_searched(words: list[str], source: Source, text: TextProcessor) -> list[str]:
    """The reference as the search would spell it, which sees only the edges of a long literal."""
    if not isinstance(source, RawSource):
        return words
    for forced in source.forced:
        span = source.spans[forced.start]
        written = [] if span.kind is Kind.CODE else text.target_words(span.text)
        if len(written) > len(forced.target) and (place := next(occurrences(written, words), None)):
            words = [*words[: place[0]], *forced.target, *words[place[1] :]]
    return words
