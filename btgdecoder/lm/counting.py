"""Counting n-grams: a function of one shard of text, and a merge."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from btgdecoder.text.corpus import Text

MARKERS = ("<unk>", "<s>", "</s>")  # The first word ids. Words of the text follow them.
BEGIN, END = MARKERS.index("<s>"), MARKERS.index("</s>")

_SHARD_WORDS = 1 << 23
_WORD_BITS = 32


@dataclass(frozen=True)
class Ngrams:
    """The distinct n-grams of one order, sorted. Each is a shorter one and a last word."""

    keys: np.ndarray  # int64: see `pack`
    counts: np.ndarray  # int64

    @property
    def prefixes(self) -> np.ndarray:
        """Indices into the order below; 0 for unigrams."""
        return self.keys >> _WORD_BITS

    @property
    def words(self) -> np.ndarray:
        return self.keys & ((1 << _WORD_BITS) - 1)


@dataclass(frozen=True)
class Counts:
    vocabulary: list[str]  # Without the markers, so that text may hold words spelt like them.
    orders: list[Ngrams]  # Unigrams first: one for each id, in order.

    @property
    def size(self) -> int:
        return sum(len(ngrams.keys) for ngrams in self.orders)


def pack(prefixes: np.ndarray, words: np.ndarray) -> np.ndarray:
    return prefixes.astype(np.int64, copy=False) << _WORD_BITS | words


def count_ngrams(
    sentences: Iterable[list[str]], order: int, shard_words: int = _SHARD_WORDS
) -> Counts:
    """Count text of any length, holding one shard of it at a time."""
    sentences = iter(sentences)
    stack = [count_shard(Text.from_sentences([]), order)]
    while len(shard := Text.from_sentences(_take(sentences, shard_words))):
        stack.append(count_shard(shard, order))
        # Merging only counts of like size keeps the work at n log n.
        while len(stack) > 1 and stack[-2].size <= 2 * stack[-1].size:
            stack[-2:] = [merge(*stack[-2:])]
    while len(stack) > 1:
        stack[-2:] = [merge(*stack[-2:])]
    return stack[0]


def count_shard(text: Text, order: int) -> Counts:
    tokens = _with_markers(text)
    ids = np.arange(len(MARKERS) + len(text.vocabulary), dtype=np.int64)
    orders = [Ngrams(ids, np.bincount(tokens, minlength=len(ids)))]
    # Where each occurrence of an n-gram ends, and which n-gram it is.
    ends, ngrams = np.arange(len(tokens), dtype=np.int32), tokens
    for _ in range(1, order):
        continues = tokens[ends] != END
        ends = ends[continues] + 1
        keys, ngrams = _distinct(pack(ngrams[continues], tokens[ends]))
        orders.append(Ngrams(keys, np.bincount(ngrams, minlength=len(keys))))
    return Counts(text.vocabulary, orders)


def merge(first: Counts, second: Counts) -> Counts:
    """The counts that one shard of both texts would have."""
    if not first.orders[0].counts.any():
        return second
    vocabulary = list(dict.fromkeys(first.vocabulary + second.vocabulary))
    ids = {word: i for i, word in enumerate(vocabulary, len(MARKERS))}
    second_ids = np.array([*range(len(MARKERS)), *map(ids.__getitem__, second.vocabulary)])

    orders = []
    first_places = second_places = np.zeros(1, np.int32)  # Where the order below has moved to.
    for a, b in zip(first.orders, second.orders, strict=True):
        first_keys = pack(first_places[a.prefixes], a.words)
        second_keys = pack(second_places[b.prefixes], second_ids[b.words])
        keys, places = _distinct(np.concatenate([first_keys, second_keys]))
        first_places, second_places = np.split(places, [len(first_keys)])
        counts = np.zeros(len(keys), np.int64)
        counts[first_places] = a.counts
        counts[second_places] += b.counts
        orders.append(Ngrams(keys, counts))
    return Counts(vocabulary, orders)


def _take(sentences: Iterator[list[str]], words: int) -> Iterator[list[str]]:
    for sentence in sentences:
        yield sentence
        words -= len(sentence) + 2
        if words <= 0:
            return


def _with_markers(text: Text) -> np.ndarray:
    """The text's word ids, each sentence between <s> and </s>."""
    places = np.repeat(text.starts, 2)[1:-1]
    markers = np.tile(np.array([BEGIN, END], np.int32), len(text))
    return np.insert(text.words + len(MARKERS), places, markers)


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with its inverse, in half the memory."""
    by_key = np.argsort(keys)
    keys = keys[by_key]
    is_new = np.ones(len(keys), bool)
    is_new[1:] = keys[1:] != keys[:-1]
    places = np.empty(len(keys), np.int32)
    places[by_key] = np.cumsum(is_new, dtype=np.int32) - 1
    return keys[is_new], places
