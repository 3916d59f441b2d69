"""What brackets, templates, markup and placeholders allow the search to reorder."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterator

from btgdecoder.text.input.markup import Markup
from btgdecoder.text.source import Zone
from btgdecoder.text.spans import Span

_DEEPEST_ZONE = 16


def constraints(
    spans: list[Span], brackets: list[tuple[int, int]], markup: Markup, pieces: list[range]
) -> Iterator[tuple[list[Zone], list[int]]]:
    """The zones and the ordered words of each piece of a line."""
    if not (brackets or markup.zones or markup.walls or any(x.fixed or x.ordered for x in spans)):
        yield from (([], []) for _ in pieces)  # As in most lines.
        return
    zones = [_spans_under(spans, *zone) for zone in markup.zones]
    walled = [_spans_under(spans, *wall) for wall in markup.walls]
    walled += [(index, index) for index, span in enumerate(spans) if _is_wall(span)]
    if zones and any(span.ordered for span in spans):  # One begun too early could not be ended.
        walled += [(first, first - 1) for first, _ in zones]
    walls = {index for first, last in walled for index in range(first, last + 2)}
    zones = sorted([*zones, *(pair for pair in brackets if spans[pair[0]].fixed)])
    for piece, pairs, own_zones in zip(pieces, _share(brackets, pieces), _share(zones, pieces)):
        own = spans[piece.start : piece.stop]
        starts = [0, *itertools.accumulate(len(span.words) for span in own)]
        own_walls = [index - piece.start for index in piece if index in walls] if walls else []
        yield _zones(starts, pairs, own_zones, own_walls), [starts[i] for i in _ordered(own, pairs)]


def _is_wall(span: Span) -> bool:
    return span.fixed and not span.opens and not span.closes


def _zones(
    starts: list[int], brackets: list[range], zones: list[range], walls: list[int]
) -> list[Zone]:
    """All are counted in spans, whose first words are `starts`. A wall comes before its span."""
    found = {Zone.bracketed(starts[pair.start], starts[pair.stop]) for pair in brackets if pair[1:]}
    # A wall belongs to the innermost zone around it, or else to the whole sentence.
    whole = range(len(starts) - 1)
    for zone in sorted({*zones, whole}, key=len):
        own = tuple(starts[wall] for wall in walls if zone.start < wall < zone.stop)
        walls = [wall for wall in walls if not zone.start < wall < zone.stop]
        if own or 1 < len(zone) < len(whole):
            found.add(Zone(starts[zone.start], starts[zone.stop], own))
    return sorted(found)


def _ordered(spans: list[Span], brackets: list[range]) -> list[int]:
    """A bracket waits for its turn, as what it holds must."""
    ordered = {index for index, span in enumerate(spans) if span.ordered}
    if len(ordered) < 2:
        return []
    return sorted(ordered | {pair.start for pair in brackets if not ordered.isdisjoint(pair)})


def _spans_under(spans: list[Span], start: int, end: int) -> tuple[int, int]:
    """The first and last that these characters touch. Between two spans, the last comes first."""
    first = bisect.bisect_right(spans, start, key=lambda span: span.end)
    return first, bisect.bisect_left(spans, end, key=lambda span: span.start) - 1


def _share(zones: list[tuple[int, int]], pieces: list[range]) -> Iterator[list[range]]:
    """For each piece, its zones or its parts of them, counted from its own first span."""
    waiting = zones[::-1]
    begun: list[tuple[int, int]] = []
    for piece in pieces:
        while waiting and waiting[-1][0] < piece.stop:
            begun.append(waiting.pop())
        yield [
            range(max(first, piece.start) - piece.start, min(last + 1, piece.stop) - piece.start)
            for first, last in begun
        ]
        begun = [zone for zone in begun if zone[1] >= piece.stop][-_DEEPEST_ZONE:]
