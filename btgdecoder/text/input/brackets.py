"""Pairing brackets, quotation marks and tags."""

from __future__ import annotations

from collections import Counter

from btgdecoder.text.spans import Kind, Span

QUOTES = '"', "'"

# Each mark as it is written, and the kind of pair that it belongs to.
_OPENING = dict(zip("(（[［{｛《〈【〔“„‟«「『〝\"＂‘‚‹'", '(([[{{《〈【〔"""""""""\'\'\'\''))
_CLOSING = dict(zip(")）]］}｝》〉】〕”“»«」』〞\"＂’‘›'", '(([[{{《〈【〔"""""""""\'\'\'\''))
_ONE_WAY = "„‚「」『』"


def pair_brackets(spans: list[Span], spaced: bool) -> list[tuple[int, int]]:
    """The first and last span of each pair, which nest. What has no partner is no bracket."""
    pairs = []
    waiting: list[int] = []
    waiting_kinds: Counter[str] = Counter()
    for index, span in enumerate(spans):
        if span.kind is Kind.MARK:
            span.pair = _OPENING.get(span.text) or _CLOSING.get(span.text, "")
        if not span.pair:
            continue
        opens, closes = (span.opens, span.closes) if span.literal else _sides(spans, index, spaced)
        span.opens = span.closes = False
        if closes and waiting_kinds[span.pair]:
            while spans[first := waiting.pop()].pair != span.pair:
                waiting_kinds[spans[first].pair] -= 1
            waiting_kinds[span.pair] -= 1
            spans[first].opens = span.closes = True
            pairs.append((first, index))
        elif opens:
            waiting.append(index)
            waiting_kinds[span.pair] += 1
    return sorted(pairs)


def _sides(spans: list[Span], index: int, spaced: bool) -> tuple[bool, bool]:
    """Whether a mark may open a pair, and close one.

    Languages turn quotation marks every way (»so«, „so“, ”so”), so the spaces around one say more
    than its shape. They also tell it from the mark of 12" or of users'.
    """
    span = spans[index]
    if spaced and span.pair in QUOTES and span.text not in _ONE_WAY:
        starts = index == 0 or bool(span.before) or spans[index - 1].text in _OPENING
        ends = index + 1 == len(spans) or bool(span.after)
        if span.touches_before:
            return False, not span.touches_after
        if starts != ends or span.touches_after:
            return not ends, ends
    return span.text in _OPENING, span.text in _CLOSING and span.text not in "“«‘"
