"""Parsing a sentence and its translation together (Wu, Computational Linguistics 1997).

An item is a block: a source span with a target span, and the best way found to build it. The
language model gives all derivations of one string the same score, so it has no part here. An
item's spans settle its boundary words, so the parse is exact for every reordering model but the
autoencoder, for which, as in the search, the winner's vectors stand for the item.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.options import BEGIN, target_of
from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.neural import junctions
from btgdecoder.reordering import blocks
from btgdecoder.search.btg.cube import ChartState
from btgdecoder.search.btg.merges import add_merge_features, merge_score
from btgdecoder.search.btg.workspace import BtgWorkspace

NONE = -1
PHRASE = 2  # In place of an order.
MAX_ITEMS = 500_000
MAX_MERGES = 50_000_000

_SPANS = [(name, np.int32) for name in ("start", "end", "target_start", "target_end")]
PAIR = np.dtype([("score", np.float64), ("option", np.int32), *_SPANS], align=True)
ITEM = np.dtype(
    [
        ("score", np.float64),
        *_SPANS,
        ("order", np.int32),
        ("left", np.int32),  # An item; for a phrase, its pair.
        ("right", np.int32),
        ("block", np.int32),  # In the classifiers.
        ("first_end", np.int32),  # As in the search's nodes.
        ("last_end", np.int32),
        ("next", np.int32),  # The next item with this source span and `target_start`.
    ],
    align=True,
)
_COUNTS = np.dtype([("items", np.int64), ("merges", np.int64)])


class BitextChart(NamedTuple):
    pairs: np.ndarray  # By end, then from the narrowest: the order in which spans are built.
    allowed: np.ndarray  # Whether a merge may be made, by start, split, end and order.
    left_branching: bool
    items: np.ndarray
    ranges: np.ndarray  # Of a source span's items.
    heads: np.ndarray  # By source span and `target_start`, the first of a list of items.
    slots: np.ndarray  # The latest item by target span, and by whether it must not go on the right.
    counts: np.ndarray


def make_chart(
    target_length: int, pairs: np.ndarray, allowed: np.ndarray, left_branching: bool
) -> BitextChart:
    gaps, target_gaps = len(allowed), target_length + 1
    return BitextChart(
        pairs,
        allowed,
        left_branching,
        np.empty(MAX_ITEMS, ITEM),
        np.zeros((gaps, gaps, 2), np.int32),
        np.full((gaps, gaps, target_gaps), NONE, np.int32),
        np.full((target_gaps, target_gaps, 2), NONE, np.int32),
        np.array([(0, MAX_MERGES)], _COUNTS),  # Merges count down.
    )


@inner
def parse(chart: BitextChart, workspace: BtgWorkspace) -> None:
    """`workspace` is pinned, and has read the sentence."""
    _fill_chart(by_reference(chart), workspace.search)


@inner
def _fill_chart(chart: BitextChart, search: ChartState) -> None:
    blocks.read_sentence(search.classifiers, len(chart.allowed) - 1)
    pair = 0
    for end in range(1, len(chart.allowed)):
        for start in range(end - 1, -1, -1):
            chart.ranges[start, end, 0] = chart.counts[0].items
            while pair < len(chart.pairs) and _has_span(chart.pairs[pair], start, end):
                own = chart.pairs[pair]
                _offer(chart, own, own, start, end, own.score, PHRASE, pair, NONE)
                pair += 1
            for split in range(start + 1, end):
                if _has_items(chart, start, split) and _has_items(chart, split, end):
                    _add_merges(chart, search, start, split, end)
            _close_span(chart, search, start, end)


@inner
def add_features(
    whole_chart: BitextChart, workspace: BtgWorkspace, index: int, features: np.ndarray
) -> None:
    """Add a merge's own scores, unweighted."""
    chart, search = by_reference(whole_chart), workspace.search
    item, length = chart.items[index], len(chart.allowed) - 1
    left, right, scores = chart.items[item.left], chart.items[item.right], search.plan.scores
    add_merge_features(scores, length, item.start, left.end, item.end, item.order, features)
    blocks.add_pair_features(search.classifiers, left.block, right.block, item.order, features)
    first, second = (left, right) if item.order == STRAIGHT else (right, left)
    junctions.add_junction_features(search.chart.joint, first.last_end, second.first_end, features)


