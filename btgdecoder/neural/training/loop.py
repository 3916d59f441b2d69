"""The training loop."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from btgdecoder.neural.training.adam import SLOTS, Adam
from btgdecoder.neural.training.tally import Tallies, add_up, describe_loss
from btgdecoder.progress import log, progress

_WARM_UP_SHARE = 0.02
_DECAY_SHARE = 0.7  # Of the steps: the last, over which the learning rate falls to zero.
_STEPS_PER_MESSAGE = 2000


class Learner(ABC):
    """A network while it learns."""

    name: str
    learning_rate: float
    batch_words: int  # Source words in a batch, if its batches are of sentences.
    optimizer: Adam

    @abstractmethod
    def add_gradient(self, slot: int, batch: Any, rng: np.random.Generator) -> Tallies:
        """Put the gradient of a batch's summed losses in one of the optimiser's slots."""

    @abstractmethod
    def refresh(self) -> None:
        """Call after the parameters change."""

    def evaluate(self, batches: Iterable[Any], rng: np.random.Generator) -> Tallies:
        parts = []
        with threadpool_limits(1):
            for batch in batches:
                parts.append(self.add_gradient(0, batch, rng))
                self.optimizer.discard(0)
        return add_up(parts)


def fit(
    learner: Learner,
    schedule: Iterable[Sequence[Any]],
    steps: int,
    threads: int,
    rng: np.random.Generator,
) -> None:
    """`schedule` gives each step's batches, at most one for a slot. Threads change no result."""
    threads, recent = min(threads, SLOTS), add_up([])
    # Threads share out the batches. Within BLAS they would change the order of sums.
    with ThreadPoolExecutor(threads) as pool, threadpool_limits(1):
        for step, batches in enumerate(progress(schedule, learner.name, steps)):
            tallies = pool.map(learner.add_gradient, range(SLOTS), batches, rng.spawn(SLOTS))
            recent = add_up([recent, *tallies])
            rising, falling = (step + 1) / steps / _WARM_UP_SHARE, (1 - step / steps) / _DECAY_SHARE
            rate = learner.learning_rate * min(rising, 1, falling)
            list(pool.map(partial(learner.optimizer.update, step, rate, threads), range(threads)))
            learner.refresh()
            if (step + 1) % _STEPS_PER_MESSAGE == 0:
                losses = ", ".join(map(describe_loss, recent, recent.values()))
                log.info(f"{learner.name}: step {step + 1:,} of {steps:,}: {losses}.")
                recent.clear()
