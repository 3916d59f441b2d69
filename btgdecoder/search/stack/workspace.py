"""One thread's scratch arrays, and the kernels that take a sentence through them."""

from __future__ import annotations

from typing import NamedTuple

from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.reordering import transitions
from btgdecoder.search.forest import NONE
from btgdecoder.search.kbest import KBest, find_best
from btgdecoder.search.ngrams import add_junction_features
from btgdecoder.search.replay import Replay, list_steps, start_features
from btgdecoder.search.sentence import SentenceIds
from btgdecoder.search.stack.cube import StackState, fill_stacks
from btgdecoder.search.stack.spans import estimate_runs, estimate_spans, read_options
from btgdecoder.search.stack.stacks import APPEND


class StackWorkspace(NamedTuple):
    distortion_limit: int
    search: StackState
    kbest: KBest
    replay: Replay


@inner
def translate(workspace: StackWorkspace, sentence: SentenceIds, width: int, wanted: int) -> None:
    """Rank the options, and leave the `wanted` best translations, if any, in the replay."""
    search, source = workspace.search, by_reference(sentence)
    search.reordering.length[0] = source.length
    read_options(search.spans, search.store, search.options, search.reordering)
    if not wanted:
        return
    estimate_spans(search.spans, search.options, search.reordering, source.length, width)
    estimate_runs(search.spans, source.length, width, workspace.distortion_limit)
    # Zones and forced spans can lead a whole beam into dead ends. A monotone search has none.
    for limit in (workspace.distortion_limit, 0):
        goal = fill_stacks(search, source, width, limit)
        if goal != NONE:
            break
    forest = search.stacks.forest
    best = find_best(workspace.kbest, forest, goal, wanted)
    list_steps(workspace.replay, workspace.kbest, forest, search.store, search.options, best)
    _score_steps(workspace.replay, search, workspace.kbest)


@inner
def _score_steps(replay: Replay, search: StackState, kbest: KBest) -> None:
    """A recombined hypothesis has the history of its winner, so each edge can be scored alone."""
    store, options, stacks = search.store, search.options, search.stacks
    for index in range(replay.counts[0].steps):
        edge = stacks.forest.edges[kbest.derivations[replay.derivations[index]].edge]
        start_features(replay, store, options, index)
        if edge.first == NONE:
            continue
        features, after = replay.features[index], store.states[options.rows[edge.second].phrase]
        add_junction_features(store.lms, stacks.states[edge.first], after, features)
        if edge.label == APPEND:
            transitions.add_features(search.reordering, edge.first, edge.second, features)
        else:
            transitions.add_ending_features(search.reordering, edge.first, features)
