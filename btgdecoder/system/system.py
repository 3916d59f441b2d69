"""A config's models, loaded, with its weights: tokenised words in, tokenised words out."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from btgdecoder.lm.model import LanguageModel
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.search.candidates import Candidates
from btgdecoder.search.pool import SearchPool
from btgdecoder.search.search import Models
from btgdecoder.search.settings import SearchSettings
from btgdecoder.storage.copies import Loaded
from btgdecoder.system.config import Config, Weights, files_of, with_paths
from btgdecoder.system.loading import check_reordering, existing, load_reordering
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.source import Source

_TRANSLATION_WEIGHTS = (0.28, 0.22, 0.25, 0.125)


class Feature(NamedTuple):
    name: str  # In a config's weights.
    label: str  # In an n-best list.
    width: int


class System:
    """Its copies share its models, or in another process load them once."""

    def __init__(self, config: Config) -> None:
        # Without what does not change the models, so that a worker keeps them for other settings.
        search = SearchSettings(algorithm=config.search.algorithm)
        named = replace(config, search=search, weights=Weights(), text=TextSettings())
        named = with_paths(named, Path.absolute)
        self._models = Loaded(_load_models, named, files=files_of(named))
        table, reordering = self.models.table, self.models.reordering
        self.features = [
            Feature("lm", "LM0", 1),
            Feature("translation", "TranslationModel0", table.score_count),
            Feature("word_penalty", "WordPenalty0", 1),
            Feature("phrase_penalty", "PhrasePenalty0", 1),
            Feature("reordering", "Reordering0", len(reordering.score_names)),
        ]
        self._configure(config, _weight_vector(config, table.score_count, reordering))

    @property
    def models(self) -> Models:
        return self._models.value

    def search(self, source: Source, n: int = 1) -> Candidates:
        """Up to `n` distinct translations. Several threads may call this at once."""
        return self._searcher.value.search(source, n)

    def search_all(
        self, sources: Iterable[Source], n: int = 1, threads: int = 1
    ) -> Iterator[Candidates]:
        return map_in_order(lambda source: self.search(source, n), sources, threads)

    def by_feature(self, values: Sequence[float]) -> dict[str, tuple[float, ...]]:
        """Cut a vector of weights or feature values into its features."""
        remaining = map(float, values)
        return {
            feature.name: tuple(next(remaining) for _ in range(feature.width))
            for feature in self.features
        }

    def with_weights(self, vector: Sequence[float] | np.ndarray) -> System:
        """The same models under other weights."""
        named = self.by_feature(list(vector))
        weights = Weights(
            named["lm"][0],
            named["translation"],
            named["word_penalty"][0],
            named["phrase_penalty"][0],
            named["reordering"] if len(named["reordering"]) > 1 else named["reordering"][0],
        )
        return self._with(replace(self.config, weights=weights), np.array(vector, np.float64))

    def with_search(self, **settings: Any) -> System:
        """The same models under other search settings."""
        search = replace(self.config.search, **settings)
        return self._with(replace(self.config, search=search), self.weights)

    def _with(self, config: Config, weights: np.ndarray) -> System:
        other = copy.copy(self)
        other._configure(config, weights)
        return other

    def _configure(self, config: Config, weights: np.ndarray) -> None:
        self.config, self.weights = config, weights
        self._searcher = Loaded(_make_searcher, self._models, config.search, *weights.tolist())


def _load_models(config: Config) -> Models:
    table_path = existing(config, "phrase_table", config.phrase_table)
    lm_path = existing(config, "language_model", config.language_model)
    check_reordering(config)
    table = PhraseTable.load(table_path)
    with table.file:
        reordering = load_reordering(config, table)
    return Models(table, LanguageModel.load(lm_path).up_to(config.lm_order), reordering)


def _make_searcher(models: Loaded[Models], settings: SearchSettings, *weights: float) -> SearchPool:
    return SearchPool(models.value, settings, np.array(weights))


def _weight_vector(config: Config, table_scores: int, reordering: Any) -> np.ndarray:
    weights = config.weights
    translation = weights.translation
    if translation is None:
        translation = _default_translation_weights(table_scores)
    if len(translation) != table_scores:
        problem = f"{len(translation)} translation weights for a table with {table_scores} scores"
        raise config.error("weights.translation", f"{problem}; give one for each")

    defaults = reordering.default_weights
    if weights.reordering is None:
        scores = defaults
    elif isinstance(weights.reordering, tuple):
        scores = list(weights.reordering)
    else:
        scores = [weights.reordering]
        if defaults[0]:  # Else the others have no proportion to it.
            scores += [weights.reordering / defaults[0] * weight for weight in defaults[1:]]
    if len(scores) != len(defaults):
        problem = f"{len(scores)} reordering weights for scores {', '.join(reordering.score_names)}"
        remedy = "give one for each, or one number" if defaults[0] else "give one for each"
        raise config.error("weights.reordering", f"{problem}; {remedy}")
    penalties = weights.word_penalty, weights.phrase_penalty
    return np.array([weights.lm, *translation, *penalties, *scores], np.float64)


def _default_translation_weights(scores: int) -> tuple[float, ...]:
    if scores in (4, 5):  # An old table's fifth score is a constant: the phrase penalty again.
        return (*_TRANSLATION_WEIGHTS, 0.0)[:scores]
    return (sum(_TRANSLATION_WEIGHTS) / scores,) * scores
