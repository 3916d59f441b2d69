"""One direction's hidden Markov model of a sentence pair (Vogel, Ney and Tillmann, 1996).

The state is a position in the given sentence. Each word of the other comes from a jump to a new
position, or from nothing, which leaves the position as it is. The first jump is from before the
sentence, and a last one goes past its end. Long jumps share a weight, so a step takes linear time.

Position i is the column FIRST + i of a row.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.lanes import LANES, load, store, total, zero_rows, zeros

REACH = 7
FAR = 2 * REACH + 1  # After the weights of the jumps from -REACH to REACH.
FIRST = REACH + 1
_START = FIRST - 1
_MASS, _SHARE, _AHEAD, _FUTURE = range(4)
_FLOOR = np.float32(1e-20)  # Subnormal numbers are slow.


class Trellis(NamedTuple):
    """By word, with one more row for the last jump."""

    emissions: np.ndarray  # P(word | the word at a position)
    unlinked: np.ndarray  # P(no link) P(word | nothing)
    posteriors: np.ndarray
    leaving: np.ndarray  # Forward probabilities, over the sum of the weights of a position's jumps.
    scales: np.ndarray
    rows: np.ndarray
    jump_sums: np.ndarray  # By near jump: lanes that add up to its count over its weight.


def make_trellis(words: int) -> Trellis:
    width = FIRST + words + LANES + REACH
    emissions, posteriors, leaving = (zero_rows(words + 1, width) for _ in range(3))
    unlinked, scales = np.zeros((2, words + 1), np.float32)
    rows = zero_rows(_FUTURE + 1, width)
    return Trellis(emissions, unlinked, posteriors, leaving, scales, rows, zero_rows(FAR, LANES))


@inner
def forward_backward(trellis: Trellis, jumps: np.ndarray, words: int, positions: int) -> None:
    """Set the posteriors, given the emissions of `words` words at `positions` positions."""
    end, rows = FIRST + positions, trellis.rows
    padded = min(end + LANES + REACH, rows.shape[1])
    for word in range(words + 1):
        for column in range(end if word < words else FIRST, padded):
            trellis.emissions[word, column] = trellis.leaving[word, column] = 0
    trellis.emissions[words, end], trellis.unlinked[words] = 1, 0
    for column in range(padded):
        rows[_MASS, column], rows[_FUTURE, column] = column == _START, 1
        rows[_AHEAD, column] = FIRST <= column <= end
    for column in range(_START, end + 1, LANES):
        weights = _spread(rows, _AHEAD, column, jumps, 1) + jumps[FAR] * (positions + 1)
        store(rows, _SHARE, column, 1 / weights)
    for word in range(words + 1):
        _step_forward(trellis, jumps, word, end)
    for word in range(words, -1, -1):
        _step_back(trellis, jumps, word, end)


@inlined
def _step_forward(trellis: Trellis, jumps: np.ndarray, word: int, end: int) -> None:
    rows, everywhere, arrivals = trellis.rows, zeros(), zeros()
    for column in range(_START, end + 1, LANES):
        leaving = load(rows, _MASS, column) * load(rows, _SHARE, column)
        store(trellis.leaving, word, column, leaving)
        everywhere += leaving
    far = jumps[FAR] * total(everywhere)
    for column in range(_START, end + 1, LANES):
        arriving = _spread(trellis.leaving, word, column, jumps, -1) + far
        arriving = arriving * load(trellis.emissions, word, column)
        store(trellis.posteriors, word, column, arriving)
        arrivals += arriving
    scale = trellis.scales[word] = np.float32(1) / (total(arrivals) + trellis.unlinked[word])
    for column in range(_START, end + 1, LANES):
        staying = load(rows, _MASS, column) * trellis.unlinked[word]
        mass = (load(trellis.posteriors, word, column) + staying) * scale
        store(rows, _MASS, column, mass + _FLOOR)


@inlined
def _step_back(trellis: Trellis, jumps: np.ndarray, word: int, end: int) -> None:
    rows, scale, everywhere = trellis.rows, trellis.scales[word], zeros()
    for column in range(_START, end + 1, LANES):
        future = load(rows, _FUTURE, column) * scale
        store(trellis.posteriors, word, column, load(trellis.posteriors, word, column) * future)
        ahead = future * load(trellis.emissions, word, column)
        store(rows, _AHEAD, column, ahead)
        everywhere += ahead
    far = jumps[FAR] * total(everywhere)
    for column in range(_START, end + 1, LANES):
        leaving = load(trellis.leaving, word, column)
        for jump in range(FAR):
            taken = leaving * load(rows, _AHEAD, column + jump - REACH)
            store(trellis.jump_sums, jump, 0, load(trellis.jump_sums, jump, 0) + taken)
        jumping = (_spread(rows, _AHEAD, column, jumps, 1) + far) * load(rows, _SHARE, column)
        staying = load(rows, _FUTURE, column) * (trellis.unlinked[word] * scale)
        store(rows, _FUTURE, column, jumping + staying)


@inlined
def _spread(rows: np.ndarray, row: int, column: int, jumps: np.ndarray, sign: int) -> np.ndarray:
    """What near jumps weigh beyond far ones, times the values at their ends (1) or starts (-1)."""
    sums = zeros()
    for jump in range(FAR):
        sums += load(rows, row, column + sign * (jump - REACH)) * (jumps[jump] - jumps[FAR])
    return sums
