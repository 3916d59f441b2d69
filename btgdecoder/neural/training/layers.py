"""Backward passes that several heads share."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inlined
from btgdecoder.neural.heads import UNITS, ZERO, Heads

OUTPUT_SPREAD = 0.05  # Of a row of `outputs`, at the start.
NEGLIGIBLE = 3e-4  # Most spans have a smaller slope, and skipping them saves most of the time.


@inlined
def through_output(
    heads: Heads, gradient: Heads, output: int, slope: np.float32, hidden: np.ndarray
) -> None:
    """Back from an output through its rectified units, which become the gradient by their input."""
    gradient.output_bias[output] += slope
    add_scaled(gradient.outputs[output], hidden, slope)
    for unit in range(UNITS):
        hidden[unit] = slope * heads.outputs[output, unit] if hidden[unit] > 0 else ZERO


@inlined
def add(total: np.ndarray, vector: np.ndarray) -> None:
    for unit in range(UNITS):
        total[unit] += vector[unit]


@inlined
def add_scaled(total: np.ndarray, vector: np.ndarray, factor: np.float32) -> None:
    for unit in range(UNITS):
        total[unit] += factor * vector[unit]
