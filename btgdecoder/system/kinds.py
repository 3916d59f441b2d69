"""From a config's settings to models. A new kind of feature is a function here, and a line.

Each imports its model on use, so that a system sets up only the kernels that it needs.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.features.layout import Feature
from btgdecoder.features.scorers import Model
from btgdecoder.features.word_map import ModelWords
from btgdecoder.memory.repairing import Repairs
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.reordering import RIGHT_TO_LEFT
from btgdecoder.rescoring.ranking import RescoringModel
from btgdecoder.search.models import Models
from btgdecoder.search.sentence import WordIds
from btgdecoder.storage.copies import Loaded
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.system.config import Config

if TYPE_CHECKING:
    from btgdecoder.neural.reading import SentenceReader

ENTRY_POINTS = "btgdecoder.features"


class Context(NamedTuple):
    """What is loaded before any other model."""

    config: Config
    table: PhraseTable
    score_counts: list[int]  # By table that it was joined from.
    word_ids: WordIds


def _word_choice(key: str, path: Path, context: Context) -> Model:
    from btgdecoder.neural.word_choice import WEIGHT_ALONE, WordChoice

    model = ModelFile.load(path)
    if "word_choice" not in model.scores:
        remedy = "make one with btg train-reordering --model word_choice"
        raise InputError(f"{path} has no word_choice score; {remedy}")
    feature = Feature.named(key, {"word_choice": WEIGHT_ALONE})
    return WordChoice(feature, _reader(model, ModelWords(model, context.table.target_ids)))


def _right_to_left(key: str, path: Path, context: Context) -> Model:
    from btgdecoder.rescoring.right_to_left import RightToLeft

    model = ModelFile.load(path)
    if model.architecture != RIGHT_TO_LEFT:
        remedy = "make one with btg train-reordering --model right_to_left"
        raise InputError(f"{path} is not a right-to-left model; {remedy}")
    reader = _reader(model, ModelWords(model, context.table.target_ids))
    return RescoringModel(key, RightToLeft(model, reader))


def _dictionary(key: str, path: Path, context: Context) -> Model:
    from btgdecoder.phrases.dictionary import Dictionary

    return Dictionary(key, path, context.config.text, context.word_ids, context.table.target_ids)


def _stems(key: str, context: Context) -> Model:
    from btgdecoder.phrases.stems import Stems, has_stemmer

    source, _ = context.config.text.writings
    if not (source and has_stemmer(source.language)):
        raise InputError(
            "stems need a text.source_language that Snowball knows; remove them and their weight"
        )
    return Stems(key, source, context.table, context.score_counts, context.word_ids)


# Each takes a key, a path if it needs one, and the context.
FEATURES: dict[str, Callable[..., Model]] = {
    "word_choice": _word_choice,
    RIGHT_TO_LEFT: _right_to_left,
    "dictionary": _dictionary,
    "stems": _stems,
}


def load_feature(key: str, kind: str, path: Path | None, context: Context) -> Model:
    def call(make: Callable[..., Any], *arguments: Any) -> Any:
        try:
            inspect.signature(make).bind(*arguments)
        except TypeError:
            raise InputError(f"a {kind} feature {'takes no' if path else 'needs a'} path") from None
        return make(*arguments)

    paths = [path] if path else []
    if kind in FEATURES:
        return call(FEATURES[kind], key, *paths, context)
    return RescoringModel(key, call(_installed(kind), *paths))


def _installed(kind: str) -> Any:
    """A rescorer that a package offers. So a config names code, but never imports it by itself."""
    from importlib.metadata import entry_points

    offered = entry_points(group=ENTRY_POINTS)
    if kind not in offered.names:
        known = ", ".join([*FEATURES, *sorted(offered.names)])
        raise InputError(f"no feature is of the kind {kind[:40]!r}; choose from {known}")
    return offered[kind].load()


def lexicalized_model(path: Path, type_name: str, context: Context) -> Model:
    from btgdecoder.reordering.lexicalized.table import load_orientation_scores
    from btgdecoder.reordering.transition_models import LexicalizedModel

    kind, sources = LexicalizedType.parse(type_name), context.config.phrase_table
    return LexicalizedModel(kind, load_orientation_scores(path, kind, context.table, *sources))


def trained_models(model: ModelFile, context: Context) -> list[Model]:
    """One for each group of the file's scores, in their order. ValueError if they do not fit."""
    words = ModelWords(model, context.table.target_ids)
    if "orientation" in model.parts:
        models = list(_for_stacks(model, words))
    else:
        models = list(_for_charts(model, words, context.table))
    if [name for each in models for name in each.feature.scores] != list(model.scores):
        raise ValueError("its scores do not fit its parts")
    return models


