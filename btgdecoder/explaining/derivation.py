"""One derivation of a sentence, and the names and shares of its features."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from btgdecoder.features.layout import MEMORY
from btgdecoder.search.candidates import Candidates, Rule
from btgdecoder.system.system import System

_ORDER_SCORES = ("flat", "order", "autoencoder")
NEGLIGIBLE = 0.005  # A score that would be printed as 0.00.


class Step(NamedTuple):
    """How a left-to-right derivation comes to a phrase from the one before it."""

    phrase: Rule
    jump: int  # In source words; negative if backwards.
    orientation: str


@dataclass(frozen=True)
class Derivation:
    words: list[str]  # Of the target sentence.
    rules: list[Rule]  # The root first, and every rule before its children.
    features: np.ndarray  # With the unknown-word penalty last.
    total: float

    @classmethod
    def of(cls, found: Candidates, index: int) -> Derivation:
        features, total = found.values[index], float(found.totals[index])
        return cls(found.words(index), found.rules(index), features, total)

    @property
    def phrases(self) -> list[Rule]:
        return [rule for rule in self.rules if not rule.children]

    @property
    def steps(self) -> list[Step]:
        """In target order. A tree has none."""
        steps, (last_start, last_end) = [], (0, 0)
        for phrase in self.phrases if self.rules[0].kind == "sequence" else ():
            start, end = phrase.source
            apart = "swap" if end == last_start else "discontinuous"
            steps.append(Step(phrase, start - last_end, "monotone" if start == last_end else apart))
            last_start, last_end = start, end
        return steps


class Share(NamedTuple):
    """What one feature adds to a score, or to the difference of two."""

    name: str
    score: float


class Features:
    """The columns of a system's feature vectors, the unknown-word penalty included."""

    def __init__(self, system: System) -> None:
        layout = system.layout
        self.lm, self.reordering = layout.keys["lm"], layout.keys["reordering"]
        self.weights, scores = layout.complete(system.weights), layout.names[self.reordering]
        self.table_names = [name for each in system.models.table_features for name in each.scores]
        self.reordering_names = [
            f"{name} {scores[: i + 1].count(name)}" if scores.count(name) > 1 else name
            for i, name in enumerate(scores)
        ]
        self.names = list(layout.names)
        self.names[self.reordering] = [f"reordering: {name}" for name in self.reordering_names]
        for key, columns in layout.keys.items():
            if key in (MEMORY, *system.config.features) or key not in system.models.layout.keys:
                self.names[columns] = [f"{key}: {name}" for name in layout.names[columns]]
        self.order = next((i for i, name in enumerate(scores) if name in _ORDER_SCORES), 0)

    def probability(self, merge: Rule) -> float:
        """Of a merge's order, by the first reordering score that is its logarithm."""
        return math.exp(min(merge.features[self.reordering][self.order], 0.0))

    def differences(self, derivation: Derivation, other: Derivation) -> list[Share]:
        """What `derivation` gains on `other` by each feature, the worst loss first."""
        gains = (derivation.features - other.features) * self.weights
        shares = map(Share, self.names, gains.tolist())
        telling = (share for share in shares if abs(share.score) >= NEGLIGIBLE)
        return sorted(telling, key=lambda share: share.score)
