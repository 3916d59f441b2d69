"""Reordering examples: pairs of blocks that agree with the word alignment and touch on both sides.

All the pairs that meet at one point of the source have the same order. A rule picks one of them.
"""

from __future__ import annotations

import numpy as np

from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.kernels import inner, kernel
from btgdecoder.neural.supervision.alignment_index import (
    NOWHERE,
    AlignmentIndex,
    are_neighbours,
    index_alignment,
    is_block,
)
from btgdecoder.text.corpus import AlignedCorpus

RULES = ("sampled", "classic")
MAX_BLOCK = 60  # Source words in either block.

# Positions count from the start of the sentence. Left and right are as in the source.
EXAMPLE = np.dtype(
    [
        (name, np.int32)
        for name in (
            "sentence",
            "order",
            "start",
            "split",
            "end",
            "left_target_start",
            "left_target_end",
            "right_target_start",
            "right_target_end",
        )
    ]
)
# The target side is no more than the links reach, and counts from the start of the corpus.
_BLOCK = np.dtype([(name, np.int64) for name in ("length", "target_start", "target_end")])


def extract_examples(
    corpus: AlignedCorpus, rule: str = "sampled", seed: int | list[int] = 1
) -> np.ndarray:
    """An EXAMPLE for each source position where two blocks meet, in the corpus's order."""
    if rule not in RULES:
        raise ValueError(f"unknown rule {rule!r}")
    evidence, classic = index_alignment(corpus), rule == "classic"
    draws = np.random.default_rng(seed).random((len(corpus.source.words), 2), np.float32)
    examples = np.empty(len(draws), EXAMPLE)
    starts = corpus.source.starts, corpus.target.starts
    return examples[: _extract(evidence, *starts, classic, draws, examples)]


@kernel
def _extract(
    evidence: AlignmentIndex,
    source_starts: np.ndarray,
    target_starts: np.ndarray,
    classic: bool,
    draws: np.ndarray,
    examples: np.ndarray,
) -> int:
    left_room, right_room = np.empty(MAX_BLOCK, _BLOCK), np.empty(MAX_BLOCK, _BLOCK)
    count = 0
    for sentence in range(len(source_starts) - 1):
        start, end = source_starts[sentence], source_starts[sentence + 1]
        target = target_starts[sentence], target_starts[sentence + 1]
        for split in range(start + 1, end):
            lefts = left_room[: _find_blocks(evidence, split, start, left_room)]
            rights = right_room[: _find_blocks(evidence, split, end, right_room)]
            i, j = _choose_pair(evidence, lefts, rights, classic, draws[split, 0])
            if i >= 0:
                example, left, right = examples[count], lefts[i], rights[j]
                example["sentence"], example["split"] = sentence, split - start
                example["start"] = example["split"] - left["length"]
                example["end"] = example["split"] + right["length"]
                _place_targets(evidence, left, right, target, classic, draws[split, 1], example)
                count += 1
    return count


@inner
def _find_blocks(evidence: AlignmentIndex, split: int, edge: int, blocks: np.ndarray) -> int:
    """List, shortest first, the blocks that grow from `split` toward `edge`. Returns how many."""
    first, last, count = NOWHERE, -1, 0
    for length in range(1, min(abs(edge - split), MAX_BLOCK) + 1):
        start = split if edge > split else split - length
        word = start + length - 1 if edge > split else start
        first, last = min(first, evidence.first[word]), max(last, evidence.last[word])
        if is_block(evidence, start, start + length, first, last):
            block = blocks[count]
            block["length"], block["target_start"], block["target_end"] = length, first, last + 1
            count += 1
    return count


@inner
def _choose_pair(
    evidence: AlignmentIndex, lefts: np.ndarray, rights: np.ndarray, classic: bool, draw: float
) -> tuple[int, int]:
    """Indices of two blocks that touch, or -1 if none do.

    The classic rule takes the smallest straight pair or the largest inverted one. Otherwise a
    pair is drawn with weight 1/length², so that its length says nothing of how it was chosen.
    """
    chosen, total, left_over = (-1, -1), 0.0, np.float64(draw)
    for i in range(len(lefts)):
        for j in range(len(rights)):
            if are_neighbours(evidence, lefts[i], rights[j]):
                if classic and lefts[i]["target_start"] < rights[j]["target_start"]:
                    return i, j
                weight = 1 / (lefts[i]["length"] + rights[j]["length"]) ** 2
                total += weight
                # Reservoir sampling. Whichever way it goes, the draw is stretched to [0, 1) again.
                share = weight / total
                if classic or left_over < share:
                    chosen, left_over = (i, j), left_over / share
                else:
                    left_over = (left_over - share) / (1 - share)
    return chosen


@inner
def _place_targets(
    evidence: AlignmentIndex,
    left: np.void,
    right: np.void,
    sentence: tuple[int, int],
    classic: bool,
    draw: float,
    example: np.void,
) -> None:
    """Set the order and the target sides, sharing out the unaligned words between them."""
    before, (offset, limit) = evidence.target_links, sentence
    straight = left["target_start"] < right["target_start"]
    earlier, later = (left, right) if straight else (right, left)
    low, high = earlier["target_start"], later["target_end"]
    if classic and not straight:  # The largest pair takes in the unaligned words around it too.
        while low > offset and before[low - 1] == before[low]:
            low -= 1
        while high < limit and before[high + 1] == before[high]:
            high += 1
    gap_start, gap_end = earlier["target_end"], later["target_start"]
    cut = gap_start + int((gap_end - gap_start + 1) * np.float64(draw))

    example["order"] = STRAIGHT if straight else INVERTED
    first, second = (low - offset, cut - offset), (cut - offset, high - offset)
    example["left_target_start"], example["left_target_end"] = first if straight else second
    example["right_target_start"], example["right_target_end"] = second if straight else first
