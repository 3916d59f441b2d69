"""What each system of `btg train --models` is made of."""

from __future__ import annotations

from typing import Any

from btgdecoder.phrases.stems import has_stemmer
from btgdecoder.pipeline import MODELS_OF
from btgdecoder.pipeline.layout import FolderLayout
from btgdecoder.pipeline.recipe import Recipe
from btgdecoder.search.settings import SearchSettings
from btgdecoder.system.config import Config, FeatureSettings, ReorderingSettings
from btgdecoder.text.settings import TextSettings

LEXICALIZED_TYPE = "hier-msd-bidirectional-fe"
_CLASSIFIERS: dict[str, dict[str, Any]] = {
    "maxent": {"model": "maxent"},
    "neural": {"model": "neural"},
    "paper": {"model": "neural", "architecture": "paper"},
}


def algorithm_of(recipe: Recipe, model: str) -> str:
    """A folder may still hold a system that only the other search has."""
    return next(name for name in (recipe.algorithm, *MODELS_OF) if model in MODELS_OF[name])


def networks(recipe: Recipe, model: str) -> dict[str, dict[str, Any]]:
    """The name of each that a system needs, and its settings for `train_reordering`."""
    if model not in _CLASSIFIERS:
        return {}
    settings = _CLASSIFIERS[model]
    # Only when used, so that older folders stay up to date.
    sized = {"size": recipe.size} if recipe.size != "base" else {}
    is_stack = algorithm_of(recipe, model) == "stack"
    if is_stack:
        settings = settings | {"orientations": "msd"}
    elif model == "neural":
        settings = settings | sized | ({"word_choice": False} if recipe.reordering_only else {})
    if is_stack and model == "neural" and not recipe.reordering_only:
        return {model: settings, "word-choice": {"model": "word_choice"} | sized}
    return {model: settings}


def untuned(recipe: Recipe, model: str, files: FolderLayout, languages: tuple[str, str]) -> Config:
    algorithm: Any = algorithm_of(recipe, model)
    reordering, features = [ReorderingSettings("distance")] * (algorithm == "stack"), {}
    if model == "lexicalized":
        table = files.reordering_table
        reordering.append(ReorderingSettings("lexicalized", table, type=LEXICALIZED_TYPE))
    for name, settings in networks(recipe, model).items():
        kind, path = settings["model"], files.classifier(name)
        if name == model:
            reordering.append(ReorderingSettings(kind, path))
        else:
            features[kind] = FeatureSettings(kind, path)
    text = TextSettings() if recipe.tokenized else TextSettings(*languages, casing=files.casing)
    if (source := text.writings[0]) and has_stemmer(source.language):
        features["stems"] = FeatureSettings("stems")
    preset = SearchSettings("default", algorithm=algorithm).preset_values
    return Config(
        (files.phrase_table,),
        (files.language_model,),
        tuple(reordering or [ReorderingSettings()]),
        SearchSettings("default", algorithm=algorithm, **preset),
        text=text,
        features=features,
    )
