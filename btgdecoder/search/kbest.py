"""Distinct k-best strings from a packed forest, lazily (Huang and Chiang, 2005, algorithm 3).

Duplicates are dropped at every node, since one string has many derivations.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.kernels.hashing import mix, next_slot, slot_of
from btgdecoder.search.forest import NONE, Forest

# A polynomial hash, modulo a prime: modulo 2**64 it would confuse strings of regular patterns.
_PRIME = (1 << 61) - 1
_BASE = 0x1B873593CC9E2D51
STRING = np.dtype([("hash", np.int64), ("shift", np.int64)])

DERIVATION = np.dtype(
    [
        ("score", np.float64),
        ("string", STRING),
        ("node", np.int32),
        ("edge", np.int32),
        ("first", np.int32),  # Derivations of the edge's children.
        ("second", np.int32),
        ("next", np.int32),  # The node's next best, once it is known.
        ("rank", np.int32),
        ("heap_left", np.int32),  # Its children in the node's queue, while it is a candidate.
        ("heap_right", np.int32),
    ]
)

NODE_LIST = np.dtype(
    [
        ("best", np.int32),
        ("last", np.int32),
        ("taken", np.int32),  # The candidate last taken, until its successors are queued.
        ("queue", np.int32),
        ("has_queue", np.bool_),
    ],
    align=True,
)

_COUNTS = np.dtype([("derivations", np.int64), ("accepted", np.int64)])


class KBest(NamedTuple):
    lists: np.ndarray  # By node.
    derivations: np.ndarray
    accepted: np.ndarray  # Derivations in their nodes' lists, children before parents.
    seen: np.ndarray  # A hash set of (node, string).
    stack: np.ndarray
    counts: np.ndarray


def make_kbest(nodes: int, derivations: int, depth: int) -> KBest:
    return KBest(
        np.empty(nodes, NODE_LIST),
        np.empty(derivations, DERIVATION),
        np.empty(derivations, np.int32),
        np.empty(2 << (derivations - 1).bit_length(), np.uint64),
        np.empty(depth, np.int32),
        np.zeros(1, _COUNTS),
    )


@inner
def hash_words(words: np.ndarray, string: np.record) -> None:
    string.hash, string.shift = 0, 1
    for word in words:
        string.hash = (_multiply(string.hash, _BASE) + word + 1) % _PRIME
        string.shift = _multiply(string.shift, _BASE)


@inlined
def _multiply(a: int, b: int) -> int:
    """a * b modulo 2**61 - 1, in halves that cannot overflow."""
    a_high, a_low, b_high, b_low = a >> 31, a & 0x7FFFFFFF, b >> 31, b & 0x7FFFFFFF
    middle = a_high * b_low + a_low * b_high
    high = 2 * a_high * b_high + (middle >> 30) + ((middle & 0x3FFFFFFF) << 31)
    return (high % _PRIME + a_low * b_low) % _PRIME


@inner
def find_best(kbest: KBest, forest: Forest, goal: int, wanted: int) -> int:
    """List up to `wanted` derivations of `goal`, the last node. Returns the first of them."""
    kbest.counts[0].derivations = kbest.counts[0].accepted = 0
    for node in range(goal + 1):
        kbest.lists[node].best = NONE
    best = _best_derivation(kbest, forest, goal)
    if wanted > 1:
        for slot in range(len(kbest.seen)):
            kbest.seen[slot] = 0
        for _ in range(wanted - 1):
            if not _extend(kbest, forest, goal):
                break
    return best


@inner
def _best_derivation(kbest: KBest, forest: Forest, root: int) -> int:
    """Follow best edges down from `root`, giving each node on the way its first derivation."""
    lists, stack = kbest.lists, kbest.stack
    top = len(stack) - 1  # From the far end, because `_extend` may be using the near one.
    stack[top] = root
    while lists[root].best == NONE:
        node = stack[top]
        edge = forest.edges[forest.best_edges[node]]
        first = second = NONE
        if edge.first != NONE:
            first, second = lists[edge.first].best, lists[edge.second].best
            if first == NONE or second == NONE:
                top -= 1
                stack[top] = edge.first if first == NONE else edge.second
                continue
        best = _derive(kbest, forest, node, forest.best_edges[node], first, second)
        _spell(kbest, forest, best)
        _accept(kbest, best, 0)
        lists[node].best = lists[node].last = lists[node].taken = best
        lists[node].queue, lists[node].has_queue = NONE, False
        top += 1
    return lists[root].best


@inner
def _extend(kbest: KBest, forest: Forest, root: int) -> bool:
    """Add the next best string to a node's list. False if it has no more."""
    stack, top, before = kbest.stack, 0, kbest.lists[root].last
    stack[0] = root
    while top >= 0:
        node = stack[top]
        found = kbest.lists[node]
        if not found.has_queue:
            _queue_other_edges(kbest, forest, node)
        if found.taken != NONE:
            child = _child_to_extend(kbest, found.taken)
            if child != NONE:
                top += 1
                stack[top] = child
                continue
            _queue_successors(kbest, forest, found.taken)
            found.taken = NONE
        if found.queue == NONE or _take_candidate(kbest, forest, node):
            top -= 1
    return kbest.lists[root].last != before


