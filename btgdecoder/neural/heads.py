"""The scores that are read off a sentence's gaps.

Gap i lies before word i. Its vector has one section for each role that it can play: the start,
split or end of a merge, and so on. A hidden layer is then a sum of sections and length vectors.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, vectorized

UNITS = 64
MERGE_START, MERGE_SPLIT, MERGE_END, BLOCK_START, BLOCK_END, PHRASE_START, PHRASE_END = range(
    0, 7 * UNITS, UNITS
)
GAP_WIDTH = 7 * UNITS

# Whose length a vector stands for. Longer spans share the last vector.
LEFT, RIGHT, BLOCK, PHRASE = range(4)
LONGEST = 32
# The rows of `outputs`.
INVERSION, IS_BLOCK = range(2)
# A target word's vectors: for being anywhere in a phrase, its first word, its last word.
ANYWHERE, FIRST, LAST = range(3)
# Longer source phrases are too rare to learn a choice of translation for.
LONGEST_CHOICE = 4

ZERO = np.float32(0)


class Heads(NamedTuple):
    lengths: np.ndarray  # [whose, length, unit]
    outputs: np.ndarray  # [output, unit]
    output_bias: np.ndarray
    targets: np.ndarray  # [word, place, unit]


@inlined
def merge_unit(
    heads: Heads, gaps: np.ndarray, start: int, split: int, end: int, unit: int
) -> np.float32:
    total = gaps[start, MERGE_START + unit] + gaps[split, MERGE_SPLIT + unit]
    total += gaps[end, MERGE_END + unit] + heads.lengths[LEFT, min(split - start, LONGEST), unit]
    return max(total + heads.lengths[RIGHT, min(end - split, LONGEST), unit], ZERO)


@inlined
def block_unit(heads: Heads, gaps: np.ndarray, start: int, end: int, unit: int) -> np.float32:
    total = gaps[start, BLOCK_START + unit] + gaps[end, BLOCK_END + unit]
    return max(total + heads.lengths[BLOCK, min(end - start, LONGEST), unit], ZERO)


@inlined
def phrase_unit(heads: Heads, gaps: np.ndarray, start: int, end: int, unit: int) -> np.float32:
    # Not rectified: units that are all positive would make the target vectors slow to learn.
    total = gaps[start, PHRASE_START + unit] + gaps[end, PHRASE_END + unit]
    return total + heads.lengths[PHRASE, end - start, unit]


@vectorized
def inversion_score(heads: Heads, gaps: np.ndarray, start: int, split: int, end: int) -> np.float32:
    """What an inverted merge adds to a tree's score; a straight one adds nothing."""
    score = heads.output_bias[INVERSION]
    for unit in range(UNITS):
        score += merge_unit(heads, gaps, start, split, end, unit) * heads.outputs[INVERSION, unit]
    return score


@vectorized
def block_logit(heads: Heads, gaps: np.ndarray, start: int, end: int) -> np.float32:
    """The log odds that a span is translated as one block."""
    logit = heads.output_bias[IS_BLOCK]
    for unit in range(UNITS):
        logit += block_unit(heads, gaps, start, end, unit) * heads.outputs[IS_BLOCK, unit]
    return logit


@vectorized
def choice_logit(
    heads: Heads, gaps: np.ndarray, start: int, end: int, target: np.ndarray
) -> np.float32:
    """ln P(target | source phrase, sentence) - ln P(target | source phrase)."""
    targets, first, last, logit = heads.targets, target[0], target[len(target) - 1], ZERO
    for unit in range(UNITS):
        ends = targets[first, FIRST, unit] + targets[last, LAST, unit]
        logit += phrase_unit(heads, gaps, start, end, unit) * ends
    for word in target:
        for unit in range(UNITS):
            logit += phrase_unit(heads, gaps, start, end, unit) * targets[word, ANYWHERE, unit]
    return logit


@inlined
def log_sigmoid(logit: np.float32) -> np.float32:
    return min(logit, ZERO) - np.log(np.float32(1) + np.exp(-abs(logit)))
