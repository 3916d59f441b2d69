"""The hypotheses of one sentence, in a stack for each number of source words covered.

A stack's hypotheses are in *groups*, each with one coverage and one last position, so that all in a
group can go on in the same ways. The forest's first nodes are the uses, and the rest hypotheses.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.hashing import mix, next_slot, slot_of
from btgdecoder.kernels import OutOfRoom, inlined, inner
from btgdecoder.lm.state import STATE, join
from btgdecoder.reordering import transitions
from btgdecoder.search import heap
from btgdecoder.search.beam import Beam
from btgdecoder.search.forest import BOUNDARY, NONE, Forest, add_edge, make_forest, new_edge
from btgdecoder.search.junctions import Junctions, junction_score, make_junctions
from btgdecoder.search.options import BEGIN, END, Options
from btgdecoder.search.room import Room
from btgdecoder.search.stack.coverage import is_covered
from btgdecoder.search.stack.spans import Spans

APPEND = 0  # The label of an edge that adds a phrase.

HYPOTHESIS = np.dtype(
    [
        ("score", np.float64),
        ("future", np.float64),
        ("key", np.uint64),  # Of all that its future depends on; once ranked, of its group.
        ("bits", np.int64),
        ("gap", np.int32),
        ("end", np.int32),
        ("next", np.int32),  # The next best in its group.
    ],
    align=True,
)
_COUNTS = np.dtype([(name, np.int64) for name in ("nodes", "stack_start", "groups")])


class Stacks(NamedTuple):
    recombine: bool
    nodes: np.ndarray
    states: np.ndarray  # By node.
    forest: Forest
    groups: np.ndarray  # The best hypothesis of each, best first within a stack.
    first_groups: np.ndarray  # By stack.
    by_key: np.ndarray  # A hash table of the hypotheses of the stack being built,
    group_ends: np.ndarray  # and one of the last in each of its groups.
    ranking: np.ndarray  # A heap.
    junctions: Junctions
    counts: np.ndarray


def make_stacks(recombine: bool, options: Options, room: Room) -> Stacks:
    return Stacks(
        recombine,
        np.empty(room.nodes, HYPOTHESIS),
        np.empty(room.nodes, STATE),
        make_forest(options.strings, room),
        np.empty(room.nodes, np.int32),
        np.empty(room.words + 2, np.int32),
        np.empty(2 * room.queue, np.int32),
        np.empty(2 * room.queue, np.int32),
        np.empty(room.queue, heap.HEAP_ITEM),
        make_junctions(options.lm),
        np.zeros(1, _COUNTS),
    )


@inner
def start(stacks: Stacks, spans: Spans, options: Options, scorer: transitions.Scorer) -> None:
    """Make a node of each use. That of <s> is also the hypothesis in stack 0."""
    forest, counts, uses = stacks.forest, stacks.counts[0], spans.use_count[0]
    if uses >= len(stacks.nodes):
        raise OutOfRoom("nodes")
    forest.edge_count[0] = 0
    for use in range(uses):
        phrase, score = spans.uses[use].phrase, spans.uses[use].score
        lm = options.phrases[phrase].lm
        forest.best_edges[use] = new_edge(forest, phrase, NONE, NONE, score, lm)
    for slot in range(len(stacks.by_key)):
        stacks.by_key[slot] = stacks.group_ends[slot] = NONE
    empty = stacks.nodes[BEGIN]
    empty.score, empty.gap, empty.bits, empty.end, empty.next = 0.0, 0, 0, 0, NONE
    stacks.states[BEGIN] = options.states[BEGIN]
    transitions.start_history(scorer, BEGIN, BEGIN)
    stacks.groups[0], stacks.first_groups[0], stacks.first_groups[1] = BEGIN, 0, 1
    counts.nodes = counts.stack_start = uses
    counts.groups = 1


@inner
def extend(
    stacks: Stacks,
    spans: Spans,
    options: Options,
    scorer: transitions.Scorer,
    move: np.record,
    candidate: np.record,
) -> None:
    """Add the hypothesis that a candidate stands for."""
    new, parent, use = stacks.counts[0].nodes, candidate.parent, candidate.use
    node, state, phrase = stacks.nodes[new], stacks.states[new], spans.uses[use].phrase
    node.score, node.future = candidate.score, candidate.future
    node.gap, node.bits, node.end = move.gap, move.bits, move.end
    lm = join(options.lm, stacks.states[parent], options.states[phrase], state)
    free_before = not is_covered(move.gap, move.bits, move.start - 1)
    free_after = not is_covered(move.gap, move.bits, move.end)
    history = transitions.advance(scorer, parent, use, new, free_before, free_after)
    node.key = mix(mix(_group_key(node), state.right_key), history)
    own_score = node.score - stacks.nodes[parent].score - spans.uses[use].score
    _add_or_recombine(stacks, new_edge(stacks.forest, APPEND, parent, use, own_score, lm))


@inlined
def _add_or_recombine(stacks: Stacks, edge: int) -> None:
    """Keep the node written just past the last, or give its edge to one with the same future."""
    counts = stacks.counts[0]
    new, node = counts.nodes, stacks.nodes[counts.nodes]
    if stacks.recombine:
        slot = _find(stacks, stacks.by_key, node.key)
        if stacks.by_key[slot] >= counts.stack_start:
            add_edge(stacks.forest, stacks.nodes, stacks.by_key[slot], edge, node.score)
            return
        stacks.by_key[slot] = new
    if new + 1 == len(stacks.nodes):
        raise OutOfRoom("nodes")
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
        nodes[node].key, nodes[node].next = _group_key(nodes[node]), NONE
        slot = _find(stacks, stacks.group_ends, nodes[node].key)
        if stacks.group_ends[slot] >= counts.stack_start:
            nodes[stacks.group_ends[slot]].next = node
        else:
            stacks.groups[counts.groups] = node
            counts.groups += 1
        stacks.group_ends[slot] = node
    stacks.first_groups[covered + 1], counts.stack_start = counts.groups, counts.nodes


@inner
def add_goal(stacks: Stacks, options: Options, scorer: transitions.Scorer, length: int) -> int:
    """End every whole translation with </s>, all in one node. NONE if there is none."""
    forest, goal, end = stacks.forest, stacks.counts[0].nodes, options.states[END]
    forest.best_edges[goal] = NONE
    for node in stacks.groups[stacks.first_groups[length] : stacks.first_groups[length + 1]]:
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


@inlined
def _group_key(node: np.record) -> np.uint64:
    return mix(node.bits, np.int64(node.gap) << 32 | node.end)


@inlined
def _find(stacks: Stacks, table: np.ndarray, key: np.uint64) -> int:
    """The slot of this stack's node with that key, or else a free one."""
    slot = slot_of(key, table)
    while table[slot] >= stacks.counts[0].stack_start and stacks.nodes[table[slot]].key != key:
        slot = next_slot(slot, table)
    return slot