@inner
def add_opening_features(workspace: BtgWorkspace, first_end: int, features: np.ndarray) -> None:
    junctions.add_junction_features(workspace.search.chart.joint, BEGIN, first_end, features)


@inner
def _add_merges(chart: BitextChart, search: ChartState, start: int, split: int, end: int) -> None:
    """Join each block to those whose target side starts where its own ends."""
    items, length = chart.items, len(chart.allowed) - 1
    for order in (STRAIGHT, INVERTED):
        if not chart.allowed[start, split, end, order]:
            continue
        own_score = merge_score(search.plan.scores, length, start, split, end, order)
        firsts = chart.ranges[start, split] if order == STRAIGHT else chart.ranges[split, end]
        seconds = chart.heads[split, end] if order == STRAIGHT else chart.heads[start, split]
        for first in range(firsts[0], firsts[1]):
            second = int(seconds[items[first].target_end])
            while second != NONE:
                left, right = (first, second) if order == STRAIGHT else (second, first)
                if not (chart.left_branching and order == items[right].order == STRAIGHT):
                    score = items[left].score + items[right].score + own_score
                    score += blocks.pair_score(
                        search.classifiers, items[left].block, items[right].block, order
                    )
                    ends = items[first].last_end, items[second].first_end
                    score += junctions.junction_score(search.chart.joint, ends[0], ends[1])
                    _offer(
                        chart, items[first], items[second], start, end, score, order, left, right
                    )
                second = items[second].next


@inlined
def _offer(
    chart: BitextChart,
    first: np.record,
    last: np.record,
    start: int,
    end: int,
    score: float,
    order: int,
    left: int,
    right: int,
) -> None:
    """Keep a way to build the block from the target of `first` to that of `last`, if the best."""
    counts = chart.counts[0]
    counts.merges -= 1
    if counts.merges < 0 or counts.items == len(chart.items):
        raise CapacityExceeded("items")
    slot = first.target_start, last.target_end, int(chart.left_branching and order == STRAIGHT)
    if chart.slots[slot] < chart.ranges[start, end, 0]:  # It is an earlier span's.
        chart.slots[slot] = counts.items
        counts.items += 1
    elif chart.items[chart.slots[slot]].score >= score:
        return
    item = chart.items[chart.slots[slot]]
    item.start, item.end = start, end
    item.target_start, item.target_end = first.target_start, last.target_end
    item.score, item.order, item.left, item.right = score, order, left, right


@inner
def _close_span(chart: BitextChart, search: ChartState, start: int, end: int) -> None:
    items = chart.items
    chart.ranges[start, end, 1] = chart.counts[0].items
    for index in range(chart.ranges[start, end, 0], chart.counts[0].items):
        item = items[index]
        item.next = chart.heads[start, end, item.target_start]
        chart.heads[start, end, item.target_start] = index
        if item.order == PHRASE:
            option = chart.pairs[item.left].option
            item.first_end = item.last_end = junctions.end_of(search.options.rows[option], option)
            target = target_of(search.options, option)
            item.block = blocks.start_block(search.classifiers, start, end, target)
        else:
            left, right = items[item.left], items[item.right]
            first, second = (left, right) if item.order == STRAIGHT else (right, left)
            junctions.join_ends(first, second, item)
            item.block = blocks.compose(search.classifiers, left.block, right.block, item.order)


@inlined
def _has_span(pair: np.record, start: int, end: int) -> bool:
    return pair.start == start and pair.end == end


@inlined
def _has_items(chart: BitextChart, start: int, end: int) -> bool:
    return chart.ranges[start, end, 0] < chart.ranges[start, end, 1]
