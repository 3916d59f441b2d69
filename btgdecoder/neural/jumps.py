"""Where the next phrase starts, and where it ends: two softmaxes over the encoder's gaps.

A *move* leads from one gap to another: a jump from the end of a phrase to the start of the next, or
a span from a phrase's start to its end. The last phrase jumps to the last gap. A table of moves is
indexed [gap, REACH + distance], and its farthest move stands for all that go farther.
"""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inlined, inner, vectorized
from btgdecoder.neural import encoder
from btgdecoder.neural.heads import UNITS, ZERO, Heads

JUMPS, SPANS = 0, 1  # The tables.
REACH, LONGEST_SPAN = 16, 8
FARTHER = 0.25  # What each word beyond those costs.

# Kinds of move. Each has its own hidden layer, and its own sections of the two gaps' vectors.
STAY, FORWARD, BACKWARD, SPAN = range(4)

SHAPES: dict[str, tuple[int, ...]] = {
    "lengths": (4, REACH + 1, UNITS),
    "outputs": (4, UNITS),
    "output_bias": (4,),
}


def parameter_shapes(
    source_words: int, characters: int, width: int, word_width: int = 64
) -> dict[str, tuple[int, ...]]:
    return encoder.parameter_shapes(source_words, None, characters, width, word_width) | SHAPES


def make_tables(length: int) -> np.ndarray:
    return np.zeros((2, length + 1, 2 * REACH + 1), np.float32)


@inlined
def distances(table: int, gap: int, length: int) -> tuple[int, int]:
    """The least and the greatest distance that a table has for moves from this gap."""
    if table == SPANS:
        return 1, min(LONGEST_SPAN, length - gap)
    return -min(REACH, gap), min(REACH, length - gap)


@inlined
def tabled(table: int, distance: int) -> int:
    """The distance that stands for this one."""
    return max(-REACH, min(distance, LONGEST_SPAN if table == SPANS else REACH))


@inlined
def kind_of(table: int, distance: int) -> int:
    if table == SPANS:
        return SPAN
    return STAY if distance == 0 else FORWARD if distance > 0 else BACKWARD


@inlined
def sections(kind: int) -> tuple[int, int]:
    """Where a move reads the gap that it leaves, and the gap that it reaches."""
    return max(2 * kind - 1, 0) * UNITS, 2 * kind * UNITS


@vectorized
def move_logit(heads: Heads, gaps: np.ndarray, kind: int, gap: int, distance: int) -> np.float32:
    leaving, reaching = sections(kind)
    here, there = gaps[gap][leaving:], gaps[gap + distance][reaching:]
    far, output = heads.lengths[kind, abs(distance)], heads.outputs[kind]
    logit = heads.output_bias[kind]
    for unit in range(UNITS):
        logit += max(here[unit] + there[unit] + far[unit], ZERO) * output[unit]
    return logit


@inner
def fill_moves(heads: Heads, gaps: np.ndarray, tables: np.ndarray, table: int, gap: int) -> None:
    """Set ln P(move) for the moves from one gap. `gaps` is exactly one sentence's."""
    least, greatest = distances(table, gap, len(gaps) - 1)
    row = tables[table, gap][REACH + least : REACH + greatest + 1]
    highest, total = np.float32(-np.inf), ZERO
    for distance in range(least, greatest + 1):
        row[distance - least] = move_logit(heads, gaps, kind_of(table, distance), gap, distance)
        highest = max(highest, row[distance - least])
    for logit in row:
        total += np.exp(logit - highest)
    normalizer = highest + np.log(total)
    for index in range(len(row)):
        row[index] -= normalizer


@inlined
def move_score(tables: np.ndarray, table: int, gap: int, distance: int) -> float:
    nearer = tabled(table, distance)
    return tables[table, gap, REACH + nearer] - FARTHER * abs(distance - nearer)
