"""All that the stack search asks of reordering, for any combination of models.

A translation is a sequence of options, each of which is a *pair* here. Its *history* is all that
the scores of its next step depend on. As in `blocks.py`, models are told apart by data.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.options import Options, target_of
from btgdecoder.features.orders import LONGEST_JUMP
from btgdecoder.features.word_map import WordMap, own_ids
from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.hashing import mix
from btgdecoder.reordering.orientation import part as neural

ABSENT = -1
MOST_TABLES = 4
_ARRIVAL_WINDOW = 6

# How a phrase lies to the one before it. Each orientation of any set is some of these.
RELATIONS = MONOTONE, SWAP, FAR_LEFT, FAR_RIGHT = 0, 1, 2, 3
# What is compared: the two phrases, a phrase and the block before it, or a phrase and what may
# become the block after it. A backward score is the later phrase's, a forward score the earlier's.
VIEWS = BACKWARD, FORWARD, BLOCK_BACKWARD, BLOCK_FORWARD = 0, 1, 2, 3

# One score of a lexicalized table. `relations` has a bit for each that it applies to.
COLUMN = np.dtype(
    [(name, np.int32) for name in ("table", "column", "feature", "viewpoint", "relations")]
)
PAIR = np.dtype(
    [
        ("scores", np.float64, (len(VIEWS), len(RELATIONS))),  # Of all the tables, weighted.
        ("key", np.uint64),  # Of what the next step reads of it.
        ("entry", np.int64),  # In the phrase table, or negative.
        ("start", np.int32),
        ("end", np.int32),
        ("row", np.int32),  # In the neural model: the number of its phrase.
        ("has_vectors", np.bool_),
    ],
    align=True,
)
HISTORY = np.dtype(
    [
        ("blocks_key", np.uint64),
        ("pair", np.int32),
        # The top of the shift-reduce stack of blocks, and the history whose top lies below it.
        ("block_start", np.int32),
        ("block_end", np.int32),
        ("below", np.int32),
        # Whether the source words on either side of the pair are still untranslated.
        ("free_before", np.bool_),
        ("free_after", np.bool_),
    ],
    align=True,
)


class JumpScores(NamedTuple):
    values: np.ndarray  # As the JumpScorers wrote them.
    columns: np.ndarray


class Neural(NamedTuple):
    column: int  # Of the first orientation's score, or ABSENT.
    orientations: np.ndarray  # By relation.
    part: neural.OrientationScratch
    words: WordMap
    row_entries: np.ndarray  # 1 + the table entry whose vectors a row holds, or less.


class TransitionModels(NamedTuple):
    weights: np.ndarray
    distance_column: int
    jumps: JumpScores
    tables: tuple[np.ndarray, ...]  # MOST_TABLES of them, each by entry and column.
    columns: np.ndarray
    reads_blocks: bool
    neural: Neural
    options: Options
    pairs: np.ndarray  # By option.
    histories: np.ndarray
    length: np.ndarray


@inner
def read_pair(models: TransitionModels, index: int) -> None:
    pair, option = models.pairs[index], models.options.rows[index]
    pair.entry, pair.start, pair.end = option.entry, option.start, option.end
    pair.row, pair.has_vectors = option.phrase, False
    pair.key = 0 if models.neural.column == ABSENT else index
    for view in range(len(VIEWS)):
        for relation in range(len(RELATIONS)):
            pair.scores[view, relation] = 0.0
    for column in models.columns:
        score = _table_score(models, column, pair.entry)
        if _is_forward(column):
            pair.key = mix(pair.key, np.uint64(np.float32(score).view(np.uint32)))
        for relation in range(len(RELATIONS)):
            if column.relations >> relation & 1:
                pair.scores[column.viewpoint, relation] += models.weights[column.feature] * score


@inlined
def distance_score(models: TransitionModels, distance: int) -> float:
    if models.distance_column == ABSENT:
        return 0.0
    return -distance * models.weights[models.distance_column]


@inlined
def jump_score(models: TransitionModels, end: int, start: int) -> float:
    """The weighted score that depends only on where one phrase ends and the next starts."""
    return distance_score(models, abs(start - end)) + _tabled_jump(models, end, start)


@inlined
def _tabled_jump(models: TransitionModels, end: int, start: int) -> float:
    score = 0.0
    for own, column in enumerate(models.jumps.columns):
        score += models.weights[column] * models.jumps.values[own, end, LONGEST_JUMP + start - end]
    return score


@inlined
def _add_jump_features(
    models: TransitionModels, end: int, start: int, features: np.ndarray
) -> None:
    for own, column in enumerate(models.jumps.columns):
        features[column] += models.jumps.values[own, end, LONGEST_JUMP + start - end]


@inlined
def orientation_score(models: TransitionModels, previous: int, index: int) -> float:
    """The weighted score that depends on a history and on the pair that follows it."""
    history, pair = models.histories[previous], models.pairs[index]
    last = models.pairs[history.pair]
    relation = _relation(last.start, last.end, pair)
    score = pair.scores[BACKWARD, relation] + last.scores[FORWARD, relation]
    if models.reads_blocks:
        score += pair.scores[BLOCK_BACKWARD, _in_view(BLOCK_BACKWARD, relation, history, pair)]
        score += last.scores[BLOCK_FORWARD, _in_view(BLOCK_FORWARD, relation, history, pair)]
    if models.neural.column != ABSENT:
        orientation = models.neural.orientations[relation]
        weight = models.weights[models.neural.column + orientation]
        score += weight * _neural_score(models, history.pair, index, orientation)
    return score


@inner
def add_features(models: TransitionModels, previous: int, index: int, features: np.ndarray) -> None:
    """The jump and orientation scores of a step, unweighted and apart."""
    history, pair, model = models.histories[previous], models.pairs[index], models.neural
    last = models.pairs[history.pair]
    relation = _relation(last.start, last.end, pair)
    if models.distance_column != ABSENT:
        features[models.distance_column] -= abs(pair.start - last.end)
    for column in models.columns:
        if column.relations >> _in_view(column.viewpoint, relation, history, pair) & 1:
            entry = last.entry if _is_forward(column) else pair.entry
            features[column.feature] += _table_score(models, column, entry)
    if model.column != ABSENT:
        orientation = model.orientations[relation]
        features[model.column + orientation] += _neural_score(
            models, history.pair, index, orientation
        )
    _add_jump_features(models, last.end, pair.start, features)


@inlined
def ending_score(models: TransitionModels, last: int) -> float:
    """The weighted score of stopping after a history. As in Moses, the classic models have none."""
    return _tabled_jump(models, models.pairs[models.histories[last].pair].end, models.length[0])


@inlined
def add_ending_features(models: TransitionModels, last: int, features: np.ndarray) -> None:
    end = models.pairs[models.histories[last].pair].end
    _add_jump_features(models, end, models.length[0], features)


@inner
def estimate(models: TransitionModels, entry: int) -> float:
    """A guess at an entry's weighted orientation scores: that it is monotone on both sides."""
    score = 0.0
    for column in models.columns:
        if column.relations >> MONOTONE & 1:
            score += models.weights[column.feature] * _table_score(models, column, entry)
    return score


