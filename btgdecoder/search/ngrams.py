"""A system's language models, as one. A string has a row of states, one for each model.

The number of models is part of the tuple's type, so one model compiles to no loop at all, and
another number is one more cached compilation. With a BigramScorer the row has one more state,
whose keys are the string's first and last words.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.features.bigrams import Bigrams, row_of
from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.hashing import mix, slot_of
from btgdecoder.lm import state
from btgdecoder.lm.model import LanguageModel
from btgdecoder.lm.probing import Tables, expect, extend_key

_JUNCTION_SLOTS = 1 << 14
_JUNCTION = np.dtype([("key", np.uint64), ("score", np.float64)])
_NO_WORD, _MARKER = 2**31, 2**31 + 1  # Beyond any id.


class WeightedModel(NamedTuple):
    tables: Tables
    weight: float
    column: int
    end_id: int
    ids: np.ndarray  # By the search's id for a word.
    junctions: np.ndarray  # What it lately added where two strings met, by their states.


class WeightedBigrams(NamedTuple):
    table: Bigrams
    columns: np.ndarray  # Empty without a BigramScorer.
    weights: np.ndarray


class LanguageModels(NamedTuple):
    models: tuple[WeightedModel, ...]
    bigrams: WeightedBigrams
    target: np.ndarray  # The phrase in hand.
    joined: np.ndarray  # One state, which nothing reads.


def make_language_models(
    models: Sequence[LanguageModel],
    ids: Sequence[np.ndarray],
    columns: np.ndarray,
    weights: np.ndarray,
    phrase_length: int,
    bigrams: WeightedBigrams,
) -> LanguageModels:
    weighted = tuple(
        WeightedModel(
            model.tables,
            float(weights[column]),
            column,
            int(model.end_id),
            own_ids,
            np.zeros(_JUNCTION_SLOTS, _JUNCTION),
        )
        for model, own_ids, column in zip(models, ids, columns.tolist(), strict=True)
    )
    target = np.empty(phrase_length, np.int32)
    return LanguageModels(weighted, bigrams, target, np.empty(1, state.STATE))


def make_states(lms: LanguageModels, strings: int) -> np.ndarray:
    return np.empty((strings, len(lms.models) + bool(len(lms.bigrams.columns))), state.STATE)


@inlined
def expect_phrase(lms: LanguageModels, target: np.ndarray) -> None:
    """Start fetching the n-grams that `score_phrase` may read."""
    for index in range(len(lms.models)):
        model = lms.models[index]
        for last in range(1, len(target)):
            key = np.uint64(model.ids[target[last]])
            for order in range(2, min(last + 1, model.tables.order) + 1):
                key = extend_key(key, model.ids[target[last + 1 - order]])
                expect(model.tables, order, key)


@inlined
def score_phrase(
    lms: LanguageModels, target: np.ndarray, states: np.ndarray, scores: np.ndarray
) -> float:
    """Set the states of some words and each model's score for them, and return the weighted sum."""
    total = 0.0
    for index in range(len(lms.models)):
        model = lms.models[index]
        for position in range(len(target)):
            lms.target[position] = model.ids[target[position]]
        scores[index] = state.score_words(model.tables, lms.target, len(target), states[index])
        total += model.weight * scores[index]
    if len(lms.bigrams.columns):
        states[-1].left_key = target[0] if len(target) else _NO_WORD
        states[-1].right_key = target[-1] if len(target) else _NO_WORD
    return total


@inner
def score_markers(
    lms: LanguageModels, begin: np.ndarray, end: np.ndarray, end_scores: np.ndarray
) -> float:
    """`score_phrase` for <s>, which has no score, and </s>."""
    total = 0.0
    for index in range(len(lms.models)):
        model = lms.models[index]
        state.begin_sentence(model.tables, begin[index])
        lms.target[0] = model.end_id
        end_scores[index] = state.score_words(model.tables, lms.target, 1, end[index])
        total += model.weight * end_scores[index]
    if len(lms.bigrams.columns):
        begin[-1].left_key = begin[-1].right_key = end[-1].left_key = end[-1].right_key = _MARKER
    return total


@inlined
def join(lms: LanguageModels, before: np.ndarray, after: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(lms.models)):
        state.join(lms.models[index].tables, before[index], after[index], out[index])
    if len(lms.bigrams.columns):
        first, last = before[-1].left_key, after[-1].right_key
        out[-1].left_key = after[-1].left_key if first == _NO_WORD else first
        out[-1].right_key = before[-1].right_key if last == _NO_WORD else last


@inlined
def copy_states(lms: LanguageModels, states: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(lms.models)):
        out[index] = states[index]
    if len(lms.bigrams.columns):
        out[-1] = states[-1]


@inlined
def junction_score(lms: LanguageModels, before: np.ndarray, after: np.ndarray) -> float:
    """The weighted change in score where two strings meet."""
    total = lms.models[0].weight * _junction(lms, 0, before, after)
    for index in range(1, len(lms.models)):
        total += lms.models[index].weight * _junction(lms, index, before, after)
    row = _bigram(lms, before, after)
    if row:
        for own, weight in enumerate(lms.bigrams.weights):
            total += weight * lms.bigrams.table.values[row, own]
    return total


@inner
def add_junction_features(
    lms: LanguageModels, before: np.ndarray, after: np.ndarray, features: np.ndarray
) -> None:
    for index in range(len(lms.models)):
        features[lms.models[index].column] += _junction(lms, index, before, after)
    for own, column in enumerate(lms.bigrams.columns):
        features[column] += lms.bigrams.table.values[_bigram(lms, before, after), own]


@inlined
def provisional_score(lms: LanguageModels, states: np.ndarray) -> float:
    """The weighted part of a string's score that words on its left can still change."""
    total = 0.0
    for index in range(len(lms.models)):
        total += lms.models[index].weight * states[index].estimate
    return total


@inlined
def right_key(lms: LanguageModels, states: np.ndarray) -> np.uint64:
    """Strings with equal keys behave alike whatever follows them."""
    key = states[0].right_key
    for index in range(1, len(lms.models)):
        key = mix(key, states[index].right_key)
    return mix(key, states[-1].right_key) if lms.bigrams.table.size[0] else key


@inlined
def both_keys(lms: LanguageModels, states: np.ndarray) -> np.uint64:
    key = right_key(lms, states)
    for index in range(len(lms.models)):
        key = mix(states[index].left_key, key)
    return mix(states[-1].left_key, key) if lms.bigrams.table.size[0] else key


@inlined
def _bigram(lms: LanguageModels, before: np.ndarray, after: np.ndarray) -> int:
    if not lms.bigrams.table.size[0]:
        return 0
    last, first = np.int64(before[-1].right_key), np.int64(after[-1].left_key)
    return row_of(lms.bigrams.table, last, first)  # type: ignore[arg-type]


@inlined
def _junction(lms: LanguageModels, index: int, before: np.ndarray, after: np.ndarray) -> float:
    model, key = lms.models[index], mix(before[index].right_key, after[index].left_key)
    junction = model.junctions[slot_of(key, model.junctions)]
    if junction.key != key:
        junction.key = key
        junction.score = state.join(model.tables, before[index], after[index], lms.joined[0])
    return junction.score
