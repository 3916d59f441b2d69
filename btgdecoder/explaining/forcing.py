"""Forced decoding: the best derivation of a given translation. What both searches share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from btgdecoder.explaining.derivation import Derivation, Features
from btgdecoder.explaining.pairs import Pair, matching_pairs
from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.reordering.block_parts import Room
from btgdecoder.search.candidates import Rule
from btgdecoder.search.options import UNKNOWN_WORD_PENALTY
from btgdecoder.text.source import Source

MAX_WORDS = 100  # On either side.


class ForcedDecoder(ABC):
    """Of one sentence and one translation. Too large a parse raises CapacityExceeded."""

    part_name: str  # Of what `largest_block` gives in place of the whole.
    why_not_joined: str  # When pairs cover every word, and yet there is no derivation.

    def __init__(self, book: Phrasebook, source: Source, target: Sequence[str]) -> None:
        self.source, self.target = source, list(target)
        self.pairs = sorted(
            matching_pairs(book, source, target), key=lambda pair: (pair.source[1], -pair.source[0])
        )
        self._book, self._features = book, Features(book.system)
        self._sentence = book.system.models.lexicon.encode(source)[0]
        self._settings = book.system.config.search
        self._reordering_weights = self._features.weights[self._features.reordering]
        self.is_exact = True  # Until a parse has to prune.

        self._extra_words = [word for word in dict.fromkeys(target) if word not in book.target_ids]
        extra_ids = {word: len(book.target_ids) + i for i, word in enumerate(self._extra_words)}
        ids = [extra_ids[word] if word in extra_ids else book.target_ids[word] for word in target]
        self._target_ids = np.array(ids, np.int32)

    @abstractmethod
    def largest_block(self, *, within_limits: bool = False) -> Derivation | None:
        """The best derivation of the translation, or failing that of as much of it as has one."""

    @abstractmethod
    def broken_limits(self, derivation: Derivation) -> Iterator[str]:
        """A sentence on each limit on reordering that forbids a derivation."""

    def is_whole(self, derivation: Derivation) -> bool:
        root = derivation.rules[0]
        return (root.source, root.target) == ((0, len(self.source.words)), (0, len(self.target)))

    def is_cut(self, pair: Pair) -> bool:
        return 0 < self._settings.table_limit <= pair.rank

    def _room(self, blocks: int) -> Room:
        longest = max(len(self.source.words), len(self.target))
        return Room(longest, len(self.source.words), blocks, phrase_words=longest)

    def _scored(self, rules: list[Rule]) -> Derivation:
        features = np.sum([rule.features for rule in rules], axis=0)
        features[0] = self._book.sentence_score(self.target)
        return Derivation(self.target, rules, features, float(features @ self._features.weights))

    def _phrase_features(self, pair: Pair) -> np.ndarray:
        features, table = np.zeros_like(self._features.weights), self._features.table
        if pair.kind == "table":
            features[table] = self._book.table.arrays.scores[pair.entry]
        features[table.stop : table.stop + 2] = pair.target[0] - pair.target[1], 1
        features[-1] = UNKNOWN_WORD_PENALTY if pair.kind == "copied" else 0
        return features

    def _phrase_rule(self, pair: Pair) -> Rule:
        """With no reordering scores yet."""
        links = self._book.table.alignment(pair.entry) if pair.kind == "table" else []
        alignment = [(pair.source[0] + i, pair.target[0] + j) for i, j in links]
        return Rule(pair.kind, pair.source, pair.target, (), self._phrase_features(pair), alignment)
