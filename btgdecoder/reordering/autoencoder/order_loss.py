"""The classifier of a merge's order, over the vectors of its two blocks (equations 10 and 15)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.neural.training.tally import Loss, Tallies, classify
from btgdecoder.reordering.autoencoder.backpropagation import RECONSTRUCTION, TreeSide, root_of
from btgdecoder.reordering.autoencoder.network import add_row, dot
from btgdecoder.reordering.autoencoder.parameters import (
    BIAS,
    LEFT_SOURCE,
    LEFT_TARGET,
    RIGHT_SOURCE,
    RIGHT_TARGET,
)

ORDER = Loss("order", ("straight merges", "inverted merges"))


class OrderJob(NamedTuple):
    """All that one thread needs. Block k is tree k of each side."""

    source: TreeSide
    target: TreeSide
    classifier: np.ndarray
    gradient: np.ndarray  # The classifier's.
    tally: np.ndarray

    def tallies(self) -> Tallies:
        return {ORDER: self.tally, RECONSTRUCTION: self.source.tally + self.target.tally}


@inner
def add_order_loss(job: OrderJob, left: int, right: int, inverted: bool, weight: float) -> float:
    """Carry the error back to the roots of the four trees. Returns the logit."""
    inputs = (
        (LEFT_SOURCE, job.source, left),
        (LEFT_TARGET, job.target, left),
        (RIGHT_SOURCE, job.source, right),
        (RIGHT_TARGET, job.target, right),
    )
    logit = job.classifier[BIAS, 0]
    for row, side, tree in inputs:
        logit += dot(job.classifier, row, side.forest.vectors, root_of(side, tree))
    slope = float(classify(job.tally, logit, inverted, weight))
    job.gradient[BIAS, 0] += slope
    for row, side, tree in inputs:
        add_row(side.forest.vectors, root_of(side, tree), slope, job.gradient, row)
        add_row(job.classifier, row, slope, side.deltas, root_of(side, tree))
    return logit
