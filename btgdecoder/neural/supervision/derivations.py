"""Derivations sampled from a word alignment: phrases, then merges in a random order."""

from __future__ import annotations

import numpy as np

from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.kernels import inlined, inner
from btgdecoder.neural.supervision.alignment_index import NOWHERE, AlignmentIndex, is_block

LONGEST_PHRASE = 7  # On either side, before unaligned target words are taken in.
MOST_UNALIGNED = 3  # At either edge.
PHRASE = -1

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
    count = _segment(evidence, offset, draws, steps)
    for step in range(count):
        roots[step] = step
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
def _segment(evidence: AlignmentIndex, offset: int, draws: np.ndarray, steps: np.ndarray) -> int:
    """Cut the words into phrases, mostly short. A word that can start none is left out."""
    start, count = offset, 0
    while start < offset + len(draws):
        step, first, last = steps[count], NOWHERE, -1
        step["order"], step["start"], step["end"] = PHRASE, start, start
        draw = draws[start - offset, 0]
        for end in range(start + 1, min(start + LONGEST_PHRASE, offset + len(draws)) + 1):
            first, last = min(first, evidence.first[end - 1]), max(last, evidence.last[end - 1])
            if last - first < LONGEST_PHRASE and is_block(evidence, start, end, first, last):
                step["end"], step["target_start"], step["target_end"] = end, first, last + 1
                draw *= 2.5
                if draw > 1:
                    break
        count += step["end"] > start
        start = max(step["end"], start + 1)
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
    gap_start = min(left["target_end"], right["target_end"])
    gap_end = max(left["target_start"], right["target_start"])
    links = evidence.target_links
    return left["end"] == right["start"] and links[gap_start] == links[gap_end]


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
