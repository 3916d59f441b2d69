"""The orientation model as the left-to-right search sees it.

It is loaded and given room as the parts in `reordering/blocks.py` are, with a row for each of
`Room.blocks` pairs. Word ids are the model's own. Without an encoder, jumps and spans score 0.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner, vectorized
from btgdecoder.kernels.lanes import zero_rows
from btgdecoder.kernels.matmul import PANEL, aligned_zeros
from btgdecoder.neural import encoder, jumps
from btgdecoder.neural.spelling import FEATURES, Speller
from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS
from btgdecoder.reordering.autoencoder.network import VectorTrees, grow_greedy_tree, make_forest
from btgdecoder.reordering.autoencoder.parameters import Network
from btgdecoder.reordering.block_parts import Room
from btgdecoder.reordering.orientation.network import (
    CURRENT,
    HIDDEN,
    OUTPUT,
    OUTPUT_BIAS,
    PREVIOUS,
    SOURCE,
    TARGET,
    add_to_terms,
    hidden_floor,
    make_linear,
    named_views,
    reset_terms,
    zero_network,
)
from btgdecoder.storage.model_file import ModelFile

KIND = "orientation"
ORIENTATIONS = ("msd", "leftright")
JUMP = "jump"  # The last score's name, and the prefix of the encoder's arrays.
_HIGHEST_ODDS = np.float32(80)  # As a logarithm. A float32 holds no more.


class OrientationParameters(NamedTuple):
    orientations: str
    network: Network
    linear: bool  # The paper's network, which has no encoder either.
    encoder: encoder.EncoderNetwork
    speller: Speller


class OrientationScratch(NamedTuple):
    network: Network
    floor: np.float32
    rivals: int  # The classes, less one.
    # By class and rival: the rival's output weights less the class's own, and likewise the bias.
    contrasts: np.ndarray
    contrast_bias: np.ndarray
    forest: VectorTrees
    terms: np.ndarray
    has_jumps: bool
    encoder: encoder.EncoderNetwork
    spellings: np.ndarray
    sentence: encoder.Pass
    moves: np.ndarray


def load(model: ModelFile) -> OrientationParameters:
    stored, linear = model.parts[KIND], model.architecture == "paper"
    by_scores = {score_names(name, linear): name for name in ORIENTATIONS}
    orientations = by_scores.get(tuple(model.scores))
    if orientations is None:
        raise ValueError("its scores are not those of an orientation model")
    classes, words = len(ORIENTATION_SETS[orientations]), len(model.source_vocabulary)
    dimension = np.size(stored.get("source_encoder_bias", ()))
    if dimension == 0 or np.shape(stored.get("source_encoder", ())) != (2 * dimension, dimension):
        raise ValueError("the autoencoder's layers do not fit together")
    network = zero_network(dimension, words + 1, len(model.target_vocabulary) + 1)
    _fill(named_views(network, classes, linear), stored, "")
    if linear:
        make_linear(network, classes)
        return absent()._replace(orientations=orientations, network=network)

    width = np.size(stored.get(f"{JUMP}_lower_bias", ())) // 8
    if width == 0 or width % PANEL or f"{JUMP}_characters" not in stored:
        raise ValueError("the encoder's layers do not fit together")
    characters = stored[f"{JUMP}_characters"]
    parameters = _zero_encoder(words, len(characters), width)
    _fill(parameters, stored, f"{JUMP}_")
    return OrientationParameters(
        orientations, network, False, encoder.make_network(parameters), Speller(characters)
    )


def absent() -> OrientationParameters:
    nothing = encoder.make_network(_zero_encoder(0, 0, PANEL))
    return OrientationParameters(
        "msd", zero_network(1, 1, 1), True, nothing, Speller(np.zeros(0, np.int32))
    )


def score_names(orientations: str, linear: bool) -> tuple[str, ...]:
    return (*ORIENTATION_SETS[orientations], *([] if linear else [JUMP]))


def orientation_set(weights: OrientationParameters) -> str:
    return weights.orientations


def has_jumps(weights: OrientationParameters) -> bool:
    return not weights.linear


def make_part(weights: OrientationParameters, room: Room) -> OrientationScratch:
    classes, rows = len(ORIENTATION_SETS[weights.orientations]), weights.network.classifier
    contrasts, contrast_bias = aligned_zeros(classes, 2, HIDDEN), aligned_zeros(classes, 2)
    for own in range(classes):
        for index, rival in enumerate(other for other in range(classes) if other != own):
            contrasts[own, index] = rows[OUTPUT + rival, :HIDDEN] - rows[OUTPUT + own, :HIDDEN]
            contrast_bias[own, index] = rows[OUTPUT_BIAS, rival] - rows[OUTPUT_BIAS, own]
    words = room.words if has_jumps(weights) else 1
    return OrientationScratch(
        weights.network,
        hidden_floor(weights.linear),
        classes - 1,
        contrasts,
        contrast_bias,
        make_forest(room.phrase_words, weights.network.source.dimension),
        zero_rows(2 * room.blocks, HIDDEN),
        has_jumps(weights),
        weights.encoder,
        np.zeros((words, FEATURES), np.int32),
        encoder.make_pass(weights.encoder, words, 1),
        jumps.make_tables(words),
    )


def read_words(
    part: OrientationScratch, weights: OrientationParameters, model: ModelFile, words: Sequence[str]
) -> None:
    """Store what the encoder needs of the spellings, before `read_sentence`."""
    if has_jumps(weights):
        part.spellings[: len(words)] = weights.speller(words)


@inner
def read_sentence(part: OrientationScratch, words: np.ndarray) -> None:
    if not part.has_jumps:
        return
    encoder.embed(part.encoder, words, part.spellings, part.sentence.inputs)
    encoder.encode(part.encoder, part.sentence, len(words), 1)
    gaps = part.sentence.gaps[: len(words) + 1]
    for table in range(len(part.moves)):
        for gap in range(len(gaps)):
            jumps.fill_moves(part.encoder.heads, gaps, part.moves, table, gap)


@inner
def start_phrase(
    part: OrientationScratch, row: int, source: np.ndarray, target: np.ndarray
) -> None:
    """Store a pair in `row`, for any sentence. With no source, it is the sentence's start."""
    reset_terms(part.network.classifier, part.terms, row, len(source) == 0)
    _add_side(part, row, SOURCE, source)
    _add_side(part, row, TARGET, target)


