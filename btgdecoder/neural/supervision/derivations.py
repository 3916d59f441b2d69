"""Derivations sampled from a word alignment: phrases, then merges in a random order."""

from __future__ import annotations

import numpy as np

from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.kernels import inlined, inner
from btgdecoder.neural.supervision.alignment_index import (
    NOWHERE,
    AlignmentIndex,
    are_neighbours,
    is_block,
)

LONGEST_PHRASE = 7  # On either side, before unaligned target words are taken in.
MOST_UNALIGNED = 3  # At either edge.
MOST_TARGET_WORDS = LONGEST_PHRASE + 2 * MOST_UNALIGNED  # In a phrase.
PHRASE = -1
_GROWTH = 0.4

# A phrase, or a merge of two earlier steps. Positions count from the start of the corpus.
STEP = np.dtype(
    [
        (name, np.int64)
        for name in ("order", "left", "right", "start", "end", "target_start", "target_end")
    ]
)


@inner
def sample_derivation(
    evidence: AlignmentIndex, offset: int, draws: np.ndarray, steps: np.ndarray, roots: np.ndarray
) -> int:
    """Fill `steps` for the `len(draws)` words from `offset`, and return how many there are.

    Where no BTG fits the alignment, the steps make several trees. `draws` has three columns.
    """
    count = cut_into_phrases(evidence, offset, draws[:, 0], _GROWTH, False, steps)
    for step in range(count):
        roots[step], steps[step]["order"] = step, PHRASE
    for trees in range(count, 1, -1):
        chosen = _choose_merge(evidence, steps, roots[:trees], draws[trees - 1, 1])
        if chosen < 0:
            break
        left, right, merge = steps[roots[chosen]], steps[roots[chosen + 1]], steps[count]
        merge["left"], merge["right"] = roots[chosen], roots[chosen + 1]
        merge["order"] = STRAIGHT if left["target_start"] < right["target_start"] else INVERTED
        merge["start"], merge["end"] = left["start"], right["end"]
        merge["target_start"] = min(left["target_start"], right["target_start"])
        merge["target_end"] = max(left["target_end"], right["target_end"])
        roots[chosen] = count
        for index in range(chosen + 1, trees - 1):
            roots[index] = roots[index + 1]
        count += 1
    return count


@inner
def cut_into_phrases(
    evidence: AlignmentIndex,
    offset: int,
    draws: np.ndarray,
    growth: float,
    tight: bool,
    phrases: np.ndarray,
) -> int:
    """Fill in the spans of `phrases`, and return how many there are.

    A phrase runs on past each place where it could end with the chance `growth`. `tight` ones
    begin and end with aligned words. A word that can begin none is left out, so any alignment does.
    """
    start, limit, count = offset, offset + len(draws), 0
    while start < limit:
        phrase, first, last, draw = phrases[count], NOWHERE, -1, draws[start - offset]
        phrase["start"] = phrase["end"] = start
        for end in range(start + 1, min(start + LONGEST_PHRASE, limit) + 1):
            if tight and min(evidence.last[start], evidence.last[end - 1]) < 0:
                continue
            first, last = min(first, evidence.first[end - 1]), max(last, evidence.last[end - 1])
            if last - first < LONGEST_PHRASE and is_block(evidence, start, end, first, last):
                phrase["end"], phrase["target_start"], phrase["target_end"] = end, first, last + 1
                draw /= growth
                if draw > 1:
                    break
        count += phrase["end"] > start
        start = max(phrase["end"], start + 1)
    return count


@inner
def _choose_merge(
    evidence: AlignmentIndex, steps: np.ndarray, roots: np.ndarray, draw: float
) -> int:
    """The index of a root that can merge with the next, each as likely as another; or -1."""
    choices = 0
    for index in range(len(roots) - 1):
        choices += _touch(evidence, steps[roots[index]], steps[roots[index + 1]])
    remaining = int(draw * choices)
    for index in range(len(roots) - 1):
        remaining -= _touch(evidence, steps[roots[index]], steps[roots[index + 1]])
        if remaining < 0:
            return index
    return -1


@inlined
def _touch(evidence: AlignmentIndex, left: np.void, right: np.void) -> bool:
    return left["end"] == right["start"] and are_neighbours(evidence, left, right)


@inlined
def share_unaligned(
    evidence: AlignmentIndex, position: int, low: int, high: int, draws: np.ndarray
) -> int:
    """Move a phrase's target edge into the unaligned words beside it, within `low:high`.

    The phrases on the two sides of a short run get the same cut, so each word goes to one of them.
    """
    links, first, last = evidence.target_links, position, position
    while first > max(low, position - MOST_UNALIGNED) and links[first - 1] == links[position]:
        first -= 1
    while last < min(high, position + MOST_UNALIGNED) and links[last + 1] == links[position]:
        last += 1
    return first + int(draws[links[position] % len(draws), 2] * (last + 1 - first))
