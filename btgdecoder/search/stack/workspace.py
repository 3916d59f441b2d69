"""One thread's scratch arrays, and the kernels that take a sentence through them."""

from __future__ import annotations

from typing import NamedTuple

from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.reordering import transitions
from btgdecoder.search.forest import NONE
from btgdecoder.search.kbest import KBest, find_best
from btgdecoder.search.options import collect_options
from btgdecoder.search.replay import Replay, list_steps, reordering_features, start_features
from btgdecoder.search.sentence import SentenceIds
from btgdecoder.search.stack.cube import StackState, fill_stacks
from btgdecoder.search.stack.spans import estimate_runs, rank_phrases
from btgdecoder.search.stack.stacks import APPEND


class StackWorkspace(NamedTuple):
    distortion_limit: int
    search: StackState
    kbest: KBest
    replay: Replay


@inner
def translate(workspace: StackWorkspace, sentence: SentenceIds, width: int, wanted: int) -> None:
    """Leave the `wanted` best translations in `workspace.replay`."""
    search, source = workspace.search, by_reference(sentence)
    transitions.read_sentence(search.scorer, source.length)
    collect_options(search.options, source, width)
    rank_phrases(search.spans, search.options, search.scorer, source.length, width)
    estimate_runs(search.spans, source.length, width, workspace.distortion_limit)
    # Zones and forced spans can lead a whole beam into dead ends. A monotone search has none.
    for limit in (workspace.distortion_limit, 0):
        goal = fill_stacks(search, source, width, limit)
        if goal != NONE:
            break
    forest = search.stacks.forest
    best = find_best(workspace.kbest, forest, goal, wanted)
    list_steps(workspace.replay, workspace.kbest, forest, search.options, best)
    _score_steps(workspace.replay, search, workspace.kbest)


@inner
def _score_steps(replay: Replay, search: StackState, kbest: KBest) -> None:
    """A recombined hypothesis has the history of its winner, so each edge can be scored alone."""
    for index in range(replay.counts[0].steps):
        step, derivation = replay.steps[index], kbest.derivations[replay.derivations[index]]
        edge = search.stacks.forest.edges[derivation.edge]
        start_features(replay, search.options, index, edge.lm)
        features = reordering_features(replay, search.options, index)
        if edge.first == NONE:
            pair = search.scorer.pairs[derivation.node]
            step.start, step.end = pair.start, pair.end
        elif edge.label == APPEND:
            transitions.add_features(search.scorer, edge.first, edge.second, features)
        else:
            transitions.add_ending_features(search.scorer, edge.first, features)
