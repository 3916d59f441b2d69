"""The reordering models of one left-to-right system, loaded and set side by side."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS, LexicalizedType
from btgdecoder.reordering import transitions
from btgdecoder.reordering.block_parts import Room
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
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.storage.vocabulary import Vocabulary

_MOSES_WEIGHT = 0.3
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


class StackModels:
    """Models are added one by one; their scores follow one another."""

    def __init__(self, target_vocabulary: Vocabulary) -> None:
        self.score_names: list[str] = []
        self._default_weights: list[float] = []
        self._target_vocabulary = target_vocabulary
        self._distance_column = self._neural_column = self._jump_column = ABSENT
        self._tables: list[np.ndarray] = []
        self._columns: list[tuple[int, ...]] = []
        self._reads_blocks = False
        self._model: ModelFile | None = None
        self._network = neural.absent()
        self._orientations = np.zeros(len(RELATIONS), np.int32)
        self._target_ids = np.zeros(0, np.int32)

    @property
    def default_weights(self) -> list[float]:
        """A neural model prices jumps itself, so distance starts at 0 beside one."""
        idle = self._distance_column if self._model else ABSENT
        return [weight * (column != idle) for column, weight in enumerate(self._default_weights)]

    def add_distance(self) -> None:
        if self._distance_column != ABSENT:
            raise InputError("the distance model is listed twice; keep one")
        self._distance_column = self._add_score("distance", _MOSES_WEIGHT)

    def add_lexicalized(self, kind: LexicalizedType, scores: np.ndarray) -> None:
        """`scores` has a row for each entry of the phrase table."""
        if len(self._tables) == MOST_TABLES:
            raise InputError(f"over {MOST_TABLES} lexicalized models are listed; remove some")
        views = _BLOCK_VIEWS if kind.unit == "hier" else _PHRASE_VIEWS
        for column, name in enumerate(kind.score_names):
            direction, _, orientation = name.partition("-")
            relations = sum(1 << relation for relation in _RELATIONS_OF[orientation])
            feature = self._add_score(name, _MOSES_WEIGHT)
            self._columns.append((len(self._tables), column, feature, views[direction], relations))
        self._tables.append(scores)
        self._reads_blocks |= kind.unit == "hier"

    def add_trained(self, model: ModelFile, path: Path) -> None:
        if self._model:
            raise InputError("two neural models are listed; keep one")
        try:
            self._network = neural.load(model)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"is damaged ({error}); train it again", path) from None
        names = ORIENTATION_SETS[neural.orientation_set(self._network)]
        for orientation, name in enumerate(names):
            self._orientations[list(_RELATIONS_OF[name])] = orientation
        columns = [self._add_score(name, weight) for name, weight in model.scores.items()]
        self._neural_column = columns[0]
        self._jump_column = columns[-1] if neural.has_jumps(self._network) else ABSENT
        self._model = model
        self._target_ids = self._target_vocabulary.places_in(model.target_vocabulary)

    def make_scorer(
        self, weights: np.ndarray, phrase_words: np.ndarray, room: Room, pairs: int, histories: int
    ) -> transitions.TransitionModels:
        """One thread's scorer. `phrase_words` is where the search keeps its phrases' targets."""
        room = room if self._model else Room(1, 1, 1, 1)
        model = transitions.Neural(
            self._neural_column,
            self._jump_column,
            self._orientations,
            neural.make_part(self._network, room),
            np.zeros(room.words, np.int32),
            np.pad(self._target_ids, (0, room.words)),
            np.empty(room.phrase_words, np.int32),
            np.zeros(room.blocks, np.int64),
        )
        no_table = np.zeros((0, 0), np.float32)
        no_table.flags.writeable = False  # Like the others, or it would be of another type.
        return transitions.TransitionModels(
            weights.copy(),
            self._distance_column,
            (*self._tables, *[no_table] * (MOST_TABLES - len(self._tables))),
            np.array(self._columns, transitions.COLUMN),
            self._reads_blocks,
            model,
            phrase_words,
            np.empty(pairs, transitions.PAIR),
            np.empty(histories, transitions.HISTORY),
            np.zeros(1, np.int64),
        )

    def read_words(
        self, scorer: transitions.TransitionModels, words: Sequence[str], extra_words: Sequence[str]
    ) -> None:
        """Give a scorer a sentence, and the words whose ids follow the target vocabulary's."""
        if self._model:
            first_extra, model = len(self._target_vocabulary), scorer.neural
            model.words[: len(words)] = self._model.source_ids(words)
            extra = slice(first_extra, first_extra + len(extra_words))
            model.target_ids[extra] = self._model.target_ids(extra_words)
            neural.read_words(model.part, self._network, self._model, words)

    def _add_score(self, name: str, default_weight: float) -> int:
        self.score_names.append(name)
        self._default_weights.append(default_weight)
        return len(self.score_names) - 1
