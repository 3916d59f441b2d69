"""A config's models, loaded, with its weights: tokenised words in, tokenised words out."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.features.layout import MEMORY, Layout
from btgdecoder.memory.repairing import with_repair
from btgdecoder.memory.weights import default_scales
from btgdecoder.rescoring.ranking import Ranking, Rescorer, RescoringModel
from btgdecoder.search.candidates import Candidates
from btgdecoder.search.models import Models
from btgdecoder.search.pool import SearchPool
from btgdecoder.search.settings import MAX_NBEST, SearchSettings
from btgdecoder.storage.copies import Loaded
from btgdecoder.system.config import Config, check_name, files_of, with_paths
from btgdecoder.system.kinds import with_memory
from btgdecoder.system.loading import load_models
from btgdecoder.text.source import Source

_FIRST_SCORES = 13  # Of a memory, in older configs. They were tuned without the rest.


class System:
    """Its copies share its models, or in another process load them once."""

    def __init__(self, config: Config, features: Mapping[str, Rescorer] | None = None) -> None:
        named = with_paths(config.only_models(), Path.absolute)
        self._models = Loaded(load_models, named, files=files_of(named))
        self._own_features = [RescoringModel(*pair) for pair in (features or {}).items()]
        for key in features or ():
            check_name(key)
            if key in config.features:
                raise config.error(f"features.{key}", f"two features are called {key}; rename one")
        self._weigh(config)

    @property
    def models(self) -> Models:
        return self._models.value

    @cached_property
    def ranking(self) -> Ranking:
        rescorers = [*self.models.of_kind(RescoringModel), *self._own_features]
        return Ranking(rescorers, self.config.rescoring, self.layout, self.weights)

    @cached_property
    def remembering(self) -> System:
        """With the features that read a sentence's memory. Without one they are all 0."""
        if MEMORY in self.layout.keys:
            return self
        other = copy.copy(self)
        other._models = Loaded(with_memory, self._models)
        other._weigh(self.config)
        return other

    def search(self, source: Source, n: int = 1) -> Candidates:
        """Up to `n` distinct translations: the choice, then the rest by score. For any thread."""
        check_size(n)
        search, size = self._pool.value.search, max(n, self.ranking.size)
        found = search(source, size)
        if source.memory is not None and (repaired := with_repair(source, found)):
            found = search(repaired, size)
        return self.ranking.rank(found, n)

    def with_weights(self, vector: Sequence[float] | np.ndarray) -> System:
        """The same models under other weights."""
        vector = np.array(vector, np.float64)
        named = self.layout.named(vector).items()
        weights = {key: values if len(values) > 1 else values[0] for key, values in named}
        kept = {key: self.config.weights[key] for key in self.config.weights.keys() - weights}
        config = replace(self.config, weights=weights | kept)
        return self._with(config, vector)

    def with_search(self, **settings: Any) -> System:
        search = replace(self.config.search, **settings)
        return self._with(replace(self.config, search=search), self.weights)

    def with_rescoring(self, **settings: Any) -> System:
        rescoring = replace(self.config.rescoring, **settings)
        return self._with(replace(self.config, rescoring=rescoring), self.weights)

    def _weigh(self, config: Config) -> None:
        def error(key: str, problem: str) -> InputError:
            return config.error(f"weights.{key}", problem)

        own = [model.feature for model in self._own_features]
        self.layout = layout = Layout([*self.models.layout.features, *own])
        given = {k: v for k, v in config.weights.items() if k != MEMORY or k in layout.keys}
        if isinstance(own_memory := given.get(MEMORY), tuple) and len(own_memory) == _FIRST_SCORES:
            given[MEMORY] = *own_memory, *[0.0] * (layout.widths[MEMORY] - _FIRST_SCORES)
        weights = layout.vector(given, error)
        if MEMORY in layout.keys and given.get(MEMORY) is None:
            scales = default_scales(layout, weights, len(config.phrase_table))
            weights[layout.keys[MEMORY]] *= scales
        self._configure(config, weights)

    def _with(self, config: Config, weights: np.ndarray) -> System:
        other = copy.copy(self)
        other._configure(config, weights)
        return other

    def _configure(self, config: Config, weights: np.ndarray) -> None:
        self.config, self.weights = config, weights
        in_search = self.layout.in_search(weights).tolist()
        self._pool = Loaded(_make_pool, self._models, config.search, *in_search)

    def __getstate__(self) -> dict[str, Any]:
        """What follows from the rest may hold models, and is made again on use."""
        return {k: v for k, v in vars(self).items() if k not in ("ranking", "remembering")}


def check_size(n: int) -> None:
    if not 1 <= n <= MAX_NBEST:
        raise InputError(f"an n-best list holds from 1 to {MAX_NBEST:,} entries, not {n:,}")


def _make_pool(models: Loaded[Models], settings: SearchSettings, *weights: float) -> SearchPool:
    return SearchPool(models.value, settings, np.array(weights))
