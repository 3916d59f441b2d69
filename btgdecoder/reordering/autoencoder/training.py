"""Training the paper's network: a few passes of mini-batch Adam, then L-BFGS, stopping early."""

from __future__ import annotations

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from btgdecoder.kernels.lanes import LANES
from btgdecoder.neural.supervision.word_vectors import Pretrained
from btgdecoder.neural.training.adam import SLOTS
from btgdecoder.neural.training.loop import fit
from btgdecoder.progress import log
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.paper_learner import PaperLearner
from btgdecoder.reordering.autoencoder.parameters import KIND, zero_network
from btgdecoder.reordering.dataset import (
    DEFAULT_WEIGHT,
    Dataset,
    ExampleShard,
    cross_entropy,
    most_words,
)
from btgdecoder.resources import Resources
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.text.corpus_shards import Shards, passes_over

_STEPS_PER_PASS, _SMALLEST_STEP, _LARGEST_STEP = 400, 8, 4096  # The last two in examples.
# L-BFGS stops once so many iterations have not cut the held-out error by this share.
_PATIENCE, _LEAST_GAIN = 3, 0.001


class _EarlyStopping:
    """Remembers the parameters that had the least reordering error on held-out examples."""

    def __init__(self, learner: PaperLearner, dataset: Dataset) -> None:
        self.learner, held_out = learner, dataset.validation
        self.held_out = held_out if len(held_out.examples) else next(iter(dataset))
        self.best_rows, self.best_error = learner.network.rows.copy(), math.inf

    def observe(self, stage: str) -> None:
        error = cross_entropy(self.learner.logits(self.held_out), self.held_out.examples)
        log.info(f"{stage} held-out cross-entropy {error:.5f}")
        if error < self.best_error:
            self.best_rows, self.best_error = self.learner.network.rows.copy(), error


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
    vectors: Pretrained = (None, None),
) -> ModelFile:
    settings = settings.with_defaults_lowered(lambda count: passes_over(dataset.size, count))
    rng = np.random.default_rng(seed)
    vocabularies = dataset.source_vocabulary, dataset.target_vocabulary
    network = zero_network(settings.dimension, *(len(words) + 1 for words in vocabularies))
    learner = PaperLearner(network, settings, dataset, threads)
    learner.initialize(vocabularies, vectors, rng)
    stopping = _EarlyStopping(learner, dataset)

    size = min(max(dataset.size // _STEPS_PER_PASS, _SMALLEST_STEP), _LARGEST_STEP)
    steps = [math.ceil(examples / size) for examples in dataset.sizes.values()]  # By shard.

    def schedule() -> Iterator[list[ExampleShard]]:
        for done in range(settings.passes):
            for (words, examples), count in zip(dataset, steps):
                for step in np.array_split(rng.permutation(len(examples)), count):
                    yield [ExampleShard(words, examples[x]) for x in np.array_split(step, SLOTS)]
            stopping.observe(f"Pass {done + 1} of {settings.passes}:")

    fit(learner, schedule(), settings.passes * sum(steps), threads, rng)
    if settings.iterations:
        _run_lbfgs(learner, settings.iterations, stopping, threads)
    network.rows[...] = stopping.best_rows
    parts = {KIND: learner.parameters}
    return ModelFile("neural", "paper", {"order": DEFAULT_WEIGHT}, *vocabularies, parts)


def _run_lbfgs(
    learner: PaperLearner, iterations: int, stopping: _EarlyStopping, threads: int
) -> None:
    from scipy.optimize import OptimizeResult, minimize

    n = learner.network.source.dimension
    values = learner.network.rows[:, :n]
    best_errors = [stopping.best_error]  # At the start, and after each iteration.

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        values[...] = point.reshape(values.shape)
        value, gradient = learner.objective(pool)
        return value, gradient[:, :n].astype(np.float64).ravel()

    def after_iteration(intermediate_result: OptimizeResult) -> None:
        values[...] = intermediate_result.x.reshape(values.shape)
        stopping.observe(f"L-BFGS {len(best_errors)}: objective {intermediate_result.fun:.5f},")
        best_errors.append(stopping.best_error)
        earlier = best_errors[-1 - _PATIENCE] if len(best_errors) > _PATIENCE else math.inf
        if stopping.best_error > (1 - _LEAST_GAIN) * earlier:
            raise StopIteration

    limits = {"maxiter": iterations, "maxfun": 2 * iterations, "maxls": 8, "gtol": 0.0}
    start = values.astype(np.float64).ravel()
    # BLAS sums in an order that depends on its threads.
    with ThreadPoolExecutor(threads) as pool, threadpool_limits(1):
        minimize(
            evaluate, start, jac=True, method="L-BFGS-B", callback=after_iteration, options=limits
        )
