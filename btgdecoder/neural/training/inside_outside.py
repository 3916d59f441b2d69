"""The tree model: a conditional random field over a sentence's BTG trees.

A tree's score is the sum of its inverted merges' scores. Straight chains branch left only, so that
leaving words in order counts once. The right trees are those that best sort the words into their
target order, with the fewest inversions; such trees exist even where no BTG fits the alignment.

A *unit* is a word or an inverted merge. Arrays over merges are indexed [order, start, end, split].
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.kernels import inlined, inner
from btgdecoder.neural.supervision.alignment_index import inversion_gain

TREE, UNIT = 0, 1
EVERY, RIGHT = 0, 1  # Sets of trees.
_IMPOSSIBLE = -(1 << 40)


class TreeChart(NamedTuple):
    scores: np.ndarray  # [start, end, split]: of an inverted merge.
    factors: np.ndarray  # By merge: what it multiplies a tree's weight by.
    inside: np.ndarray  # [TREE or UNIT, start, end]
    outside: np.ndarray
    best: np.ndarray
    gradient: np.ndarray  # [start, end, split]: of the loss, by an inverted merge's score.
    splits: np.ndarray  # [EVERY or RIGHT, split]: the probability of an inverted merge there.


def make_chart(length: int) -> TreeChart:
    spans = (2, length + 1, length + 1)
    return TreeChart(
        np.zeros((length + 1,) * 3, np.float32),
        np.zeros((*spans, length + 1)),
        np.zeros(spans),
        np.zeros(spans),
        np.zeros(spans, np.int64),
        np.zeros((length + 1,) * 3),
        np.zeros((2, length + 1)),
    )


@inner
def tree_loss(chart: TreeChart, crossings: np.ndarray, length: int) -> float:
    """-ln P(a right tree), given `chart.scores`. Sets `chart.gradient`."""
    for start in range(length):
        for end in range(start + 2, length + 1):
            for split in range(start + 1, end):
                chart.factors[STRAIGHT, start, end, split] = 1
                chart.factors[INVERTED, start, end, split] = math.exp(
                    chart.scores[start, end, split]
                )
                chart.gradient[start, end, split] = 0
    every = _sum_inside(chart, length)
    _add_expectations(chart, length, EVERY)
    _keep_right_trees(chart, crossings, length)
    right = _sum_inside(chart, length)
    _add_expectations(chart, length, RIGHT)
    return math.log(every) - math.log(right)


@inner
def _sum_inside(chart: TreeChart, length: int) -> float:
    factors, inside = chart.factors, chart.inside
    for end in range(1, length + 1):
        inside[TREE, end - 1, end] = inside[UNIT, end - 1, end] = 1
        for start in range(end - 2, -1, -1):
            straight = inverted = 0.0
            for split in range(start + 1, end):
                left = inside[TREE, start, split]
                straight += factors[STRAIGHT, start, end, split] * left * inside[UNIT, split, end]
                inverted += factors[INVERTED, start, end, split] * left * inside[TREE, split, end]
            inside[TREE, start, end], inside[UNIT, start, end] = straight + inverted, inverted
    return inside[TREE, 0, length]


@inner
def _add_expectations(chart: TreeChart, length: int, trees: int) -> None:
    """Add each inverted merge's probability among EVERY tree to the gradient, or take off RIGHT."""
    factors, inside, outside = chart.factors, chart.inside, chart.outside
    splits, sign = chart.splits[trees], 1 if trees == EVERY else -1
    for start in range(length):
        splits[start] = 0
        for end in range(start + 1, length + 1):
            outside[TREE, start, end] = outside[UNIT, start, end] = 0
    outside[TREE, 0, length] = 1 / inside[TREE, 0, length]
    for end in range(length, 1, -1):
        for start in range(end - 1):
            as_tree = outside[TREE, start, end]
            as_either = as_tree + outside[UNIT, start, end]
            if as_either == 0:
                continue
            for split in range(start + 1, end):
                straight = as_tree * factors[STRAIGHT, start, end, split]
                inverted = as_either * factors[INVERTED, start, end, split]
                left, right = inside[TREE, start, split], inside[TREE, split, end]
                outside[TREE, start, split] += (
                    straight * inside[UNIT, split, end] + inverted * right
                )
                outside[UNIT, split, end] += straight * left
                outside[TREE, split, end] += inverted * left
                splits[split] += inverted * left * right
                chart.gradient[start, end, split] += sign * inverted * left * right


@inner
def _keep_right_trees(chart: TreeChart, crossings: np.ndarray, length: int) -> None:
    """Zero the factor of each merge that is not a best way to build its span."""
    factors, best = chart.factors, chart.best
    for end in range(1, length + 1):
        best[TREE, end - 1, end] = best[UNIT, end - 1, end] = 0
        for start in range(end - 2, -1, -1):
            best_straight = best_inverted = _IMPOSSIBLE
            for split in range(start + 1, end):
                straight, inverted = _merits(best, crossings, length, start, split, end)
                best_straight = max(best_straight, straight)
                best_inverted = max(best_inverted, inverted)
            merit = best[TREE, start, end] = max(best_straight, best_inverted)
            # A unit that a straight merge beats is in no right tree.
            best[UNIT, start, end] = merit if best_inverted == merit else _IMPOSSIBLE
            for split in range(start + 1, end):
                straight, inverted = _merits(best, crossings, length, start, split, end)
                factors[STRAIGHT, start, end, split] *= straight == merit
                factors[INVERTED, start, end, split] *= inverted == merit


@inlined
def _merits(
    best: np.ndarray, crossings: np.ndarray, length: int, start: int, split: int, end: int
) -> tuple[int, int]:
    # One pair of words outweighs any number of inversions.
    gain = length * inversion_gain(crossings, start, split, end) - 1
    left = best[TREE, start, split]
    return left + best[UNIT, split, end], left + best[TREE, split, end] + gain
