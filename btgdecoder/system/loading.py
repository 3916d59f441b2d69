"""From a config's `reordering` section to the models, if they fit its search."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from btgdecoder.errors import InputError
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.storage.files import describe_model
from btgdecoder.storage.integrity import checksum
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.system.config import Config, ReorderingSettings

_FITTING = {
    "btg": "flat, maxent, and neural trained without --orientations",
    "stack": "distance, lexicalized, and neural trained with --orientations",
}
_ALGORITHM_OF = {"flat": "btg", "maxent": "btg", "distance": "stack", "lexicalized": "stack"}


def existing(config: Config, key: str, path: Path) -> Path:
    if not path.is_file():
        raise config.error(key, f"there is no file {path}; paths start from the config's folder")
    found = describe_model(path)
    if found and found.key != key.partition(".")[0]:
        raise config.error(key, f"{path} is {found.name}; name it under {found.key}, not {key}")
    return path


def check_checksums(config: Config) -> None:
    """Refuse a model that has taken the place of the one that the weights were tuned with."""
    for path, expected in config.checksums.items():
        if path.is_file() and checksum(path) != expected:
            problem = f"{path} is damaged, or is not the model that this system was trained with"
            remedy = "put that back, run btg train again or, to use it anyway, delete this line"
            raise config.error("checksums", f"{problem}; {remedy}")


def check_reordering(config: Config) -> None:
    """Refuse what is wrong on its face, before any table is compiled."""
    for key, settings in _listed(config):
        # An explicit `model: flat` may keep a path, so that --set can switch a classifier off.
        if settings.path and config.places and f"{key}.model" not in config.places:
            classic = "lexicalized" if config.search.algorithm == "stack" else "maxent"
            problem = f"reordering has a path but no model; add model: {classic} or neural"
            raise config.error(f"{key}.model", problem)
        if settings.model in _ALGORITHM_OF:
            _check_fit(config, key, f"the {settings.model} model", _ALGORITHM_OF[settings.model])
        if settings.path is None and settings.model not in ("flat", "distance"):
            maker = "extract" if settings.model == "lexicalized" else "train-reordering"
            problem = f"a {settings.model} model needs a path: the file from {maker}"
            raise config.error(f"{key}.model", problem)
        try:
            LexicalizedType.parse(settings.type)
        except InputError as error:
            raise config.error(f"{key}.type", error.problem) from None


def load_reordering(config: Config, table: PhraseTable) -> Any:
    """A Combination for the BTG search, or a TransitionModels for the stack search."""
    models: Any
    if config.search.algorithm == "stack":
        from btgdecoder.reordering.transition_models import StackModels

        models = StackModels(table.target_ids)
    else:
        from btgdecoder.reordering.combination import Combination

        models = Combination(table.target_ids)
    for key, settings in _listed(config):
        try:
            _add_model(models, config, table, key, settings)
        except InputError as error:
            raise error if error.path else config.error(f"{key}.model", error.problem) from None
    return models


def _listed(config: Config) -> list[tuple[str, ReorderingSettings]]:
    return [
        (f"reordering.{index}" if f"reordering.{index}" in config.places else "reordering", model)
        for index, model in enumerate(config.reordering)
    ]


def _add_model(
    models: Any, config: Config, table: PhraseTable, key: str, settings: ReorderingSettings
) -> None:
    if settings.model == "flat":
        return models.add_flat(settings.straight_probability)
    if settings.model == "distance":
        return models.add_distance()
    assert settings.path
    path = existing(config, f"{key}.path", settings.path)
    if settings.model == "lexicalized":
        from btgdecoder.reordering.lexicalized.table import load_orientation_scores

        if path.suffix == ".npz":
            raise InputError(f"{path} is a trained network, not a table; set model: neural")
        kind = LexicalizedType.parse(settings.type)
        scores = load_orientation_scores(path, kind, table, config.phrase_table)
        return models.add_lexicalized(kind, scores)
    model = ModelFile.load(path)
    _check_fit(config, key, str(path), "stack" if "orientation" in model.parts else "btg")
    if model.model != settings.model:
        raise InputError(f"{path} is a {model.model} model; set model: {model.model}")
    return models.add_trained(model, path)


def _check_fit(config: Config, key: str, name: str, needed: str) -> None:
    algorithm = config.search.algorithm
    if needed != algorithm:
        problem = f"{name} is for search.algorithm: {needed}"
        raise config.error(f"{key}.model", f"{problem}; {algorithm} takes {_FITTING[algorithm]}")
