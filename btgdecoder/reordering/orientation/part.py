"""The orientation model as the left-to-right search sees it.

It has a row for each phrase in the search's store. Word ids are the model's own.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.kernels import inlined, inner, vectorized
from btgdecoder.kernels.lanes import zero_rows
from btgdecoder.kernels.matmul import aligned_zeros
from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS, ORIENTATIONS
from btgdecoder.reordering.autoencoder.network import VectorTrees, grow_greedy_tree, make_forest
from btgdecoder.reordering.autoencoder.parameters import Network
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
JUMP = "jump"  # The last score's name, and the prefix of the encoder's arrays.
_HIGHEST_ODDS = np.float32(80)  # As a logarithm. A float32 holds no more.


class OrientationParameters(NamedTuple):
    orientations: str
    network: Network
    linear: bool  # The paper's network, which has no jump score either.


class OrientationScratch(NamedTuple):
    network: Network
    floor: np.float32
    rivals: int  # The classes, less one.
    # By class and rival: the rival's output weights less the class's own, and likewise the bias.
    contrasts: np.ndarray
    contrast_bias: np.ndarray
    forest: VectorTrees
    terms: np.ndarray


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
    for name, view in named_views(network, classes, linear).items():
        if np.shape(stored.get(name, 0)) != view.shape:
            raise ValueError(f"{KIND}.{name} should have the shape {view.shape}")
        view[...] = stored[name]
    if linear:
        make_linear(network, classes)
    return OrientationParameters(orientations, network, linear)


def absent() -> OrientationParameters:
    return OrientationParameters("msd", zero_network(1, 1, 1), True)


def score_names(orientations: str, linear: bool) -> tuple[str, ...]:
    return (*ORIENTATION_SETS[orientations], *([] if linear else [JUMP]))


def make_part(parameters: OrientationParameters, capacity: Capacity) -> OrientationScratch:
    classes, rows = len(ORIENTATION_SETS[parameters.orientations]), parameters.network.classifier
    contrasts, contrast_bias = aligned_zeros(classes, 2, HIDDEN), aligned_zeros(classes, 2)
    for own in range(classes):
        for index, rival in enumerate(other for other in range(classes) if other != own):
            contrasts[own, index] = rows[OUTPUT + rival, :HIDDEN] - rows[OUTPUT + own, :HIDDEN]
            contrast_bias[own, index] = rows[OUTPUT_BIAS, rival] - rows[OUTPUT_BIAS, own]
    return OrientationScratch(
        parameters.network,
        hidden_floor(parameters.linear),
        classes - 1,
        contrasts,
        contrast_bias,
        make_forest(capacity.phrase_length, parameters.network.source.dimension),
        zero_rows(2 * capacity.all_phrases, HIDDEN),
    )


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
def _add_side(part: OrientationScratch, row: int, side: int, words: np.ndarray) -> None:
    if len(words):
        autoencoder = part.network.source if side == SOURCE else part.network.target
        root = grow_greedy_tree(autoencoder, part.forest, words, 0)
        vector = part.forest.vectors[root][: autoencoder.dimension]
        add_to_terms(part.network.classifier, part.terms, row, side, vector)
