"""The stage after the search: add the scores of whole translations, and choose one."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from btgdecoder.errors import InputError
from btgdecoder.features.layout import Feature, Layout
from btgdecoder.features.scorers import Model
from btgdecoder.rescoring.hypothesis import Hypothesis
from btgdecoder.rescoring.settings import RescoringSettings
from btgdecoder.search.candidates import Candidates


class Rescorer(Protocol):
    """A score of whole translations. Several threads may call it at once."""

    scores: Mapping[str, float]  # Each column's name and default weight.

    def rescore(self, source: Sequence[str], hypotheses: Sequence[Hypothesis]) -> ArrayLike:
        """A row for each hypothesis, and a column for each score."""


class RescoringModel(Model):
    """A user's Rescorer, checked, under its key."""

    def __init__(self, key: str, rescorer: Rescorer) -> None:
        if isinstance(rescorer, type):
            raise InputError(f"the feature {key!r} is a class; give an instance of it")
        scores = getattr(rescorer, "scores", None)
        weights = scores.values() if isinstance(scores, Mapping) else ()
        if not (weights and callable(getattr(rescorer, "rescore", None))) or not all(
            isinstance(weight, numbers.Real) and math.isfinite(weight) for weight in weights
        ):
            needs = "scores = {name: default weight} and a method rescore(source, hypotheses)"
            raise InputError(f"the feature {key!r} needs {needs}")
        self.rescorer = rescorer
        self.feature = Feature.named(key, dict(rescorer.scores), "rescoring")

    def values(self, hypotheses: Sequence[Hypothesis]) -> np.ndarray:
        shape = len(hypotheses), len(self.feature.scores)
        returned = self.rescorer.rescore(hypotheses[0].source_words, hypotheses)
        try:
            values = np.array(returned, np.float64)
            values = values[:, None] if values.ndim == 1 else values
        except (TypeError, ValueError):
            values = np.zeros(0)
        if values.shape != shape or not np.isfinite(values).all():
            wanted = f"a row of {shape[1]} finite number{'s' * (shape[1] > 1)} for each hypothesis"
            raise InputError(f"the feature {self.feature.key!r} must return {wanted}")
        return values


class Ranking:
    def __init__(
        self,
        rescorers: Sequence[RescoringModel],
        settings: RescoringSettings,
        layout: Layout,
        weights: np.ndarray,
    ) -> None:
        self._rescorers, self._layout, self._weights = rescorers, layout, layout.complete(weights)
        self._minimizes_risk = settings.decision == "mbr"
        # How many of the search's translations may win.
        self.size = settings.size if rescorers or self._minimizes_risk else 1

    def rank(self, found: Candidates, n: int) -> Candidates:
        """The winner, then the rest by their true scores. The winner does not depend on `n`."""
        count = len(found.texts)
        if self._rescorers and found.source.words:
            # In two calls, in case a rescorer compares the hypotheses that it is given.
            for rows in filter(None, (range(count)[: self.size], range(self.size, count))):
                hypotheses = [Hypothesis.of(found, row, self._layout) for row in rows]
                self.add_values(hypotheses, found.values[rows.start : rows.stop])
            found.totals = found.values.dot(self._weights)
        if count == 1:
            return found
        winner = self._choose(found)
        order = np.argsort(-found.totals, kind="stable")
        return found.select(np.append(winner, order[order != winner])[:n])

    def add_values(self, hypotheses: Sequence[Hypothesis], values: np.ndarray) -> None:
        """Fill in the rescoring features of their rows."""
        for model in self._rescorers:
            values[:, self._layout.keys[model.feature.key]] = model.values(hypotheses)

    def _choose(self, found: Candidates) -> int:
        totals = found.totals[: self.size]
        if not self._minimizes_risk:
            return int(totals.argmax())
        from btgdecoder.rescoring.mbr import least_risky

        scale = np.abs(self._weights[self._layout.tuned]).sum() or 1.0
        return least_risky(found.texts[: self.size], totals / scale)
