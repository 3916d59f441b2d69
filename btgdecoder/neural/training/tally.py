"""Running sums of a loss and of its accuracy, in an array indexed [true class, column]."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined
from btgdecoder.neural.heads import log_sigmoid

EXAMPLES, CORRECT, WEIGHT, LOSS = range(4)  # LOSS is weighted, as in the objective.


class Loss(NamedTuple):
    """One term of an objective, as the log names it."""

    name: str
    classes: tuple[str, ...] = ()  # With none, no accuracy is reported.

    def new_tally(self) -> np.ndarray:
        return np.zeros((len(self.classes) or 2, 4))


Tallies = dict[Loss, np.ndarray]


@inlined
def record(sums: np.ndarray, examples: float, correct: bool, loss: float, weight: float) -> None:
    """Count so many like examples in their class's row."""
    sums[EXAMPLES] += examples
    sums[CORRECT] += examples * correct
    sums[WEIGHT] += examples * weight
    sums[LOSS] += examples * weight * loss


@inlined
def classify(tally: np.ndarray, logit: np.float32, truth: bool, weight: float) -> np.float32:
    """Count one example of logistic regression; returns the slope of its loss by the logit."""
    margin = logit if truth else -logit
    log_probability = log_sigmoid(margin)
    record(tally[int(truth)], 1, bool(margin > 0), -float(log_probability), weight)
    miss = weight * (1 - np.exp(log_probability))
    return np.float32(-miss if truth else miss)


def add_up(parts: Iterable[Tallies]) -> Tallies:
    total: Tallies = {}
    for part in parts:
        total |= {loss: total.get(loss, 0) + tally for loss, tally in part.items()}
    return total


def describe_loss(loss: Loss, tally: np.ndarray) -> str:
    sums = tally.sum(axis=0)
    return f"{loss.name} loss {sums[LOSS] / (sums[WEIGHT] or 1):.4f}"


def describe_accuracy(classes: Sequence[str], seen: Sequence[int], correct: Sequence[int]) -> str:
    """Over all the examples, and then for each class."""
    rows = zip(("examples", *classes), (sum(seen), *seen), (sum(correct), *correct))
    return ", ".join(
        f"{right / count:.1%} of {count:,.0f} {name}" if count else f"no {name}"
        for name, count, right in rows
    )
