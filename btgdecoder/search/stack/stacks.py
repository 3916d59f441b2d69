"""The hypotheses of one sentence, in a stack for each number of source words covered.

A stack's hypotheses are in *groups*, each with one coverage and one last position, so that all in a
group can go on in the same ways. The forest's first nodes are the uses, and the rest hypotheses.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.kernels.hashing import mix, next_slot, slot_of
from btgdecoder.lm.state import STATE, join
from btgdecoder.reordering import transitions
from btgdecoder.search import heap
from btgdecoder.search.beam import Beam
from btgdecoder.search.forest import BOUNDARY, NONE, Forest, add_edge, make_forest, new_edge
from btgdecoder.search.junctions import Junctions, junction_score, make_junctions
from btgdecoder.search.options import BEGIN, END, Options
from btgdecoder.search.stack.coverage import is_covered
from btgdecoder.search.stack.spans import Spans, future_score

APPEND = 0  # The label of an edge that adds a phrase.

HYPOTHESIS = np.dtype(
    [
        ("score", np.float64),
        ("future", np.float64),
        ("key", np.uint64),  # Of all that its future depends on.
        ("bits", np.int64),
        ("gap", np.int32),
        ("end", np.int32),
        ("group", np.int32),
        ("next", np.int32),  # The next best in its group.
    ],
    align=True,
)
_GROUP = np.dtype(
    [
        ("key", np.uint64),
        ("stack", np.int64),  # Any other than the one being built leaves the slot free.
        ("future", np.float64),
        ("last", np.int64),
    ]
)
_COUNTS = np.dtype(
    [(name, np.int64) for name in ("nodes", "stack_start", "heads", "groups", "stack")]
)


class Stacks(NamedTuple):
    recombine: bool
    nodes: np.ndarray
    states: np.ndarray  # By node.
    forest: Forest
    heads: np.ndarray  # The best hypothesis of each group, best first within a stack.
    first_heads: np.ndarray  # By stack.
    by_key: np.ndarray  # A hash table of the hypotheses of the stack being built,
    groups: np.ndarray  # and one of its groups.
    ranking: np.ndarray  # A heap.
    junctions: Junctions
    counts: np.ndarray


def make_stacks(recombine: bool, options: Options, room: Capacity) -> Stacks:
    return Stacks(
        recombine,
        np.empty(room.nodes, HYPOTHESIS),
        np.empty(room.nodes, STATE),
        make_forest(options.strings, room),
        np.empty(room.nodes, np.int32),
        np.empty(room.words + 2, np.int32),
        np.empty(2 * room.queue, np.int32),
        np.zeros(2 * room.queue, _GROUP),
        np.empty(room.queue, heap.HEAP_ITEM),
        make_junctions(options.lm),
        np.zeros(1, _COUNTS),
    )


@inner
def start(
    stacks: Stacks, spans: Spans, options: Options, scorer: transitions.TransitionModels
) -> None:
    """Make a node of each use. That of <s> is also the hypothesis in stack 0."""
    forest, counts, uses = stacks.forest, stacks.counts[0], spans.use_count[0]
    if uses >= len(stacks.nodes):
        raise CapacityExceeded("nodes")
    forest.edge_count[0] = 0
    for use in range(uses):
        phrase, score = spans.uses[use].phrase, spans.uses[use].score
        lm = options.phrases[phrase].lm
        forest.best_edges[use] = new_edge(forest, phrase, NONE, NONE, score, lm)
    for slot in range(len(stacks.by_key)):
        stacks.by_key[slot] = NONE
    empty = stacks.nodes[BEGIN]
    empty.score, empty.gap, empty.bits, empty.end, empty.next = 0.0, 0, 0, 0, NONE
    stacks.states[BEGIN] = options.states[BEGIN]
    transitions.start_history(scorer, BEGIN, BEGIN)
    stacks.heads[0], stacks.first_heads[0], stacks.first_heads[1] = BEGIN, 0, 1
    counts.nodes, counts.heads = uses, 1


@inlined
def open_stack(stacks: Stacks) -> None:
    counts = stacks.counts[0]
    counts.stack, counts.stack_start, counts.groups = counts.stack + 1, counts.nodes, 0


@inlined
def find_group(
    stacks: Stacks, spans: Spans, scorer: transitions.TransitionModels, move: np.record
) -> int:
    """The slot of the group that a move leads to. It is made if it is new."""
    groups, counts = stacks.groups, stacks.counts[0]
    key = mix(move.bits, np.int64(move.gap) << 32 | move.end)
    slot = slot_of(key, groups)
    while groups[slot].stack == counts.stack:
        if groups[slot].key == key:
            return slot
        slot = next_slot(slot, groups)
    if 2 * counts.groups == len(groups):
        raise CapacityExceeded("queue")
    counts.groups += 1
    group = groups[slot]
    group.key, group.stack, group.last = key, counts.stack, NONE
    group.future = future_score(spans, scorer, move.gap, move.bits, move.end)
    return slot


@inner
def extend(
    stacks: Stacks,
    spans: Spans,
    options: Options,
    scorer: transitions.TransitionModels,
    move: np.record,
    candidate: np.record,
) -> None:
    """Add the hypothesis that a candidate stands for."""
    new, parent, use = stacks.counts[0].nodes, candidate.parent, candidate.use
    node, state, phrase = stacks.nodes[new], stacks.states[new], spans.uses[use].phrase
    node.score, node.future = candidate.score, candidate.future
    node.gap, node.bits, node.end, node.group = move.gap, move.bits, move.end, move.group
    lm = join(options.lm, stacks.states[parent], options.states[phrase], state)
    free_before = not is_covered(move.gap, move.bits, move.start - 1)
    free_after = not is_covered(move.gap, move.bits, move.end)
    history = transitions.advance(scorer, parent, use, new, free_before, free_after)
    node.key = mix(mix(stacks.groups[node.group].key, state.right_key), history)
    own_score = node.score - stacks.nodes[parent].score - spans.uses[use].score
    _add_or_recombine(stacks, new_edge(stacks.forest, APPEND, parent, use, own_score, lm))


@inlined
def _add_or_recombine(stacks: Stacks, edge: int) -> None:
    """Keep the node written just past the last, or give its edge to one with the same future."""
    counts = stacks.counts[0]
    new, node = counts.nodes, stacks.nodes[counts.nodes]
    if stacks.recombine:
        slot = slot_of(node.key, stacks.by_key)
        while stacks.by_key[slot] >= counts.stack_start:
            if stacks.nodes[stacks.by_key[slot]].key == node.key:
                add_edge(stacks.forest, stacks.nodes, stacks.by_key[slot], edge, node.score)
                return
            slot = next_slot(slot, stacks.by_key)
        stacks.by_key[slot] = new
    if new + 1 == len(stacks.nodes):
        raise CapacityExceeded("nodes")
    stacks.forest.best_edges[new] = edge
    counts.nodes += 1


@inner
def close_stack(stacks: Stacks, beam: Beam, covered: int) -> None:
    """Rank the new hypotheses, apply histogram and threshold pruning, and group the rest."""
    nodes, ranking, counts = stacks.nodes, stacks.ranking, stacks.counts[0]
    count = counts.nodes - counts.stack_start
    for size in range(count):
        node = counts.stack_start + size
        heap.push(ranking, size, nodes[node].score + nodes[node].future, node)
    lowest = ranking[0].score - beam.margin
    for size in range(count, max(count - beam.size, 0), -1):
        if ranking[0].score < lowest:
            break
        node = heap.pop(ranking, size)
        group = stacks.groups[nodes[node].group]
        if group.last == NONE:
            stacks.heads[counts.heads] = node
            counts.heads += 1
        else:
            nodes[group.last].next = node
        group.last, nodes[node].next = node, NONE
    stacks.first_heads[covered + 1] = counts.heads


@inner
def add_goal(
    stacks: Stacks, options: Options, scorer: transitions.TransitionModels, length: int
) -> int:
    """End every whole translation with </s>, all in one node. NONE if there is none."""
    forest, goal, end = stacks.forest, stacks.counts[0].nodes, options.states[END]
    forest.best_edges[goal] = NONE
    for node in stacks.heads[stacks.first_heads[length] : stacks.first_heads[length + 1]]:
        while node != NONE:
            lm = junction_score(stacks.junctions, stacks.states[node], end)
            own_score = options.weights.lm * lm + transitions.ending_score(scorer, node)
            edge = new_edge(forest, BOUNDARY, node, END, own_score, lm)
            score = stacks.nodes[node].score + own_score
            if forest.best_edges[goal] == NONE:
                forest.best_edges[goal], stacks.nodes[goal].score = edge, score
            else:
                add_edge(forest, stacks.nodes, goal, edge, score)
            node = stacks.nodes[node].next
    return NONE if forest.best_edges[goal] == NONE else goal
