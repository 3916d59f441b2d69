"""Features, and the only code that counts their columns."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

MEMORY = "memory"  # The key of the features that a system has only with a translation memory.
GUESSES = "guesses"  # The name of a score that counts unknown words which were not copied.

Stage = Literal["search", "rescoring", "fixed"]
Weights = Mapping[str, float | tuple[float, ...] | None]


@dataclass(frozen=True, eq=False)
class Feature:
    """Some columns of the log-linear model. Features that share a key follow one another."""

    key: str  # In a config's weights, `--fix` and `Translation.features`.
    label: str  # In an n-best list.
    scores: Mapping[str, float]  # Each column's name and default weight.
    stage: Stage = "search"  # A fixed feature's weights are never tuned.
    # By name, other scores' default weights in a system that has this feature.
    beside: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def named(cls, key: str, scores: Mapping[str, float], stage: Stage = "search") -> Feature:
        return cls(key, f"{key}0", scores, stage)

    @classmethod
    def reordering(cls, scores: Mapping[str, float]) -> Feature:
        return cls("reordering", "Reordering0", scores)


class Layout:
    """The columns in order of stage. A vector of weights has all but the fixed ones."""

    def __init__(self, features: Sequence[Feature]) -> None:
        stages = "search", "rescoring", "fixed"
        self.features = sorted(features, key=lambda feature: stages.index(feature.stage))
        self._columns: dict[Feature, slice] = {}
        self.keys: dict[str, slice] = {}
        self.names: list[str] = []
        for feature in self.features:
            first = len(self.names)
            self.names += feature.scores
            self._columns[feature] = own = slice(first, len(self.names))
            self.keys[feature.key] = slice(self.keys.get(feature.key, own).start, own.stop)
        changed = {name: w for each in self.features for name, w in each.beside.items()}
        usual = (pair for each in self.features for pair in each.scores.items())
        self._defaults = np.array([changed.get(name, weight) for name, weight in usual])
        self._stages = np.array([each.stage for each in self.features for _ in each.scores])
        self.tuned = slice(0, int(np.count_nonzero(self._stages != "fixed")))

    def columns(self, feature: Feature) -> slice:
        return self._columns[feature]

    def indices(self, features: Sequence[Feature]) -> np.ndarray:
        """The columns of several features, as data for a kernel."""
        ranges = (range(len(self.names))[self._columns[feature]] for feature in features)
        return np.array([column for columns in ranges for column in columns], np.int64)

    @property
    def widths(self) -> dict[str, int]:
        """Of each key that has weights."""
        return {key: len(values) for key, values in self.named(self._defaults[self.tuned]).items()}

    def named(self, row: np.ndarray) -> dict[str, tuple[float, ...]]:
        """A row of feature values, or a vector of weights, by key."""
        values = row.tolist()
        return {key: tuple(values[own]) for key, own in self.keys.items() if values[own]}

    def complete(self, weights: np.ndarray) -> np.ndarray:
        """With the fixed weights too, so that it multiplies a row of feature values."""
        return np.concatenate([weights, self._defaults[self.tuned.stop :]])

    def in_search(self, weights: np.ndarray) -> np.ndarray:
        """With 0 for the features that come after it, whose weights must not widen its beam."""
        return np.where(self._stages[self.tuned] == "search", weights, 0.0)

    def vector(self, weights: Weights, error: Callable[[str, str], Exception]) -> np.ndarray:
        """A config's weights, with defaults for the rest. `error` takes a key and its problem."""
        vector, known = self._defaults[self.tuned].copy(), list(self.widths)
        for key, given in weights.items():
            if key not in known:
                nearest = difflib.get_close_matches(key, known, 1, 0.0)[0]
                problem = f"unknown key 'weights.{key[:50]}'; did you mean {nearest!r}?"
                raise error(key, f"{problem} A feature of your own must be given too")
            if given is None:
                continue
            own = vector[self.keys[key]]
            # A reordering model's scores keep their proportions to its first.
            scales = key == "reordering" and own[0] != 0
            if scales and not isinstance(given, tuple):
                own[:] = given, *(given / own[0] * own[1:])
            elif np.size(given) == len(own):
                own[:] = given
            else:
                names = ", ".join(self.names[self.keys[key]])
                problem = f"{np.size(given)} {key} weights for {len(own)} scores: {names}"
                raise error(key, f"{problem}; give one for each{', or one number' * bool(scales)}")
        return vector
