"""One language's recursive autoencoder: equations 7, 8 and 11 of the paper, and greedy trees.

Every vector is a row of a float32 matrix made by `zero_rows`, named by the matrix and its index.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.lanes import (
    LANES,
    clip,
    load,
    store,
    total,
    zero_rows,
    zeros,
)

NODES_PER_WORD = 4  # A leaf, and at most three candidate parents.
_TINY = np.float32(1e-20)

NODE = np.dtype(
    [
        ("left", np.int32),
        ("right", np.int32),
        ("chosen", np.bool_),  # False for a candidate that the greedy search passed over.
        ("error", np.float32),
        # The lengths, before normalising, of the vector and of the guesses at its children.
        ("length", np.float32),
        ("left_length", np.float32),
        ("right_length", np.float32),
    ],
    align=True,
)


class Autoencoder(NamedTuple):
    """With n the dimension, row i of a layer's half is what the i-th input adds to the output."""

    dimension: int
    words: np.ndarray  # One row per word id.
    encoder: np.ndarray  # n rows for the left child, n for the right, and the bias.
    decoder: np.ndarray  # n rows towards the left child, n towards the right, and their biases.


class VectorTrees(NamedTuple):
    """Room for trees. A parent always has a higher index than its children."""

    nodes: np.ndarray  # NODE
    vectors: np.ndarray
    guesses: np.ndarray  # Node k reconstructs its children in rows 2k and 2k + 1.
    frontier: np.ndarray  # While a tree grows: its roots so far, in order,
    candidates: np.ndarray  # and the parent that each would form with the next.


def make_forest(words: int, dimension: int) -> VectorTrees:
    """Room for trees over `words` words in all."""
    nodes = NODES_PER_WORD * words
    return VectorTrees(
        np.zeros(nodes, NODE),
        zero_rows(nodes, dimension),
        zero_rows(2 * nodes, dimension),
        np.zeros(words, np.int64),
        np.zeros(words, np.int64),
    )


@inlined
def tanh(x: np.ndarray) -> np.ndarray:
    """Of a value from `load`: a minimax rational fit on [-8, 8], right to within 1e-6."""
    x = clip(x, 8.0)
    s = x * x
    above = (((1.52091051e-8 * s + 2.18796513e-5) * s + 3.57069507e-3) * s + 0.134437404) * s + 1.0
    below = (((8.51384856e-7 * s + 3.40980970e-4) * s + 2.61610154e-2) * s + 0.467770682) * s + 1.0
    return x * above / below


@inlined
def copy_row(source: np.ndarray, source_row: int, target: np.ndarray, target_row: int) -> None:
    for column in range(0, source.shape[1], LANES):
        store(target, target_row, column, load(source, source_row, column))


@inlined
def clear_row(rows: np.ndarray, row: int) -> None:
    for column in range(0, rows.shape[1], LANES):
        store(rows, row, column, zeros())


@inlined
def add_row(
    source: np.ndarray, source_row: int, factor: float, target: np.ndarray, target_row: int
) -> None:
    for column in range(0, source.shape[1], LANES):
        added = load(source, source_row, column) * factor
        store(target, target_row, column, load(target, target_row, column) + added)


@inlined
def dot(first: np.ndarray, first_row: int, second: np.ndarray, second_row: int) -> np.float32:
    products = zeros()
    for column in range(0, first.shape[1], LANES):
        products += load(first, first_row, column) * load(second, second_row, column)
    return total(products)


@inlined
def _normalize(rows: np.ndarray, row: int) -> np.float32:
    length = np.sqrt(dot(rows, row, rows, row) + _TINY)
    scale = np.float32(1) / length
    for column in range(0, rows.shape[1], LANES):
        store(rows, row, column, load(rows, row, column) * scale)
    return length


@inner
def encode(
    autoencoder: Autoencoder, vectors: np.ndarray, left: int, right: int, parent: int
) -> np.float32:
    """Equation 7: set the parent's row of `vectors`. Returns its length before normalising."""
    n, layer = autoencoder.dimension, autoencoder.encoder
    left_vector, right_vector = vectors[left], vectors[right]
    for column in range(0, vectors.shape[1], LANES):
        # Two running sums, so that neither waits for the other's multiply-add.
        from_left, from_right = load(layer, 2 * n, column), zeros()
        for i in range(n):
            from_left += load(layer, i, column) * left_vector[i]
            from_right += load(layer, n + i, column) * right_vector[i]
        store(vectors, parent, column, tanh(from_left + from_right))
    return _normalize(vectors, parent)


@inner
def reconstruct(autoencoder: Autoencoder, forest: VectorTrees, parent: int) -> None:
    """Equations 8 and 11: guess a node's children from its vector, and record the error."""
    n, layer = autoencoder.dimension, autoencoder.decoder
    vectors, guesses, node = forest.vectors, forest.guesses, forest.nodes[parent]
    vector = vectors[parent]
    for column in range(0, vectors.shape[1], LANES):
        to_left, to_right = load(layer, 2 * n, column), load(layer, 2 * n + 1, column)
        for i in range(n):
            to_left += load(layer, i, column) * vector[i]
            to_right += load(layer, n + i, column) * vector[i]
        store(guesses, 2 * parent, column, tanh(to_left))
        store(guesses, 2 * parent + 1, column, tanh(to_right))
    node["left_length"] = _normalize(guesses, 2 * parent)
    node["right_length"] = _normalize(guesses, 2 * parent + 1)

    squares = zeros()
    for column in range(0, vectors.shape[1], LANES):
        left_miss = load(guesses, 2 * parent, column) - load(vectors, node["left"], column)
        right_miss = load(guesses, 2 * parent + 1, column) - load(vectors, node["right"], column)
        squares += left_miss * left_miss + right_miss * right_miss
    node["error"] = total(squares) / 2


@inlined
def join(autoencoder: Autoencoder, forest: VectorTrees, left: int, right: int, parent: int) -> None:
    """Make `parent` the node over `left` and `right`."""
    node = forest.nodes[parent]
    node["left"], node["right"], node["chosen"] = left, right, False
    node["length"] = encode(autoencoder, forest.vectors, left, right, parent)


@inner
def grow_greedy_tree(
    autoencoder: Autoencoder, forest: VectorTrees, words: np.ndarray, first: int
) -> int:
    """Join the neighbours with the least reconstruction error until one node is left: the root.

    The leaves are the nodes from `first` on, and the root is the last node used. Having no
    rival, the root is not reconstructed.
    """
    nodes, frontier, candidates = forest.nodes, forest.frontier, forest.candidates
    count = len(words)
    for i in range(count):
        copy_row(autoencoder.words, words[i], forest.vectors, first + i)
        frontier[i] = first + i
    free = first + count
    stale_from, stale_to = 0, count - 1
    while count > 2:
        for i in range(stale_from, stale_to):
            join(autoencoder, forest, frontier[i], frontier[i + 1], free)
            reconstruct(autoencoder, forest, free)
            candidates[i] = free
            free += 1
        best = 0
        for i in range(1, count - 1):
            if nodes[candidates[i]]["error"] < nodes[candidates[best]]["error"]:
                best = i
        nodes[candidates[best]]["chosen"] = True
        frontier[best] = candidates[best]
        count -= 1
        for i in range(best + 1, count):
            frontier[i], candidates[i] = frontier[i + 1], candidates[i + 1]
        stale_from, stale_to = max(best - 1, 0), min(best + 1, count - 1)
    if count == 1:
        return first
    join(autoencoder, forest, frontier[0], frontier[1], free)
    nodes[free]["chosen"] = True
    return free
