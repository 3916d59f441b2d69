"""The reordering models of one BTG system, loaded and set side by side."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.neural import part as encoder
from btgdecoder.reordering import blocks as scoring
from btgdecoder.reordering.autoencoder import part as autoencoder
from btgdecoder.reordering.block_parts import BLOCK, Room
from btgdecoder.reordering.maxent import part as maxent
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.storage.vocabulary import Vocabulary

_FLAT_WEIGHT = 3.4
_LOWEST_PROBABILITY = math.exp(-100)
_KINDS: dict[str, Any] = {"maxent": maxent, "autoencoder": autoencoder, "encoder": encoder}


class _Loaded(NamedTuple):
    model: ModelFile
    weights: Any
    column: int
    target_ids: np.ndarray


class Combination:
    """Models are added one by one; their scores follow one another."""

    def __init__(self, target_vocabulary: Vocabulary) -> None:
        self.score_names: list[str] = []
        self.default_weights: list[float] = []
        self._target_vocabulary = target_vocabulary
        self._parts: dict[str, _Loaded] = {}
        self._flat_column = scoring.ABSENT
        self._flat = np.zeros(2)

    @property
    def reads_bracketing(self) -> bool:
        """Whether two bracketings of one straight chain can differ in score."""
        return bool(self._parts)

    def branches_left(self, setting: bool | None) -> bool:
        """Unless told, not for a classifier of blocks alone: it needs its choice of bracketing."""
        return setting if setting is not None else "encoder" in self._parts or not self._parts

    def add_flat(self, straight_probability: float) -> None:
        if self._flat_column != scoring.ABSENT:
            raise InputError("the flat model is listed twice; keep one")
        self._flat_column = len(self.score_names)
        probabilities = [straight_probability, 1 - straight_probability]
        self._flat = np.log(np.maximum(probabilities, _LOWEST_PROBABILITY))
        self.score_names.append("flat")
        self.default_weights.append(_FLAT_WEIGHT)

    def add_trained(self, model: ModelFile, path: Path) -> None:
        target_ids = self._target_vocabulary.places_in(model.target_vocabulary)
        column = len(self.score_names)
        for kind in model.parts:
            if kind in self._parts:
                raise InputError(f"two models have the same kind of part ({kind}); keep one")
            try:
                weights = _KINDS[kind].load(model)
            except (ValueError, LookupError, TypeError) as error:
                raise InputError(f"is damaged ({error}); train it again", path) from None
            self._parts[kind] = _Loaded(model, weights, column, target_ids)
            column += encoder.score_count(weights) if kind == "encoder" else 1
        self.score_names += model.scores
        self.default_weights += model.scores.values()
        if column != len(self.score_names):
            raise InputError("is damaged (its scores do not fit its parts); train it again", path)

    def make_scorer(self, weights: np.ndarray, room: Room) -> scoring.BlockModels:
        """One thread's scorer."""
        parts = {}
        for kind, module in _KINDS.items():
            loaded = self._parts.get(kind)
            if loaded:
                parts[kind] = module.make_part(loaded.weights, room)
            else:
                parts[kind] = module.make_part(module.absent(), Room(1, 1, 1, 1))
            parts[f"{kind}_view"] = scoring.View(
                loaded.column if loaded else scoring.ABSENT,
                np.zeros(room.words, np.int32),
                np.pad(loaded.target_ids, (0, room.words)) if loaded else np.zeros(0, np.int32),
                np.empty(room.phrase_words, np.int32),
                np.empty(room.blocks, BLOCK),
            )
        loaded = self._parts.get("encoder")
        encoder_scores = encoder.score_count(loaded.weights) if loaded else 0
        return scoring.BlockModels(
            weights=weights.copy(),
            flat_column=self._flat_column,
            flat=self._flat,
            encoder_scores=np.zeros((2, encoder_scores), np.float32),
            counts=np.zeros(1, scoring.COUNTS),
            **parts,
        )

    def read_words(
        self, scorer: scoring.BlockModels, words: Sequence[str], extra_words: Sequence[str]
    ) -> None:
        """Give a scorer a sentence, and the words whose ids follow the target vocabulary's."""
        first_extra = len(self._target_vocabulary)
        model = None
        for kind, loaded in self._parts.items():
            if loaded.model is not model:  # One model's parts share their ids.
                model = loaded.model
                ids, extra_ids = model.source_ids(words), model.target_ids(extra_words)
            view = getattr(scorer, f"{kind}_view")
            view.words[: len(words)] = ids
            if extra_words:
                view.target_ids[first_extra : first_extra + len(extra_ids)] = extra_ids
            if kind == "encoder":
                encoder.read_words(scorer.encoder, loaded.weights, loaded.model, words)