@vectorized
def log_probability(
    part: OrientationScratch, previous_row: int, row: int, orientation: int
) -> float:
    previous, current = part.terms[2 * previous_row + PREVIOUS], part.terms[2 * row + CURRENT]
    contrasts, floor = part.contrasts[orientation], part.floor
    first, second = part.contrast_bias[orientation, 0], part.contrast_bias[orientation, 1]
    for unit in range(HIDDEN):
        hidden = max(previous[unit] + current[unit], floor)
        first += hidden * contrasts[0, unit]
        second += hidden * contrasts[1, unit]
    odds = np.float32(1) + np.exp(min(first, _HIGHEST_ODDS))
    if part.rivals > 1:
        odds += np.exp(min(second, _HIGHEST_ODDS))
    return -np.float64(np.log(odds))


@inlined
def jump_score(part: OrientationScratch, end: int, start: int) -> float:
    """ln P(the next phrase starts at `start`, given that one ended at `end`).

    With the sentence's length for `start`, it is ln P(no phrase follows).
    """
    return jumps.move_score(part.moves, jumps.JUMPS, end, start - end) if part.has_jumps else 0.0


@inlined
def span_score(part: OrientationScratch, start: int, end: int) -> float:
    """ln P(a phrase ends at `end`, given that it starts at `start`)."""
    return jumps.move_score(part.moves, jumps.SPANS, start, end - start) if part.has_jumps else 0.0


@inlined
def _add_side(part: OrientationScratch, row: int, side: int, words: np.ndarray) -> None:
    if len(words):
        autoencoder = part.network.source if side == SOURCE else part.network.target
        root = grow_greedy_tree(autoencoder, part.forest, words, 0)
        vector = part.forest.vectors[root][: autoencoder.dimension]
        add_to_terms(part.network.classifier, part.terms, row, side, vector)


def _zero_encoder(words: int, characters: int, width: int) -> dict[str, np.ndarray]:
    shapes = jumps.parameter_shapes(words, characters, width)
    return {name: aligned_zeros(*shape) for name, shape in shapes.items()}


def _fill(views: Mapping[str, np.ndarray], stored: Mapping[str, np.ndarray], prefix: str) -> None:
    for name, view in views.items():
        if np.shape(stored.get(prefix + name, 0)) != view.shape:
            raise ValueError(f"{KIND}.{prefix}{name} should have the shape {view.shape}")
        view[...] = stored[prefix + name]