@inlined
def pending_score(models: TransitionModels, index: int, first_free_word: int) -> float:
    """The part of that guess which the next step, if there is one, will settle."""
    if first_free_word == models.length[0]:
        return 0.0
    scores = models.pairs[index].scores
    return scores[FORWARD, MONOTONE] + scores[BLOCK_FORWARD, MONOTONE]


@inner
def likeliest_arrival(models: TransitionModels, start: int) -> float:
    """A guess at the weighted score of the jump to `start`."""
    if len(models.jumps.columns) == 0:
        return 0.0
    best, last_end = -np.inf, min(start + _ARRIVAL_WINDOW, models.length[0])
    for end in range(max(start - _ARRIVAL_WINDOW, 0), last_end + 1):
        best = max(best, jump_score(models, end, start))
    return best


@inlined
def start_history(models: TransitionModels, new: int, empty_pair: int) -> None:
    history = models.histories[new]
    history.pair, history.free_before, history.free_after = empty_pair, False, True
    history.block_start = history.block_end = history.blocks_key = 0
    history.below = ABSENT


@inlined
def advance(
    models: TransitionModels,
    previous: int,
    index: int,
    new: int,
    free_before: bool,
    free_after: bool,
) -> np.uint64:
    """Write the history that adds a pair to `previous`, and return its recombination key."""
    history, pair = models.histories[new], models.pairs[index]
    history.pair, history.free_before, history.free_after = index, free_before, free_after
    history.blocks_key = 0
    if models.reads_blocks:
        _shift_and_reduce(models.histories, history, previous, pair.start, pair.end)
    # Where the pair starts matters only while a phrase could still be swapped with it.
    start = pair.start if free_before and len(models.columns) else 0
    return mix(mix(pair.key, history.blocks_key), start)


