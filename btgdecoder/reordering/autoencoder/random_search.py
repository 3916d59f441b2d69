"""Random search over α and the three λ, as in section 4.1 of the paper."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.progress import log
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.paper_learner import network_logits
from btgdecoder.reordering.autoencoder.parameters import from_model
from btgdecoder.reordering.autoencoder.training import train_paper
from btgdecoder.reordering.dataset import Accuracy, Dataset, ExampleShard


@dataclass(frozen=True)
class Trial:
    settings: Hyperparameters
    development: Accuracy  # What trials are compared by.
    test: Accuracy


def run_trials(
    dataset: Dataset, fixed: Hyperparameters, trials: int, held_out: int, seed: int, threads: int
) -> Iterator[Trial]:
    """Train once for each draw. The development and test sets have up to `held_out` examples."""
    rng = np.random.default_rng([seed, 2])
    words, examples = dataset.validation
    for_development = np.isin(examples["sentence"], np.unique(examples["sentence"])[::2])
    halves = examples[for_development], examples[~for_development]
    sets = [balanced_sample(half, held_out, rng) for half in halves]
    # Early stopping must not see the test sentences.
    dataset = replace(dataset, validation=ExampleShard(words, halves[0]))
    for number in range(1, trials + 1):
        log.info(f"Trial {number} of {trials}.")
        settings = draw_settings(fixed, rng)
        network = from_model(train_paper(dataset, settings, seed, threads))
        accuracies = [Accuracy.of(network_logits(network, words, s), s) for s in sets]
        yield Trial(settings, *accuracies)


def draw_settings(fixed: Hyperparameters, rng: np.random.Generator) -> Hyperparameters:
    """α is uniform in [0.05, 0.3], and each λ log-uniform in [1e-8, 1e-2].

    They are rounded, so that the values printed are the values tried.
    """
    drawn = [rng.uniform(0.05, 0.3), *10 ** rng.uniform(-8, -2, 3)]
    alpha, words, rec, reo = (float(f"{value:.4g}") for value in drawn)
    return replace(fixed, alpha=alpha, lambda_words=words, lambda_rec=rec, lambda_reo=reo)


def balanced_sample(examples: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """As many straight examples as inverted, so that always answering "straight" earns nothing."""
    by_order = [examples[examples["order"] == order] for order in (STRAIGHT, INVERTED)]
    each = min(size // 2, *map(len, by_order))
    if each == 0:
        raise InputError("the held-out sentences do not show both orders; give a larger corpus")
    return np.concatenate([rng.choice(group, each, replace=False) for group in by_order])
