"""The encoder's three losses, and their gradients as far back as the gap vectors."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.neural import heads as layout
from btgdecoder.neural.heads import LONGEST, UNITS, ZERO, Heads
from btgdecoder.neural.supervision.alignment_index import (
    AlignmentIndex,
    find_blocks,
    sum_crossings,
)
from btgdecoder.neural.supervision.choices import RIVALS, Choices
from btgdecoder.neural.training.tally import (
    BLOCK,
    CHOICE,
    CORRECT,
    EXAMPLES,
    ORDER,
    TREE,
    classify,
    count,
    make_tally,
)
from btgdecoder.neural.training.trees import EVERY, RIGHT, TreeChart, make_forest, tree_loss

_BLOCK_WEIGHT = 0.5
_CHOICE_WEIGHT = 0.75
_HOPELESS = 500.0  # Beyond this tree loss, probabilities near the limits of a float64.
_NEGLIGIBLE = 3e-4  # Most merges have a smaller gradient, and skipping them saves most of the time.


class LossScratch(NamedTuple):
    """Arrays over merges are indexed [start, end, split]."""

    blocks: np.ndarray
    crossings: np.ndarray
    inversion_scores: np.ndarray
    forest: TreeChart
    hidden: np.ndarray
    hidden_gradient: np.ndarray
    tally: np.ndarray


class Scored(NamedTuple):
    """Heads and gap vectors, or the gradient of the loss by them."""

    heads: Heads
    gaps: np.ndarray


def make_workspace(length: int) -> LossScratch:
    spans, merges = (length + 1,) * 2, (length + 1,) * 3
    return LossScratch(
        np.zeros(spans, np.bool_),
        np.zeros(spans, np.int64),
        np.zeros(merges, np.float32),
        make_forest(length),
        np.zeros(UNITS, np.float32),
        np.zeros(UNITS, np.float32),
        make_tally(),
    )


@inner
def add_reordering_losses(
    work: LossScratch,
    values: Scored,
    gradient: Scored,
    evidence: AlignmentIndex,
    offsets: np.ndarray,
) -> None:
    """For the sentences that start at `offsets` in the corpus."""
    length = len(values.gaps) // len(offsets) - 1
    for sentence in range(len(offsets)):
        rows = slice(sentence * (length + 1), (sentence + 1) * (length + 1))
        own = Scored(values.heads, values.gaps[rows])
        own_gradient = Scored(gradient.heads, gradient.gaps[rows])
        find_blocks(evidence, offsets[sentence], length, work.blocks)
        sum_crossings(evidence, offsets[sentence], length, work.crossings)
        _add_block_loss(work, own, own_gradient, length)
        _add_tree_loss(work, own, own_gradient, length)


@inner
def _add_block_loss(work: LossScratch, values: Scored, gradient: Scored, length: int) -> None:
    for start in range(length):
        for end in range(start + 1, length + 1):
            logit = layout.block_logit(values.heads, values.gaps, start, end)
            truth = work.blocks[start, end]
            slope = classify(work.tally[BLOCK], logit, truth, _BLOCK_WEIGHT / (end - start))
            if abs(slope) > _NEGLIGIBLE:
                _block_backward(work, values, gradient, start, end, slope)


@inner
def _add_tree_loss(work: LossScratch, values: Scored, gradient: Scored, length: int) -> None:
    for start in range(length):
        for end in range(start + 2, length + 1):
            for split in range(start + 1, end):
                score = layout.inversion_score(values.heads, values.gaps, start, split, end)
                work.inversion_scores[start, end, split] = score
    loss = tree_loss(work.forest, work.inversion_scores, work.crossings, length)
    if not loss < _HOPELESS:
        return
    count(work.tally[TREE], loss, length)
    for split in range(1, length):
        expected, true = work.forest.splits[EVERY, split], work.forest.splits[RIGHT, split]
        work.tally[ORDER, int(true > 0.5), EXAMPLES] += 1
        work.tally[ORDER, int(true > 0.5), CORRECT] += (expected > 0.5) == (true > 0.5)
    for start in range(length):
        for end in range(start + 2, length + 1):
            for split in range(start + 1, end):
                slope = np.float32(work.forest.gradient[start, end, split])
                if abs(slope) > _NEGLIGIBLE:
                    _merge_backward(work, values, gradient, start, split, end, slope)


@inner
def add_choice_loss(
    work: LossScratch,
    values: Scored,
    gradient: Scored,
    choices: Choices,
    target_words: np.ndarray,
    length: int,
) -> None:
    heads, hidden, below = values.heads, work.hidden, work.hidden_gradient
    for example in range(len(choices.starts)):
        start = choices.sentences[example] * (length + 1) + choices.starts[example]
        end = start + choices.ends[example] - choices.starts[example]
        for unit in range(UNITS):
            hidden[unit], below[unit] = layout.phrase_unit(heads, values.gaps, start, end, unit), 0
        for rival in range(RIVALS + 1):
            first, last = choices.target_starts[example, rival], choices.target_ends[example, rival]
            target = target_words[first:last]
            logit = layout.choice_logit(heads, values.gaps, start, end, target)
            logit -= np.float32(math.log(RIVALS))
            slope = classify(work.tally[CHOICE], logit, rival == 0, _CHOICE_WEIGHT)
            _target_backward(work, heads, gradient.heads, target[0], layout.FIRST, slope)
            _target_backward(work, heads, gradient.heads, target[-1], layout.LAST, slope)
            for word in target:
                _target_backward(work, heads, gradient.heads, word, layout.ANYWHERE, slope)
        _add(gradient.gaps[start][layout.PHRASE_START :], below)
        _add(gradient.gaps[end][layout.PHRASE_END :], below)
        _add(gradient.heads.lengths[layout.PHRASE, end - start], below)


@inlined
def _block_backward(
    work: LossScratch, values: Scored, gradient: Scored, start: int, end: int, slope: np.float32
) -> None:
    hidden, below = work.hidden, work.hidden_gradient
    for unit in range(UNITS):
        hidden[unit], below[unit] = (
            layout.block_unit(values.heads, values.gaps, start, end, unit),
            0,
        )
    _output_backward(work, values.heads, gradient.heads, layout.IS_BLOCK, slope)
    _rectify(below, hidden)
    _add(gradient.gaps[start][layout.BLOCK_START :], below)
    _add(gradient.gaps[end][layout.BLOCK_END :], below)
    _add(gradient.heads.lengths[layout.BLOCK, min(end - start, LONGEST)], below)


@inlined
def _merge_backward(
    work: LossScratch,
    values: Scored,
    gradient: Scored,
    start: int,
    split: int,
    end: int,
    slope: np.float32,
) -> None:
    hidden, below = work.hidden, work.hidden_gradient
    for unit in range(UNITS):
        hidden[unit] = layout.merge_unit(values.heads, values.gaps, start, split, end, unit)
        below[unit] = 0
    _output_backward(work, values.heads, gradient.heads, layout.INVERSION, slope)
    _rectify(below, hidden)
    _add(gradient.gaps[start][layout.MERGE_START :], below)
    _add(gradient.gaps[split][layout.MERGE_SPLIT :], below)
    _add(gradient.gaps[end][layout.MERGE_END :], below)
    _add(gradient.heads.lengths[layout.LEFT, min(split - start, LONGEST)], below)
    _add(gradient.heads.lengths[layout.RIGHT, min(end - split, LONGEST)], below)


@inlined
def _output_backward(
    work: LossScratch, heads: Heads, gradient: Heads, output: int, slope: np.float32
) -> None:
    gradient.output_bias[output] += slope
    _add_scaled(gradient.outputs[output], work.hidden, slope)
    _add_scaled(work.hidden_gradient, heads.outputs[output], slope)


@inlined
def _target_backward(
    work: LossScratch, heads: Heads, gradient: Heads, word: int, place: int, slope: np.float32
) -> None:
    _add_scaled(gradient.targets[word, place], work.hidden, slope)
    _add_scaled(work.hidden_gradient, heads.targets[word, place], slope)


@inlined
def _rectify(gradient: np.ndarray, hidden: np.ndarray) -> None:
    for unit in range(UNITS):
        gradient[unit] = gradient[unit] if hidden[unit] > 0 else ZERO


@inlined
def _add(total: np.ndarray, vector: np.ndarray) -> None:
    for unit in range(UNITS):
        total[unit] += vector[unit]


@inlined
def _add_scaled(total: np.ndarray, vector: np.ndarray, factor: np.float32) -> None:
    for unit in range(UNITS):
        total[unit] += factor * vector[unit]
