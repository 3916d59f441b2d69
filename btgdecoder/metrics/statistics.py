"""The BLEU statistics of n-best lists, equal to sacreBLEU's for lower-cased, tokenised text.

A round of tuning scores millions of words, so each becomes a 64-bit hash and never a Python string.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, kernel
from btgdecoder.metrics.bleu import COLUMNS, LENGTH, MATCHES, ORDER, REFERENCE_LENGTH, TOTALS

_SPACE, _NEWLINE = ord(" "), ord("\n")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_EMPTY = np.uint64(0)


class Sentences(NamedTuple):
    """Sentence i is `words[starts[i]:starts[i + 1]]`."""

    words: np.ndarray
    starts: np.ndarray


def bleu_statistics(candidates: Sequence[str], references: Sequence[str]) -> np.ndarray:
    """One row of statistics for each candidate translation of one sentence."""
    return _count_matches(_encode(candidates), _encode(references))


def pairwise_statistics(texts: Sequence[str]) -> np.ndarray:
    """[reference, candidate, column], with each text in both roles."""
    return _count_all_matches(_encode(texts))


def _encode(texts: Sequence[str]) -> Sentences:
    # The space is the only white space that is printable.
    lines = (text if text.isprintable() else " ".join(text.split()) for text in texts)
    spelling = "\n".join([*lines, ""]).lower().encode()
    return Sentences(*_hash_words(np.frombuffer(spelling, np.uint8), len(texts)))


@inlined
def _extend(key: np.uint64, item: np.uint64) -> np.uint64:
    """The hash of a sequence with one more item."""
    mixed = ((key << np.uint64(1)) + key + item + np.uint64(1)) * _MULTIPLIER
    return mixed ^ (mixed >> np.uint64(32))


@kernel
def _hash_words(spelling: np.ndarray, lines: int) -> tuple[np.ndarray, np.ndarray]:
    words = np.empty(len(spelling) // 2, np.uint64)
    starts = np.zeros(lines + 1, np.int64)
    word, count, line = _EMPTY, 0, 0
    for byte in spelling:
        if byte != _SPACE and byte != _NEWLINE:
            word = _extend(word, np.uint64(byte))
        elif word != _EMPTY:
            words[count] = word
            word = _EMPTY
            count += 1
        if byte == _NEWLINE:
            line += 1
            starts[line] = count
    return words[:count], starts


@inlined
def _find_slot(keys: np.ndarray, key: np.uint64) -> int:
    """Where `key` is, or else where it belongs, by linear probing."""
    mask = len(keys) - 1
    slot = int(np.int64(key) & mask)
    while keys[slot] != key and keys[slot] != _EMPTY:
        slot = (slot + 1) & mask
    return slot


@inlined
def _count_again(counts: np.ndarray, counted_in: np.ndarray, slot: int, sentence: int) -> int:
    """How often an n-gram has now occurred in `sentence`; earlier sentences' counts lapse."""
    counts[slot] = counts[slot] + 1 if counted_in[slot] == sentence else 1
    counted_in[slot] = sentence
    return counts[slot]


@kernel
def _tabulate(references: Sentences) -> tuple[np.ndarray, np.ndarray]:
    """A hash table from each n-gram to the most times that one reference has it."""
    size = 2
    while size < 4 * ORDER * len(references.words):
        size *= 2
    keys, allowed = np.zeros(size, np.uint64), np.zeros(size, np.int64)
    counts, counted_in = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for reference in range(len(references.starts) - 1):
        end = references.starts[reference + 1]
        for start in range(references.starts[reference], end):
            key = _EMPTY
            for position in range(start, min(start + ORDER, end)):
                key = _extend(key, references.words[position])
                slot = _find_slot(keys, key)
                keys[slot] = key
                count = _count_again(counts, counted_in, slot, reference)
                allowed[slot] = max(allowed[slot], count)
    return keys, allowed


@inlined
def _closest_length(references: Sentences, length: int) -> int:
    closest = references.starts[1]
    for reference in range(1, len(references.starts) - 1):
        other = references.starts[reference + 1] - references.starts[reference]
        if (abs(other - length), other) < (abs(closest - length), closest):
            closest = other
    return closest


@kernel
def _count_matches(candidates: Sentences, references: Sentences) -> np.ndarray:
    keys, allowed = _tabulate(references)
    counts, counted_in = np.zeros(len(keys), np.int64), np.zeros(len(keys), np.int64)
    statistics = np.zeros((len(candidates.starts) - 1, COLUMNS), np.int32)
    for candidate in range(len(statistics)):
        first, end = candidates.starts[candidate], candidates.starts[candidate + 1]
        statistics[candidate, LENGTH] = end - first
        statistics[candidate, REFERENCE_LENGTH] = _closest_length(references, end - first)
        for order in range(ORDER):
            statistics[candidate, TOTALS + order] = max(0, end - first - order)
        for start in range(first, end):
            key = _EMPTY
            for order in range(min(ORDER, end - start)):
                key = _extend(key, candidates.words[start + order])
                slot = _find_slot(keys, key)
                if keys[slot] == _EMPTY:
                    break
                if _count_again(counts, counted_in, slot, candidate) <= allowed[slot]:
                    statistics[candidate, MATCHES + order] += 1
    return statistics


@kernel
def _count_all_matches(texts: Sentences) -> np.ndarray:
    count = len(texts.starts) - 1
    statistics = np.empty((count, count, COLUMNS), np.int32)
    for reference in range(count):
        words = texts.words[texts.starts[reference] : texts.starts[reference + 1]]
        statistics[reference] = _count_matches(texts, Sentences(words, np.array([0, len(words)])))
    return statistics
