"""Adam (Kingma and Ba) with decoupled weight decay, for gradients that touch few rows."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import vectorized
from btgdecoder.kernels.matmul import aligned_zeros

SLOTS = 4  # Batches in a step, and so the most threads that can help.
_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.995
_TINY = np.float32(1e-3)
_ROWS_IN_A_STRIPE = 64


class _State(NamedTuple):
    rows: np.ndarray
    speeds: np.ndarray
    moments: np.ndarray
    gradients: np.ndarray
    touched: np.ndarray
    anchors: np.ndarray


class Adam:
    """Updates a matrix in place. A row moves only in the steps that give it a gradient.

    Each batch of a step fills its own `gradients[slot]` and marks the rows in `touched[slot]`.
    They are summed in a fixed order, so threads cannot change the result.
    """

    def __init__(self, rows: np.ndarray, weight_decay: float, slots: int = SLOTS) -> None:
        self.speeds = np.ones(len(rows), np.float32)  # Each row's multiple of the learning rate.
        self.gradients = aligned_zeros(slots, *rows.shape)
        self.touched = np.zeros((slots, len(rows)), np.bool_)
        moments = aligned_zeros(len(rows), 2, rows.shape[1])
        self._state = _State(rows, self.speeds, moments, self.gradients, self.touched, rows[:0])
        self._weight_decay = weight_decay

    def decay_toward(self, anchors: np.ndarray) -> None:
        """Let weight decay pull the first rows toward these, instead of toward zero."""
        self._state = self._state._replace(anchors=anchors)

    def update(self, step: int, rate: float, shares: int, share: int) -> None:
        """Do one of `shares` independent parts of a step, and clear the gradients that it used."""
        unbiased = math.sqrt(1 - _SQUARE_DECAY ** (step + 1)) / (1 - _MEAN_DECAY ** (step + 1))
        size, shrink = np.float32(rate * unbiased), np.float32(1 - rate * self._weight_decay)
        _update(self._state, size, shrink, share, shares)

    def discard(self, slot: int) -> None:
        self.gradients[slot][self.touched[slot]] = 0
        self.touched[slot] = False


@vectorized
def _update(state: _State, size: np.float32, shrink: np.float32, share: int, shares: int) -> None:
    rows, speeds, moments, gradients, touched, anchors = state
    for stripe in range(share * _ROWS_IN_A_STRIPE, len(rows), shares * _ROWS_IN_A_STRIPE):
        for row in range(stripe, min(stripe + _ROWS_IN_A_STRIPE, len(rows))):
            first = -1
            for slot in range(len(gradients)):
                if not touched[slot, row]:
                    continue
                touched[slot, row] = False
                if first < 0:
                    first = slot
                else:
                    _move(gradients[slot, row], gradients[first, row])
            if first >= 0:
                _step(rows[row], moments[row], gradients[first, row], size * speeds[row], shrink)
                if row < len(anchors):
                    for unit in range(rows.shape[1]):
                        rows[row, unit] += (np.float32(1) - shrink) * anchors[row, unit]


@vectorized
def _move(source: np.ndarray, total: np.ndarray) -> None:
    for unit in range(len(source)):
        total[unit] += source[unit]
        source[unit] = 0


@vectorized
def _step(
    row: np.ndarray, moments: np.ndarray, gradient: np.ndarray, size: np.float32, shrink: np.float32
) -> None:
    mean, square = moments[0], moments[1]
    for unit in range(len(row)):
        slope, gradient[unit] = gradient[unit], 0
        mean[unit] += np.float32(1 - _MEAN_DECAY) * (slope - mean[unit])
        square[unit] += np.float32(1 - _SQUARE_DECAY) * (slope * slope - square[unit])
    for unit in range(len(row)):
        row[unit] = shrink * row[unit] - size * mean[unit] / (np.sqrt(square[unit]) + _TINY)
