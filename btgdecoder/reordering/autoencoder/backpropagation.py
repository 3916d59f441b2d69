"""Backpropagation through structure, for one language's trees.

Row k of `deltas` is the gradient of the objective with respect to node k's vector.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.lanes import LANES, load, store, zero_rows
from btgdecoder.reordering.autoencoder.network import (
    Autoencoder,
    VectorTrees,
    add_row,
    clear_row,
    dot,
)


class Learner(NamedTuple):
    """An autoencoder, and where its gradient is summed."""

    autoencoder: Autoencoder
    transposed: Autoencoder
    gradient: Autoencoder
    touched: np.ndarray  # Which words have a gradient.


def transpose(autoencoder: Autoencoder) -> Autoencoder:
    """Each square half of each layer transposed, so that errors too flow by adding rows."""
    n = autoencoder.dimension

    def flip(layer: np.ndarray) -> np.ndarray:
        flipped = zero_rows(2 * n, n)
        flipped[:n, :n], flipped[n:, :n] = layer[:n, :n].T, layer[n : 2 * n, :n].T
        return flipped

    return Autoencoder(n, autoencoder.words, flip(autoencoder.encoder), flip(autoencoder.decoder))


def make_deltas(forest: VectorTrees) -> np.ndarray:
    """A row for each node, and one to spare."""
    return zero_rows(len(forest.nodes) + 1, forest.vectors.shape[1])


@inner
def backpropagate_tree(
    learner: Learner,
    forest: VectorTrees,
    deltas: np.ndarray,
    words: np.ndarray,
    first: int,
    root: int,
    error_weight: float,
) -> None:
    """Add a tree's gradient. Its root must have a delta, and have been reconstructed."""
    for node in range(first, root):
        clear_row(deltas, node)
    for node in range(root, first + len(words) - 1, -1):
        if forest.nodes[node]["chosen"]:
            _through_decoder(learner, forest, deltas, node, error_weight)
            _through_encoder(learner, forest, deltas, node)
    for i in range(len(words)):
        add_row(deltas, first + i, 1.0, learner.gradient.words, words[i])
        learner.touched[words[i]] = True


@inlined
def _through_decoder(
    learner: Learner, forest: VectorTrees, deltas: np.ndarray, parent: int, error_weight: float
) -> None:
    n, node, spare = learner.gradient.dimension, forest.nodes[parent], len(deltas) - 1
    layer, gradient = learner.transposed.decoder, learner.gradient.decoder
    for half in range(2):
        child, guess = node["right"] if half else node["left"], 2 * parent + half
        for column in range(0, deltas.shape[1], LANES):
            miss = load(forest.guesses, guess, column) - load(forest.vectors, child, column)
            store(deltas, spare, column, miss * error_weight)
        # The child is the target of the guess, so the error falls if either moves to the other.
        add_row(deltas, spare, -1.0, deltas, child)
        length = node["right_length"] if half else node["left_length"]
        _through_activation(forest.guesses, guess, length, deltas, spare)
        add_row(deltas, spare, 1.0, gradient, 2 * n + half)
        _through_weights(
            layer, gradient, half * n, forest.vectors[parent, :n], deltas, spare, parent
        )


@inlined
def _through_encoder(
    learner: Learner, forest: VectorTrees, deltas: np.ndarray, parent: int
) -> None:
    n, node = learner.gradient.dimension, forest.nodes[parent]
    layer, gradient = learner.transposed.encoder, learner.gradient.encoder
    _through_activation(forest.vectors, parent, node["length"], deltas, parent)
    add_row(deltas, parent, 1.0, gradient, 2 * n)
    for half in range(2):
        child = node["right"] if half else node["left"]
        _through_weights(
            layer, gradient, half * n, forest.vectors[child, :n], deltas, parent, child
        )


@inlined
def _through_activation(
    outputs: np.ndarray, output: int, length: float, deltas: np.ndarray, row: int
) -> None:
    """Carry a delta back through normalising and tanh, in place."""
    along = dot(outputs, output, deltas, row)
    for column in range(0, deltas.shape[1], LANES):
        unit = load(outputs, output, column)
        slope = 1 / length - unit * unit * length  # (1 - tanh²) / length
        store(deltas, row, column, (load(deltas, row, column) - unit * along) * slope)


@inlined
def _through_weights(
    transposed: np.ndarray,
    gradient: np.ndarray,
    first_row: int,
    inputs: np.ndarray,
    deltas: np.ndarray,
    output_row: int,
    input_row: int,
) -> None:
    """For one square half of a layer: add to its gradient, and to the delta of its input."""
    outputs = deltas[output_row]
    for column in range(0, deltas.shape[1], LANES):
        output_delta, input_delta = (
            load(deltas, output_row, column),
            load(deltas, input_row, column),
        )
        for i in range(len(inputs)):
            row = first_row + i
            store(gradient, row, column, load(gradient, row, column) + output_delta * inputs[i])
            input_delta += load(transposed, row, column) * outputs[i]
        store(deltas, input_row, column, input_delta)
