"""What zones and walls mean, said of a whole translation: its phrases, in target order."""

from btgdecoder.text.source import Zone
from oracles.stack import within_limit


def keeps(zone, phrases):
    """Moses' rules. Only the last of a zone's phrases may start within it and reach past it."""
    places = [i for i, (start, end, *_) in enumerate(phrases) if _overlap(zone, start, end)]
    if places != [*range(places[0], places[-1] + 1)]:
        return False
    if any(phrases[place][1] > zone.end for place in places[:-1]):
        return False
    turn = {word: place for place in places for word in range(*phrases[place][:2])}
    return all(
        turn[before] <= turn[after]
        for wall in zone.walls
        for before in range(zone.start, wall)
        for after in range(wall, zone.end)
    )


def is_entered_first(zone, phrases):
    """BTG also demands that a phrase which reaches into a zone from the left comes first in it."""
    inside = [start for start, end, *_ in phrases if _overlap(zone, start, end)]
    return all(start >= zone.start for start in inside[1:])


def keeps_within(limit, zones, phrases):
    """From left to right, words are skipped to enter a zone only if its end is near them."""
    for index, (start, end, _) in enumerate(phrases):
        gap = min(phrase.start for phrase in phrases[index:])
        entered = [zone for zone in zones if _overlap(zone, start, end) and gap < zone.start]
        if start > gap and any(zone.end - gap > limit for zone in entered):
            return False
    return within_limit(limit)(phrases) and all(keeps(zone, phrases) for zone in zones)


def _overlap(zone, start, end):
    return start < zone.end and zone.start < end


def random_zones(rng, length, brackets):
    """Nested zones, walls in the innermost zone around them, and brackets across both."""

    def span():
        start = int(rng.integers(0, length - 1))
        return start, int(rng.integers(start + 2, length + 1))

    spans = {(0, length)}
    for start, end in (span() for _ in range(rng.integers(1, 4))):
        if not any(a < start < b < end or start < a < end < b for a, b in spans):
            spans.add((start, end))
    walls, zones = set(rng.integers(1, length, rng.integers(0, 3)).tolist()), []
    for start, end in sorted(spans, key=lambda span: span[1] - span[0]):
        zones.append(Zone(start, end, tuple(wall for wall in walls if start < wall < end)))
        walls -= set(zones[-1].walls)
    return zones + [Zone.bracketed(*span()) for _ in range(brackets)]
