"""The hypotheses of one sentence, in a stack for each number of source words covered.

A stack's hypotheses are in *groups*, each with one coverage and one last position, so that all in a
group can go on in the same ways. The forest's first nodes are the options, and the rest hypotheses.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.options import BEGIN, END, Options
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.kernels.hashing import mix, next_slot, slot_of
from btgdecoder.reordering import transitions
from btgdecoder.search import heap, ngrams
from btgdecoder.search.beam import Beam
from btgdecoder.search.forest import BOUNDARY, NONE, Forest, add_edge, make_forest, new_edge
from btgdecoder.search.phrases import PhraseStore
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
    counts: np.ndarray


def make_stacks(
    recombine: bool, store: PhraseStore, options: Options, capacity: Capacity
) -> Stacks:
    return Stacks(
        recombine,
        np.empty(capacity.nodes, HYPOTHESIS),
        ngrams.make_states(store.lms, capacity.nodes),
        make_forest(options.rows, store.strings, capacity),
        np.empty(capacity.nodes, np.int32),
        np.empty(capacity.words + 2, np.int32),
        np.empty(2 * capacity.queue, np.int32),
        np.zeros(2 * capacity.queue, _GROUP),
        np.empty(capacity.queue, heap.HEAP_ITEM),
        np.zeros(1, _COUNTS),
    )


@inner
def start(
    stacks: Stacks, store: PhraseStore, options: Options, reordering: transitions.TransitionModels
) -> None:
    """Make a node of each option. That of <s> is also the hypothesis in stack 0."""
    forest, counts = stacks.forest, stacks.counts[0]
    if options.size[0] >= len(stacks.nodes):
        raise CapacityExceeded("nodes")
    forest.edge_count[0] = 0
    for index in range(options.size[0]):
        forest.best_edges[index] = new_edge(forest, index, NONE, NONE, options.rows[index].score)
    for slot in range(len(stacks.by_key)):
        stacks.by_key[slot] = NONE
    empty = stacks.nodes[BEGIN]
    empty.score, empty.gap, empty.bits, empty.end, empty.next = 0.0, 0, 0, 0, NONE
    ngrams.copy_states(store.lms, store.states[BEGIN], stacks.states[BEGIN])
    transitions.start_history(reordering, BEGIN, BEGIN)
    stacks.heads[0], stacks.first_heads[0], stacks.first_heads[1] = BEGIN, 0, 1
    counts.nodes, counts.heads = options.size[0], 1


@inlined
def open_stack(stacks: Stacks) -> None:
    counts = stacks.counts[0]
    counts.stack, counts.stack_start, counts.groups = counts.stack + 1, counts.nodes, 0


@inlined
def find_group(
    stacks: Stacks, spans: Spans, reordering: transitions.TransitionModels, move: np.record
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
    group.future = future_score(spans, reordering, move.gap, move.bits, move.end)
    return slot


@inner
def extend(
    stacks: Stacks,
    store: PhraseStore,
    options: Options,
    reordering: transitions.TransitionModels,
    move: np.record,
    candidate: np.record,
) -> None:
    """Add the hypothesis that a candidate stands for."""
    new, parent, index = stacks.counts[0].nodes, candidate.parent, candidate.option
    node, states, option = stacks.nodes[new], stacks.states[new], options.rows[index]
    node.score, node.future = candidate.score, candidate.future
    node.gap, node.bits, node.end, node.group = move.gap, move.bits, move.end, move.group
    ngrams.join(store.lms, stacks.states[parent], store.states[option.phrase], states)
    free_before = not is_covered(move.gap, move.bits, move.start - 1)
    free_after = not is_covered(move.gap, move.bits, move.end)
    history = transitions.advance(reordering, parent, index, new, free_before, free_after)
    node.key = mix(mix(stacks.groups[node.group].key, ngrams.right_key(store.lms, states)), history)
    own_score = node.score - stacks.nodes[parent].score - option.score
    _add_or_recombine(stacks, new_edge(stacks.forest, APPEND, parent, index, own_score))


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
    stacks: Stacks, store: PhraseStore, reordering: transitions.TransitionModels, length: int
) -> int:
    """End every whole translation with </s>, all in one node. NONE if there is none."""
    forest, goal, end = stacks.forest, stacks.counts[0].nodes, store.states[END]
    forest.best_edges[goal] = NONE
    for node in stacks.heads[stacks.first_heads[length] : stacks.first_heads[length + 1]]:
        while node != NONE:
            lm = ngrams.junction_score(store.lms, stacks.states[node], end)
            own_score = lm + transitions.ending_score(reordering, node)
            edge = new_edge(forest, BOUNDARY, node, END, own_score)
            score = stacks.nodes[node].score + own_score
            if forest.best_edges[goal] == NONE:
                forest.best_edges[goal], stacks.nodes[goal].score = edge, score
            else:
                add_edge(forest, stacks.nodes, goal, edge, score)
            node = stacks.nodes[node].next
    return NONE if forest.best_edges[goal] == NONE else goal
