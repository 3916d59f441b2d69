"""Minimum error rate training: decode, pool the n-best lists, optimise, and repeat."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from btgdecoder.progress import log, progress
from btgdecoder.tuning.folder import Round, Tuned, TuningFolder
from btgdecoder.tuning.optimizer import optimize
from btgdecoder.tuning.pool import Pool
from btgdecoder.tuning.statistics import bleu_statistics

LIST_SIZE = 200
MAX_ROUNDS = 25
FIRST_RADIUS, MAX_RADIUS = 0.6, 0.9
MIN_GAIN = 0.05  # In BLEU. Less is not worth a round.
OVERSHOOT = 0.3  # A round this far below the best went beyond what the pool knew.
PATIENCE = 2  # Rounds in a row that neither gain nor overshoot.


class Candidates(Protocol):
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

    decode: Callable[[np.ndarray, int], Iterable[Candidates]]
    references: Sequence[Sequence[str]]  # For each sentence; tokenised.
    widths: dict[str, int]  # By feature name, in the order of the weights.
    weights: np.ndarray
    free: np.ndarray  # Whether each weight may change.


def mert(task: Task, folder: TuningFolder, seeds: Sequence[int], threads: int) -> Tuned:
    """Tune once from each seed, and average the results."""
    runs = [_run(task, folder, seed, threads) for seed in seeds]
    if len(runs) == 1:
        return runs[0]
    average = _decode(task, _tidy(task, np.mean([run.weights for run in runs], axis=0)), 1).result
    log.info(f"average: BLEU {average.bleu:.2f}, {_describe(task, average.weights)}")
    if average.bleu >= min(run.bleu for run in runs) - OVERSHOOT:
        return average
    log.info("The runs ended far apart and their average is poor; keeping the best run.")
    return max(runs, key=lambda run: run.bleu)


def _run(task: Task, folder: TuningFolder, seed: int, threads: int) -> Tuned:
    if finished := folder.load_best(seed):
        log.info(f"seed {seed}: already tuned, BLEU {finished.bleu:.2f}")
        return finished
    run = _Run(task, seed, threads)
    for number in range(1, MAX_ROUNDS + 1):
        started = time.perf_counter()
        decoded, timing = folder.load_round(seed, number), "resumed"
        if decoded is None:
            weights = run.propose(number)
            if weights is None:
                log.info("The weights have stopped changing.")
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
            log.info(reason_to_stop)
            break
    folder.save_best(seed, run.best)
    return run.best


class _Run:
    """The state of one run. It follows from the rounds so far, so resuming is absorbing them."""

    pool: Pool
    spreads: np.ndarray  # In the lists of the best round.
    statistics: np.ndarray  # Of the best round's output.

    def __init__(self, task: Task, seed: int, threads: int) -> None:
        self.task, self.seed, self.threads = task, seed, threads
        self.best = Tuned(task.weights, -np.inf)
        self.radius = FIRST_RADIUS
        self.idle_rounds = 0

    def propose(self, number: int) -> np.ndarray | None:
        """The weights to decode with in a round, or None if the best ones should stay."""
        current = self.best.weights
        if number == 1:
            return current
        random = np.random.default_rng([self.seed, number])
        free, pool = self.task.free, self.pool.calibrated(current, self.statistics)
        found = optimize(pool, current, self.spreads, free, self.radius, random, self.threads)
        weights = _tidy(self.task, found)
        return weights if pool.bleu(weights) >= pool.bleu(current) + MIN_GAIN else None

    def absorb(self, decoded: Round) -> str | None:
        """Learn from a round. Returns the reason to stop, if there is one."""
        gain = decoded.result.bleu - self.best.bleu
        if gain > 0:
            self.best, self.statistics = decoded.result, decoded.statistics
            self.spreads = decoded.lists.spreads()
        if gain == np.inf:
            self.pool = decoded.lists
            return None
        size, self.pool = self.pool.size, self.pool.union(decoded.lists)
        if gain >= MIN_GAIN:
            self.radius, self.idle_rounds = min(1.5 * self.radius, MAX_RADIUS), 0
        elif gain < -OVERSHOOT:
            self.radius *= 0.7
        else:
            self.idle_rounds += 1
        if self.pool.size <= size and gain < MIN_GAIN:
            return "The pool has stopped growing."
        return "BLEU has stopped rising." if self.idle_rounds == PATIENCE else None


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
