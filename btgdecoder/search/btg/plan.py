"""Which cells of the chart to build, and from which merges.

The plan is the whole search in miniature, with one hypothesis a cell and no language model across
merges. Its inside and outside scores show which merges cannot be part of a good translation.

A span has up to three cells. Its *unit* cell holds phrases and inverted merges. Its *full* cell
adds straight merges; the two are one unless something must tell them apart. A span from the
sentence's start also has a *prefix* cell, whose hypotheses begin with <s> and only grow rightwards.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.options import BEGIN, END, Options
from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.search.btg.merges import MergeScores, merge_score
from btgdecoder.search.forest import BOUNDARY, NONE
from btgdecoder.search.sentence import SentenceIds

CELL = np.dtype(
    [
        ("inside", np.float64),
        ("outside", np.float64),  # -inf if the cell is not to be built.
        ("start", np.int32),
        ("end", np.int32),
        ("first_option", np.int32),
        ("option_count", np.int32),
        ("first_merge", np.int32),
        ("merge_count", np.int32),
        ("includes", np.int32),  # A cell whose hypotheses are also this one's.
        ("first_node", np.int32),  # In the chart's ranking, once built.
        ("node_count", np.int32),
    ],
    align=True,
)
MERGE = np.dtype(
    [("score", np.float64), ("left", np.int32), ("right", np.int32), ("order", np.int32)]
)
_SPAN = np.dtype([("unit", np.int32), ("full", np.int32)])
_COUNTS = np.dtype([("cells", np.int64), ("merges", np.int64)])


class Limits(NamedTuple):
    max_span: int
    max_inversion: int
    left_branching: bool
    margin: float  # How far below the plan's best a merge's best derivation may fall.


class Plan(NamedTuple):
    limits: Limits
    scores: MergeScores
    cells: np.ndarray  # Children before parents; the goal last.
    merges: np.ndarray
    spans: np.ndarray  # By start and width.
    prefixes: np.ndarray  # By end.
    counts: np.ndarray


def make_plan(limits: Limits, scores: MergeScores, capacity: Capacity) -> Plan:
    return Plan(
        limits,
        scores,
        np.empty(capacity.words * (2 * capacity.width + 1) + 3, CELL),
        np.empty(capacity.merges, MERGE),
        np.empty((capacity.words, capacity.width + 1), _SPAN),
        np.empty(capacity.words + 1, np.int32),
        np.zeros(1, _COUNTS),
    )


@inner
def plan_sentence(plan: Plan, options: Options, sentence: SentenceIds, width: int) -> None:
    plan.counts[0].cells = plan.counts[0].merges = 0
    plan.prefixes[0] = _add_marker(plan, options, BEGIN, 0)
    for end in range(1, sentence.length + 1):
        for start in range(end - 1, max(end - width, 0) - 1, -1):
            _add_span(plan, options, sentence, start, end)
        _add_prefix(plan, end, width)
    marker = _add_marker(plan, options, END, sentence.length)
    goal = _open_cell(plan, 0, sentence.length)
    _add_merge(plan, goal, plan.prefixes[sentence.length], marker, BOUNDARY, 0.0)
    _prune(plan, _close_cell(plan, goal))


@inner
def _add_span(plan: Plan, options: Options, sentence: SentenceIds, start: int, end: int) -> None:
    limits, spans, width = plan.limits, plan.spans, end - start
    last_split = end if width <= limits.max_span else start

    cell = _open_cell(plan, start, end)
    _add_options(
        cell, options, options.ranges[start, width].first, options.ranges[start, width].end
    )
    for split in range(start + 1, last_split if width <= limits.max_inversion else start):
        left, right = spans[start, split - start].full, spans[split, end - split].full
        if left != NONE and right != NONE and may_invert(sentence, start, split, end):
            score = merge_score(plan.scores, sentence.length, start, split, end, INVERTED)
            _add_merge(plan, cell, left, right, INVERTED, score)

    # At the sentence's start, straight merges reach the prefix cell by its own merges.
    apart = limits.left_branching or start == 0
    if apart:
        unit = spans[start, width].unit = _close_cell(plan, cell)
        cell = _open_cell(plan, start, end)
        if unit != NONE:
            cell.includes, cell.inside = unit, plan.cells[unit].inside
    for split in range(start + 1, last_split):
        left, right = spans[start, split - start].full, spans[split, end - split].unit
        if left != NONE and right != NONE:
            _add_merge(plan, cell, left, right, STRAIGHT, plan.scores.order_scores[STRAIGHT])
    if apart and cell.merge_count == 0:
        spans[start, width].full = cell.includes
    else:
        spans[start, width].full = _close_cell(plan, cell)
    if not apart:
        spans[start, width].unit = spans[start, width].full


@inlined
def may_invert(sentence: SentenceIds, start: int, split: int, end: int) -> bool:
    """Whether an inversion lies within every zone that it cuts, and takes no word past a wall."""
    if not sentence.has_zones:
        return True
    first, middle, last = sentence.words[start], sentence.words[split], sentence.words[end]
    if middle.awaits >= start and last.awaits >= split:  # Both halves hold ordered words.
        return False
    lowest = max(middle.zone_start, last.zone_start, middle.follows + 1)
    return lowest <= start and end <= min(first.zone_end, middle.zone_end)


@inner
def _add_prefix(plan: Plan, end: int, width: int) -> None:
    cell = _open_cell(plan, 0, end)
    for split in range(max(end - width, 0), end):
        left, right = plan.prefixes[split], plan.spans[split, end - split].unit
        if left == NONE or right == NONE:
            continue
        if split == 0:
            _add_merge(plan, cell, left, right, BOUNDARY, 0.0)
        else:
            _add_merge(plan, cell, left, right, STRAIGHT, plan.scores.order_scores[STRAIGHT])
    plan.prefixes[end] = _close_cell(plan, cell)


@inner
def _prune(plan: Plan, goal: int) -> None:
    """Pass outside scores down, and drop the merges whose best derivation falls too low."""
    cells, merges = plan.cells, plan.merges
    cells[goal].outside = 0.0
    lowest = cells[goal].inside - plan.limits.margin
    for index in range(goal, -1, -1):
        cell = cells[index]
        if cell.outside == -np.inf:
            continue
        # The cell's own best always stays, whatever rounding does, so no cell ends up empty.
        lowest_inside = min(lowest - cell.outside, cell.inside)
        if cell.includes != NONE and cells[cell.includes].inside >= lowest_inside:
            cells[cell.includes].outside = max(cells[cell.includes].outside, cell.outside)
        else:
            cell.includes = NONE
        kept = cell.first_merge
        for position in range(cell.first_merge, cell.first_merge + cell.merge_count):
            merge = merges[position]
            left, right = cells[merge.left], cells[merge.right]
            if merge.score + left.inside + right.inside >= lowest_inside:
                left.outside = max(left.outside, cell.outside + merge.score + right.inside)
                right.outside = max(right.outside, cell.outside + merge.score + left.inside)
                merges[kept] = merge
                kept += 1
        cell.merge_count = kept - cell.first_merge


@inlined
def _open_cell(plan: Plan, start: int, end: int) -> np.record:
    """A blank cell, which becomes part of the plan only if it is closed with something in it."""
    cell = plan.cells[plan.counts[0].cells]
    cell.start, cell.end, cell.includes = start, end, NONE
    cell.inside = cell.outside = -np.inf
    cell.first_merge, cell.merge_count = plan.counts[0].merges, 0
    cell.option_count = 0
    return cell


@inlined
def _close_cell(plan: Plan, cell: np.record) -> int:
    if cell.inside == -np.inf:
        return NONE
    plan.counts[0].cells += 1
    return plan.counts[0].cells - 1


@inlined
def _add_marker(plan: Plan, options: Options, marker: int, position: int) -> int:
    cell = _open_cell(plan, position, position)
    _add_options(cell, options, marker, marker + 1)
    return _close_cell(plan, cell)


@inlined
def _add_options(cell: np.record, options: Options, first: int, end: int) -> None:
    cell.first_option, cell.option_count = first, end - first
    if first < end:
        cell.inside = options.rows[first].score


@inlined
def _add_merge(
    plan: Plan, cell: np.record, left: int, right: int, order: int, score: float
) -> None:
    if plan.counts[0].merges == len(plan.merges):
        raise CapacityExceeded("merges")
    merge = plan.merges[plan.counts[0].merges]
    merge.score, merge.left, merge.right, merge.order = score, left, right, order
    plan.counts[0].merges += 1
    cell.merge_count += 1
    cell.inside = max(cell.inside, score + plan.cells[left].inside + plan.cells[right].inside)
