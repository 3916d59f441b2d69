"""The phrases of one sentence, ranked within each span, and the future cost of any coverage."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.reordering import transitions
from btgdecoder.search.options import BEGIN, END, Options
from btgdecoder.search.settings import LONGEST_JUMP

# The share of its first words' cost that a phrase hopes to win back. More is slower and surer.
_HOPE = 0.25

# A phrase at a place in the sentence. Uses BEGIN and END are those of <s> and </s>.
USE = np.dtype(
    [
        ("score", np.float64),
        ("estimate", np.float64),  # With a guess at the scores that depend on its neighbours.
        ("hope", np.float64),  # Of what the language model will add, given the words before it.
        ("phrase", np.int64),
    ]
)
_SPAN = np.dtype([("first_use", np.int32), ("end_use", np.int32), ("estimate", np.float64)])


class Spans(NamedTuple):
    uses: np.ndarray  # Best first within each span. The scorer's pairs are numbered alike.
    use_count: np.ndarray
    spans: np.ndarray  # By start and width.
    runs: np.ndarray  # By start and width: the estimate for those words, in any number of phrases.
    tails: np.ndarray  # By start: the same, for the rest of the sentence.


def make_spans(room: Capacity) -> Spans:
    return Spans(
        np.empty(room.uses, USE),
        np.zeros(1, np.int64),
        np.empty((room.words, room.width + 1), _SPAN),
        np.zeros((room.words + 1, LONGEST_JUMP + 1)),
        np.empty(room.words + 1),
    )


@inner
def rank_phrases(
    spans: Spans, options: Options, scorer: transitions.TransitionModels, length: int, width: int
) -> None:
    uses = spans.uses
    for marker, position in ((BEGIN, 0), (END, length)):
        uses[marker].phrase, uses[marker].score = marker, options.phrases[marker].score
        transitions.read_pair(scorer, marker, marker, options.phrases[marker], position, position)
    spans.use_count[0] = END + 1
    for start in range(length):
        arrival = transitions.likeliest_arrival(scorer, start)
        for end in range(start + 1, min(start + width, length) + 1):
            span = spans.spans[start, end - start]
            span.first_use = spans.use_count[0]
            _add_uses(spans, options, scorer, start, end)
            span.end_use, span.estimate = spans.use_count[0], -np.inf
            if span.end_use > span.first_use:
                span.estimate = uses[span.first_use].estimate + arrival


@inlined
def _add_uses(
    spans: Spans, options: Options, scorer: transitions.TransitionModels, start: int, end: int
) -> None:
    uses, first, offer = spans.uses, spans.use_count[0], options.offers[start, end - start]
    if offer.first == offer.end:
        return
    if first + offer.end - offer.first > len(uses):
        raise CapacityExceeded("uses")
    in_place = transitions.span_score(scorer, start, end)
    for phrase in range(offer.first, offer.end):
        score = options.phrases[phrase].score + in_place
        estimate = score + transitions.estimate(scorer, options.phrases[phrase].entry)
        hole = spans.use_count[0]
        while hole > first and uses[hole - 1].estimate < estimate:
            uses[hole] = uses[hole - 1]
            hole -= 1
        uses[hole].score, uses[hole].estimate, uses[hole].phrase = score, estimate, phrase
        spans.use_count[0] += 1
    for use in range(first, spans.use_count[0]):
        phrase = uses[use].phrase
        uses[use].hope = -_HOPE * options.weights.lm * options.states[phrase].estimate
        transitions.read_pair(scorer, use, phrase, options.phrases[phrase], start, end)


@inner
def estimate_runs(spans: Spans, length: int, width: int, longest_run: int) -> None:
    """The best way through each run of words, with no language model across phrases."""
    spans.tails[length] = 0.0
    for start in range(length - 1, -1, -1):
        widest = min(width, length - start)
        best = -np.inf
        for first in range(1, widest + 1):
            best = max(best, spans.spans[start, first].estimate + spans.tails[start + first])
        spans.tails[start] = best
        for run in range(1, min(longest_run, length - start) + 1):
            best = -np.inf
            for first in range(1, min(widest, run) + 1):
                rest = spans.runs[start + first, run - first]
                best = max(best, spans.spans[start, first].estimate + rest)
            spans.runs[start, run] = best


@inlined
def future_score(
    spans: Spans, scorer: transitions.TransitionModels, gap: int, bits: int, end: int
) -> float:
    """An estimate for the words not covered, and for the distance to walk to them from `end`."""
    score, distance = 0.0, 0
    while bits:
        start = gap
        while not bits & 1:
            gap, bits = gap + 1, bits >> 1
        score += spans.runs[start, gap - start]
        distance, end = distance + abs(start - end), gap
        while bits & 1:
            gap, bits = gap + 1, bits >> 1
    if gap < scorer.length[0]:
        distance += abs(gap - end)
    return score + spans.tails[gap] + transitions.distance_score(scorer, distance)
