"""Minimum error rate training: decode, pool the n-best lists, optimise, and repeat."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from btgdecoder.metrics.bleu import COLUMNS
from btgdecoder.metrics.statistics import bleu_statistics
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.progress import log, progress
from btgdecoder.resources import UNLIMITED, Resources
from btgdecoder.tuning.folder import POOL, Round, Tuned, TuningFolder
from btgdecoder.tuning.mert.optimizer import optimize
from btgdecoder.tuning.pool import Pool

LIST_SIZE = 200
MAX_ROUNDS = 25
FIRST_RADIUS, MAX_RADIUS = 0.6, 0.9
MIN_GAIN = 0.05  # In BLEU. Less is not worth a round.
OVERSHOOT = 0.3  # A round this far below the best went beyond what the pool knew.
PATIENCE = 2  # Rounds in a row that neither gain nor overshoot.

_MODEL_BYTES = 300 << 20  # Vocabularies, classifiers, and one thread's decoding.
_POOL_COPIES = 4  # At the peak of merging pools, or of optimising.
_USUAL_ROUNDS = 8


class NbestList(Protocol):
    """One sentence's n-best list. The first entry is what the decoder would print."""

    @property
    def texts(self) -> Sequence[str]: ...
    @property
    def features(self) -> np.ndarray: ...
    @property
    def fixed_scores(self) -> np.ndarray: ...


@dataclass(frozen=True)
class Task:
    """What to tune. `decode(weights, n)` gives each sentence's n best candidates, in order."""

    decode: Callable[[np.ndarray, int], Iterable[NbestList]]
    references: Sequence[Sequence[str]]  # For each sentence; tokenised.
    widths: dict[str, int]  # By feature name, in the order of the weights.
    weights: np.ndarray
    free: np.ndarray  # Whether each weight may change.