@inlined
def _shift_and_reduce(
    histories: np.ndarray, new: np.record, below: int, start: int, end: int
) -> None:
    """Join a span to the blocks before it while they are adjacent (Galley and Manning, 2008)."""
    while below != ABSENT:
        top = histories[below]
        if start != top.block_end and end != top.block_start:
            break
        start, end, below = min(start, top.block_start), max(end, top.block_end), top.below
    new.block_start, new.block_end, new.below = start, end, below
    new.blocks_key = mix(start, end)
    if below != ABSENT:
        new.blocks_key = mix(new.blocks_key, histories[below].blocks_key)


@inlined
def _relation(start: int, end: int, pair: np.record) -> int:
    """How a pair lies to the span before it."""
    if pair.start >= end:
        return MONOTONE if pair.start == end else FAR_RIGHT
    return SWAP if pair.end == start else FAR_LEFT


@inlined
def _in_view(view: int, relation: int, history: np.record, pair: np.record) -> int:
    """The relation of two phrases, as a view takes it."""
    if view == BLOCK_BACKWARD:
        return _relation(history.block_start, history.block_end, pair)
    # The next block is not known yet. As in Moses, it is taken to fill the words in between.
    if view == BLOCK_FORWARD and relation == FAR_RIGHT and history.free_after:
        return MONOTONE
    if view == BLOCK_FORWARD and relation == FAR_LEFT and history.free_before:
        return SWAP
    return relation


@inlined
def _is_forward(column: np.record) -> bool:
    return column.viewpoint == FORWARD or column.viewpoint == BLOCK_FORWARD  # noqa: SIM109


@inlined
def _table_score(models: TransitionModels, column: np.record, entry: int) -> float:
    return models.tables[column.table][entry, column.column] if entry >= 0 else 0.0


@inlined
def _neural_score(models: TransitionModels, last: int, index: int, orientation: int) -> float:
    before, pair = models.pairs[last], models.pairs[index]
    if not before.has_vectors:
        _compute_vectors(models, last)
    if not pair.has_vectors:
        _compute_vectors(models, index)
    return neural.log_probability(models.neural.part, before.row, pair.row, orientation)


@inner
def _compute_vectors(models: TransitionModels, index: int) -> None:
    """Most pairs are never tried, and a common one's row is left from an earlier sentence."""
    model, pair = models.neural, models.pairs[index]
    pair.has_vectors = True
    if pair.entry >= 0 and model.row_entries[pair.row] == 1 + pair.entry:
        return
    model.row_entries[pair.row] = 1 + pair.entry
    target = own_ids(model.words, target_of(models.options, index))
    neural.start_phrase(model.part, pair.row, model.words.source[pair.start : pair.end], target)
