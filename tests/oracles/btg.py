"""BTG translation by enumerating every derivation, on small random systems."""

import functools
import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pytest
from scipy.special import log_expit

from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.search.settings import SearchSettings
from btgdecoder.system.config import Config, ReorderingSettings
from btgdecoder.system.system import System
from oracles import autoencoder, encoder, maxent, ngrams

SOURCE_WORDS, TARGET_WORDS = list("甲乙丙丁戊"), list("abcdef")
UNKNOWN_WORD = "罕"
_MODULES = {"maxent": maxent, "autoencoder": autoencoder, "encoder": encoder}
_STRAIGHT_PROBABILITY = 0.7
TOLERANCE = 2e-3
UNPRUNED = SearchSettings(beam=10**9, pop_limit=0, threshold=0, table_limit=0, max_span=0)


class Phrase(NamedTuple):
    start: int
    end: int
    target: tuple


class Merge(NamedTuple):
    start: int
    end: int
    target: tuple
    left: object
    right: object
    order: int


def merge(left, right, order):
    target = right.target + left.target if order == INVERTED else left.target + right.target
    return Merge(left.start, right.end, target, left, right, order)


@dataclass
class RandomSystem:
    """A table, a language model and reordering models, both as files and as plain objects."""

    table: dict  # Source words -> target words -> scores.
    lm: dict
    kinds: tuple
    models: dict = field(default_factory=dict)
    system: System = None
    search = UNPRUNED

    @classmethod
    def make(cls, rng, kinds, folder):
        def words(vocabulary, length):
            return tuple(str(word) for word in rng.choice(vocabulary, length))

        # The last word has no entry of its own, so it may be copied or be part of a phrase.
        phrases = [(word,) for word in SOURCE_WORDS[:-1]]
        phrases += [words(SOURCE_WORDS, rng.integers(2, 4)) for _ in range(12)]
        table = {
            phrase: {
                words(TARGET_WORDS, rng.integers(1, 4)): rng.uniform(0.05, 1, 4).round(4)
                for _ in range(rng.integers(1, 3))
            }
            for phrase in phrases
        }
        order = int(rng.integers(2, 6))
        sentences = [words(TARGET_WORDS[:-1], rng.integers(3, 8)) for _ in range(15)]
        made = cls(table, ngrams.random_model(rng, sentences, order), kinds)

        with open(folder / "table", "w", encoding="utf-8") as file:
            for source, entries in table.items():
                for target, scores in entries.items():
                    print(*source, "|||", *target, "|||", *scores, file=file)
        (folder / "lm").write_text(ngrams.format_arpa(made.lm, order), encoding="utf-8")
        settings = tuple(made._add_model(rng, kind, folder) for kind in kinds)
        system = System(Config((folder / "table",), (folder / "lm",), settings, cls.search))
        weights = rng.uniform(0.1, 1, len(system.weights))
        weights[5:7] = rng.uniform(-1, 1, 2)
        made.system = system.with_weights(weights)
        return made

    def _add_model(self, rng, kind, folder):
        if kind == "flat":
            return ReorderingSettings("flat", None, _STRAIGHT_PROBABILITY)
        model = _MODULES[kind].random_model(rng, SOURCE_WORDS[1:], TARGET_WORDS[1:])
        model.save(folder / kind)
        self.models[kind] = model
        return ReorderingSettings(model.model, folder / kind)


def random_sentence(rng, length):
    vocabulary = [*SOURCE_WORDS, *SOURCE_WORDS, UNKNOWN_WORD]
    return tuple(str(word) for word in rng.choice(vocabulary, length))


