"""What a word alignment says about source spans. Positions count from the start of the corpus."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, kernel
from btgdecoder.text.corpus import AlignedCorpus

NOWHERE = np.iinfo(np.int64).max


class AlignmentIndex(NamedTuple):
    # By source word: the first and last target word linked to it, or NOWHERE and -1.
    first: np.ndarray
    last: np.ndarray
    # By position: the number of links from the words before it.
    source_links: np.ndarray
    target_links: np.ndarray


def index_alignment(corpus: AlignedCorpus) -> AlignmentIndex:
    counts = np.diff(corpus.link_starts)
    sources = np.repeat(corpus.source.starts[:-1], counts) + corpus.links[:, 0]
    targets = np.repeat(corpus.target.starts[:-1], counts) + corpus.links[:, 1]
    first, last = np.full(len(corpus.source.words), NOWHERE), np.full(len(corpus.source.words), -1)
    np.minimum.at(first, sources, targets)
    np.maximum.at(last, sources, targets)
    return AlignmentIndex(
        first,
        last,
        np.cumsum(np.bincount(sources + 1, minlength=len(corpus.source.words) + 1)),
        np.cumsum(np.bincount(targets + 1, minlength=len(corpus.target.words) + 1)),
    )


@inlined
def is_block(evidence: AlignmentIndex, start: int, end: int, first: int, last: int) -> bool:
    """Whether a span, whose links reach from target word `first` to `last`, has those to itself."""
    own = evidence.source_links[end] - evidence.source_links[start]
    return own > 0 and own == evidence.target_links[last + 1] - evidence.target_links[first]


@inlined
def are_neighbours(evidence: AlignmentIndex, left: np.void, right: np.void) -> bool:
    """Whether only unaligned words lie between two blocks' target sides."""
    gap_start = min(left["target_end"], right["target_end"])
    gap_end = max(left["target_start"], right["target_start"])
    return evidence.target_links[gap_start] == evidence.target_links[gap_end]


@kernel
def find_blocks(evidence: AlignmentIndex, offsets: np.ndarray, length: int) -> np.ndarray:
    """Whether a span is a block, by [sentence, start, end], for the sentences at `offsets`."""
    blocks = np.zeros((len(offsets), length + 1, length + 1), np.bool_)
    for own, offset in zip(blocks, offsets):
        for start in range(length):
            first, last = NOWHERE, -1
            for end in range(start + 1, length + 1):
                first = min(first, evidence.first[offset + end - 1])
                last = max(last, evidence.last[offset + end - 1])
                own[start, end] = is_block(evidence, offset + start, offset + end, first, last)
    return blocks


@kernel
def sum_crossings(evidence: AlignmentIndex, offsets: np.ndarray, length: int) -> np.ndarray:
    """The table that `inversion_gain` reads, for each of the sentences at `offsets`."""
    tables = np.zeros((len(offsets), length + 1, length + 1), np.int64)
    for sums, offset in zip(tables, offsets):
        first, last = evidence.first[offset:], evidence.last[offset:]
        for a, b in np.ndindex(length, length):
            # A word whose links surround the other's, or that has none, is on neither side.
            crossing = 0
            if last[a] >= 0 and last[b] >= 0:
                crossing = np.sign(np.sign(first[a] - first[b]) + np.sign(last[a] - last[b]))
            sums[a + 1, b + 1] = crossing + sums[a, b + 1] + sums[a + 1, b] - sums[a, b]
    return tables


@inlined
def inversion_gain(sums: np.ndarray, start: int, split: int, end: int) -> int:
    """The pairs of words that inverting puts in their target order, less those it takes out."""
    return sums[split, end] - sums[start, end] - sums[split, split] + sums[start, split]
