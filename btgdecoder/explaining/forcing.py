"""Forced decoding: the best derivation of a given translation. What both searches share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from btgdecoder.explaining.derivation import Derivation
from btgdecoder.explaining.phrasebook import Pair, Phrasebook, matching_pairs, pair_rule
from btgdecoder.features.bigrams import score_words
from btgdecoder.rescoring.hypothesis import Hypothesis
from btgdecoder.search.candidates import Rule
from btgdecoder.text.source import Source

MAX_WORDS = 100  # On either side.


class ForcedDecoder(ABC):
    """Of one sentence and one translation. Too large a parse raises CapacityExceeded."""

    part_name: str  # Of what `largest_block` gives in place of the whole.
    why_not_joined: str  # When pairs cover every word, and yet there is no derivation.

    def __init__(
        self, book: Phrasebook, source: Source, target: Sequence[str], **capacity: int
    ) -> None:
        self.source, self.target = source, list(target)
        self._system, self._search = book.system, book.open_search(**capacity)
        self._sentence, self._proposals = self._search.read(source)
        pairs = matching_pairs(self._search, target)
        self.pairs = sorted(pairs, key=lambda pair: (pair.source[1], -pair.source[0]))
        self._settings = book.system.config.search
        self._weights = book.system.layout.complete(book.system.weights)
        self.is_exact = True  # Until a parse has to prune.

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

    def _score(self, pair: Pair) -> float:
        return float(pair_rule(self._search, self._proposals, pair).features @ self._weights)

    def _scored(self, rules: list[Rule], more: np.ndarray | float = 0.0) -> Derivation:
        system, features = self._system, np.sum([rule.features for rule in rules], axis=0) + more
        scores = [lm.sentence_score(self.target) for lm in system.models.lms]
        features[system.layout.keys["lm"]] = scores
        table, columns, _ = self._search.bigrams
        score_words(table, self._search.ids_of(self.target), own := np.zeros(len(columns)))
        features[columns] = own
        if self.is_whole(Derivation(self.target, rules, features, 0.0)):
            in_order = _in_target_order(rules)
            whole = Hypothesis(self.source, self.target, features, system.layout, lambda: in_order)
            system.ranking.add_values([whole], features[None])
        return Derivation(self.target, rules, features, float(features @ self._weights))


def _in_target_order(rules: list[Rule]) -> list[Rule]:
    """Depth first, as the searches list them."""
    order = sorted(range(len(rules)), key=lambda i: (rules[i].target[0], -rules[i].target[1], i))
    return [replace(rules[i], children=tuple(map(order.index, rules[i].children))) for i in order]
