"""The encoder as the search sees it: a span part (see `blocks.py`)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.matmul import PANEL, aligned_zeros
from btgdecoder.neural.encoder import (
    EncoderNetwork,
    Pass,
    embed,
    encode,
    make_network,
    make_pass,
    parameter_shapes,
)
from btgdecoder.neural.heads import (
    LONGEST_CHOICE,
    choice_logit,
    inversion_score,
)
from btgdecoder.neural.spelling import FEATURES, Speller
from btgdecoder.reordering.block_parts import Room
from btgdecoder.storage.model_file import ModelFile

SCORES = ("tree", "inversions", "word_choice")
TREE, INVERSIONS, WORD_CHOICE = range(3)

# The tree score of a phrase sums over the orders of its words, this many at a time.
LONGEST_SUM = 7
_HIGHEST_SCORE = np.float32(50)  # Keeps those sums finite.


class EncoderParameters(NamedTuple):
    network: EncoderNetwork
    speller: Speller


class EncoderScratch(NamedTuple):
    network: EncoderNetwork
    spellings: np.ndarray
    sentence: Pass
    tree_sums: np.ndarray  # By start and width, over all trees.
    unit_sums: np.ndarray  # Likewise, over trees whose root is not a straight merge.


def load(model: ModelFile) -> EncoderParameters:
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
    return EncoderParameters(make_network(parameters), Speller(stored["characters"]))


def absent() -> EncoderParameters:
    zeros = {
        name: aligned_zeros(*shape) for name, shape in parameter_shapes(0, 0, 0, PANEL).items()
    }
    return EncoderParameters(make_network(zeros), Speller(np.zeros(0, np.int32)))


def score_count(weights: EncoderParameters) -> int:
    return len(SCORES)


def make_part(weights: EncoderParameters, room: Room) -> EncoderScratch:
    return EncoderScratch(
        weights.network,
        np.zeros((room.words, FEATURES), np.int32),
        make_pass(weights.network, room.words, 1),
        np.empty((room.words, LONGEST_SUM + 1)),
        np.empty((room.words, LONGEST_SUM + 1)),
    )


def read_words(
    part: EncoderScratch, weights: EncoderParameters, model: ModelFile, words: Sequence[str]
) -> None:
    part.spellings[: len(words)] = weights.speller(words)


@inner
def read_sentence(part: EncoderScratch, words: np.ndarray) -> None:
    embed(part.network, words, part.spellings, part.sentence.inputs)
    encode(part.network, part.sentence, len(words), 1)
    for end in range(1, len(words) + 1):
        for start in range(end - 1, max(end - LONGEST_SUM, 0) - 1, -1):
            _sum_trees(part, start, end)


@inlined
def _sum_trees(part: EncoderScratch, start: int, end: int) -> None:
    trees, units = part.tree_sums, part.unit_sums
    straight, unit = 0.0, 1.0 if end - start == 1 else 0.0
    for split in range(start + 1, end):
        score = inversion_score(part.network.heads, part.sentence.gaps, start, split, end)
        left = trees[start, split - start]
        straight += left * units[split, end - split]
        unit += left * trees[split, end - split] * np.exp(np.minimum(score, _HIGHEST_SCORE))
    trees[start, end - start], units[start, end - start] = straight + unit, unit


@inlined
def merge_scores(part: EncoderScratch, start: int, split: int, end: int, out: np.ndarray) -> None:
    heads, gaps = part.network.heads, part.sentence.gaps
    out[STRAIGHT, TREE] = out[STRAIGHT, INVERSIONS] = out[STRAIGHT, WORD_CHOICE] = 0
    out[INVERTED, TREE] = inversion_score(heads, gaps, start, split, end)
    out[INVERTED, INVERSIONS], out[INVERTED, WORD_CHOICE] = 1, 0


@inner
def phrase_scores(
    part: EncoderScratch, start: int, end: int, target: np.ndarray, out: np.ndarray
) -> None:
    out[TREE] = out[INVERSIONS] = out[WORD_CHOICE] = 0
    for first in range(start, end, LONGEST_SUM):
        out[TREE] += np.log(part.tree_sums[first, min(end - first, LONGEST_SUM)])
    if len(target) and end - start <= LONGEST_CHOICE:
        out[WORD_CHOICE] = choice_logit(part.network.heads, part.sentence.gaps, start, end, target)
