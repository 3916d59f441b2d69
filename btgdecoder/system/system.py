"""A config's models, loaded, with its weights: tokenised words in, tokenised words out."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.features.layout import Layout
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.rescoring.ranking import Ranking, Rescorer, RescoringModel
from btgdecoder.search.candidates import Candidates
from btgdecoder.search.models import Models
from btgdecoder.search.pool import SearchPool
from btgdecoder.search.settings import MAX_NBEST, SearchSettings
from btgdecoder.storage.copies import Loaded
from btgdecoder.system.config import Config, check_name, files_of, with_paths
from btgdecoder.system.loading import load_models
from btgdecoder.text.source import Source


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
        own = [model.feature for model in self._own_features]
        self.layout = Layout([*self.models.layout.features, *own])

        def error(key: str, problem: str) -> InputError:
            return config.error(f"weights.{key}", problem)

        self._configure(config, self.layout.vector(config.weights, error))

    @property
    def models(self) -> Models:
        return self._models.value

    @cached_property
    def ranking(self) -> Ranking:
        rescorers = [*self.models.of_kind(RescoringModel), *self._own_features]
        return Ranking(rescorers, self.config.rescoring, self.layout, self.weights)

    def search(self, source: Source, n: int = 1) -> Candidates:
        """Up to `n` distinct translations: the choice, then the rest by score. For any thread."""
        if not 1 <= n <= MAX_NBEST:
            raise InputError(f"an n-best list holds from 1 to {MAX_NBEST:,} entries, not {n:,}")
        return self.ranking.rank(self._pool.value.search(source, max(n, self.ranking.size)), n)

    def search_all(
        self, sources: Iterable[Source], n: int = 1, threads: int = 1
    ) -> Iterator[Candidates]:
        return map_in_order(lambda source: self.search(source, n), sources, threads)

    def with_weights(self, vector: Sequence[float] | np.ndarray) -> System:
        """The same models under other weights."""
        vector = np.array(vector, np.float64)
        named = self.layout.named(vector).items()
        config = replace(self.config, weights={k: v if len(v) > 1 else v[0] for k, v in named})
        return self._with(config, vector)

    def with_search(self, **settings: Any) -> System:
        search = replace(self.config.search, **settings)
        return self._with(replace(self.config, search=search), self.weights)

    def with_rescoring(self, **settings: Any) -> System:
        rescoring = replace(self.config.rescoring, **settings)
        return self._with(replace(self.config, rescoring=rescoring), self.weights)

    def _with(self, config: Config, weights: np.ndarray) -> System:
        other = copy.copy(self)
        other._configure(config, weights)
        return other

    def _configure(self, config: Config, weights: np.ndarray) -> None:
        self.config, self.weights = config, weights
        in_search = self.layout.in_search(weights).tolist()
        self._pool = Loaded(_make_pool, self._models, config.search, *in_search)

    def __getstate__(self) -> dict[str, Any]:
        """The ranking may hold models, and is made again on use."""
        return {name: value for name, value in vars(self).items() if name != "ranking"}


def _make_pool(models: Loaded[Models], settings: SearchSettings, *weights: float) -> SearchPool:
    return SearchPool(models.value, settings, np.array(weights))