def mert(
    task: Task,
    folder: TuningFolder,
    seeds: Sequence[int],
    threads: int,
    resources: Resources | None = None,
) -> Tuned:
    """Tune once from each seed, and average the results. A cluster works on several at once."""
    resources = resources or Resources(threads, UNLIMITED)
    round_bytes = _peak_bytes(task, len(task.references) * LIST_SIZE)
    resources.fitting(round_bytes, _MODEL_BYTES, "tuning on this many sentences")
    unfinished = sum(folder.load_best(seed) is None for seed in seeds)
    at_once = 1
    if resources.cluster is not None and unfinished > 1:
        at_once = min(unfinished, max(resources.memory // (_USUAL_ROUNDS * round_bytes), 1))
        if folder.load_round(seeds[0], 1) is None:  # All seeds share it.
            folder.save_round(seeds[0], 1, _decode(task, task.weights, LIST_SIZE))

    def run(seed: int) -> Tuned:
        return _run(TrustRegion(task, seed, resources, at_once, folder.path), folder)

    runs = list(map_in_order(run, seeds, at_once))
    if len(runs) == 1:
        return runs[0]
    average = _decode(task, _tidy(task, np.mean([run.weights for run in runs], axis=0)), 1).result
    log.info(f"average: BLEU {average.bleu:.2f}, {_describe(task, average.weights)}")
    if average.bleu >= min(run.bleu for run in runs) - OVERSHOOT:
        return average
    log.info("The runs ended far apart and their average is poor; keeping the best run.")
    return max(runs, key=lambda run: run.bleu)


def _run(run: TrustRegion, folder: TuningFolder) -> Tuned:
    task, seed = run.task, run.seed
    if finished := folder.load_best(seed):
        log.info(f"seed {seed}: already tuned, BLEU {finished.bleu:.2f}")
        return finished
    for number in range(1, MAX_ROUNDS + 1):
        started = time.perf_counter()
        decoded, timing = folder.load_round(seed, number), "resumed"
        if decoded is None:
            weights = run.propose(number)
            if weights is None:
                log.info(f"seed {seed}: the weights have stopped changing.")
                break
            chosen = time.perf_counter()
            decoded = _decode(task, weights, LIST_SIZE)
            folder.save_round(seed, number, decoded)
            timing = f"{chosen - started:.1f} s + {time.perf_counter() - chosen:.1f} s"
        reason_to_stop = run.absorb(decoded)
        log.info(
            f"seed {seed} round {number}: BLEU {decoded.result.bleu:.2f}, pool {run.pool.size:,}, "
            f"{_describe(task, decoded.weights)} ({timing})"
        )
        if reason_to_stop:
            log.info(f"seed {seed}: {reason_to_stop}")
            break
    folder.save_best(seed, run.best)
    return run.best


class TrustRegion:
    """The state of one run. It follows from the rounds so far, so resuming is absorbing them."""

    pool: Pool
    spreads: np.ndarray  # In the lists of the best round.
    statistics: np.ndarray  # Of the best round's output.

    def __init__(
        self, task: Task, seed: int, resources: Resources, at_once: int, folder: Path
    ) -> None:
        self.task, self.seed = task, seed
        self.resources, self.at_once, self.folder = resources, at_once, folder
        self.best = Tuned(task.weights, -np.inf)
        self.radius = FIRST_RADIUS
        self.idle_rounds = 0

    def propose(self, number: int) -> np.ndarray | None:
        """The weights to decode with in a round, or None if the best ones should stay."""
        current = self.best.weights
        if number == 1:
            return current
        random = np.random.default_rng([self.seed, number])
        pool = self.pool.calibrated(current, self.statistics)
        region = {"weights": current, "spreads": self.spreads, "radius": self.radius}
        found = self._optimize(pool, region | {"free": self.task.free, "random": random})
        weights = _tidy(self.task, found)
        return weights if pool.bleu(weights) >= pool.bleu(current) + MIN_GAIN else None

    def _optimize(self, pool: Pool, settings: dict[str, Any]) -> np.ndarray:
        """Alone, a run uses the cores here. One among several takes a worker's."""
        if self.at_once == 1:
            return optimize(pool, **settings, threads=self.resources.threads)
        with self.resources.scratch(self.folder / POOL) as scratch:
            np.savez(scratch / "pool.npz", *pool)
            optimize_there = partial(_optimize_saved, settings)
            (found,) = self.resources.map(optimize_there, [scratch / "pool.npz"], None)
        return found

    def absorb(self, decoded: Round) -> str | None:
        """Learn from a round. Returns the reason to stop, if there is one."""
        gain = decoded.result.bleu - self.best.bleu
        if gain > 0:
            self.best, self.statistics = decoded.result, decoded.statistics
            self.spreads = decoded.lists.spreads()
        if gain == np.inf:
            self.pool = decoded.lists
            return None
        held = self.at_once * _peak_bytes(self.task, self.pool.size + decoded.lists.size)
        self.resources.fitting(held, _MODEL_BYTES, "the next round of tuning")
        size, self.pool = self.pool.size, self.pool.union(decoded.lists)
        if gain >= MIN_GAIN:
            self.radius, self.idle_rounds = min(1.5 * self.radius, MAX_RADIUS), 0
        elif gain < -OVERSHOOT:
            self.radius *= 0.7
        else:
            self.idle_rounds += 1
        if self.pool.size <= size and gain < MIN_GAIN:
            return "the pool has stopped growing."
        return "BLEU has stopped rising." if self.idle_rounds == PATIENCE else None


def _optimize_saved(settings: dict[str, Any], path: Path) -> np.ndarray:
    with np.load(path) as arrays:
        pool = Pool(*arrays.values())
    return optimize(pool, **settings, threads=1)


def _peak_bytes(task: Task, candidates: int) -> int:
    return _POOL_COPIES * candidates * 4 * (len(task.weights) + 1 + COLUMNS)


def _decode(task: Task, weights: np.ndarray, size: int) -> Round:
    features, fixed_scores, statistics = [], [], []
    lists = progress(task.decode(weights, size), "decoding", len(task.references))
    for candidates, references in zip(lists, task.references, strict=True):
        features.append(candidates.features.astype(np.float32, order="C"))
        fixed_scores.append(candidates.fixed_scores.astype(np.float32))
        statistics.append(bleu_statistics(candidates.texts, references))
    starts = np.cumsum([0, *map(len, features)])
    pool = Pool(np.vstack(features), np.concatenate(fixed_scores), np.vstack(statistics), starts)
    return Round(weights, pool)


def _tidy(task: Task, weights: np.ndarray) -> np.ndarray:
    """Round the free weights, at the scale that they began with.

    Scale changes no ranking, except against the fixed scores and any weight that is held.
    """
    if task.weights.any() and weights.any() and not task.weights[~task.free].any():
        weights = weights * np.abs(task.weights).sum() / np.abs(weights).sum()
    return np.where(task.free, [float(f"{weight:.6g}") for weight in weights], task.weights)


def _describe(task: Task, weights: np.ndarray) -> str:
    groups = np.split(weights, np.cumsum(list(task.widths.values())))
    return " ".join(
        f"{name}=" + ",".join(f"{weight:.3g}" for weight in group)
        for name, group in zip(task.widths, groups)
    )
