"""Cube pruning: each stack takes its best candidates from one queue over all the moves into it.

A *move* takes a group of hypotheses through one span. Its candidates are a grid: the group's
hypotheses by the span's phrases, both best first.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.options import Options
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.reordering import transitions
from btgdecoder.search import heap
from btgdecoder.search.beam import Beam
from btgdecoder.search.forest import NONE
from btgdecoder.search.ngrams import junction_score
from btgdecoder.search.phrases import PhraseStore
from btgdecoder.search.sentence import SentenceIds
from btgdecoder.search.stack import coverage
from btgdecoder.search.stack.spans import Spans
from btgdecoder.search.stack.stacks import (
    Stacks,
    add_goal,
    close_stack,
    extend,
    find_group,
    open_stack,
    start,
)

_MOVE = np.dtype(
    [
        ("score", np.float64),  # Of the jump.
        ("bits", np.int64),  # The coverage that it leads to.
        ("gap", np.int32),
        ("group", np.int32),
        ("start", np.int32),
        ("end", np.int32),
        ("first_option", np.int32),
        ("end_option", np.int32),
    ],
    align=True,
)
_CANDIDATE = np.dtype(
    [
        ("score", np.float64),
        ("future", np.float64),
        ("move", np.int32),
        ("parent", np.int32),
        ("option", np.int32),
        ("is_joined", np.bool_),
    ],
    align=True,
)
_COUNTS = np.dtype(
    [("moves", np.int64), ("candidates", np.int64), ("queued", np.int64), ("lowest", np.float64)]
)


class MoveQueue(NamedTuple):
    heap: np.ndarray
    moves: np.ndarray
    candidates: np.ndarray
    counts: np.ndarray


class StackState(NamedTuple):
    beam: Beam
    store: PhraseStore
    options: Options
    reordering: transitions.TransitionModels
    spans: Spans
    stacks: Stacks
    queue: MoveQueue


def make_queue(capacity: Capacity) -> MoveQueue:
    return MoveQueue(
        np.empty(capacity.queue, heap.HEAP_ITEM),
        np.empty(capacity.queue, _MOVE),
        np.empty(capacity.queue, _CANDIDATE),
        np.zeros(1, _COUNTS),
    )


@inner
def fill_stacks(search: StackState, sentence: SentenceIds, width: int, limit: int) -> int:
    """Build each stack from those before it, and return the goal node, or NONE."""
    stacks, counts = search.stacks, search.queue.counts[0]
    start(stacks, search.store, search.options, search.reordering)
    for covered in range(1, sentence.length + 1):
        open_stack(stacks)
        counts.moves = counts.candidates = counts.queued = 0
        counts.lowest = -np.inf
        for words in range(1, min(width, covered) + 1):
            earlier = covered - words
            for head in stacks.heads[stacks.first_heads[earlier] : stacks.first_heads[earlier + 1]]:
                _add_moves(search, sentence, limit, head, words)
        _take_best(search)
        close_stack(stacks, search.beam, covered)
    return add_goal(stacks, search.store, search.reordering, sentence.length)


@inner
def _add_moves(
    search: StackState, sentence: SentenceIds, limit: int, best: int, words: int
) -> None:
    """Queue the corner of each move that takes the group of `best` through so many words."""
    node, queue = search.stacks.nodes[best], search.queue
    gap, bits = node.gap, node.bits
    for first in range(gap, max(min(gap + limit, sentence.length) - words, gap) + 1):
        span, end = search.options.ranges[first, words], first + words
        if end > sentence.length or span.first == span.end:
            continue
        if not coverage.may_follow(sentence, limit, gap, bits, node.end, first, end):
            continue
        if queue.counts[0].moves == len(queue.moves):
            raise CapacityExceeded("queue")
        move = queue.moves[queue.counts[0].moves]
        move.start, move.end = first, end
        move.first_option, move.end_option = span.first, span.end
        move.gap, move.bits = coverage.cover(gap, bits, first, end)
        move.score = transitions.jump_score(search.reordering, node.end, first)
        move.group = find_group(search.stacks, search.spans, search.reordering, move)
        _push(search, queue.counts[0].moves, best, span.first)
        queue.counts[0].moves += 1


@inlined
def _take_best(search: StackState) -> None:
    for _ in range(search.beam.pop_limit):
        index = _pop_best(search)
        if index == NONE:
            break
        candidate = search.queue.candidates[index]
        move = search.queue.moves[candidate.move]
        extend(search.stacks, search.store, search.options, search.reordering, move, candidate)


@inlined
def _pop_best(search: StackState) -> int:
    """The best candidate within the threshold, or NONE.

    A candidate is queued on an estimate of what the language model will add at its junction.
    At the top it brings in its neighbours, and queues again on its true score. So one that joins
    badly hides none behind it.
    """
    queue, counts = search.queue, search.queue.counts[0]
    while counts.queued and queue.heap[0].score >= counts.lowest:
        index = heap.pop(queue.heap, counts.queued)
        counts.queued -= 1
        candidate = queue.candidates[index]
        if candidate.is_joined:
            return index
        _push_neighbours(search, candidate)
        _add_junction(search, candidate)
        total = candidate.score + candidate.future
        if total >= counts.lowest:
            counts.lowest = max(counts.lowest, total - search.beam.margin)
            if counts.queued == 0 or total >= queue.heap[0].score:
                return index
            _enqueue(queue, index, total)
    return NONE


@inlined
def _push_neighbours(search: StackState, candidate: np.record) -> None:
    """By a rule that reaches each place in the grid once."""
    move, next_parent = (
        search.queue.moves[candidate.move],
        search.stacks.nodes[candidate.parent].next,
    )
    if candidate.option + 1 < move.end_option:
        _push(search, candidate.move, candidate.parent, candidate.option + 1)
    if candidate.option == move.first_option and next_parent != NONE:
        _push(search, candidate.move, next_parent, candidate.option)


@inner
def _push(search: StackState, move_index: int, parent: int, option: int) -> None:
    stacks, reordering, counts = search.stacks, search.reordering, search.queue.counts[0]
    move = search.queue.moves[move_index]
    score = stacks.nodes[parent].score + move.score + search.options.rows[option].score
    score += transitions.orientation_score(reordering, parent, option)
    future = stacks.groups[move.group].future + transitions.pending_score(
        reordering, option, move.gap
    )
    estimate = score + future + search.spans.lm_estimates[option]
    if estimate < counts.lowest:
        return
    if counts.candidates == len(search.queue.candidates):
        raise CapacityExceeded("queue")
    candidate = search.queue.candidates[counts.candidates]
    candidate.score, candidate.future, candidate.is_joined = score, future, False
    candidate.move, candidate.parent, candidate.option = move_index, parent, option
    _enqueue(search.queue, counts.candidates, estimate)
    counts.candidates += 1


@inlined
def _add_junction(search: StackState, candidate: np.record) -> None:
    store, option = search.store, search.options.rows[candidate.option]
    before, after = search.stacks.states[candidate.parent], store.states[option.phrase]
    candidate.score += junction_score(store.lms, before, after)
    candidate.is_joined = True


@inlined
def _enqueue(queue: MoveQueue, index: int, priority: float) -> None:
    heap.push(queue.heap, queue.counts[0].queued, priority, index)
    queue.counts[0].queued += 1
