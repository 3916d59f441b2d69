"""The encoder's parameters, and its pass from words to gap vectors.

Word vectors feed two bidirectional LSTM layers. A gap's state is the forward state of the word
before it beside the backward state of the word after it, summed over the layers.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.kernels.matmul import add_product, aligned_zeros, to_panels
from btgdecoder.neural.heads import GAP_WIDTH, LONGEST, UNITS, Heads
from btgdecoder.neural.lstm import (
    BACKWARD,
    FORWARD,
    Activations,
    Arrange,
    Layer,
    fill_rows,
    layer_shapes,
    make_activations,
    make_layer,
    run_layer,
)
from btgdecoder.neural.spelling import FEATURES, spelling_rows

# What every word is multiplied by. A trained model has them quantized, for speed.
MATRICES = "lower_input", "lower_recurrent", "upper_input", "upper_recurrent", "projection"


class EncoderNetwork(NamedTuple):
    words: np.ndarray
    spellings: np.ndarray
    lower: Layer
    upper: Layer
    projection: np.ndarray  # As panels.
    projection_bias: np.ndarray
    heads: Heads


class Pass(NamedTuple):
    """All that is computed for a batch of sentences of one length."""

    inputs: np.ndarray  # Rows as in `lstm`.
    lower: Activations
    middle: np.ndarray  # The upper layer's inputs.
    upper: Activations
    gap_states: np.ndarray  # Row `sentence * (length + 1) + gap`.
    gaps: np.ndarray  # Likewise.


def parameter_shapes(
    source_words: int, target_words: int | None, characters: int, width: int, word_width: int = 64
) -> dict[str, tuple[int, ...]]:
    """`target_words` is None for a network that reads none."""
    return {
        "words": (source_words + 1, word_width),
        "spellings": (spelling_rows(characters), word_width),
        **layer_shapes("lower", word_width, width),
        **layer_shapes("upper", 2 * width, width),
        "projection": (2 * width, GAP_WIDTH),
        "projection_bias": (GAP_WIDTH,),
        "lengths": (4, LONGEST + 1, UNITS),
        "outputs": (2, UNITS),
        "output_bias": (2,),
        "targets": (0 if target_words is None else target_words + 1, 3, UNITS),
    }


def make_network(
    parameters: Mapping[str, np.ndarray], arrange: Arrange = to_panels
) -> EncoderNetwork:
    return EncoderNetwork(
        parameters["words"],
        parameters["spellings"],
        make_layer(parameters, "lower", arrange),
        make_layer(parameters, "upper", arrange),
        arrange(parameters["projection"]),
        parameters["projection_bias"],
        Heads(*(parameters[name] for name in Heads._fields)),
    )


def make_pass(network: EncoderNetwork, length: int, batch: int) -> Pass:
    width = network.lower.bias.shape[1] // 4
    return Pass(
        aligned_zeros(length * batch, network.words.shape[1]),
        make_activations(width, length, batch),
        aligned_zeros(length * batch, 2 * width),
        make_activations(width, length, batch),
        aligned_zeros((length + 1) * batch, 2 * width),
        aligned_zeros((length + 1) * batch, len(network.projection_bias)),
    )


@inner
def embed(
    network: EncoderNetwork, words: np.ndarray, spellings: np.ndarray, inputs: np.ndarray
) -> None:
    for row in range(len(words)):
        for unit in range(inputs.shape[1]):
            inputs[row, unit] = network.words[words[row], unit]
        for feature in range(FEATURES):
            vector = network.spellings[spellings[row, feature]]
            for unit in range(inputs.shape[1]):
                inputs[row, unit] += vector[unit]


@inner
def encode(network: EncoderNetwork, out: Pass, length: int, batch: int) -> None:
    """Fill in the rest of `out` from its inputs."""
    rows, gaps, width = length * batch, (length + 1) * batch, out.lower.states.shape[2]
    run_layer(network.lower, out.inputs[:rows], batch, out.lower)
    for direction in (FORWARD, BACKWARD):
        for row in range(rows):
            half = out.middle[row][direction * width :]
            for unit in range(width):
                half[unit] = out.lower.states[direction, row + batch, unit]
    run_layer(network.upper, out.middle[:rows], batch, out.upper)
    for direction in (FORWARD, BACKWARD):
        lower, upper = out.lower.states[direction], out.upper.states[direction]
        for index in range(gaps):
            sentence, gap = divmod(index, length + 1)
            row = (gap if direction == FORWARD else gap + 1) * batch + sentence
            half = out.gap_states[index][direction * width :]
            for unit in range(width):
                half[unit] = lower[row, unit] + upper[row, unit]
    fill_rows(out.gaps[:gaps], network.projection_bias)
    add_product(out.gaps[:gaps], out.gap_states[:gaps], network.projection)
