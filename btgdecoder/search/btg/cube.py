"""CKY with cube pruning: each cell takes its best candidates from one queue over all its merges."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.options import Options
from btgdecoder.features.orders import INVERTED
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.neural import junctions
from btgdecoder.reordering import blocks
from btgdecoder.search import heap
from btgdecoder.search.beam import Beam
from btgdecoder.search.btg.chart import (
    Chart,
    add_goal,
    add_merge,
    add_option,
    clear,
    make_block,
)
from btgdecoder.search.btg.plan import Plan
from btgdecoder.search.forest import BOUNDARY, NONE
from btgdecoder.search.ngrams import junction_score
from btgdecoder.search.phrases import PhraseStore

_CANDIDATE = np.dtype(
    [
        ("score", np.float64),
        ("merge", np.int32),  # NONE for an option, which `left_rank` then names.
        ("left_rank", np.int32),
        ("right_rank", np.int32),
        ("first", np.int32),  # The two nodes, in target order.
        ("second", np.int32),
        ("lacks_pair_score", np.bool_),
    ],
    align=True,
)
_COUNTS = np.dtype([("candidates", np.int64), ("queued", np.int64), ("lowest", np.float64)])


class MergeQueue(NamedTuple):
    heap: np.ndarray
    candidates: np.ndarray
    counts: np.ndarray


class ChartState(NamedTuple):
    beam: Beam
    store: PhraseStore
    options: Options
    classifiers: blocks.BlockModels
    plan: Plan
    chart: Chart
    queue: MergeQueue


def make_queue(capacity: Capacity) -> MergeQueue:
    return MergeQueue(
        np.empty(capacity.queue, heap.HEAP_ITEM),
        np.empty(capacity.queue, _CANDIDATE),
        np.zeros(1, _COUNTS),
    )


@inner
def fill_chart(search: ChartState) -> int:
    """Build the planned cells, and return the goal node."""
    cells, goal = search.plan.cells, search.plan.counts[0].cells - 1
    clear(search.chart)
    for index in range(goal):
        if cells[index].outside > -np.inf:
            _fill_cell(search, cells[index])
    ending = search.plan.merges[cells[goal].first_merge]
    return add_goal(search.chart, cells[ending.left], cells[ending.right])


@inlined
def _fill_cell(search: ChartState, cell: np.record) -> None:
    _start_cell(search, cell)
    _push_option(search, cell, 0)
    for merge in range(cell.first_merge, cell.first_merge + cell.merge_count):
        _push_merge(search, merge, 0, 0)
    for _ in range(search.beam.pop_limit):
        index = _pop_best(search)
        if index == NONE:
            break
        _take(search, cell, search.queue.candidates[index])
    _keep_best_nodes(search, cell)


@inlined
def _start_cell(search: ChartState, cell: np.record) -> None:
    chart, queue = search.chart, search.queue.counts[0]
    chart.counts[0].cell_start = chart.counts[0].nodes
    queue.candidates = queue.queued = 0
    queue.lowest = -np.inf
    if cell.includes != NONE:
        best = chart.nodes[chart.ranked[search.plan.cells[cell.includes].first_node]]
        queue.lowest = best.score - search.beam.margin


@inlined
def _pop_best(search: ChartState) -> int:
    """The best candidate within the threshold, or NONE.

    The networks' scores of two blocks wait until the candidate reaches the top of the queue, as
    most never do. A classifier can only lower it, and the joint model seldom raises it far.
    """
    queue, counts = search.queue, search.queue.counts[0]
    while counts.queued and queue.heap[0].score >= counts.lowest:
        index = heap.pop(queue.heap, counts.queued)
        counts.queued -= 1
        candidate = queue.candidates[index]
        if candidate.lacks_pair_score:
            _add_pair_score(search, candidate)
            rival = max(queue.heap[0].score, counts.lowest) if counts.queued else counts.lowest
            if candidate.score < rival:
                _enqueue(search, index)
                continue
        counts.lowest = max(counts.lowest, candidate.score - search.beam.margin)
        return index
    return NONE


@inlined
def _take(search: ChartState, cell: np.record, candidate: np.record) -> None:
    """Add it to the chart and push its neighbours, by a rule that reaches each of them once."""
    chart, options, classifiers = search.chart, search.options, search.classifiers
    if candidate.merge == NONE:
        add_option(
            chart, search.store, options, classifiers, cell.first_option + candidate.left_rank
        )
        _push_option(search, cell, candidate.left_rank + 1)
        return
    order = search.plan.merges[candidate.merge].order
    add_merge(chart, classifiers, candidate.first, candidate.second, order, candidate.score)
    _push_merge(search, candidate.merge, candidate.left_rank, candidate.right_rank + 1)
    if candidate.right_rank == 0:
        _push_merge(search, candidate.merge, candidate.left_rank + 1, 0)


@inlined
def _push_option(search: ChartState, cell: np.record, rank: int) -> None:
    if rank < cell.option_count:
        index = _new_candidate(search.queue, NONE, rank, 0)
        candidate = search.queue.candidates[index]
        candidate.score = search.options.rows[cell.first_option + rank].score
        candidate.lacks_pair_score = False
        _enqueue(search, index)


@inner
def _push_merge(search: ChartState, merge_index: int, left_rank: int, right_rank: int) -> None:
    chart, merge = search.chart, search.plan.merges[merge_index]
    left_cell, right_cell = search.plan.cells[merge.left], search.plan.cells[merge.right]
    if left_rank == left_cell.node_count or right_rank == right_cell.node_count:
        return
    left = chart.ranked[left_cell.first_node + left_rank]
    right = chart.ranked[right_cell.first_node + right_rank]
    index = _new_candidate(search.queue, merge_index, left_rank, right_rank)
    candidate = search.queue.candidates[index]
    candidate.first, candidate.second = (right, left) if merge.order == INVERTED else (left, right)
    candidate.score = merge.score + chart.nodes[left].score + chart.nodes[right].score
    before, after = chart.states[candidate.first], chart.states[candidate.second]
    candidate.score += junction_score(chart.lms, before, after)
    reads_blocks = merge.order != BOUNDARY and blocks.reads_blocks(search.classifiers)
    candidate.lacks_pair_score = reads_blocks or chart.joint.column != junctions.ABSENT
    _enqueue(search, index)


@inner
def _add_pair_score(search: ChartState, candidate: np.record) -> None:
    chart, order = search.chart, search.plan.merges[candidate.merge].order
    if chart.joint.column != junctions.ABSENT:
        before, after = chart.nodes[candidate.first], chart.nodes[candidate.second]
        candidate.score += junctions.junction_score(chart.joint, before.last_end, after.first_end)
    if order != BOUNDARY and blocks.reads_blocks(search.classifiers):
        first, second = _block_of(search, candidate.first), _block_of(search, candidate.second)
        left, right = (second, first) if order == INVERTED else (first, second)
        candidate.score += blocks.pair_score(search.classifiers, left, right, order)
    candidate.lacks_pair_score = False


@inlined
def _block_of(search: ChartState, node: int) -> int:
    if search.chart.nodes[node].block == NONE:
        make_block(search.chart, search.options, search.classifiers, node)
    return search.chart.nodes[node].block


@inlined
def _new_candidate(queue: MergeQueue, merge: int, left_rank: int, right_rank: int) -> int:
    index = queue.counts[0].candidates
    if index == len(queue.candidates):
        raise CapacityExceeded("queue")
    queue.counts[0].candidates += 1
    candidate = queue.candidates[index]
    candidate.merge, candidate.left_rank, candidate.right_rank = merge, left_rank, right_rank
    return index


@inlined
def _enqueue(search: ChartState, index: int) -> None:
    counts, score = search.queue.counts[0], search.queue.candidates[index].score
    if score >= counts.lowest:
        heap.push(search.queue.heap, counts.queued, score, index)
        counts.queued += 1


@inner
def _keep_best_nodes(search: ChartState, cell: np.record) -> None:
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
