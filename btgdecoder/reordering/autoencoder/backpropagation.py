"""One language's trees in training: growing them, and backpropagation through their structure.

Row k of `deltas` is the gradient of the objective with respect to node k's vector.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.lanes import LANES, load, store, zero_rows
from btgdecoder.neural.training.tally import Loss, record
from btgdecoder.reordering.autoencoder.network import (
    Autoencoder,
    VectorTrees,
    add_row,
    clear_row,
    dot,
    grow_greedy_tree,
    join,
    reconstruct,
)

RECONSTRUCTION = Loss("reconstruction")


class TreeSide(NamedTuple):
    """An autoencoder, its gradient and the trees in hand. Adding tree 0 discards the others."""

    autoencoder: Autoencoder
    transposed: Autoencoder
    gradient: Autoencoder
    touched: np.ndarray  # Which words have a gradient.
    words: np.ndarray  # Of the corpus.
    error_weight: float  # Of one node's reconstruction error.
    forest: VectorTrees
    deltas: np.ndarray  # A row for each node, and one to spare.
    firsts: np.ndarray  # Tree k adds the nodes from `firsts[k]` to its root, `firsts[k + 1] - 1`.
    spans: np.ndarray  # By tree: a phrase's words. Empty for a merge.
    tally: np.ndarray


def transpose(autoencoder: Autoencoder) -> Autoencoder:
    """Each square half of each layer transposed, so that errors too flow by adding rows."""
    n = autoencoder.dimension

    def flip(layer: np.ndarray) -> np.ndarray:
        flipped = zero_rows(2 * n, n)
        flipped[:n, :n], flipped[n:, :n] = layer[:n, :n].T, layer[n : 2 * n, :n].T
        return flipped

    return Autoencoder(n, autoencoder.words, flip(autoencoder.encoder), flip(autoencoder.decoder))


@inlined
def root_of(side: TreeSide, tree: int) -> int:
    return side.firsts[tree + 1] - 1


@inner
def add_phrase(side: TreeSide, tree: int, start: int, end: int) -> None:
    """Grow the greedy tree of these words."""
    root = grow_greedy_tree(side.autoencoder, side.forest, side.words[start:end], side.firsts[tree])
    if end - start > 1:
        reconstruct(side.autoencoder, side.forest, root)
    side.firsts[tree + 1], side.spans[tree, 0], side.spans[tree, 1] = root + 1, start, end
    clear_row(side.deltas, root)


@inner
def add_merge(side: TreeSide, tree: int, first: int, second: int) -> None:
    """Put one node over two earlier trees."""
    root = side.firsts[tree]
    join(side.autoencoder, side.forest, root_of(side, first), root_of(side, second), root)
    reconstruct(side.autoencoder, side.forest, root)
    side.forest.nodes[root]["chosen"] = True
    side.firsts[tree + 1], side.spans[tree, 0], side.spans[tree, 1] = root + 1, 0, 0
    clear_row(side.deltas, root)


@inner
def backpropagate(side: TreeSide, tree: int) -> None:
    """Add the gradient of a tree's own nodes, from the root's delta and reconstruction errors."""
    first, root, nodes = side.firsts[tree], root_of(side, tree), side.forest.nodes
    words = side.words[side.spans[tree, 0] : side.spans[tree, 1]]
    for node in range(first, root):
        clear_row(side.deltas, node)
    for node in range(root, first + len(words) - 1, -1):
        if nodes[node]["chosen"]:
            record(side.tally[0], 1, False, nodes[node]["error"], side.error_weight)
            _through_decoder(side, side.forest, side.deltas, node)
            _through_encoder(side, side.forest, side.deltas, node)
    for i in range(len(words)):
        add_row(side.deltas, first + i, 1.0, side.gradient.words, words[i])
        side.touched[words[i]] = True


@inlined
def _through_decoder(side: TreeSide, forest: VectorTrees, deltas: np.ndarray, parent: int) -> None:
    n, node, spare = side.gradient.dimension, forest.nodes[parent], len(deltas) - 1
    layer, gradient = side.transposed.decoder, side.gradient.decoder
    for half in range(2):
        child, guess = node["right"] if half else node["left"], 2 * parent + half
        for column in range(0, deltas.shape[1], LANES):
            miss = load(forest.guesses, guess, column) - load(forest.vectors, child, column)
            store(deltas, spare, column, miss * side.error_weight)
        # The child is the target of the guess, so the error falls if either moves to the other.
        add_row(deltas, spare, -1.0, deltas, child)
        length = node["right_length"] if half else node["left_length"]
        _through_activation(forest.guesses, guess, length, deltas, spare)
        add_row(deltas, spare, 1.0, gradient, 2 * n + half)
        _through_weights(
            layer, gradient, half * n, forest.vectors[parent, :n], deltas, spare, parent
        )


@inlined
def _through_encoder(side: TreeSide, forest: VectorTrees, deltas: np.ndarray, parent: int) -> None:
    n, node = side.gradient.dimension, forest.nodes[parent]
    layer, gradient = side.transposed.encoder, side.gradient.encoder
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
