"""CKY with cube pruning: each cell takes its best candidates from one queue over all its merges."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import OutOfRoom, inlined, inner
from btgdecoder.reordering import scoring
from btgdecoder.reordering.blocks import INVERTED
from btgdecoder.search import heap
from btgdecoder.search.chart import (
    Chart,
    add_goal,
    add_merge,
    add_phrase,
    clear,
    junction_score,
    make_block,
)
from btgdecoder.search.options import Options
from btgdecoder.search.plan import BOUNDARY, NONE, Plan
from btgdecoder.search.room import Room

# A merge of the left cell's `left`-th best with the right cell's `right`-th best; or, if `merge`
# is NONE, the cell's `left`-th best phrase.
_CANDIDATE = np.dtype([("merge", np.int32), ("left", np.int32), ("right", np.int32)])
_COUNTS = np.dtype([("candidates", np.int64), ("queued", np.int64), ("best", np.float64)])


class Beam(NamedTuple):
    size: int
    pop_limit: int
    margin: float  # How far below a cell's best its other hypotheses may fall.


class Queue(NamedTuple):
    heap: np.ndarray
    candidates: np.ndarray
    counts: np.ndarray


class Search(NamedTuple):
    beam: Beam
    options: Options
    scorer: scoring.Scorer
    plan: Plan
    chart: Chart
    queue: Queue


def make_queue(room: Room) -> Queue:
    return Queue(
        np.empty(room.queue, heap.HEAP_ITEM), np.empty(room.queue, _CANDIDATE), np.zeros(1, _COUNTS)
    )


@inner
def fill_chart(search: Search) -> int:
    """Build the planned cells, and return the goal node."""
    cells, goal = search.plan.cells, search.plan.counts[0].cells - 1
    clear(search.chart)
    for index in range(goal):
        if cells[index].outside > -np.inf:
            _fill_cell(search, cells[index])
    ending = search.plan.merges[cells[goal].first_merge]
    return add_goal(search.chart, search.options, cells[ending.left], cells[ending.right])


@inlined
def _fill_cell(search: Search, cell: np.record) -> None:
    queue = search.queue.counts[0]
    _start_cell(search, cell)
    _push_phrase(search, cell, 0)
    for merge in range(cell.first_merge, cell.first_merge + cell.merge_count):
        _push_merge(search, merge, 0, 0)
    for _ in range(search.beam.pop_limit):
        if queue.queued == 0 or search.queue.heap[0].score < queue.best - search.beam.margin:
            break
        _take_best_candidate(search, cell)
    _keep_best_nodes(search, cell)


@inlined
def _start_cell(search: Search, cell: np.record) -> None:
    chart, queue = search.chart, search.queue.counts[0]
    chart.counts[0].cell_start = chart.counts[0].nodes
    queue.candidates = queue.queued = 0
    queue.best = -np.inf
    if cell.includes != NONE:
        queue.best = chart.nodes[chart.ranked[search.plan.cells[cell.includes].first_node]].score


@inlined
def _take_best_candidate(search: Search, cell: np.record) -> None:
    """Add it to the chart and push its neighbours, by a rule that reaches each of them once."""
    queue, chart, options = search.queue, search.chart, search.options
    score = queue.heap[0].score
    candidate = queue.candidates[heap.pop(queue.heap, queue.counts[0].queued)]
    queue.counts[0].queued -= 1
    if candidate.merge == NONE:
        add_phrase(chart, options, search.scorer, search.plan.uses[cell.first_use + candidate.left])
        _push_phrase(search, cell, candidate.left + 1)
        return
    merge = search.plan.merges[candidate.merge]
    left = chart.ranked[search.plan.cells[merge.left].first_node + candidate.left]
    right = chart.ranked[search.plan.cells[merge.right].first_node + candidate.right]
    first, second = (right, left) if merge.order == INVERTED else (left, right)
    add_merge(chart, options, search.scorer, first, second, merge.order, score)
    _push_merge(search, candidate.merge, candidate.left, candidate.right + 1)
    if candidate.right == 0:
        _push_merge(search, candidate.merge, candidate.left + 1, 0)


@inlined
def _push_phrase(search: Search, cell: np.record, rank: int) -> None:
    if rank < cell.use_count:
        _push(search, search.plan.uses[cell.first_use + rank].score, NONE, rank, 0)


@inner
def _push_merge(search: Search, index: int, left_rank: int, right_rank: int) -> None:
    chart, merge = search.chart, search.plan.merges[index]
    left_cell, right_cell = search.plan.cells[merge.left], search.plan.cells[merge.right]
    if left_rank == left_cell.node_count or right_rank == right_cell.node_count:
        return
    left = chart.ranked[left_cell.first_node + left_rank]
    right = chart.ranked[right_cell.first_node + right_rank]
    first, second = (right, left) if merge.order == INVERTED else (left, right)
    score = merge.score + chart.nodes[left].score + chart.nodes[right].score
    score += search.options.weights.lm * junction_score(chart, search.options, first, second)
    if merge.order != BOUNDARY and scoring.reads_blocks(search.scorer):
        left_block, right_block = _block_of(search, left), _block_of(search, right)
        score += scoring.pair_score(search.scorer, left_block, right_block, merge.order)
    _push(search, score, index, left_rank, right_rank)


@inlined
def _block_of(search: Search, node: int) -> int:
    if search.chart.nodes[node].block == NONE:
        make_block(search.chart, search.options, search.scorer, node)
    return search.chart.nodes[node].block


@inlined
def _push(search: Search, score: float, merge: int, left: int, right: int) -> None:
    queue, counts = search.queue, search.queue.counts[0]
    if score < counts.best - search.beam.margin:
        return
    if counts.candidates == len(queue.candidates):
        raise OutOfRoom("queue")
    candidate = queue.candidates[counts.candidates]
    candidate.merge, candidate.left, candidate.right = merge, left, right
    heap.push(queue.heap, counts.queued, score, counts.candidates)
    counts.candidates += 1
    counts.queued += 1
    counts.best = max(counts.best, score)


@inner
def _keep_best_nodes(search: Search, cell: np.record) -> None:
    """Rank the cell's nodes, and apply histogram and threshold pruning."""
    chart, counts = search.chart, search.chart.counts[0]
    cell.first_node, count = counts.ranked, 0
    ranked = chart.ranked[cell.first_node :]
    if cell.includes != NONE:
        included = search.plan.cells[cell.includes]
        for count in range(1, included.node_count + 1):
            ranked[count - 1] = chart.ranked[included.first_node + count - 1]
    # Insertion sort, as nodes leave the queue nearly in order.
    for node in range(counts.cell_start, counts.nodes):
        chart.nodes[node].start, chart.nodes[node].end = cell.start, cell.end
        hole = count
        while hole > 0 and chart.nodes[ranked[hole - 1]].score < chart.nodes[node].score:
            ranked[hole] = ranked[hole - 1]
            hole -= 1
        ranked[hole] = node
        count = min(count + 1, search.beam.size)
    lowest = chart.nodes[ranked[0]].score - search.beam.margin
    while chart.nodes[ranked[count - 1]].score < lowest:
        count -= 1
    cell.node_count = count
    counts.ranked += count
