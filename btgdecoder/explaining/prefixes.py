"""Deriving a given translation from left to right.

An item is a beginning of the translation, with the source words that it covers and its reordering
history. The language model gives all derivations of one string the same score, so it has no part
here. Coverages can be exponentially many, so only the best BEAM items of each length are kept.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from btgdecoder.features.options import BEGIN, END
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.kernels.hashing import mix
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.reordering import transitions
from btgdecoder.search.sentence import SentenceIds
from btgdecoder.search.stack import coverage
from btgdecoder.search.stack.workspace import StackWorkspace

EMPTY = 0  # The item that has no words, and the pair that stands before the first.
BEAM = 5_000
MAX_ITEMS = 2_000_000

ITEM = np.dtype(
    [
        ("score", np.float64),
        ("key", np.uint64),  # Of all that its future depends on.
        *((name, np.int64) for name in ("gap", "bits", "end", "parent", "pair")),
    ]
)


class PrefixChart(NamedTuple):
    sentence: SentenceIds
    target_length: int
    limit: int
    pairs: np.ndarray  # Of each: its option, and where its target words start and end.
    scores: np.ndarray  # By pair.
    deadlines: np.ndarray  # By source word: an item that is longer and lacks it is a dead end.
    items: np.ndarray  # The reordering models' histories are numbered alike.


def parse(chart: PrefixChart, workspace: Any, usable: np.ndarray) -> tuple[range, bool]:
    """The longest items that the `usable` pairs give, and whether none was lost to the beam."""
    _, starts, ends = chart.pairs[usable].T
    histories = workspace.fields.search.reordering.histories
    chart.items[EMPTY], count, is_exact = 0, 1, True
    ranges = np.zeros((chart.target_length + 1, 2), np.int64)  # Of the items of each length.
    for length in range(len(ranges)):
        ranges[length, 0] = first = count if length else EMPTY
        ending, silent = (starts < length) & (ends == length), (starts == length) & (ends == length)
        moves = np.column_stack([usable[ending], ranges[starts[ending]]])
        while True:
            kept = _best_by_key(chart.items, count, _extend(chart, workspace, moves, count))
            is_exact &= len(kept) <= BEAM
            for array in (chart.items, histories):
                array[count : count + min(len(kept), BEAM)] = array[kept[:BEAM]]
            count += min(len(kept), BEAM)
            if first == count or not silent.any():
                break
            # Pairs with no target words add to this same length, round after round.
            moves = np.array([(pair, first, count) for pair in usable[silent]])
            first = count
        ranges[length, 1] = count
    return range(*ranges[ranges[:, 0] < ranges[:, 1]][-1]), is_exact


def _best_by_key(items: np.ndarray, first: int, end: int) -> np.ndarray:
    """Of these items, those that survive recombination, best first."""
    order = first + np.argsort(-items["score"][first:end], kind="stable")
    return order[np.sort(np.unique(items["key"][order], return_index=True)[1])]


@inner
def add_features(workspace: StackWorkspace, item: int, option: int, out: np.ndarray) -> None:
    """Add the reordering scores, unweighted, of an option after an item; for END, of stopping."""
    if option == END:
        transitions.add_ending_features(workspace.search.reordering, item, out)
    else:
        transitions.add_features(workspace.search.reordering, item, option, out)


@inner
def _extend(
    whole_chart: PrefixChart, workspace: StackWorkspace, moves: np.ndarray, new: int
) -> int:
    """Write items from `new` on, and return their end. A move is a pair and a range of parents."""
    chart, models = by_reference(whole_chart), workspace.search.reordering
    transitions.start_history(models, EMPTY, BEGIN)
    for move in moves:
        for parent in range(move[1], move[2]):
            if new == len(chart.items):
                raise CapacityExceeded("items")
            new += _append(chart, models, parent, move[0], new)
    return new


@inlined
def _append(
    chart: PrefixChart, models: transitions.TransitionModels, parent: int, index: int, new: int
) -> bool:
    """Write the item that adds a pair to `parent`, unless it is forbidden or a dead end."""
    option, target_end = chart.pairs[index, 0], chart.pairs[index, 2]
    before, pair, sentence = chart.items[parent], models.pairs[option], chart.sentence
    start, end = int(pair.start), int(pair.end)
    if not coverage.may_follow(
        sentence, chart.limit, before.gap, before.bits, before.end, start, end
    ):
        return False
    gap, bits = coverage.cover(before.gap, before.bits, start, end)
    for word in range(gap, sentence.length):
        if chart.deadlines[word] < target_end and not coverage.is_covered(gap, bits, word):
            return False
    free_before = not coverage.is_covered(gap, bits, start - 1)
    free_after = not coverage.is_covered(gap, bits, end)
    history = transitions.advance(models, parent, option, new, free_before, free_after)
    item = chart.items[new]
    item.gap, item.bits, item.end, item.parent, item.pair = gap, bits, end, parent, index
    item.key = mix(mix(mix(history, bits), gap), end)
    item.score = before.score + chart.scores[index]
    item.score += transitions.jump_score(models, before.end, start)
    item.score += transitions.orientation_score(models, parent, option)
    if gap == sentence.length:
        item.score += transitions.ending_score(models, new)
    return True
