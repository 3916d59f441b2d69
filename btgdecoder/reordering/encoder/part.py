"""The encoder as the search sees it: a span part (see `blocks.py`).

Some of its scores belong to phrases rather than merges. Besides the kernels of a span part it has

    phrase_scores(part, start, end, target, out)       sets float32 out[score]

which must be added for every phrase of a derivation; `target` holds the model's own word ids.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.reordering.blocks import INVERTED, STRAIGHT, Room
from btgdecoder.reordering.encoder.heads import (
    LONGEST_CHOICE,
    block_logit,
    choice_logit,
    log_sigmoid,
    merge_logits,
)
from btgdecoder.reordering.encoder.network import (
    Network,
    Pass,
    embed,
    encode,
    make_network,
    make_pass,
    parameter_shapes,
)
from btgdecoder.reordering.encoder.products import PANEL, aligned_zeros
from btgdecoder.reordering.encoder.spelling import FEATURES, Speller
from btgdecoder.reordering.model import ReorderingModel

SCORES = (
    "order",
    "tree",
    "inversions",
    "straight_block",
    "inverted_block",
    "phrase_block",
    "word_choice",
)
ORDER, TREE, INVERSIONS, STRAIGHT_BLOCK, INVERTED_BLOCK, PHRASE_BLOCK, WORD_CHOICE = range(7)
_SCORE_COUNT = len(SCORES)

# The tree score of a phrase sums over the orders of its words, this many at a time.
LONGEST_SUM = 7
_HIGHEST_SCORE = 50.0  # Keeps those sums finite.


class Weights(NamedTuple):
    network: Network
    speller: Speller


class Part(NamedTuple):
    network: Network
    spellings: np.ndarray
    sentence: Pass
    block_scores: np.ndarray  # By end and width; width 0 is the span from the sentence's start.
    tree_sums: np.ndarray  # By start and width, over all trees.
    unit_sums: np.ndarray  # Likewise, over trees whose root is not a straight merge.


def load(model: ReorderingModel) -> Weights:
    stored = model.parts["encoder"]
    width = stored["lower_bias"].size // 8
    if width == 0 or width % PANEL:
        raise ValueError(f"the encoder's width is not a multiple of {PANEL}")
    sizes = len(model.source_vocabulary), len(model.target_vocabulary), len(stored["characters"])
    parameters = {}
    for name, shape in parameter_shapes(*sizes, width).items():
        if stored[name].shape != shape:
            raise ValueError(f"encoder.{name} has shape {stored[name].shape}, not {shape}")
        parameters[name] = aligned_zeros(*shape)
        parameters[name][:] = stored[name]
    return Weights(make_network(parameters), Speller(stored["characters"]))


def absent() -> Weights:
    zeros = {
        name: aligned_zeros(*shape) for name, shape in parameter_shapes(0, 0, 0, PANEL).items()
    }
    return Weights(make_network(zeros), Speller(np.zeros(0, np.int32)))


def score_count(weights: Weights) -> int:
    return _SCORE_COUNT


def make_part(weights: Weights, room: Room) -> Part:
    return Part(
        weights.network,
        np.zeros((room.words, FEATURES), np.int32),
        make_pass(weights.network, room.words, 1),
        np.empty((room.words + 1, room.width + 1), np.float32),
        np.empty((room.words, LONGEST_SUM + 1)),
        np.empty((room.words, LONGEST_SUM + 1)),
    )


def read_words(part: Part, weights: Weights, model: ReorderingModel, words: Sequence[str]) -> None:
    part.spellings[: len(words)] = weights.speller(words)


@inner
def read_sentence(part: Part, words: np.ndarray) -> None:
    embed(part.network, words, part.spellings, part.sentence.inputs)
    encode(part.network, part.sentence, len(words), 1)
    heads, gaps, scores = part.network.heads, part.sentence.gaps, part.block_scores
    for end in range(1, len(words) + 1):
        for width in range(min(end, scores.shape[1])):
            start = end - width if width else 0
            scores[end, width] = log_sigmoid(block_logit(heads, gaps, start, end))
        for start in range(end - 1, max(end - LONGEST_SUM, 0) - 1, -1):
            _sum_trees(part, start, end)


@inlined
def _sum_trees(part: Part, start: int, end: int) -> None:
    trees, units = part.tree_sums, part.unit_sums
    straight, unit = 0.0, 1.0 if end - start == 1 else 0.0
    for split in range(start + 1, end):
        _, score = merge_logits(part.network.heads, part.sentence.gaps, start, split, end)
        left = trees[start, split - start]
        straight += left * units[split, end - split]
        unit += left * trees[split, end - split] * np.exp(np.float32(min(score, _HIGHEST_SCORE)))
    trees[start, end - start], units[start, end - start] = straight + unit, unit


@inlined
def block_score(part: Part, start: int, end: int) -> float:
    return part.block_scores[end, end - start if start else 0]


@inlined
def merge_scores(part: Part, start: int, split: int, end: int, out: np.ndarray) -> None:
    order, inversion = merge_logits(part.network.heads, part.sentence.gaps, start, split, end)
    for score in range(_SCORE_COUNT):
        out[STRAIGHT, score] = out[INVERTED, score] = 0
    out[STRAIGHT, ORDER] = log_sigmoid(-order)
    out[INVERTED, ORDER] = out[STRAIGHT, ORDER] + order
    out[INVERTED, TREE] = inversion
    out[INVERTED, INVERSIONS] = 1
    out[STRAIGHT, STRAIGHT_BLOCK] = out[INVERTED, INVERTED_BLOCK] = block_score(part, start, end)


@inner
def phrase_scores(part: Part, start: int, end: int, target: np.ndarray, out: np.ndarray) -> None:
    for score in range(_SCORE_COUNT):
        out[score] = 0
    for first in range(start, end, LONGEST_SUM):
        out[TREE] += np.log(part.tree_sums[first, min(end - first, LONGEST_SUM)])
    out[PHRASE_BLOCK] = block_score(part, start, end)
    if len(target) and end - start <= LONGEST_CHOICE:
        out[WORD_CHOICE] = choice_logit(part.network.heads, part.sentence.gaps, start, end, target)
