"""Training the paper's network: a few passes of mini-batch Adam, then L-BFGS, stopping early."""

from __future__ import annotations

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from btgdecoder.kernels import vectorized
from btgdecoder.kernels.lanes import LANES
from btgdecoder.neural.supervision.word_vectors import WordVectors
from btgdecoder.progress import log, progress
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.objective import Objective, count_terms, network_logits
from btgdecoder.reordering.autoencoder.parameters import (
    KIND,
    Network,
    named_views,
    to_arrays,
    zero_network,
)
from btgdecoder.reordering.autoencoder.pretraining import start_words
from btgdecoder.reordering.dataset import DEFAULT_WEIGHT, Dataset, cross_entropy, most_words
from btgdecoder.resources import Resources
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.text.corpus_shards import Shards, fewer_passes

_LEARNING_RATE = 0.01
_STEPS_PER_PASS, _SMALLEST_BATCH, _LARGEST_BATCH = 400, 8, 4096
# L-BFGS stops once so many iterations have not cut the held-out error by this share.
_PATIENCE, _LEAST_GAIN = 3, 0.001


class _EarlyStopping:
    """Remembers the parameters that had the least reordering error on held-out examples."""

    def __init__(self, network: Network, dataset: Dataset) -> None:
        self.network, held_out = network, dataset.validation
        self.words, self.examples = held_out if len(held_out.examples) else next(iter(dataset))
        self.best_rows, self.best_error = network.rows.copy(), math.inf

    def observe(self, stage: str, objective: float) -> None:
        error = cross_entropy(
            network_logits(self.network, self.words, self.examples), self.examples
        )
        log.info(f"{stage}: objective {objective:.5f}, held-out cross-entropy {error:.5f}")
        if error < self.best_error:
            self.best_rows, self.best_error = self.network.rows.copy(), error


def paper_threads(shards: Shards, settings: Hyperparameters, resources: Resources) -> int:
    """How many there is room for. Each has a gradient, and L-BFGS keeps dozens of them."""
    rows = most_words(shards) + 8 * settings.dimension
    network = 4 * rows * LANES * math.ceil(settings.dimension / LANES)
    history = 8 * rows * settings.dimension * (2 * min(settings.iterations, 10) + 16)
    shared = 12 * network + (history if settings.iterations else 0) + 120 * shards.source_words
    return shards.fit_threads(resources, shared, network)


def train_paper(
    dataset: Dataset,
    settings: Hyperparameters,
    seed: int,
    threads: int,
    vectors: tuple[WordVectors | None, WordVectors | None] = (None, None),
) -> ModelFile:
    settings = settings.with_defaults_lowered(lambda count: fewer_passes(count, dataset.size))
    rng = np.random.default_rng(seed)
    vocabularies = dataset.source_vocabulary, dataset.target_vocabulary
    network = zero_network(settings.dimension, *(len(words) + 1 for words in vocabularies))
    _initialize(network, rng)
    anchors = start_words(network, vocabularies, vectors)
    stopping = _EarlyStopping(network, dataset)
    with ThreadPoolExecutor(threads) as pool:
        objective = Objective(network, stopping.words, settings, threads, pool.map, anchors)
        _run_adam(objective, dataset, settings.passes, stopping, rng)
        if settings.iterations:
            _run_lbfgs(objective, dataset, settings.iterations, stopping)
    network.rows[...] = stopping.best_rows
    parts = {KIND: to_arrays(network)}
    return ModelFile("neural", "paper", {"order": DEFAULT_WEIGHT}, *vocabularies, parts)


def _initialize(network: Network, rng: np.random.Generator) -> None:
    for name, view in named_views(network).items():
        if not name.endswith("_bias"):
            spread = 0.3 if name.endswith("_words") else 0.7
            view[...] = rng.normal(0, spread / math.sqrt(network.source.dimension), view.shape)


def _run_adam(
    objective: Objective,
    dataset: Dataset,
    passes: int,
    stopping: _EarlyStopping,
    rng: np.random.Generator,
) -> None:
    values, gradient = objective.network.rows.ravel(), objective.gradient.rows.ravel()
    mean, square = np.zeros_like(values), np.zeros_like(values)
    size = min(max(dataset.size // _STEPS_PER_PASS, _SMALLEST_BATCH), _LARGEST_BATCH)
    batches = sum(math.ceil(examples / size) for examples in dataset.sizes.values())

    def shuffled() -> Iterator[np.ndarray]:
        for words, examples in dataset:
            objective.read(words)
            for batch in np.array_split(
                rng.permutation(len(examples)), math.ceil(len(examples) / size)
            ):
                yield examples[batch]

    for done in range(passes):
        stage, total = f"Pass {done + 1} of {passes}", 0.0
        for step, batch in enumerate(progress(shuffled(), stage, batches), done * batches + 1):
            total += objective(batch)
            rate = _LEARNING_RATE * (1 - (step - 1) / (passes * batches))
            rate *= math.sqrt(1 - 0.999**step) / (1 - 0.9**step)
            _adam_step(values, gradient, mean, square, np.float32(rate))
        stopping.observe(stage, total / batches)


@vectorized
def _adam_step(
    values: np.ndarray, gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, rate: np.float32
) -> None:
    for i in range(len(values)):
        mean[i] += np.float32(0.1) * (gradient[i] - mean[i])
        # The small term is what keeps the division below finite.
        square[i] += np.float32(0.001) * (gradient[i] * gradient[i] + np.float32(1e-12) - square[i])
        values[i] -= rate * mean[i] / np.sqrt(square[i])


def _run_lbfgs(
    objective: Objective, dataset: Dataset, iterations: int, stopping: _EarlyStopping
) -> None:
    from scipy.optimize import OptimizeResult, minimize
    from threadpoolctl import threadpool_limits

    n = objective.network.source.dimension
    values, gradient = objective.network.rows[:, :n], objective.gradient.rows[:, :n]
    terms = np.sum([count_terms(shard.examples) for shard in dataset], axis=0)
    best_errors = [stopping.best_error]  # At the start, and after each iteration.

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        values[...] = point.reshape(values.shape)
        return objective.over(dataset, terms), gradient.astype(np.float64).ravel()

    def after_iteration(intermediate_result: OptimizeResult) -> None:
        values[...] = intermediate_result.x.reshape(values.shape)
        stopping.observe(f"L-BFGS {len(best_errors)}", intermediate_result.fun)
        best_errors.append(stopping.best_error)
        earlier = best_errors[-1 - _PATIENCE] if len(best_errors) > _PATIENCE else math.inf
        if stopping.best_error > (1 - _LEAST_GAIN) * earlier:
            raise StopIteration

    limits = {"maxiter": iterations, "maxfun": 2 * iterations, "maxls": 8, "gtol": 0.0}
    start = values.astype(np.float64).ravel()
    with threadpool_limits(1):  # BLAS sums in an order that depends on its threads.
        minimize(
            evaluate, start, jac=True, method="L-BFGS-B", callback=after_iteration, options=limits
        )
