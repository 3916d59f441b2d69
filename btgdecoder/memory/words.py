"""A cache language model (Kuhn and De Mori, 1990): favour the words that a memory has used."""

from __future__ import annotations

from typing import Any

import numpy as np

from btgdecoder.features.layout import MEMORY, Feature
from btgdecoder.features.options import FIRST_OPTION, PROPOSED, Options, target_of
from btgdecoder.features.scorers import PhraseScorer
from btgdecoder.features.sentence import Sentence
from btgdecoder.kernels import inlined, inner, kernel
from btgdecoder.kernels.pointers import pin
from btgdecoder.memory.index import NOWHERE, Index, newest_of, word_keys
from btgdecoder.memory.lexicon import NEW, Lexicon
from btgdecoder.memory.recalling import Recalled, place_of, recall, recency
from btgdecoder.storage.vocabulary import Vocabulary

_SCORES = {
    "new words": 0.45,
    "recent words": 1.1,
    "recent bigrams": 2.2,
    "agreement": 2.8,
    "length": -1.0,
    "stray pairs": 1.6,
}
_NEW, _WORDS, _BIGRAMS, _AGREEMENT, _LENGTH, _STRAY = range(len(_SCORES))
_WORDS_AN_ENTRY = 100  # Five times too many, which keeps the cache's share small.
_REMEMBERED = 4096


class MemoryWords(PhraseScorer):
    feature = Feature.named(MEMORY, _SCORES)

    def __init__(self, lexicon: Lexicon, source_ids: Vocabulary) -> None:
        self._lexicon, self._source_ids = pin(lexicon), source_ids

    def score_phrases(self, sentence: Sentence, options: Options, out: np.ndarray) -> None:
        view: Any = sentence.source.memory
        if view is None:
            out[:, : options.fields.size[0]] = 0.0  # type: ignore[attr-defined]
        else:
            keys = word_keys([*sentence.words, *sentence.new_words])
            ids = self._source_ids.ids(sentence.words)
            _score(view.pinned, view.size, self._lexicon, ids, keys, options, out)


@kernel
def _score(
    index: Index,
    size: int,
    lexicon: Lexicon,
    ids: np.ndarray,
    given_keys: np.ndarray,
    options: Options,
    out: np.ndarray,
) -> None:
    """`given_keys` are those of the source's words, and then of its options' new words."""
    recalled = recall(index, size, given_keys[: len(ids)], lexicon.source_chances[ids])
    known, keys = len(lexicon.by_key), np.zeros(2, np.uint64)
    relevance = recalled.say * recalled.relevance
    # Options repeat their words, and looking one up is a walk through a large index.
    met, gains = np.full(_REMEMBERED, -1), np.zeros(_REMEMBERED)
    for row in range(FIRST_OPTION, options.size[0]):
        option = options.rows[row]
        words = bigrams = new = agreement = last = 0.0
        for word in target_of(options, row):
            keys[0] = keys[1]
            keys[1] = lexicon.keys[word] if word < known else given_keys[len(ids) + word - known]
            slot = word % _REMEMBERED
            if met[slot] != word:
                surprisal = lexicon.surprisals[word if word < known else NEW]
                met[slot], gains[slot] = word, _gain(_age(index, keys, 1, 1, size), surprisal)
            if gains[slot] > 0:
                words, new = words + gains[slot], new + (word >= known)
                agreement += _agreement(recalled, option.start, option.end, keys[1])
                age = _age(index, keys, 0, 2, size) if last > 0 else -1
                bigrams += recency(age) if age >= 0 else 0.0
            last = gains[slot]
        out[_NEW, row], out[_AGREEMENT, row], out[_STRAY, row] = new, recalled.say * agreement, 0.0
        out[_WORDS, row], out[_BIGRAMS, row] = relevance * words, relevance * bigrams
        out[_LENGTH, row] = relevance * (option.word_end - option.word_start)
        for at in range(option.start, option.end if option.entry <= PROPOSED else 0):
            out[_STRAY, row] += recalled.beliefs[at] - 1


@inlined
def _agreement(recalled: Recalled, start: int, end: int, key: np.uint64) -> float:
    """How often the memory has this target word for a source word of the span."""
    best = 0.0
    for at in range(start, end):
        translations = recalled.translations[at]
        best = max(best, translations[place_of(translations, key)].share * recalled.beliefs[at])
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
