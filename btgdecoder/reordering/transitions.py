"""All that the stack search asks of reordering, for any combination of models.

A translation is a sequence of *pairs*: phrases at places in the sentence. Its *history* is all that
the scores of its next step depend on. As in `scoring.py`, models are told apart by data.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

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
        ("word_start", np.int32),
        ("word_end", np.int32),
        ("row", np.int32),  # In the neural model.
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


class Neural(NamedTuple):
    column: int  # Of the first orientation's score, or ABSENT.
    jump_column: int
    orientations: np.ndarray  # By relation.
    part: neural.OrientationScratch
    words: np.ndarray  # The sentence, in the model's ids.
    target_ids: np.ndarray  # By the search's id for a word.
    target: np.ndarray
    row_entries: np.ndarray  # 1 + the table entry whose vectors a row holds, or less.


class TransitionModels(NamedTuple):
    weights: np.ndarray
    distance_column: int
    tables: tuple[np.ndarray, ...]  # MOST_TABLES of them, each by entry and column.
    columns: np.ndarray
    reads_blocks: bool
    neural: Neural
    phrase_words: np.ndarray
    pairs: np.ndarray
    histories: np.ndarray
    length: np.ndarray


@inner
def read_sentence(scorer: TransitionModels, length: int) -> None:
    scorer.length[0] = length
    if scorer.neural.column != ABSENT:
        neural.read_sentence(scorer.neural.part, scorer.neural.words[:length])


@inner
def read_pair(
    scorer: TransitionModels, index: int, row: int, phrase: np.record, start: int, end: int
) -> None:
    """Describe a pair. Its vectors go in `row`, which should be the same whenever it recurs."""
    pair = scorer.pairs[index]
    pair.entry, pair.word_start, pair.word_end = phrase.entry, phrase.word_start, phrase.word_end
    pair.start, pair.end, pair.row, pair.has_vectors = start, end, row, False
    pair.key = 0 if scorer.neural.column == ABSENT else index
    for view in range(len(VIEWS)):
        for relation in range(len(RELATIONS)):
            pair.scores[view, relation] = 0.0
    for column in scorer.columns:
        score = _table_score(scorer, column, pair.entry)
        if _is_forward(column):
            pair.key = mix(pair.key, np.uint64(np.float32(score).view(np.uint32)))
        for relation in range(len(RELATIONS)):
            if column.relations >> relation & 1:
                pair.scores[column.viewpoint, relation] += scorer.weights[column.feature] * score


@inlined
def distance_score(scorer: TransitionModels, distance: int) -> float:
    if scorer.distance_column == ABSENT:
        return 0.0
    return -distance * scorer.weights[scorer.distance_column]


@inlined
def span_score(scorer: TransitionModels, start: int, end: int) -> float:
    """The weighted score of translating these words as one phrase."""
    model = scorer.neural
    if model.jump_column == ABSENT:
        return 0.0
    return scorer.weights[model.jump_column] * neural.span_score(model.part, start, end)


@inlined
def jump_score(scorer: TransitionModels, end: int, start: int) -> float:
    """The weighted score that depends only on where one phrase ends and the next starts."""
    model, score = scorer.neural, distance_score(scorer, abs(start - end))
    if model.jump_column != ABSENT:
        score += scorer.weights[model.jump_column] * neural.jump_score(model.part, end, start)
    return score


@inlined
def orientation_score(scorer: TransitionModels, previous: int, index: int) -> float:
    """The weighted score that depends on a history and on the pair that follows it."""
    history, pair = scorer.histories[previous], scorer.pairs[index]
    last = scorer.pairs[history.pair]
    relation = _relation(last.start, last.end, pair)
    score = pair.scores[BACKWARD, relation] + last.scores[FORWARD, relation]
    if scorer.reads_blocks:
        score += pair.scores[BLOCK_BACKWARD, _in_view(BLOCK_BACKWARD, relation, history, pair)]
        score += last.scores[BLOCK_FORWARD, _in_view(BLOCK_FORWARD, relation, history, pair)]
    if scorer.neural.column != ABSENT:
        orientation = scorer.neural.orientations[relation]
        weight = scorer.weights[scorer.neural.column + orientation]
        score += weight * _neural_score(scorer, last, pair, orientation)
    return score


@inner
def add_features(scorer: TransitionModels, previous: int, index: int, features: np.ndarray) -> None:
    """The span, jump and orientation scores of a step, unweighted and apart."""
    history, pair, model = scorer.histories[previous], scorer.pairs[index], scorer.neural
    last = scorer.pairs[history.pair]
    relation = _relation(last.start, last.end, pair)
    if scorer.distance_column != ABSENT:
        features[scorer.distance_column] -= abs(pair.start - last.end)
    for column in scorer.columns:
        if column.relations >> _in_view(column.viewpoint, relation, history, pair) & 1:
            entry = last.entry if _is_forward(column) else pair.entry
            features[column.feature] += _table_score(scorer, column, entry)
    if model.column != ABSENT:
        orientation = model.orientations[relation]
        features[model.column + orientation] += _neural_score(scorer, last, pair, orientation)
    if model.jump_column != ABSENT:
        features[model.jump_column] += neural.jump_score(model.part, last.end, pair.start)
        features[model.jump_column] += neural.span_score(model.part, pair.start, pair.end)


@inlined
def ending_score(scorer: TransitionModels, last: int) -> float:
    """The weighted score of stopping after a history. As in Moses, the classic models have none."""
    column = scorer.neural.jump_column
    return 0.0 if column == ABSENT else scorer.weights[column] * _last_jump(scorer, last)


@inlined
def add_ending_features(scorer: TransitionModels, last: int, features: np.ndarray) -> None:
    if scorer.neural.jump_column != ABSENT:
        features[scorer.neural.jump_column] += _last_jump(scorer, last)


@inner
def estimate(scorer: TransitionModels, entry: int) -> float:
    """A guess at an entry's weighted orientation scores: that it is monotone on both sides."""
    score = 0.0
    for column in scorer.columns:
        if column.relations >> MONOTONE & 1:
            score += scorer.weights[column.feature] * _table_score(scorer, column, entry)
    return score


