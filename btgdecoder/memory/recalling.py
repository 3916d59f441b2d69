"""What a memory recalls of a sentence's words: their translations, and whether it is relevant.

The source is read as a mixture of the system's words and the memory's. The memory's share is
fitted to each sentence, so a memory of another subject has little say.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner, kernel
from btgdecoder.memory.index import NOWHERE, SAMPLE, Index, newest_of, older_of

_MOST_LINKS = 3  # Of one occurrence.
_NEARBY = 300  # Words back, for which a subject lasts.
_UNRELATED, _RELATED = 0.15, 0.35  # Of relevance.
_PRIOR_WORDS, _PRIOR_SHARE, _ITERATIONS = 4, 0.25, 5

TRANSLATION = np.dtype([("key", np.uint64), ("share", np.float32)])


class Recalled(NamedTuple):
    translations: np.ndarray  # [position, any]: TRANSLATION, up to the first key of 0.
    beliefs: np.ndarray  # By position: that the word is drawn from the memory.
    relevance: float  # The memory's share of the mixture.
    say: float  # From 0 for an unrelated memory, to 1.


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
