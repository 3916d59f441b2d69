"""Sums of losses and accuracies, indexed [task, true class, EXAMPLES or CORRECT or LOSS]."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inlined
from btgdecoder.neural.heads import log_sigmoid

ORDER, BLOCK, TREE, CHOICE, RECONSTRUCTION = range(5)
_NAMES = "order", "block", "tree", "word choice", "reconstruction"
EXAMPLES, CORRECT, LOSS = range(3)


def make_tally() -> np.ndarray:
    return np.zeros((len(_NAMES), 2, 3))


def describe_accuracy(task: np.ndarray, class_names: tuple[str, str]) -> str:
    return ", ".join(
        f"{sums[CORRECT] / sums[EXAMPLES]:.1%} of {name}" if sums[EXAMPLES] else f"no {name}"
        for name, sums in zip(class_names, task)
    )


def describe_losses(tally: np.ndarray) -> str:
    return ", ".join(
        f"{name} {sums[LOSS] / sums[EXAMPLES]:.4f}"
        for name, sums in zip(_NAMES, tally.sum(axis=1))
        if sums[LOSS]
    )


@inlined
def classify(task: np.ndarray, logit: np.float32, truth: bool, weight: float) -> np.float32:
    """Count one example of logistic regression; returns the slope of its loss by the logit."""
    margin = logit if truth else -logit
    log_probability = log_sigmoid(margin)
    task[int(truth), EXAMPLES] += weight
    task[int(truth), CORRECT] += weight * (margin > 0)
    task[int(truth), LOSS] -= weight * log_probability
    miss = weight * (1 - np.exp(log_probability))
    return np.float32(-miss if truth else miss)


@inlined
def count(task: np.ndarray, loss: float, examples: int) -> None:
    """For a task without classes."""
    task[0, EXAMPLES] += examples
    task[0, LOSS] += loss
