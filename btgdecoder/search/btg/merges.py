"""The scores of a merge that depend on its order and its positions alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.inversions import inversion_place
from btgdecoder.features.orders import INVERTED
from btgdecoder.kernels import inlined, inner


class MergeScores(NamedTuple):
    by_order: np.ndarray  # [order, column]: the same for every merge.
    order_columns: np.ndarray
    order_scores: np.ndarray  # Their weighted sums.
    inversions: np.ndarray  # [column, place]: what the scorers wrote.
    inversion_columns: np.ndarray
    inversion_weights: np.ndarray


@inlined
def merge_score(
    scores: MergeScores, length: int, start: int, split: int, end: int, order: int
) -> float:
    score = scores.order_scores[order]
    if order == INVERTED:
        place = inversion_place(length, start, split, end)
        for column, weight in enumerate(scores.inversion_weights):
            score += weight * scores.inversions[column, place]
    return score


@inner
def add_merge_features(
    scores: MergeScores,
    length: int,
    start: int,
    split: int,
    end: int,
    order: int,
    features: np.ndarray,
) -> None:
    for own, column in enumerate(scores.order_columns):
        features[column] += scores.by_order[order, own]
    if order == INVERTED:
        for own, column in enumerate(scores.inversion_columns):
            features[column] += scores.inversions[own, inversion_place(length, start, split, end)]
