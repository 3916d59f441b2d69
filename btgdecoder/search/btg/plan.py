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
from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.reordering import blocks as scoring
from btgdecoder.search.forest import BOUNDARY, NONE
from btgdecoder.search.options import BEGIN, END, Options, target_of
from btgdecoder.search.sentence import SentenceIds

CELL = np.dtype(
    [
        ("inside", np.float64),
        ("outside", np.float64),  # -inf if the cell is not to be built.
        ("start", np.int32),
        ("end", np.int32),
        ("first_use", np.int32),
        ("use_count", np.int32),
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
# A phrase at a place in the sentence.
USE = np.dtype([("score", np.float64), ("phrase", np.int64)])
_SPAN = np.dtype([("unit", np.int32), ("full", np.int32)])
_COUNTS = np.dtype([("cells", np.int64), ("uses", np.int64), ("merges", np.int64)])


class Limits(NamedTuple):
    max_span: int
    max_inversion: int
    left_branching: bool
    margin: float  # How far below the plan's best a merge's best derivation may fall.


class Plan(NamedTuple):
    limits: Limits
    cells: np.ndarray  # Children before parents; the goal last.
    uses: np.ndarray  # Best first within each cell.
    merges: np.ndarray
    spans: np.ndarray  # By start and width.
    prefixes: np.ndarray  # By end.
    span_scores: np.ndarray  # By split and order, for the span in hand.
    counts: np.ndarray


def make_plan(limits: Limits, room: Capacity) -> Plan:
    return Plan(
        limits,
        np.empty(room.words * (2 * room.width + 1) + 3, CELL),
        np.empty(room.uses, USE),
        np.empty(room.merges, MERGE),
        np.empty((room.words, room.width + 1), _SPAN),
        np.empty(room.words + 1, np.int32),
        np.empty((room.words, 2)),
        np.zeros(1, _COUNTS),
    )


@inner
def plan_sentence(
    plan: Plan, options: Options, scorer: scoring.BlockModels, sentence: SentenceIds, width: int
) -> None:
    plan.counts[0].cells = plan.counts[0].uses = plan.counts[0].merges = 0
    plan.prefixes[0] = _add_marker(plan, options, BEGIN, 0)
    for end in range(1, sentence.length + 1):
        for start in range(end - 1, max(end - width, 0) - 1, -1):
            _add_span(plan, options, scorer, sentence, start, end)
        _add_prefix(plan, scorer, end, width)
    marker = _add_marker(plan, options, END, sentence.length)
    goal = _open_cell(plan, 0, sentence.length)
    _add_merge(plan, goal, plan.prefixes[sentence.length], marker, BOUNDARY, 0.0)
    _prune(plan, _close_cell(plan, goal))


@inner
def _add_span(
    plan: Plan,
    options: Options,
    scorer: scoring.BlockModels,
    sentence: SentenceIds,
    start: int,
    end: int,
) -> None:
    limits, spans, width = plan.limits, plan.spans, end - start
    last_split = end if width <= limits.max_span else start

    cell = _open_cell(plan, start, end)
    offer = options.offers[start, width]
    for phrase in range(offer.first, offer.end):
        in_place = scoring.phrase_score(scorer, start, end, target_of(options, phrase))
        _add_use(plan, cell, phrase, options.phrases[phrase].score + in_place)
    for split in range(start + 1, last_split):
        left, right = spans[start, split - start].full, spans[split, end - split].full
        if left != NONE and right != NONE:
            straight, inverted = scoring.span_scores(scorer, start, split, end)
            plan.span_scores[split, STRAIGHT] = straight
            if width <= limits.max_inversion and may_invert(sentence, start, split, end):
                _add_merge(plan, cell, left, right, INVERTED, inverted)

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
            _add_merge(plan, cell, left, right, STRAIGHT, plan.span_scores[split, STRAIGHT])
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
    lowest = max(middle.zone_start, last.zone_start, middle.follows + 1)
    return lowest <= start and end <= min(first.zone_end, middle.zone_end)


@inner
def _add_prefix(plan: Plan, scorer: scoring.BlockModels, end: int, width: int) -> None:
    cell = _open_cell(plan, 0, end)
    for split in range(max(end - width, 0), end):
        left, right = plan.prefixes[split], plan.spans[split, end - split].unit
        if left == NONE or right == NONE:
            continue
        if split == 0:
            _add_merge(plan, cell, left, right, BOUNDARY, 0.0)
        else:
            straight, _ = scoring.span_scores(scorer, 0, split, end)
            _add_merge(plan, cell, left, right, STRAIGHT, straight)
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
    cell.first_use, cell.use_count = plan.counts[0].uses, 0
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
    _add_use(plan, cell, marker, options.phrases[marker].score)
    return _close_cell(plan, cell)


@inlined
def _add_use(plan: Plan, cell: np.record, phrase: int, score: float) -> None:
    hole = plan.counts[0].uses
    if hole == len(plan.uses):
        raise CapacityExceeded("uses")
    while hole > cell.first_use and plan.uses[hole - 1].score < score:
        plan.uses[hole] = plan.uses[hole - 1]
        hole -= 1
    plan.uses[hole].score, plan.uses[hole].phrase = score, phrase
    plan.counts[0].uses += 1
    cell.use_count += 1
    cell.inside = max(cell.inside, score)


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
