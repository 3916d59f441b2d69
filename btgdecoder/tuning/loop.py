"""The tuning loop: decode, pool the n-best lists, optimise, and repeat."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from btgdecoder.metrics.bleu import COLUMNS
from btgdecoder.metrics.statistics import bleu_statistics
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.progress import log, progress
from btgdecoder.resources import Resources
from btgdecoder.tuning.folder import POOL, Round, Tuned, TuningFolder
from btgdecoder.tuning.pool import Pool

LIST_SIZE = 200
MAX_ROUNDS = 25
AVERAGING_LOSS = 0.3  # In BLEU. An average this far below the worst run is given up.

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
    rounds: int = MAX_ROUNDS


class Optimizer(Protocol):
    """Chooses the weights of one run.

    Only `observe` may change it: a run resumes by observing its saved rounds, and on a cluster a
    pickled copy proposes.
    """

    def __init__(self, free: np.ndarray, threads: int) -> None: ...

    def observe(self, decoded: Round) -> str | None:
        """Learn from a round. Returns the reason to stop, if there is one."""

    def propose(self, pool: Pool, random: np.random.Generator) -> np.ndarray | None:
        """The weights to decode with next, or None if none promise a gain."""


def tune_weights(
    task: Task,
    optimizer: type[Optimizer],
    folder: TuningFolder,
    seeds: Sequence[int],
    resources: Resources,
) -> Tuned:
    """Tune once from each seed, and average the results. A cluster works on several at once."""
    round_bytes = _peak_bytes(task, len(task.references) * LIST_SIZE)
    resources.fitting(round_bytes, _MODEL_BYTES, "tuning on this many sentences")
    unfinished = sum(folder.load_best(seed) is None for seed in seeds)
    at_once = 1
    if resources.cluster is not None and unfinished > 1:
        at_once = min(unfinished, max(resources.memory // (_USUAL_ROUNDS * round_bytes), 1))
        if folder.load_round(seeds[0], 1) is None:  # All seeds share it.
            folder.save_round(seeds[0], 1, _decode(task, task.weights, LIST_SIZE))

    loop = TuningLoop(task, optimizer, folder, resources, at_once)
    runs = list(map_in_order(loop.run, seeds, at_once))
    if len(runs) == 1:
        return runs[0]
    average = _decode(task, _tidy(task, np.mean([run.weights for run in runs], axis=0)), 1).result
    log.info(f"average: BLEU {average.bleu:.2f}, {_describe(task, average.weights)}")
    if average.bleu >= min(run.bleu for run in runs) - AVERAGING_LOSS:
        return average
    log.info("The runs ended far apart and their average is poor; keeping the best run.")
    return max(runs, key=lambda run: run.bleu)


@dataclass(frozen=True)
class TuningLoop:
    task: Task
    optimizer: type[Optimizer]
    folder: TuningFolder
    resources: Resources
    at_once: int  # Alone, a run optimises on the cores here. One among several takes a worker's.

    def run(self, seed: int) -> Tuned:
        """The weights that decoded best."""
        task, folder = self.task, self.folder
        if finished := folder.load_best(seed):
            log.info(f"seed {seed}: already tuned, BLEU {finished.bleu:.2f}")
            return finished
        optimizer = self.optimizer(task.free, self.resources.threads if self.at_once == 1 else 1)
        pool, best = None, Tuned(task.weights, -np.inf)
        for number in range(1, task.rounds + 1):
            started = time.perf_counter()
            decoded, timing = folder.load_round(seed, number), "resumed"
            if decoded is None:
                random = np.random.default_rng([seed, number])
                weights = task.weights if pool is None else self._propose(optimizer, pool, random)
                if weights is None:
                    log.info(f"seed {seed}: the weights have stopped changing.")
                    break
                chosen = time.perf_counter()
                decoded = _decode(task, weights, LIST_SIZE)
                folder.save_round(seed, number, decoded)
                timing = f"{chosen - started:.1f} s + {time.perf_counter() - chosen:.1f} s"
            pool = decoded.lists if pool is None else self._merge(pool, decoded.lists)
            best = max(best, decoded.result, key=lambda tuned: tuned.bleu)
            log.info(
                f"seed {seed} round {number}: BLEU {decoded.result.bleu:.2f}, pool {pool.size:,}, "
                f"{_describe(task, decoded.weights)} ({timing})"
            )
            if reason_to_stop := optimizer.observe(decoded):
                log.info(f"seed {seed}: {reason_to_stop}")
                break
        folder.save_best(seed, best)
        return best

    def _propose(
        self, optimizer: Optimizer, pool: Pool, random: np.random.Generator
    ) -> np.ndarray | None:
        if self.at_once == 1:
            weights = optimizer.propose(pool, random)
        else:
            with self.resources.scratch(self.folder.path / POOL) as scratch:
                np.savez(scratch / "pool.npz", *pool)
                optimize_there = partial(_optimize_saved, optimizer, random)
                (weights,) = self.resources.map(optimize_there, [scratch / "pool.npz"], None)
        return None if weights is None else _tidy(self.task, weights)

    def _merge(self, pool: Pool, lists: Pool) -> Pool:
        held = self.at_once * _peak_bytes(self.task, pool.size + lists.size)
        self.resources.fitting(held, _MODEL_BYTES, "the next round of tuning")
        return pool.union(lists)


def _optimize_saved(
    optimizer: Optimizer, random: np.random.Generator, path: Path
) -> np.ndarray | None:
    with np.load(path) as arrays:
        return optimizer.propose(Pool(*arrays.values()), random)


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

    Scale changes no ranking, except against the fixed scores and any weight that is held. A weight
    that began at 0 does not count towards it: its feature may be of any size.
    """
    counted = weights[task.weights != 0]
    if counted.any() and not task.weights[~task.free].any():
        weights = weights * np.abs(task.weights).sum() / np.abs(counted).sum()
    return np.where(task.free, [float(f"{weight:.6g}") for weight in weights], task.weights)


def _describe(task: Task, weights: np.ndarray) -> str:
    groups = np.split(weights, np.cumsum(list(task.widths.values())))
    return " ".join(
        f"{name}=" + ",".join(f"{weight:.3g}" for weight in group)
        for name, group in zip(task.widths, groups)
    )