class BruteForce:
    """Every derivation of one sentence, and its features."""

    def __init__(self, made, words):
        self.made, self.words = made, words
        self.twins = {
            kind: encoder.Encoder(model, words)
            if kind == "encoder"
            else _MODULES[kind].Twin(model, words)
            for kind, model in made.models.items()
        }
        self._analyse = functools.cache(self._analyse)
        self.derivations = functools.cache(self.derivations)
        self._lm = functools.cache(lambda target: ngrams.sentence_score(made.lm, target))
        self._merge_scores = functools.cache(lambda *at: self.twins["encoder"].merge_scores(*at))

    def derivations(self, start, end):
        found = [Phrase(start, end, target) for target in self._entries(start, end)]
        for split in range(start + 1, end):
            pairs = itertools.product(self.derivations(start, split), self.derivations(split, end))
            found += [merge(*pair, order) for pair in pairs for order in (STRAIGHT, INVERTED)]
        return found

    def ranking(self, allowed=lambda derivation: True):
        """The best total of each distinct string, best first."""
        best, weights = {}, np.append(self.made.system.weights, 1)
        for derivation in filter(allowed, self.derivations(0, len(self.words))):
            text = " ".join(derivation.target)
            best[text] = max(best.get(text, -math.inf), self.features(derivation) @ weights)
        return dict(sorted(best.items(), key=lambda item: -item[1]))

    def features(self, derivation):
        """In the order of the weights, then the unknown-word penalty."""
        return np.append(self._lm(derivation.target), self._analyse(derivation)[0])

    def _entries(self, start, end):
        source = self.words[start:end]
        return self.made.table.get(source, {source: None} if len(source) == 1 else {})

    def _analyse(self, node):
        """The features below a node, the language model's aside, and each block part's state."""
        twins = {kind: twin for kind, twin in self.twins.items() if kind != "encoder"}
        if isinstance(node, Phrase):
            scores = self._entries(node.start, node.end)[node.target]
            translation = np.zeros(4) if scores is None else np.log(scores)
            reordering = [
                self.twins[kind].phrase_scores(*node) if kind == "encoder" else 0
                for kind in self.made.kinds
            ]
            own = [translation, -len(node.target), 1, *reordering, -100 * (scores is None)]
            return np.hstack(own), {kind: twin.phrase(*node) for kind, twin in twins.items()}
        (left_sum, left), (right_sum, right) = self._analyse(node.left), self._analyse(node.right)
        reordering = [self._order_scores(kind, node, left, right) for kind in self.made.kinds]
        states = {k: twin.merge(left[k], right[k], node.order) for k, twin in twins.items()}
        return left_sum + right_sum + np.hstack([np.zeros(6), *reordering, 0]), states

    def _order_scores(self, kind, node, left, right):
        if kind == "flat":
            return math.log([_STRAIGHT_PROBABILITY, 1 - _STRAIGHT_PROBABILITY][node.order])
        if kind == "encoder":
            return self._merge_scores(node.start, node.left.end, node.end)[node.order]
        logit = self.twins[kind].logit(left[kind], right[kind])
        return log_expit(logit if node.order == INVERTED else -logit)


def merges_of(derivation):
    if isinstance(derivation, Merge):
        yield derivation
        yield from merges_of(derivation.left)
        yield from merges_of(derivation.right)


def derivation_of(found, index):
    """One of the search's translations, in the form that BruteForce uses."""
    rules, words = found.rules(index), found.words(index)

    def build(rule):
        if not rule.children:
            return Phrase(*rule.source, tuple(words[slice(*rule.target)]))
        left, right = (build(rules[child]) for child in rule.children)
        return merge(left, right, INVERTED if rule.kind == "inverted" else STRAIGHT)

    return build(rules[0])


def assert_same_ranking(found, expected, n):
    assert len(set(found.texts)) == len(found.texts) == min(n, len(expected))
    assert found.totals == pytest.approx(list(expected.values())[:n], abs=TOLERANCE)
    assert found.totals == pytest.approx([expected[text] for text in found.texts], abs=TOLERANCE)


def phrases_of(tree):
    if isinstance(tree, Phrase):
        return [tree]
    left, right = phrases_of(tree.left), phrases_of(tree.right)
    return right + left if tree.order == INVERTED else left + right
