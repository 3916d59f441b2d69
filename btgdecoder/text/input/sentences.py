"""Cutting a line into sentences, and sentences that are too long into pieces."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from btgdecoder.text.normalizing import HAN_CHARACTER
from btgdecoder.text.spans import Span

MAX_PIECE_WORDS = 100
_SHORT_ASIDE = 30  # Spans. A bracket or quotation of no more stays in its sentence.

_STOPS = frozenset("。.!?")
_PAUSES = {";": 3, ":": 2, ",": 2, "、": 1}  # How good a place to cut each is.
_ABBREVIATIONS = frozenset(
    {"al", "approx", "cf", "co", "corp", "dr", "eq", "fig", "gen", "gov", "inc", "jr", "ltd"}
    | {"mr", "mrs", "ms", "mt", "no", "prof", "rep", "rev", "sen", "sr", "st", "vol", "vs"}
    | {"jan", "feb", "aug", "sept", "oct", "nov", "dec"}
)


def find_sentences(spans: list[Span], pairs: list[tuple[int, int]], split: bool) -> list[range]:
    """The spans of each sentence. Unless `split`, only bullets and the like part them."""
    in_aside = {
        index
        for first, last in pairs
        if last - first <= _SHORT_ASIDE
        for index in range(first + 1, last + 1)
    }
    starts = {0, len(spans)}
    stop = None  # The stop just passed, if only closing marks have followed it.
    for index, span in enumerate(spans):
        if span.alone:
            starts.update((index, index + 1))
        if _is_stop(span):
            stop = index
        elif stop is not None and not span.closes:
            if split and index not in in_aside and _starts_sentence(spans, stop, index):
                starts.add(index)
            stop = None
    return [range(*bounds) for bounds in itertools.pairwise(sorted(starts))]


def _is_stop(span: Span) -> bool:
    return span.text in _STOPS and not span.literal


def _starts_sentence(spans: list[Span], stop: int, index: int) -> bool:
    following = spans[index]
    if stop == 0 or following.text in _PAUSES:
        return False
    before = spans[stop - 1].text
    if spans[stop].text == "。":
        return True
    if HAN_CHARACTER.match(before) or HAN_CHARACTER.match(following.text):
        # After “好吗？” the sentence usually goes on, and a Latin word may be an abbreviation.
        ends_chinese = spans[stop].text != "." or bool(HAN_CHARACTER.match(before))
        return index == stop + 1 and ends_chinese
    if not following.spaced_before or (following.text[0].islower() and not following.literal):
        return False
    is_abbreviation = before.lower() in _ABBREVIATIONS or (len(before) == 1 and before.isalpha())
    return spans[stop].text != "." or not (is_abbreviation or before == ".")


def cut_to_length(spans: list[Span], sentence: range) -> Iterator[range]:
    """Pieces of about MAX_PIECE_WORDS words at most, ending at punctuation where there is any."""
    start, words = sentence.start, 0
    index = start
    while index < sentence.stop:
        words += len(spans[index].words)
        if words > MAX_PIECE_WORDS and index > start:
            later_half = range((start + index) // 2, index)
            last = max(later_half, key=lambda place: (_pause(spans[place]), place))
            yield range(start, last + 1)
            start, words, index = last + 1, 0, last
        index += 1
    yield range(start, sentence.stop)


def _pause(span: Span) -> int:
    return len(_PAUSES) if _is_stop(span) else _PAUSES.get(span.text, 0)
