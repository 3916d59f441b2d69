"""Lexicalized reordering tables straight from the definitions, by listing every block."""

from collections import Counter, defaultdict

from oracles.phrases import blocks

COLUMNS = {
    "msd": ["M", "S", "LR"],
    "mslr": ["M", "S", "L", "R"],
    "monotonicity": ["M", "SLR"],
    "leftright": ["MR", "SL"],
}


def backward(f, e, links, neighbours):
    """M, S, or a jump to the L or R, from what comes before the pair of spans f and e."""
    points = {*links, (-1, -1)}
    monotone, swap = (f.start - 1, e.start - 1) in points, (f.stop, e.start - 1) in points
    before = [source for source, target in neighbours if target.stop == e.start]
    if (monotone and not swap) or any(source.stop == f.start for source in before):
        return "M"
    if (swap and not monotone) or any(source.start == f.stop for source in before):
        return "S"
    nearest = max(j for _, j in points if j < e.start)
    return "R" if any(i < f.start for i, j in points if j == nearest) else "L"


def forward(f, e, links, neighbours, lengths):
    """The same as backward, with both sentences reversed."""

    def mirrored(pair):
        return [range(n - span.stop, n - span.start) for span, n in zip(pair, lengths)]

    links = [(lengths[0] - 1 - i, lengths[1] - 1 - j) for i, j in links]
    return backward(*mirrored((f, e)), links, list(map(mirrored, neighbours)))


def reordering_table(corpus, name, max_length):
    """{(source phrase, target phrase) or (source phrase,): scores}"""
    unit, orientations, direction, conditioning = name.split("-")
    counts = defaultdict(lambda: {"backward": Counter(), "forward": Counter()})
    for source, target, links in corpus:
        lengths = len(source), len(target)
        longest = {"wbe": 0, "phrase": max_length, "hier": max(lengths)}[unit]
        neighbours = blocks(*lengths, links, longest)
        for f, e in blocks(*lengths, links, max_length):
            pair = tuple(source[f.start : f.stop]), tuple(target[e.start : e.stop])
            seen = counts[pair[: len(conditioning)]]
            seen["backward"][backward(f, e, links, neighbours)] += 1
            seen["forward"][forward(f, e, links, neighbours, lengths)] += 1
    columns = COLUMNS[orientations]
    return {
        key: [
            (sum(seen[way][letter] for letter in column) + 0.5)
            / (seen[way].total() + 0.5 * len(columns))
            for way in ("backward", "forward")
            if direction in (way, "bidirectional")
            for column in columns
        ]
        for key, seen in counts.items()
    }
