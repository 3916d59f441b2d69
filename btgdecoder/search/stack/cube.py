"""Cube pruning: each stack takes its best candidates from one queue over all the moves into it.

A *move* takes a group of hypotheses through one span. Its candidates are a grid: the group's
hypotheses by the span's phrases, both best first.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import OutOfRoom, inlined, inner
from btgdecoder.reordering import transitions
from btgdecoder.search import heap
from btgdecoder.search.beam import Beam
from btgdecoder.search.forest import NONE
from btgdecoder.search.junctions import junction_score
from btgdecoder.search.options import Options
from btgdecoder.search.room import Room
from btgdecoder.search.sentence import Sentence
from btgdecoder.search.stack import coverage
from btgdecoder.search.stack.spans import Spans, future_score
from btgdecoder.search.stack.stacks import Stacks, add_goal, close_stack, extend, start

_MOVE = np.dtype(
    [
        ("score", np.float64),  # Of the jump.
        ("future", np.float64),
        ("bits", np.int64),  # The coverage that it leads to.
        ("gap", np.int32),
        ("start", np.int32),
        ("end", np.int32),
        ("first_use", np.int32),
        ("end_use", np.int32),
    ],
    align=True,
)
_CANDIDATE = np.dtype(
    [
        ("score", np.float64),
        ("future", np.float64),
        ("move", np.int32),
        ("parent", np.int32),
        ("use", np.int32),
    ],
    align=True,
)
_COUNTS = np.dtype(
    [("moves", np.int64), ("candidates", np.int64), ("queued", np.int64), ("lowest", np.float64)]
)


class Queue(NamedTuple):
    heap: np.ndarray
    moves: np.ndarray
    candidates: np.ndarray
    counts: np.ndarray


class Search(NamedTuple):
    beam: Beam
    options: Options
    scorer: transitions.Scorer
    spans: Spans
    stacks: Stacks
    queue: Queue


def make_queue(room: Room) -> Queue:
    arrays = (np.empty(room.queue, kind) for kind in (heap.HEAP_ITEM, _MOVE, _CANDIDATE))
    return Queue(*arrays, counts=np.zeros(1, _COUNTS))


@inner
def fill_stacks(search: Search, sentence: Sentence, width: int, limit: int) -> int:
    """Build each stack from those before it, and return the goal node, or NONE."""
    stacks, counts = search.stacks, search.queue.counts[0]
    start(stacks, search.spans, search.options, search.scorer)
    for covered in range(1, sentence.length + 1):
        counts.moves = counts.candidates = counts.queued = 0
        counts.lowest = -np.inf
        for words in range(1, min(width, covered) + 1):
            earlier = covered - words
            for group in range(stacks.first_groups[earlier], stacks.first_groups[earlier + 1]):
                _add_moves(search, sentence, limit, stacks.groups[group], words)
        _take_best(search)
        close_stack(stacks, search.beam, covered)
    return add_goal(stacks, search.options, search.scorer, sentence.length)


@inner
def _add_moves(search: Search, sentence: Sentence, limit: int, best: int, words: int) -> None:
    """Queue the corner of each move that takes the group of `best` through so many words."""
    node, queue = search.stacks.nodes[best], search.queue
    gap, bits = node.gap, node.bits
    for first in range(gap, max(min(gap + limit, sentence.length) - words, gap) + 1):
        span, end = search.spans.spans[first, words], first + words
        if end > sentence.length or span.first_use == span.end_use:
            continue
        if coverage.overlaps(gap, bits, first, end):
            continue
        if not coverage.may_jump(sentence, limit, node.end, first):
            continue
        if first > gap and not coverage.may_return(sentence, limit, gap, bits, first, end):
            continue
        if queue.counts[0].moves == len(queue.moves):
            raise OutOfRoom("queue")
        move = queue.moves[queue.counts[0].moves]
        move.start, move.end = first, end
        move.first_use, move.end_use = span.first_use, span.end_use
        move.gap, move.bits = coverage.cover(gap, bits, first, end)
        move.score = transitions.jump_score(search.scorer, node.end, first)
        move.future = future_score(
            search.spans, search.scorer, sentence.length, move.gap, move.bits, end
        )
        if _push(search, queue.counts[0].moves, best, span.first_use):
            queue.counts[0].moves += 1


@inlined
def _take_best(search: Search) -> None:
    """Take candidates and push their neighbours, by a rule that reaches each of them once."""
    queue, counts, stacks = search.queue, search.queue.counts[0], search.stacks
    for _ in range(search.beam.pop_limit):
        if counts.queued == 0 or queue.heap[0].score < counts.lowest:
            break
        candidate = queue.candidates[heap.pop(queue.heap, counts.queued)]
        counts.queued -= 1
        move, parent = queue.moves[candidate.move], candidate.parent
        extend(stacks, search.spans, search.options, search.scorer, move, candidate)
        if candidate.use + 1 < move.end_use:
            _push(search, candidate.move, parent, candidate.use + 1)
        if candidate.use == move.first_use and stacks.nodes[parent].next != NONE:
            _push(search, candidate.move, stacks.nodes[parent].next, candidate.use)


@inner
def _push(search: Search, move_index: int, parent: int, use: int) -> bool:
    """Score a candidate in full, and queue it unless it falls below the threshold."""
    stacks, options, counts = search.stacks, search.options, search.queue.counts[0]
    move, phrase = search.queue.moves[move_index], search.spans.uses[use].phrase
    score = stacks.nodes[parent].score + move.score + search.spans.uses[use].score
    score += transitions.orientation_score(search.scorer, parent, use)
    junction = junction_score(stacks.junctions, stacks.states[parent], options.states[phrase])
    score += options.weights.lm * junction
    future = move.future + transitions.pending_score(search.scorer, use, move.gap)
    if score + future < counts.lowest:
        return False
    counts.lowest = max(counts.lowest, score + future - search.beam.margin)
    if counts.candidates == len(search.queue.candidates):
        raise OutOfRoom("queue")
    candidate = search.queue.candidates[counts.candidates]
    candidate.score, candidate.future = score, future
    candidate.move, candidate.parent, candidate.use = move_index, parent, use
    heap.push(search.queue.heap, counts.queued, score + future, counts.candidates)
    counts.candidates += 1
    counts.queued += 1
    return True
