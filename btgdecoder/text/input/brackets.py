"""Pairing brackets, quotation marks and tags."""

from __future__ import annotations

from collections import Counter

from btgdecoder.text.spans import Span

# Each mark as it is written, and the kind of pair that it belongs to.
_OPENING = dict(zip('(（[［{｛“「『‘《〈【〔«"＂', '(([[{{"「『\'《〈【〔«""'))
_CLOSING = dict(zip(')）]］}｝”」』’》〉】〕»"＂', '(([[{{"「『\'《〈【〔«""'))
_WESTERN = dict(zip("「」『』《》〈〉【】〔〕", '""""""""[][]'))


def pair_brackets(line: str, spans: list[Span]) -> list[tuple[int, int]]:
    """The first and last span of each pair, which nest.

    A mark that could open or close, such as `"`, ends up doing one of the two, or neither.
    """
    for span in spans:
        written = line[span.start : span.end]
        if not span.literal and (pair := _OPENING.get(written) or _CLOSING.get(written)):
            span.pair, span.opens, span.closes = pair, written in _OPENING, written in _CLOSING

    pairs = []
    waiting: list[int] = []
    waiting_kinds: Counter[str] = Counter()
    for index, span in enumerate(spans):
        opens, closes = span.opens, span.closes
        if (opens and closes) or span.literal:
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


def force_bracket(span: Span, chinese_target: bool) -> None:
    """Make a paired mark appear exactly once, so that the output's pairs match too."""
    if not span.literal:
        span.text = span.text if chinese_target else _WESTERN.get(span.text, span.text)
        span.target = (span.text,)
