"""Training the MaxEnt classifier: L2-regularised logistic regression over feature templates."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.progress import log, progress
from btgdecoder.reordering.dataset import DEFAULT_WEIGHT, Dataset, Words
from btgdecoder.reordering.maxent.features import (
    LEFT,
    RIGHT,
    SLOTS,
    TARGET_FIRST,
    TARGET_LAST,
    TEMPLATES,
    feature_key,
    fill_source_slots,
)
from btgdecoder.reordering.maxent.part import KIND
from btgdecoder.reordering.model import ReorderingModel

_VARIANCE = 0.3  # Of the Gaussian prior on each weight: the inverse of the L2 penalty.
_LEAST_COUNT = 2
_MOST_FEATURES = 1_000_000  # Those with the smallest weights are dropped, so that loading is quick.
_PASSES = 12
_DROPPED = -1


def train_maxent(dataset: Dataset, architecture: str, seed: int, threads: int) -> ReorderingModel:
    templates = np.array(TEMPLATES[architecture], np.int32)
    keys, features = index_features(
        templates, slot_values(dataset.words, dataset.training), threads
    )
    log.info(f"Fitting {len(keys):,} features.")
    weights, bias = fit_weights(
        features, dataset.training["order"], len(keys), _VARIANCE, _PASSES, seed
    )
    kept = np.sort(np.argsort(-np.abs(weights), kind="stable")[:_MOST_FEATURES])
    part = {
        "templates": templates,
        "keys": keys[kept],
        "weights": weights[kept],
        "bias": np.array([bias], np.float32),
    }
    vocabularies = dataset.source_vocabulary, dataset.target_vocabulary
    return ReorderingModel(
        "maxent", architecture, {"order": DEFAULT_WEIGHT}, *vocabularies, {KIND: part}
    )


def maxent_logits(model: ReorderingModel, words: Words, examples: np.ndarray) -> np.ndarray:
    part, slots = model.parts[KIND], slot_values(words, examples)
    logits = np.full(len(examples), part["bias"][0], np.float64)
    for template, (first, second) in enumerate(part["templates"]):
        keys = _template_keys(template, slots[:, first], slots[:, second])
        places = np.searchsorted(part["keys"], keys)
        known = places < np.searchsorted(part["keys"], keys, side="right")
        logits[known] += part["weights"][places[known]]
    return logits


def slot_values(words: Words, examples: np.ndarray) -> np.ndarray:
    slots = np.empty((len(examples), SLOTS), np.int32)
    _fill_slots(words, examples, slots)
    return slots


def index_features(
    templates: np.ndarray, slots: np.ndarray, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys of the features that recur, and each example's indices into them."""

    def index(template: int) -> tuple[np.ndarray, np.ndarray]:
        first, second = templates[template]
        found = _template_keys(template, slots[:, first], slots[:, second])
        keys, places, counts = np.unique(found, return_inverse=True, return_counts=True)
        recurs = counts >= _LEAST_COUNT
        return keys[recurs], np.where(recurs, np.cumsum(recurs) - 1, _DROPPED).astype(np.int32)[
            places
        ]

    features = np.empty((len(slots), len(templates)), np.int32)
    all_keys = np.empty(0, np.int64)
    with ThreadPoolExecutor(min(threads, 4)) as pool:  # Each needs several copies of a column.
        for template, (keys, places) in enumerate(pool.map(index, range(len(templates)))):
            features[:, template] = np.where(places == _DROPPED, _DROPPED, places + len(all_keys))
            all_keys = np.concatenate([all_keys, keys])
    return all_keys, features


def fit_weights(
    features: np.ndarray, orders: np.ndarray, size: int, variance: float, passes: int, seed: int
) -> tuple[np.ndarray, float]:
    """The weights and bias that minimise the summed cross-entropy + |weights|² / (2 variance).

    This is stochastic dual coordinate ascent. It needs no learning rate, and few passes.
    """
    rng = np.random.default_rng(seed)
    weights, residuals = np.zeros(size + 1, np.float32), np.zeros(len(features), np.float32)
    labels = orders.astype(np.int8)
    for _ in progress(range(passes), "MaxEnt"):
        _ascend(features, labels, rng.permutation(len(features)), variance, residuals, weights)
    return weights[:-1], float(weights[-1])


@inner
def _ascend(
    features: np.ndarray,
    labels: np.ndarray,
    sequence: np.ndarray,
    variance: float,
    residuals: np.ndarray,
    weights: np.ndarray,
) -> None:
    """One pass. The last weight is the bias.

    At the optimum, a weight is `variance` times the sum of label - P(inverted) over the examples
    with its feature. The weights are always that sum of `residuals`, which move towards the truth.
    """
    bias = len(weights) - 1
    # The longest step that is sure not to overshoot: the sigmoid's slope is at most 1/4.
    rate = 1 / (1 + variance * (features.shape[1] + 1) / 4)
    for example in sequence:
        logit = np.float64(weights[bias])
        for feature in features[example]:
            if feature != _DROPPED:
                logit += weights[feature]
        step = rate * (labels[example] - 1 / (1 + math.exp(-logit)) - residuals[example])
        residuals[example] += step
        weights[bias] += variance * step
        for feature in features[example]:
            if feature != _DROPPED:
                weights[feature] += variance * step


@inner
def _fill_slots(words: Words, examples: np.ndarray, slots: np.ndarray) -> None:
    for i in range(len(examples)):
        example, row = examples[i], slots[i]
        sentence = example["sentence"]
        source = words.source[words.source_starts[sentence] : words.source_starts[sentence + 1]]
        target = words.target[words.target_starts[sentence] :]
        fill_source_slots(row, LEFT, source, example["start"], example["split"])
        fill_source_slots(row, RIGHT, source, example["split"], example["end"])
        row[LEFT + TARGET_FIRST] = target[example["left_target_start"]]
        row[LEFT + TARGET_LAST] = target[example["left_target_end"] - 1]
        row[RIGHT + TARGET_FIRST] = target[example["right_target_start"]]
        row[RIGHT + TARGET_LAST] = target[example["right_target_end"] - 1]


def _template_keys(template: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    keys = np.empty(len(first), np.int64)
    _fill_keys(template, np.ascontiguousarray(first), np.ascontiguousarray(second), keys)
    return keys


@inner
def _fill_keys(template: int, first: np.ndarray, second: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(keys)):
        keys[i] = feature_key(template, first[i], second[i])
