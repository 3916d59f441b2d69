"""What a memory recalls of a sentence's words: their translations, and whether it is relevant.

The source is read as a mixture of the system's words and the memory's. The memory's share is
fitted to each sentence, so a memory of another subject has little say.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from btgdecoder.features.sentence import Sentence
from btgdecoder.kernels import inlined, inner, kernel
from btgdecoder.kernels.hashing import slot_of
from btgdecoder.kernels.pointers import pin
from btgdecoder.memory.index import (
    NOWHERE,
    SAMPLE,
    Index,
    newest_of,
    older_of,
    tokens_of,
    word_keys,
)
from btgdecoder.memory.lexicon import Lexicon
from btgdecoder.storage.vocabulary import Vocabulary

_MOST_LINKS = 3  # Of one occurrence.
_NEARBY = 300  # Words back, for which a subject lasts.
_UNRELATED, _RELATED = 0.15, 0.35  # Of relevance.
_PRIOR_WORDS, _PRIOR_SHARE, _ITERATIONS = 4, 0.25, 5
_SLOTS = 4096  # For a sentence's words, by their keys' lowest bits.
_MEASURED = 100  # The latest entries, on which the system is judged.
_FEW_MISSES, _MANY_MISSES, _MOST_NEED = 0.33, 0.46, 1.5  # Shares of a correction's words.
_USUAL_WORDS = 200  # Imagined, with middling misses and the right length.

TRANSLATION = np.dtype([("key", np.uint64), ("share", np.float32)])


class Recalled(NamedTuple):
    translations: np.ndarray  # [position, any]: TRANSLATION, up to the first key of 0.
    beliefs: np.ndarray  # By position: that the word is drawn from the memory.
    relevance: float  # The memory's share of the mixture.
    say: float  # From 0 for an unrelated memory, to 1.


class Reading(NamedTuple):
    """What a memory's scorers share."""

    keys: np.ndarray  # Of the source's words,
    new_keys: np.ndarray  # and of its options' new words.
    chances: np.ndarray
    translations: np.ndarray  # This and the next three are as in Recalled.
    beliefs: np.ndarray
    relevance: float
    say: float
    need: float  # 0 where the system does well by itself, and 1 where it does badly.
    length_ratio: float  # The logarithm of the corrections' length over the system's.


class MemoryReader:
    def __init__(self, lexicon: Lexicon, source_ids: Vocabulary) -> None:
        self.lexicon, self._source_ids = pin(lexicon), source_ids

    def read(self, sentence: Sentence) -> Reading:
        """Call it through `sentence.once`."""
        view: Any = sentence.source.memory
        keys, new_keys = word_keys(sentence.words), word_keys(sentence.new_words)
        chances = self.lexicon.fields.source_chances[self._source_ids.ids(sentence.words)]
        recalled = recall(view.pinned, view.size, keys, chances)
        return Reading(keys, new_keys, chances, *recalled, *_judge(view.pinned, view.size))


@kernel
def _judge(index: Index, size: int) -> tuple[float, float]:
    """A Reading's `need` and `length_ratio`."""
    ours = theirs = _USUAL_WORDS
    misses, met = _USUAL_WORDS * (_FEW_MISSES + _MANY_MISSES) / 2, np.full(_SLOTS, -1, np.int32)
    for entry in range(max(size - _MEASURED, 0), size):
        own, corrected = tokens_of(index.machine, entry), tokens_of(index.target, entry)
        # A lopsided pair is more likely a mistake than a lesson.
        if len(own) and max(len(own), len(corrected)) <= 2 * min(len(own), len(corrected)) + 3:
            ours, theirs = ours + len(own), theirs + len(corrected)
            for token in own:
                met[slot_of(token.key, met)] = entry
            for token in corrected:
                misses += met[slot_of(token.key, met)] != entry
    need = (misses / theirs - _FEW_MISSES) / (_MANY_MISSES - _FEW_MISSES)
    return min(max(need, 0.0), _MOST_NEED), np.log(theirs / ours)


@kernel
def recall(index: Index, size: int, keys: np.ndarray, chances: np.ndarray) -> Recalled:
    """`chances` are those of the words, by the system alone."""
    source, rates = index.source, np.zeros(len(keys))
    translations = np.zeros((len(keys), SAMPLE * _MOST_LINKS + 1), TRANSLATION)
    for word in range(len(keys)):
        place, seen, distance = newest_of(source, keys, word, 1, size), 0, 0
        while place != NOWHERE and seen < SAMPLE:
            _note_links(index, place, translations[word])
            distance = source.starts[size] - place
            rates[word] += _NEARBY / (_NEARBY + distance) ** 2 / 2
            place, seen = older_of(source, keys, word, 1, place), seen + 1
        rates[word] += seen / (_NEARBY + (distance if place else source.starts[size])) / 2
        for translation in translations[word]:
            translation.share /= seen + 1
    beliefs, relevance = np.zeros(len(keys)), _PRIOR_SHARE
    for _ in range(_ITERATIONS):
        for word, rate in enumerate(rates):
            beliefs[word] = relevance * rate / (relevance * rate + (1 - relevance) * chances[word])
        relevance = (beliefs.sum() + _PRIOR_WORDS * _PRIOR_SHARE) / (len(keys) + _PRIOR_WORDS)
    # Any two texts share some words.
    say = min(max(relevance - _UNRELATED, 0.0) / (_RELATED - _UNRELATED), 1.0) if size else 0.0
    return Recalled(translations, beliefs, relevance, say)


@inner
def _note_links(index: Index, place: int, translations: np.ndarray) -> None:
    token = index.source.tokens[place]
    position, first = place - index.source.starts[token.entry], index.target.starts[token.entry]
    for link in range(token.first_link, min(token.last_link + 1, token.first_link + _MOST_LINKS)):
        other = index.target.tokens[first + link]
        if other.first_link <= position <= other.last_link:
            found = translations[place_of(translations, other.key)]
            found.key, found.share = other.key, found.share + other.trust / 255


@inlined
def recency(age: int) -> float:
    """Of an entry that `age` others have followed."""
    return 20 / (20 + age)


@inlined
def place_of(translations: np.ndarray, key: np.uint64) -> int:
    """Or that of the first empty one."""
    place = 0
    while translations[place].key and translations[place].key != key:
        place += 1
    return place
