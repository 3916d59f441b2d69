"""Examples for the word-choice score: a phrase's translation here, and those it has elsewhere.

Telling the two apart (noise-contrastive estimation) makes the logit the log ratio of a
translation's probability in this sentence to its probability anywhere: a correction to the table.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import kernel
from btgdecoder.neural.heads import LONGEST_CHOICE
from btgdecoder.neural.supervision.alignment_index import NOWHERE, AlignmentIndex, is_block
from btgdecoder.neural.supervision.data import TrainingData

RIVALS = 5
_LONGEST_TARGET = 7
_MOST_UNALIGNED = 2
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)

_PAIR = np.dtype(
    [
        ("start", np.int32),
        ("target_start", np.int32),
        ("length", np.int8),
        ("target_length", np.int8),
        # The unaligned target words that the pair may take in, on either side.
        ("before", np.int8),
        ("after", np.int8),
    ]
)


class Choices(NamedTuple):
    """By example. Column 0 of the target spans is the true translation; the rest are rivals."""

    sentences: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    target_starts: np.ndarray
    target_ends: np.ndarray


class PhrasePairs:
    """Every occurrence of a short source phrase in one shard. Those that recur are examples."""

    def __init__(self, data: TrainingData) -> None:
        source, target = data.corpus.source, data.corpus.target
        self._pairs, keys = _extract(data.evidence, source.words, source.starts, target.starts)
        self._by_phrase = np.argsort(keys, kind="stable").astype(np.int32)
        self._phrase_starts, self._counts = _group(keys, self._by_phrase)
        del keys
        positions = np.arange(len(source.words) + 1, dtype=np.int32)
        self._first_at = np.searchsorted(self._pairs["start"], positions)

    def draw(self, offsets: np.ndarray, length: int, rng: np.random.Generator) -> Choices:
        """The examples in the `length` words from each of `offsets`."""
        firsts = self._first_at[offsets]
        counts = self._first_at[offsets + length] - firsts
        sentences = np.repeat(np.arange(len(offsets)), counts)
        true = np.arange(len(sentences)) + (firsts + counts - np.cumsum(counts))[sentences]
        starts = self._pairs["start"][true] - offsets[sentences]
        ends = starts + self._pairs["length"][true]
        kept = (ends <= length) & (self._counts[true] > 1)
        sentences, true, starts, ends = (x[kept] for x in (sentences, true, starts, ends))

        ranks = (rng.random((len(true), RIVALS)) * self._counts[true, None]).astype(np.int64)
        rivals = self._by_phrase[self._phrase_starts[true, None] + ranks]
        pairs = self._pairs.take(np.column_stack([true, rivals]))
        before, after = (
            (rng.random(pairs.shape) * (pairs[side] + 1)).astype(np.int64)
            for side in ("before", "after")
        )
        target_ends = pairs["target_start"] + pairs["target_length"] + after
        return Choices(sentences, starts, ends, pairs["target_start"] - before, target_ends)


@kernel
def _group(keys: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each key: where its equals start in the `order` that sorts them, and their number."""
    starts, counts = np.empty_like(order), np.empty_like(order)
    start = 0
    for end in range(1, len(order) + 1):
        if end == len(order) or keys[order[end]] != keys[order[start]]:
            for index in order[start:end]:
                starts[index], counts[index] = start, end - start
            start = end
    return starts, counts


@kernel
def _extract(
    evidence: AlignmentIndex, words: np.ndarray, starts: np.ndarray, target_starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tight phrase pairs in corpus order, and a hash of each one's source side."""
    pairs = np.empty(LONGEST_CHOICE * len(words), _PAIR)
    keys = np.empty(len(pairs), np.uint64)
    count, links = 0, evidence.target_links
    for sentence in range(len(starts) - 1):
        for start in range(starts[sentence], starts[sentence + 1]):
            first, last, key = NOWHERE, -1, np.uint64(0)
            for end in range(start + 1, min(start + LONGEST_CHOICE, starts[sentence + 1]) + 1):
                first = min(first, evidence.first[end - 1])
                last = max(last, evidence.last[end - 1])
                key = (key + np.uint64(words[end - 1] + 1)) * _HASH_FACTOR
                if last - first >= _LONGEST_TARGET or not is_block(
                    evidence, start, end, first, last
                ):
                    continue
                pair, keys[count] = pairs[count], key
                pair["start"], pair["length"] = start, end - start
                pair["target_start"], pair["target_length"] = first, last + 1 - first
                pair["before"] = pair["after"] = 0
                for extra in range(1, min(_MOST_UNALIGNED, first - target_starts[sentence]) + 1):
                    pair["before"] += links[first - extra] == links[first]
                room = target_starts[sentence + 1] - last - 1
                for extra in range(1, min(_MOST_UNALIGNED, room) + 1):
                    pair["after"] += links[last + 1 + extra] == links[last + 1]
                count += 1
    return pairs[:count], keys[:count]
