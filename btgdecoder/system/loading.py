"""Loading a config's models, and refusing those that do not fit its search or one another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TypeVar

from btgdecoder.documents.memory_file import MemoryFile
from btgdecoder.errors import InputError
from btgdecoder.features.scorers import Model
from btgdecoder.lm.model import LanguageModel
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.phrases.union import load_tables
from btgdecoder.reordering.flat import flat_model
from btgdecoder.resources import Resources
from btgdecoder.search.models import Models
from btgdecoder.search.sentence import WordIds
from btgdecoder.storage.files import describe_model
from btgdecoder.storage.integrity import checksum
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.system import kinds
from btgdecoder.system.config import Config, FeatureSettings, ReorderingSettings, check_name

Item = TypeVar("Item")

_FITTING = {
    "btg": "flat, maxent, and neural trained without --orientations",
    "stack": "distance, lexicalized, and neural trained with --orientations",
}
_ALGORITHM_OF = {"flat": "btg", "maxent": "btg", "distance": "stack", "lexicalized": "stack"}
_MOST_TABLES = 4  # Lexicalized ones, as the stack search has room for.


def load_models(config: Config, resources: Resources | None = None) -> Models:
    """`resources` bound the compiling of those that are text."""
    # What is wrong on its face is refused before any table is compiled.
    for key in "phrase_table", "language_model":
        for place, path in _listed(config, key, getattr(config, key)):
            _existing(config, place, path)
    orders = config.lm_order or [None] * len(config.language_model)
    if len(orders) != len(config.language_model):
        raise config.error("lm_order", "lm_order needs an order for each language model")
    _check_reordering(config)

    # First, since compiling one may take all the memory that the others would hold.
    lms = [LanguageModel.load(x, resources).up_to(n) for x, n in zip(config.language_model, orders)]
    table, score_counts = load_tables(config.phrase_table, resources)
    context = kinds.Context(config, table, score_counts, WordIds(table))
    with table.file:
        models = list(_load_reordering(context))
        models += [_load_feature(context, *named) for named in config.features.items()]
    return Models(table, score_counts, lms, models, context.word_ids)


def open_corpus(config: Config) -> MemoryFile | None:
    path = config.known_sentences
    return MemoryFile(_existing(config, "known_sentences", path)) if path else None


def check_checksums(config: Config) -> None:
    """Refuse a model that has taken the place of the one that the weights were tuned with."""
    for path, expected in config.checksums.items():
        if path.is_file() and checksum(path) != expected:
            problem = f"{path} is damaged, or is not the model that this system was trained with"
            remedy = "put that back, run btg train again or, to use it anyway, delete this line"
            raise config.error("checksums", f"{problem}; {remedy}")


def _existing(config: Config, key: str, path: Path) -> Path:
    if not path.is_file():
        raise config.error(key, f"there is no file {path}; paths start from the config's folder")
    found, section = describe_model(path), key.partition(".")[0]
    if found and found.key != section != "features":
        raise config.error(key, f"{path} is {found.name}; name it under {found.key}, not {key}")
    return path


def _listed(config: Config, key: str, items: Sequence[Item]) -> list[tuple[str, Item]]:
    """Each with the key of its line."""
    keys = (f"{key}.{index}" for index in range(len(items)))
    return [(own if own in config.places else key, item) for own, item in zip(keys, items)]


def _check_reordering(config: Config) -> None:
    listed: list[str] = []
    for key, settings in _listed(config, "reordering", config.reordering):
        with _blaming(config, f"{key}.type"):
            LexicalizedType.parse(settings.type)
        with _blaming(config, f"{key}.model"):
            # An explicit `model: flat` may keep a path, so that --set can switch a classifier off.
            if settings.path and config.places and f"{key}.model" not in config.places:
                classic = "lexicalized" if config.search.algorithm == "stack" else "maxent"
                problem = f"reordering has a path but no model; add model: {classic} or neural"
                raise InputError(problem)
            if settings.model in _ALGORITHM_OF:
                _check_fit(config, f"the {settings.model} model", _ALGORITHM_OF[settings.model])
            if settings.path is None and settings.model not in ("flat", "distance"):
                maker = "extract" if settings.model == "lexicalized" else "train-reordering"
                raise InputError(f"a {settings.model} model needs a path: the file from {maker}")
            if settings.model in ("flat", "distance") and settings.model in listed:
                raise InputError(f"the {settings.model} model is listed twice; keep one")
            if listed.count(settings.model) == _MOST_TABLES:
                raise InputError(f"over {_MOST_TABLES} lexicalized models are listed; remove some")
        listed.append(settings.model)


def _load_reordering(context: kinds.Context) -> Iterator[Model]:
    config, parts = context.config, set[str]()
    for key, settings in _listed(config, "reordering", config.reordering):
        with _blaming(config, f"{key}.model"):
            if settings.model == "flat":
                yield flat_model(settings.straight_probability)
            elif settings.model == "distance":
                from btgdecoder.reordering.transition_models import MOSES_WEIGHT, DistanceModel

                # A neural model prices jumps itself.
                is_idle = any(other.model == "neural" for other in config.reordering)
                yield DistanceModel(0.0 if is_idle else MOSES_WEIGHT)
            else:
                assert settings.path
                path = _existing(config, f"{key}.path", settings.path)
                yield from _load_trained(context, settings, path, parts)


def _load_trained(
    context: kinds.Context, settings: ReorderingSettings, path: Path, parts: set[str]
) -> list[Model]:
    """`parts` has those of the earlier models: a search has room for one of each kind."""
    if settings.model == "lexicalized":
        if path.suffix == ".npz":
            raise InputError(f"{path} is a trained network, not a table; set model: neural")
        return [kinds.lexicalized_model(path, settings.type, context)]
    model = ModelFile.load(path)
    kind = "word_choice" if list(model.scores) == ["word_choice"] else model.architecture
    if kind in kinds.FEATURES:
        remedy = f"name it under features, as in {kind}: {{kind: {kind}, path: FILE}}"
        raise InputError(f"{path} has no reordering score; {remedy}")
    _check_fit(context.config, str(path), "stack" if "orientation" in model.parts else "btg")
    if model.model != settings.model:
        raise InputError(f"{path} is a {model.model} model; set model: {model.model}")
    if not parts.isdisjoint(model.parts):
        raise InputError(f"the {settings.model} model is listed twice; keep one")
    parts.update(model.parts)
    with _naming_damage(path):
        return kinds.trained_models(model, context)


def _load_feature(context: kinds.Context, name: str, settings: FeatureSettings) -> Model:
    config, key = context.config, f"features.{name}"
    path = settings.path and _existing(config, f"{key}.path", settings.path)
    with _blaming(config, key):
        check_name(name)
        with _naming_damage(path) if path and settings.kind in kinds.FEATURES else nullcontext():
            return kinds.load_feature(name, settings.kind, path, context)


def _check_fit(config: Config, name: str, needed: str) -> None:
    algorithm = config.search.algorithm
    if needed != algorithm:
        problem = f"{name} is for search.algorithm: {needed}"
        raise InputError(f"{problem}; {algorithm} takes {_FITTING[algorithm]}")


@contextmanager
def _blaming(config: Config, key: str) -> Iterator[None]:
    """An error that names no file gets the key's line."""
    try:
        yield
    except InputError as error:
        raise error if error.path else config.error(key, error.problem) from None


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"is damaged ({error}); train it again", path) from None