@inlined
def _queue_other_edges(kbest: KBest, forest: Forest, node: int) -> None:
    kbest.lists[node].has_queue = True
    _is_new(kbest, kbest.lists[node].best)
    index = forest.edges[forest.best_edges[node]].next
    while index != NONE:
        edge = forest.edges[index]
        first = second = NONE
        if edge.first != NONE:
            first = _best_derivation(kbest, forest, edge.first)
            second = _best_derivation(kbest, forest, edge.second)
        _queue(kbest, forest, node, index, first, second)
        index = edge.next


@inlined
def _child_to_extend(kbest: KBest, index: int) -> int:
    """A child whose next derivation the successors of `index` need, but which is not yet known."""
    taken = kbest.derivations[index]
    if taken.first == NONE:
        return NONE
    first, second = kbest.derivations[taken.first], kbest.derivations[taken.second]
    if second.next == NONE and _may_have_more(kbest.lists[second.node]):
        return second.node
    if second.rank == 0 and first.next == NONE and _may_have_more(kbest.lists[first.node]):
        return first.node
    return NONE


@inlined
def _may_have_more(found: np.record) -> bool:
    return found.taken != NONE or found.queue != NONE


@inlined
def _queue_successors(kbest: KBest, forest: Forest, index: int) -> None:
    """Step along the second child always and the first only at the start: no pair comes twice."""
    taken = kbest.derivations[index]
    if taken.first != NONE:
        first, second = kbest.derivations[taken.first], kbest.derivations[taken.second]
        if second.next != NONE:
            _queue(kbest, forest, taken.node, taken.edge, taken.first, second.next)
        if second.rank == 0 and first.next != NONE:
            _queue(kbest, forest, taken.node, taken.edge, first.next, taken.second)


@inlined
def _take_candidate(kbest: KBest, forest: Forest, node: int) -> bool:
    """Move the best candidate to the node's list, unless its string is there already."""
    found = kbest.lists[node]
    found.taken = found.queue
    candidate = kbest.derivations[found.taken]
    found.queue = _meld(kbest.derivations, candidate.heap_left, candidate.heap_right)
    _spell(kbest, forest, found.taken)
    if not _is_new(kbest, found.taken):
        return False
    _accept(kbest, found.taken, kbest.derivations[found.last].rank + 1)
    kbest.derivations[found.last].next = found.taken
    found.last = found.taken
    return True


@inner
def _derive(kbest: KBest, forest: Forest, node: int, edge: int, first: int, second: int) -> int:
    index = kbest.counts[0].derivations
    if index == len(kbest.derivations):
        raise CapacityExceeded("derivations")
    kbest.counts[0].derivations += 1
    new = kbest.derivations[index]
    new.node, new.edge, new.first, new.second = node, edge, first, second
    new.next = new.heap_left = new.heap_right = NONE
    new.score = forest.edges[edge].score
    if first != NONE:
        new.score += kbest.derivations[first].score + kbest.derivations[second].score
    return index


@inner
def _queue(kbest: KBest, forest: Forest, node: int, edge: int, first: int, second: int) -> None:
    candidate = _derive(kbest, forest, node, edge, first, second)
    kbest.lists[node].queue = _meld(kbest.derivations, kbest.lists[node].queue, candidate)


@inner
def _meld(derivations: np.ndarray, one: int, other: int) -> int:
    """Join two skew heaps. They need no array of their own, so every node can have one."""
    root = tail = NONE
    while other != NONE:
        if one == NONE or derivations[one].score < derivations[other].score:
            one, other = other, one
        if tail == NONE:
            root = one
        else:
            derivations[tail].heap_left = one
        if other != NONE:
            tail, one = one, derivations[one].heap_right
            derivations[tail].heap_right = derivations[tail].heap_left
    return one if root == NONE else root


@inner
def _spell(kbest: KBest, forest: Forest, index: int) -> None:
    derivation = kbest.derivations[index]
    string = derivation.string
    if derivation.first == NONE:
        leaf = forest.strings[forest.leaves[forest.edges[derivation.edge].label].phrase]
        string.hash, string.shift = leaf.hash, leaf.shift
    else:
        first = kbest.derivations[derivation.first].string
        second = kbest.derivations[derivation.second].string
        string.hash = (_multiply(first.hash, second.shift) + second.hash) % _PRIME
        string.shift = _multiply(first.shift, second.shift)


@inlined
def _accept(kbest: KBest, index: int, rank: int) -> None:
    kbest.derivations[index].rank = rank
    kbest.accepted[kbest.counts[0].accepted] = index
    kbest.counts[0].accepted += 1


@inner
def _is_new(kbest: KBest, index: int) -> bool:
    """Record a derivation's string at its node. False if it was there before."""
    derivation = kbest.derivations[index]
    key = mix(derivation.string.hash, derivation.node)
    slot = slot_of(key, kbest.seen)
    while kbest.seen[slot] != 0:
        if kbest.seen[slot] == key:
            return False
        slot = next_slot(slot, kbest.seen)
    kbest.seen[slot] = key
    return True
