"""A sentence's options as the stack search ranks them, and the future cost of any coverage."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.options import FIRST_OPTION, Options
from btgdecoder.features.orders import LONGEST_JUMP
from btgdecoder.kernels import inlined, inner
from btgdecoder.reordering import transitions
from btgdecoder.search.ngrams import provisional_score
from btgdecoder.search.options import add_scores, rank_options
from btgdecoder.search.phrases import PhraseStore

# The share of its first words' cost that a phrase is expected to win back from the words before it.
# More is slower and surer.
_WON_BACK = 0.25


class Spans(NamedTuple):
    lm_estimates: np.ndarray  # By option: of what the language models will add where it joins on.
    estimates: np.ndarray  # By start and width: for those words as one phrase.
    runs: np.ndarray  # Likewise, in any number of phrases.
    tails: np.ndarray  # By start: the same, for the rest of the sentence.


def make_spans(capacity: Capacity) -> Spans:
    return Spans(
        np.empty(capacity.options),
        np.empty((capacity.words, capacity.width + 1)),
        np.zeros((capacity.words + 1, LONGEST_JUMP + 1)),
        np.empty(capacity.words + 1),
    )


@inner
def read_options(
    spans: Spans, store: PhraseStore, options: Options, reordering: transitions.TransitionModels
) -> None:
    """Rank them with their monotone reordering scores, and describe them to those models."""
    add_scores(options)
    for option in options.rows[FIRST_OPTION : options.size[0]]:
        option.estimate += transitions.estimate(reordering, option.entry)
    rank_options(options)
    for index in range(options.size[0]):
        states = store.states[options.rows[index].phrase]
        spans.lm_estimates[index] = -_WON_BACK * provisional_score(store.lms, states)
        transitions.read_pair(reordering, index)


@inner
def estimate_spans(
    spans: Spans,
    options: Options,
    reordering: transitions.TransitionModels,
    length: int,
    width: int,
) -> None:
    for start in range(length):
        arrival = transitions.likeliest_arrival(reordering, start)
        for words in range(1, min(width, length - start) + 1):
            own, spans.estimates[start, words] = options.ranges[start, words], -np.inf
            if own.first < own.end:
                spans.estimates[start, words] = options.rows[own.first].estimate + arrival


@inner
def estimate_runs(spans: Spans, length: int, width: int, longest_run: int) -> None:
    """The best way through each run of words, with no language model across phrases."""
    spans.tails[length] = 0.0
    for start in range(length - 1, -1, -1):
        widest = min(width, length - start)
        best = -np.inf
        for first in range(1, widest + 1):
            best = max(best, spans.estimates[start, first] + spans.tails[start + first])
        spans.tails[start] = best
        for run in range(1, min(longest_run, length - start) + 1):
            best = -np.inf
            for first in range(1, min(widest, run) + 1):
                rest = spans.runs[start + first, run - first]
                best = max(best, spans.estimates[start, first] + rest)
            spans.runs[start, run] = best


@inlined
def future_score(
    spans: Spans, reordering: transitions.TransitionModels, gap: int, bits: int, end: int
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
    if gap < reordering.length[0]:
        distance += abs(gap - end)
    return score + spans.tails[gap] + transitions.distance_score(reordering, distance)
