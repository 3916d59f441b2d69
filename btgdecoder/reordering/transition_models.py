"""The models that keep state in the stack search, and their arrays for one thread."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.layout import Feature, Layout
from btgdecoder.features.options import Options
from btgdecoder.features.scorers import Model
from btgdecoder.features.sentence import Scratch
from btgdecoder.features.word_map import ModelWords, absent_map
from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS, LexicalizedType
from btgdecoder.reordering import transitions
from btgdecoder.reordering.orientation import part as neural
from btgdecoder.reordering.transitions import (
    ABSENT,
    FAR_LEFT,
    FAR_RIGHT,
    MONOTONE,
    MOST_TABLES,
    RELATIONS,
    SWAP,
)

MOSES_WEIGHT = 0.3
_RELATIONS_OF = {
    "monotone": (MONOTONE,),
    "swap": (SWAP,),
    "discontinuous": (FAR_LEFT, FAR_RIGHT),
    "discontinuous-left": (FAR_LEFT,),
    "discontinuous-right": (FAR_RIGHT,),
    "non-monotone": (SWAP, FAR_LEFT, FAR_RIGHT),
    "right": (MONOTONE, FAR_RIGHT),
    "left": (SWAP, FAR_LEFT),
}
_PHRASE_VIEWS = {"backward": transitions.BACKWARD, "forward": transitions.FORWARD}
_BLOCK_VIEWS = {"backward": transitions.BLOCK_BACKWARD, "forward": transitions.BLOCK_FORWARD}


class DistanceModel(Model):
    """Not a JumpScorer, since future costs need it too."""

    def __init__(self, default_weight: float) -> None:
        self.feature = Feature.reordering({"distance": default_weight})


class LexicalizedModel(Model):
    """`scores` has a row for each entry of the phrase table."""

    def __init__(self, kind: LexicalizedType, scores: np.ndarray) -> None:
        self.kind, self.scores = kind, scores
        self.feature = Feature.reordering(dict.fromkeys(kind.score_names, MOSES_WEIGHT))


@dataclass(eq=False)
class OrientationModel(Model):
    feature: Feature
    parameters: neural.OrientationParameters
    words: ModelWords


def make_transition_models(
    models: Sequence[Model],
    layout: Layout,
    weights: np.ndarray,
    jumps: transitions.JumpScores,
    options: Options,
    scratch: Scratch,
) -> transitions.TransitionModels:
    tables = [model for model in models if isinstance(model, LexicalizedModel)]
    distances = (layout.columns(m.feature).start for m in models if isinstance(m, DistanceModel))
    network = next((model for model in models if isinstance(model, OrientationModel)), None)
    columns = []
    for table, model in enumerate(tables):
        views = _BLOCK_VIEWS if model.kind.unit == "hier" else _PHRASE_VIEWS
        for column, name in enumerate(model.kind.score_names):
            direction, _, orientation = name.partition("-")
            relations = sum(1 << relation for relation in _RELATIONS_OF[orientation])
            feature = layout.columns(model.feature).start + column
            columns.append((table, column, feature, views[direction], relations))
    no_table = np.zeros((0, 0), np.float32)
    no_table.flags.writeable = False  # Like the others, or it would be of another type.
    return transitions.TransitionModels(
        weights,
        next(distances, ABSENT),
        jumps,
        (*(model.scores for model in tables), *[no_table] * (MOST_TABLES - len(tables))),
        np.array(columns, transitions.COLUMN),
        any(model.kind.unit == "hier" for model in tables),
        _make_neural(network, layout, scratch),
        options,
        np.empty(scratch.capacity.options, transitions.PAIR),
        np.empty(scratch.capacity.nodes, transitions.HISTORY),
        np.zeros(1, np.int64),
    )


def _make_neural(
    model: OrientationModel | None, layout: Layout, scratch: Scratch
) -> transitions.Neural:
    parameters = model.parameters if model else neural.absent()
    capacity = scratch.capacity if model else Capacity(phrases=1, options=1)
    orientations = np.zeros(len(RELATIONS), np.int32)
    for orientation, name in enumerate(ORIENTATION_SETS[parameters.orientations]):
        orientations[list(_RELATIONS_OF[name])] = orientation
    return transitions.Neural(
        layout.columns(model.feature).start if model else ABSENT,
        orientations,
        neural.make_part(parameters, capacity),
        scratch.of(model.words.make_map) if model else absent_map(),
        np.zeros(capacity.all_phrases, np.int64),
    )
