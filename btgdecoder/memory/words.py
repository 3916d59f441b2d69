"""A cache language model (Kuhn and De Mori, 1990): favour the words that a memory has used."""

from __future__ import annotations

from typing import Any

import numpy as np

from btgdecoder.features.layout import MEMORY, Feature
from btgdecoder.features.options import FIRST_OPTION, PROPOSED, Options, target_of
from btgdecoder.features.scorers import PhraseScorer
from btgdecoder.features.sentence import Sentence
from btgdecoder.kernels import inlined, inner, kernel
from btgdecoder.memory.index import NOWHERE, Index, newest_of
from btgdecoder.memory.lexicon import NEW, Lexicon
from btgdecoder.memory.recalling import MemoryReader, Reading, place_of, recency

_SCORES = {
    "new words": 0.45,
    "recent words": 1.2,
    "recent bigrams": 1.2,
    "agreement": 0.8,
    "length": -1.75,
    "stray pairs": 2.1,
    "needed agreement": 3.2,
    "needed pairs": 1.8,
    "length ratio": 10.0,
}
_NEW, _WORDS, _BIGRAMS, _AGREEMENT, _LENGTH, _STRAY = range(6)
_NEEDED_AGREEMENT, _NEEDED_PAIRS, _RATIO = range(6, len(_SCORES))
_WORDS_AN_ENTRY = 100  # Five times too many, which keeps the cache's share small.
_REMEMBERED = 4096


class MemoryWords(PhraseScorer):
    feature = Feature.named(MEMORY, _SCORES)

    def __init__(self, reader: MemoryReader) -> None:
        self._reader = reader

    def score_phrases(self, sentence: Sentence, options: Options, out: np.ndarray) -> None:
        view: Any = sentence.source.memory
        if view is None:
            out[:, : options.fields.size[0]] = 0.0  # type: ignore[attr-defined]
        else:
            reading = sentence.once(self._reader.read)
            _score(view.pinned, view.size, self._reader.lexicon, reading, options, out)


@kernel
def _score(
    index: Index,
    size: int,
    lexicon: Lexicon,
    reading: Reading,
    options: Options,
    out: np.ndarray,
) -> None:
    known, keys = len(lexicon.by_key), np.zeros(2, np.uint64)
    relevance, need = reading.say * reading.relevance, reading.say**2 * reading.need
    ratio = reading.say**2 * reading.length_ratio
    # Options repeat their words, and looking one up is a walk through a large index.
    met, gains = np.full(_REMEMBERED, -1), np.zeros(_REMEMBERED)
    for row in range(FIRST_OPTION, options.size[0]):
        option = options.rows[row]
        words = bigrams = new = agreement = last = 0.0
        for word in target_of(options, row):
            keys[0] = keys[1]
            keys[1] = lexicon.keys[word] if word < known else reading.new_keys[word - known]
            slot = word % _REMEMBERED
            if met[slot] != word:
                surprisal = lexicon.surprisals[word if word < known else NEW]
                met[slot], gains[slot] = word, _gain(_age(index, keys, 1, 1, size), surprisal)
            if gains[slot] > 0:
                words, new = words + gains[slot], new + (word >= known)
                agreement += _agreement(reading, option.start, option.end, keys[1])
                age = _age(index, keys, 0, 2, size) if last > 0 else -1
                bigrams += recency(age) if age >= 0 else 0.0
            last = gains[slot]
        out[_NEW, row], out[_AGREEMENT, row], out[_STRAY, row] = new, reading.say * agreement, 0.0
        out[_WORDS, row], out[_BIGRAMS, row] = relevance * words, relevance * bigrams
        length = option.word_end - option.word_start
        out[_LENGTH, row], out[_RATIO, row] = relevance * length, ratio * length
        out[_NEEDED_AGREEMENT, row] = need * agreement
        out[_NEEDED_PAIRS, row] = need * (option.entry <= PROPOSED)
        for at in range(option.start, option.end if option.entry <= PROPOSED else 0):
            out[_STRAY, row] += reading.beliefs[at] - 1


@inlined
def _agreement(reading: Reading, start: int, end: int, key: np.uint64) -> float:
    """How often the memory has this target word for a source word of the span."""
    best = 0.0
    for at in range(start, end):
        translations = reading.translations[at]
        best = max(best, translations[place_of(translations, key)].share * reading.beliefs[at])
    return best


@inner
def _age(index: Index, keys: np.ndarray, start: int, length: int, size: int) -> int:
    """How many entries have come since an n-gram's last; negative if it has none."""
    place = newest_of(index.target, keys, start, length, size)
    return -1 if place == NOWHERE else size - 1 - index.target.tokens[place].entry


@inlined
def _gain(age: int, surprisal: float) -> float:
    """What a word would gain if the language model were mixed with its rate since it was used."""
    return np.log1p(np.exp(surprisal) / (_WORDS_AN_ENTRY * (age + 10))) if age >= 0 else 0.0
