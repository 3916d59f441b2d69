"""The words and bigrams of the entries most like a sentence, against the system's own for them.

What the system would have written anyway teaches it less than what a correction had to add.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from btgdecoder.features.bigrams import ALONE, Bigrams, add_row, score_options
from btgdecoder.features.layout import MEMORY, Feature
from btgdecoder.features.options import FIRST_OPTION, Options, target_of
from btgdecoder.features.scorers import BigramScorer
from btgdecoder.features.sentence import Sentence
from btgdecoder.kernels import inlined, inner, kernel
from btgdecoder.kernels.hashing import next_slot, slot_of
from btgdecoder.memory.index import (
    NOWHERE,
    SAMPLE,
    UNLINKED,
    Chains,
    Index,
    newest_of,
    older_of,
    tokens_of,
)
from btgdecoder.memory.lexicon import Lexicon
from btgdecoder.memory.recalling import MemoryReader, Reading, recency

_SCORES = {
    "added words": 3.7,
    "needed words": 1.8,
    "added bigrams": 1.1,
    "linked bigrams": 4.5,
    "kept bigrams": 1.7,
}
_ADDED_WORDS, _NEEDED, _ADDED, _LINKED, _KEPT = range(len(_SCORES))
_NEAREST, _LATEST = 64, 16
_DOUBT = 0.4  # The similarity of an imagined entry that says nothing.
_SLOTS = 4096  # For a sentence's words, by their keys' lowest bits.

_OFFERED = np.dtype([("key", np.uint64), ("id", np.int32)])
# Of a word or bigram: the last neighbour in which the system had it, and in which the correction
# did, counted from 1; and the summed similarities of those in which either did.
_TALLY = np.dtype([("ours", np.int32), ("theirs", np.int32), ("total", np.float64)])


class Neighbours(BigramScorer):
    feature = Feature.named(MEMORY, _SCORES)

    def __init__(self, reader: MemoryReader) -> None:
        self._reader = reader

    def score_phrases(self, sentence: Sentence, options: Options, out: np.ndarray) -> None:
        view: Any = sentence.source.memory
        table = sentence.scratch.of(self.make_table)
        table.values[: table.size[0] + 1] = table.slots[:] = table.size[0] = 0
        if view is not None and (reading := sentence.once(self._reader.read)).say:
            _fill(view.pinned, view.size, self._reader.lexicon, reading, options, table)
        score_options(table, options, out)


@kernel
def _fill(
    index: Index, size: int, lexicon: Lexicon, reading: Reading, options: Options, table: Bigrams
) -> None:
    rarities = np.zeros(_SLOTS, np.float32)
    for key, chance in zip(reading.keys, reading.chances):
        rarities[slot_of(key, rarities)] = min(max(-np.log(chance) - 3, 0.1), 8.0)
    entries = _candidates(index.source, size, reading.keys)
    similarities = _similarities(index.source, entries, rarities, len(reading.keys))
    offered = _offered(lexicon, reading.new_keys, options)
    tallies = np.zeros(len(table.values), _TALLY)
    for number in np.argsort(similarities, kind="mergesort")[::-1][:_NEAREST]:
        entry, similarity = entries[number], similarities[number]
        if not len(tokens_of(index.machine, entry)):  # An archive may hold what the system knows.
            similarity *= min(reading.need, 1.0)
        _tally(index, entry, size, similarity, rarities, offered, table, tallies)
    table.values[0] = 0.0  # It took what there was no room for.
    for row in range(1, table.size[0] + 1):
        table.values[row, _NEEDED] *= reading.need
        for column in range(table.values.shape[1]):
            table.values[row, column] *= reading.say**2 / (tallies[row].total + _DOUBT)


@kernel
def _candidates(source: Chains, size: int, keys: np.ndarray) -> np.ndarray:
    """The latest entries, and the latest to hold each word and bigram."""
    found = list(range(max(size - _LATEST, 0), size))
    for order in range(1, 3):
        for start in range(len(keys) - order + 1):
            place, seen = newest_of(source, keys, start, order, size), 0
            while place != NOWHERE and seen < SAMPLE:
                found.append(int(source.tokens[place].entry + 0))
                place, seen = older_of(source, keys, start, order, place), seen + 1
    return np.unique(np.array(found))


@kernel
def _similarities(
    source: Chains, entries: np.ndarray, rarities: np.ndarray, length: int
) -> np.ndarray:
    """Dice coefficients, with words weighed by rarity. An entry's are taken to be as rare."""
    similarities, met, total = np.zeros(len(entries)), np.full(_SLOTS, -1, np.int32), rarities.sum()
    for number, entry in enumerate(entries):
        tokens = tokens_of(source, entry)
        for token in tokens:
            slot = slot_of(token.key, met)
            similarities[number] += rarities[slot] if met[slot] != entry else 0.0
            met[slot] = entry
        similarities[number] *= 2 / total / (1 + len(tokens) / length)
    return similarities


@kernel
def _offered(lexicon: Lexicon, new_keys: np.ndarray, options: Options) -> np.ndarray:
    """A hash table of the options' words. No others can be in a translation."""
    known, words = len(lexicon.by_key), 1
    for option in options.rows[FIRST_OPTION : options.size[0]]:
        words += option.word_end - option.word_start
    offered = np.zeros(2 << int(np.log2(words)), _OFFERED)
    for row in range(FIRST_OPTION, options.size[0]):
        for word in target_of(options, row):
            key = lexicon.keys[word] if word < known else new_keys[word - known]
            found = offered[_slot(offered, key)]
            found.key, found.id = key, word
    return offered


@inner
def _tally(
    index: Index,
    entry: int,
    size: int,
    similarity: float,
    rarities: np.ndarray,
    offered: np.ndarray,
    table: Bigrams,
    tallies: np.ndarray,
) -> None:
    """Count each of an entry's words and bigrams once. One never compared has changed nothing."""
    ours = index.machine if len(tokens_of(index.machine, entry)) else index.target
    before, was_here, mark = ALONE, False, entry + 1
    for token in tokens_of(ours, entry):
        word = offered[_slot(offered, token.key)]
        for order in range(_orders(before, word)):
            tally = tallies[add_row(table, before if order else ALONE, word.id)]
            tally.total, tally.ours = tally.total + similarity * (tally.ours != mark), mark
        before = word.id if word.key else ALONE

    before, source = ALONE, tokens_of(index.source, entry)
    for token in tokens_of(index.target, entry):
        word, link = offered[_slot(offered, token.key)], token.first_link
        is_here = link != UNLINKED and rarities[slot_of(source[link].key, rarities)] > 0
        for order in range(_orders(before, word)):
            row = add_row(table, before if order else ALONE, word.id)
            tally, out = tallies[row], table.values[row]
            if tally.theirs != mark and tally.ours == mark:
                out[_KEPT] += order * similarity
            elif tally.theirs != mark:
                tally.total += similarity
                out[_ADDED if order else _ADDED_WORDS] += similarity * recency(size - mark)
                share = (is_here + was_here) / 2 if order else is_here
                out[_LINKED if order else _NEEDED] += similarity * share
            tally.theirs = mark
        before, was_here = word.id if word.key else ALONE, is_here


@inlined
def _orders(before: int, word: np.record) -> int:
    """How many of the word, and of the bigram that it ends, a translation could hold."""
    return 0 if not word.key else 1 if before == ALONE else 2


@inlined
def _slot(offered: np.ndarray, key: np.uint64) -> int:
    slot = slot_of(key, offered)
    while offered[slot].key and offered[slot].key != key:
        slot = next_slot(slot, offered)
    return slot
