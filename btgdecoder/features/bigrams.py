"""Scores for some target words and bigrams, which hold for one sentence.

Unlike an option's own scores, a bigram's also counts where two phrases meet.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.options import FIRST_OPTION, Options, target_of
from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.hashing import mix, next_slot, slot_of

ALONE = 2**31 - 1  # Stands before a word, to name the word by itself.
MOST_BIGRAMS = 4095


class Bigrams(NamedTuple):
    slots: np.ndarray  # Rows, by hash. Row 0 stands for all that are not listed.
    words: np.ndarray  # [row, 2]: the search's ids.
    values: np.ndarray  # [row, column]
    size: np.ndarray  # One number: the last row.


def make_bigrams(columns: int) -> Bigrams:
    rows = MOST_BIGRAMS + 1 if columns else 1
    slots, words = np.zeros(4 * rows, np.int16), np.zeros((rows, 2), np.int32)
    return Bigrams(slots, words, np.zeros((rows, columns)), np.zeros(1, np.int64))


@inlined
def row_of(bigrams: Bigrams, first: int, second: int) -> int:
    return bigrams.slots[_slot(bigrams, first, second)]


@inlined
def add_row(bigrams: Bigrams, first: int, second: int) -> int:
    """Its row, old or new; 0 if there is no room."""
    slot = _slot(bigrams, first, second)
    if not bigrams.slots[slot] and bigrams.size[0] < MOST_BIGRAMS:
        bigrams.size[0] += 1
        bigrams.slots[slot] = row = bigrams.size[0]
        bigrams.words[row, 0], bigrams.words[row, 1] = first, second
    return bigrams.slots[slot]


@inner
def score_words(bigrams: Bigrams, words: np.ndarray, out: np.ndarray) -> None:
    out[:] = 0.0
    for place, word in enumerate(words):
        alone = row_of(bigrams, ALONE, word)
        joined = row_of(bigrams, words[place - 1], word) if place and alone else 0
        for column in range(len(out) if alone else 0):
            out[column] += bigrams.values[alone, column] + bigrams.values[joined, column]


@inner
def score_options(bigrams: Bigrams, options: Options, out: np.ndarray) -> None:
    for row in range(FIRST_OPTION, options.size[0]):
        score_words(bigrams, target_of(options, row), out[:, row])


@inlined
def _slot(bigrams: Bigrams, first: int, second: int) -> int:
    slot = slot_of(mix(first, second), bigrams.slots)
    while bigrams.slots[slot]:
        row = bigrams.slots[slot]
        if bigrams.words[row, 0] == first and bigrams.words[row, 1] == second:
            break
        slot = next_slot(slot, bigrams.slots)
    return slot
