"""Training the MaxEnt classifier: L2-regularised logistic regression over feature templates."""

from __future__ import annotations

import math

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.progress import log, progress
from btgdecoder.reordering.dataset import DEFAULT_WEIGHT, Dataset, EncodedCorpus
from btgdecoder.reordering.maxent import counting
from btgdecoder.reordering.maxent.counting import DROPPED
from btgdecoder.reordering.maxent.features import TEMPLATES
from btgdecoder.reordering.maxent.part import KIND
from btgdecoder.resources import Resources
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.text.corpus_shards import ArrayStore, Shards, passes_over

_VARIANCE = 0.3  # Of the Gaussian prior on each weight: the inverse of the L2 penalty.
_MOST_FEATURES = 1_000_000  # Those with the smallest weights are dropped, so that loading is quick.
_PASSES = 12
_FEWEST_PASSES = 4  # However many examples there are: most features are rare, and settle no sooner.


def maxent_threads(shards: Shards, architecture: str, resources: Resources) -> int:
    """How many there is room for. Each sorts one template's keys for a shard."""
    examples, templates = shards.source_words, len(TEMPLATES[architecture])
    features = min(len(shards) * examples * templates // 2, counting.MOST_FITTED)
    shared = examples * (30 + 4 * templates) + 16 * features
    return shards.fit_threads(resources, shared, 50 * examples)


def train_maxent(dataset: Dataset, architecture: str, seed: int, threads: int) -> ModelFile:
    templates = np.array(TEMPLATES[architecture], np.int32)
    keys = _shelve_features(dataset, templates, threads)
    passes = max(passes_over(dataset.size, _PASSES), _FEWEST_PASSES)
    log.info(f"Fitting {len(keys):,} features in {passes} passes.")
    weights, bias = fit_weights(
        dataset.store, len(dataset.sizes), len(keys), _VARIANCE, passes, seed
    )
    kept = np.sort(np.argsort(-np.abs(weights), kind="stable")[:_MOST_FEATURES])
    part = {
        "templates": templates,
        "keys": keys[kept],
        "weights": weights[kept],
        "bias": np.array([bias], np.float32),
    }
    vocabularies = dataset.source_vocabulary, dataset.target_vocabulary
    return ModelFile("maxent", architecture, {"order": DEFAULT_WEIGHT}, *vocabularies, {KIND: part})


def maxent_logits(model: ModelFile, words: EncodedCorpus, examples: np.ndarray) -> np.ndarray:
    part, slots = model.parts[KIND], counting.slot_values(words, examples)
    logits = np.full(len(examples), part["bias"][0], np.float64)
    for template in range(len(part["templates"])):
        keys = counting.template_keys(template, part["templates"], slots)
        places = counting.find_keys(part["keys"], keys)
        logits[places != DROPPED] += part["weights"][places[places != DROPPED]]
    return logits


def _shelve_features(dataset: Dataset, templates: np.ndarray, threads: int) -> np.ndarray:
    """Shelve what `fit_weights` reads, and return the features' keys."""
    store, sizes = dataset.store, list(dataset.sizes.values())
    shards = iter(dataset)
    for shard in progress(range(len(sizes)), "Counting features"):
        words, examples = next(shards)
        store.put("labels", shard, examples["order"].astype(np.int8))
        slots = counting.slot_values(words, examples)
        del words, examples
        counting.count_shard(store, shard, templates, slots, threads)
        del slots
    keys = counting.choose_features(store, len(sizes), len(templates), counting.MOST_FITTED)
    for shard, size in enumerate(progress(sizes, "Numbering features")):
        store.put("features", shard, counting.index_shard(store, shard, size, len(templates), keys))
    return keys


def fit_weights(
    store: ArrayStore, shards: int, size: int, variance: float, passes: int, seed: int
) -> tuple[np.ndarray, float]:
    """The weights and bias that minimise the summed cross-entropy + |weights|² / (2 variance).

    The store has each shard's `features` and `labels`. This is stochastic dual coordinate ascent.
    It needs no learning rate, and few passes.
    """
    rng, weights = np.random.default_rng(seed), np.zeros(size + 1, np.float32)
    for visit in progress(range(passes * shards), "MaxEnt"):
        done, shard = divmod(visit, shards)
        labels = store.get("labels", shard)
        residuals = store.get("residuals", shard) if done else np.zeros(len(labels), np.float32)
        sequence = rng.permutation(len(labels))
        _ascend(store.get("features", shard), labels, sequence, variance, residuals, weights)
        store.put("residuals", shard, residuals)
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
            if feature != DROPPED:
                logit += weights[feature]
        step = rate * (labels[example] - 1 / (1 + math.exp(-logit)) - residuals[example])
        residuals[example] += step
        weights[bias] += variance * step
        for feature in features[example]:
            if feature != DROPPED:
                weights[feature] += variance * step
