"""Reordering examples: pairs of blocks that agree with the word alignment and touch on both sides.

All the pairs that meet at one point of the source have the same order. A rule picks one of them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.kernels import inner, kernel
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
# `low` and `high` bound the target words that the block's source words are linked to.
_BLOCK = np.dtype([("length", np.int64), ("low", np.int64), ("high", np.int64)])


class _Alignment(NamedTuple):
    """One sentence's links. A source word's are `links[before_source[i]:before_source[i + 1]]`."""

    links: np.ndarray
    before_source: np.ndarray  # For each position, how many links lie before it.
    before_target: np.ndarray


def extract_examples(
    corpus: AlignedCorpus, rule: str = "sampled", seed: int | list[int] = 1
) -> np.ndarray:
    """An EXAMPLE for each source position where two blocks meet, in the corpus's order."""
    if rule not in RULES:
        raise ValueError(f"unknown rule {rule!r}")
    draws = np.random.default_rng(seed).random((len(corpus.source.words), 2), np.float32)
    examples = np.empty(len(draws), EXAMPLE)
    starts = corpus.source.starts, corpus.target.starts, corpus.link_starts
    return examples[: _extract(corpus.links, *starts, rule == "classic", draws, examples)]


@kernel
def _extract(
    links: np.ndarray,
    source_starts: np.ndarray,
    target_starts: np.ndarray,
    link_starts: np.ndarray,
    classic: bool,
    draws: np.ndarray,
    examples: np.ndarray,
) -> int:
    left_room, right_room = np.empty(MAX_BLOCK, _BLOCK), np.empty(MAX_BLOCK, _BLOCK)
    count = 0
    for sentence in range(len(source_starts) - 1):
        length = source_starts[sentence + 1] - source_starts[sentence]
        own = links[link_starts[sentence] : link_starts[sentence + 1]]
        alignment = _Alignment(
            own,
            _count_before(own[:, 0], length),
            _count_before(own[:, 1], target_starts[sentence + 1] - target_starts[sentence]),
        )
        for split in range(1, length):
            lefts = left_room[: _find_blocks(alignment, split - 1, -1, left_room)]
            rights = right_room[: _find_blocks(alignment, split, 1, right_room)]
            draw = draws[source_starts[sentence] + split]
            i, j = _choose_pair(alignment, lefts, rights, classic, draw[0])
            if i >= 0:
                example = examples[count]
                example["sentence"], example["split"] = sentence, split
                example["start"] = split - lefts[i]["length"]
                example["end"] = split + rights[j]["length"]
                _place_targets(alignment, lefts[i], rights[j], classic, draw[1], example)
                count += 1
    return count


@kernel
def _count_before(positions: np.ndarray, length: int) -> np.ndarray:
    before = np.zeros(length + 1, np.int64)
    for position in positions:
        before[position + 1] += 1
    for position in range(length):
        before[position + 1] += before[position]
    return before


@inner
def _find_blocks(alignment: _Alignment, word: int, step: int, blocks: np.ndarray) -> int:
    """List, shortest first, the blocks that grow from `word` in one direction. Returns how many."""
    links, before_source, before_target = alignment
    low, high = len(before_target), 0
    count = inside = 0
    for length in range(1, MAX_BLOCK + 1):
        if not 0 <= word < len(before_source) - 1:
            break
        for link in range(before_source[word], before_source[word + 1]):
            low, high = min(low, links[link, 1]), max(high, links[link, 1] + 1)
            inside += 1
        # Consistent with the alignment: no other source word is linked into the same range.
        if inside and before_target[high] - before_target[low] == inside:
            block = blocks[count]
            block["length"], block["low"], block["high"] = length, low, high
            count += 1
        word += step
    return count


@inner
def _touch(alignment: _Alignment, left: np.void, right: np.void) -> bool:
    """Whether only unaligned words lie between the two target sides."""
    before = alignment.before_target
    return before[min(left["high"], right["high"])] == before[max(left["low"], right["low"])]


@inner
def _choose_pair(
    alignment: _Alignment, lefts: np.ndarray, rights: np.ndarray, classic: bool, draw: float
) -> tuple[int, int]:
    """Indices of two blocks that touch, or -1 if none do.

    The classic rule takes the smallest straight pair or the largest inverted one. Otherwise a
    pair is drawn with weight 1/length², so that its length says nothing of how it was chosen.
    """
    chosen, total, left_over = (-1, -1), 0.0, np.float64(draw)
    for i in range(len(lefts)):
        for j in range(len(rights)):
            if _touch(alignment, lefts[i], rights[j]):
                if classic and lefts[i]["low"] < rights[j]["low"]:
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
    alignment: _Alignment,
    left: np.void,
    right: np.void,
    classic: bool,
    draw: float,
    example: np.void,
) -> None:
    """Set the order and the target sides, sharing out the unaligned words between them."""
    before = alignment.before_target
    straight = left["low"] < right["low"]
    low, high = min(left["low"], right["low"]), max(left["high"], right["high"])
    if classic and not straight:  # The largest pair takes in the unaligned words around it too.
        while low > 0 and before[low - 1] == before[low]:
            low -= 1
        while high + 1 < len(before) and before[high + 1] == before[high]:
            high += 1
    gap_start, gap_end = min(left["high"], right["high"]), max(left["low"], right["low"])
    cut = gap_start + int((gap_end - gap_start + 1) * np.float64(draw))

    example["order"] = STRAIGHT if straight else INVERTED
    first, second = (low, cut), (cut, high)
    example["left_target_start"], example["left_target_end"] = first if straight else second
    example["right_target_start"], example["right_target_end"] = second if straight else first