def _for_charts(model: ModelFile, words: ModelWords, table: PhraseTable) -> Iterator[Model]:
    from btgdecoder.neural import joint
    from btgdecoder.neural.junctions import JointModel
    from btgdecoder.neural.tree import TreeScore
    from btgdecoder.neural.word_choice import WordChoice
    from btgdecoder.reordering.blocks import KINDS, BlockClassifier
    from btgdecoder.reordering.flat import OrderScore

    features = {name: Feature.reordering({name: weight}) for name, weight in model.scores.items()}
    for kind in model.parts:
        if kind == "encoder":
            reader = _reader(model, words)
            yield TreeScore(features.pop("tree"), reader)
            yield OrderScore(features.pop("inversions"), (0.0, 1.0))
            if "word_choice" in features:
                yield WordChoice(features.pop("word_choice"), reader)
            if "joint" in features:
                scores = {name: features.pop(name).scores[name] for name in joint.SCORES}
                feature = replace(Feature.reordering(scores), beside=joint.TABLE_WEIGHTS)
                yield JointModel(feature, reader, table)
        else:
            feature = features.pop([*features][0])
            yield BlockClassifier(feature, kind, KINDS[kind].load(model), words)


def _for_stacks(model: ModelFile, words: ModelWords) -> Iterator[Model]:
    from btgdecoder.neural.jump_score import JumpScore
    from btgdecoder.neural.jumps import parameter_shapes
    from btgdecoder.neural.reading import SentenceReader
    from btgdecoder.reordering.orientation import part
    from btgdecoder.reordering.transition_models import OrientationModel

    scores, prefix = dict(model.scores), f"{part.JUMP}_"
    jump = {part.JUMP: scores.pop(part.JUMP)} if part.JUMP in scores else None
    yield OrientationModel(Feature.reordering(scores), part.load(model), words)
    if jump:
        arrays = model.parts[part.KIND].items()
        stored = {name[len(prefix) :]: array for name, array in arrays if name.startswith(prefix)}
        shapes = partial(parameter_shapes, len(model.source_vocabulary))
        yield JumpScore(Feature.reordering(jump), SentenceReader(stored, shapes, words))


def _reader(model: ModelFile, words: ModelWords) -> SentenceReader:
    from btgdecoder.neural import encoder, joint
    from btgdecoder.neural.reading import SentenceReader, Shapes

    def shapes(characters: int, width: int, word_width: int) -> Shapes:
        sources, targets = len(model.source_vocabulary), len(model.target_vocabulary)
        chosen = targets if "word_choice" in model.scores else None
        found = encoder.parameter_shapes(sources, chosen, characters, width, word_width)
        if "step" in model.scores:
            units = np.size(stored.get("step_output", ())) - 1
            found |= joint.parameter_shapes(targets, width, units)
            if model.architecture == RIGHT_TO_LEFT:
                found |= joint.history_shapes(units)
        return found

    stored = model.parts["encoder"]
    return SentenceReader(stored, shapes, words)


def with_memory(models: Loaded[Models]) -> Models:
    """The same models, and those that read a sentence's memory."""
    from btgdecoder.memory.lexicon import make_lexicon
    from btgdecoder.memory.neighbours import Neighbours
    from btgdecoder.memory.phrases import MemoryPhrases
    from btgdecoder.memory.recalling import MemoryReader
    from btgdecoder.memory.words import MemoryWords

    table, lexicon = models.value.table, models.value.steadily(make_lexicon, models.value)
    proposers = MemoryPhrases(lexicon, table.source_ids), Repairs(table.target_ids)
    reader = MemoryReader(lexicon, table.source_ids)
    return models.value.with_more([*proposers, MemoryWords(reader), Neighbours(reader)])