@inlined
def pending_score(scorer: TransitionModels, index: int, first_free_word: int) -> float:
    """The part of that guess which the next step, if there is one, will settle."""
    if first_free_word == scorer.length[0]:
        return 0.0
    scores = scorer.pairs[index].scores
    return scores[FORWARD, MONOTONE] + scores[BLOCK_FORWARD, MONOTONE]


@inner
def likeliest_arrival(scorer: TransitionModels, start: int) -> float:
    """A guess at the weighted score of the jump to `start`."""
    best = 0.0 if scorer.neural.jump_column == ABSENT else -np.inf
    if scorer.neural.jump_column != ABSENT:
        last_end = min(start + _ARRIVAL_WINDOW, scorer.length[0])
        for end in range(max(start - _ARRIVAL_WINDOW, 0), last_end + 1):
            best = max(best, jump_score(scorer, end, start))
    return best


@inlined
def start_history(scorer: TransitionModels, new: int, empty_pair: int) -> None:
    history = scorer.histories[new]
    history.pair, history.free_before, history.free_after = empty_pair, False, True
    history.block_start = history.block_end = history.blocks_key = 0
    history.below = ABSENT


@inlined
def advance(
    scorer: TransitionModels,
    previous: int,
    index: int,
    new: int,
    free_before: bool,
    free_after: bool,
) -> np.uint64:
    """Write the history that adds a pair to `previous`, and return its recombination key."""
    history, pair = scorer.histories[new], scorer.pairs[index]
    history.pair, history.free_before, history.free_after = index, free_before, free_after
    history.blocks_key = 0
    if scorer.reads_blocks:
        _shift_and_reduce(scorer.histories, history, previous, pair.start, pair.end)
    # Where the pair starts matters only while a phrase could still be swapped with it.
    start = pair.start if free_before and len(scorer.columns) else 0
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
def _table_score(scorer: TransitionModels, column: np.record, entry: int) -> float:
    return scorer.tables[column.table][entry, column.column] if entry >= 0 else 0.0


@inlined
def _last_jump(scorer: TransitionModels, last: int) -> float:
    end = scorer.pairs[scorer.histories[last].pair].end
    return neural.jump_score(scorer.neural.part, end, scorer.length[0])


@inlined
def _neural_score(
    scorer: TransitionModels, last: np.record, pair: np.record, orientation: int
) -> float:
    if not last.has_vectors:
        _compute_vectors(scorer, last)
    if not pair.has_vectors:
        _compute_vectors(scorer, pair)
    return neural.log_probability(scorer.neural.part, last.row, pair.row, orientation)


@inner
def _compute_vectors(scorer: TransitionModels, pair: np.record) -> None:
    """Most pairs are never tried, and a common one's row is left from an earlier sentence."""
    model, length = scorer.neural, pair.word_end - pair.word_start
    pair.has_vectors = True
    if pair.entry >= 0 and model.row_entries[pair.row] == 1 + pair.entry:
        return
    model.row_entries[pair.row] = 1 + pair.entry
    for position in range(length):
        model.target[position] = model.target_ids[scorer.phrase_words[pair.word_start + position]]
    source = model.words[pair.start : pair.end]
    neural.start_phrase(model.part, pair.row, source, model.target[:length])
