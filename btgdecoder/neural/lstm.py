"""One LSTM layer, forward or bidirectional, over a batch of sentences of one length.

Row `position * batch + sentence` of an array belongs to that word. States have one more position at
either end; the one that a direction starts from holds zeros.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner, vectorized
from btgdecoder.kernels.matmul import add_product, aligned_zeros, to_panels

FORWARD, BACKWARD = 0, 1
# The gates, in the order of a weight matrix's columns.
INPUT, FORGET, OUTPUT, CANDIDATE = range(4)

ONE, HALF = np.float32(1), np.float32(0.5)

Arrange = Callable[[np.ndarray], np.ndarray]


class Layer(NamedTuple):
    """Parameters by direction; the matrices as panels."""

    input: np.ndarray
    recurrent: np.ndarray
    bias: np.ndarray


class Activations(NamedTuple):
    """By direction and row."""

    gates: np.ndarray
    cells: np.ndarray
    states: np.ndarray


def layer_shapes(
    name: str, inputs: int, width: int, directions: int = 2
) -> dict[str, tuple[int, ...]]:
    return {
        f"{name}_input": (directions, inputs, 4 * width),
        f"{name}_recurrent": (directions, width, 4 * width),
        f"{name}_bias": (directions, 4 * width),
    }


def make_layer(
    parameters: Mapping[str, np.ndarray], name: str, arrange: Arrange = to_panels
) -> Layer:
    matrices = parameters[f"{name}_input"], parameters[f"{name}_recurrent"]
    return Layer(arrange(matrices[0]), arrange(matrices[1]), parameters[f"{name}_bias"])


def make_activations(width: int, length: int, batch: int, directions: int = 2) -> Activations:
    return Activations(
        aligned_zeros(directions, length * batch, 4 * width),
        aligned_zeros(directions, (length + 2) * batch, width),
        aligned_zeros(directions, (length + 2) * batch, width),
    )


@inner
def run_layer(layer: Layer, inputs: np.ndarray, batch: int, out: Activations) -> None:
    rows = len(inputs)
    for direction in range(len(layer.bias)):
        gates, cells, states = out.gates[direction], out.cells[direction], out.states[direction]
        fill_rows(gates[:rows], layer.bias[direction])
        add_product(gates[:rows], inputs, layer.input[direction])
        edge = 0 if direction == FORWARD else rows + batch
        for row in range(edge, edge + batch):
            for unit in range(states.shape[1]):
                cells[row, unit] = states[row, unit] = 0
        for done in range(0, rows, batch):
            first = done if direction == FORWARD else rows - batch - done
            before = first if direction == FORWARD else first + 2 * batch
            if done:
                previous = states[before : before + batch]
                add_product(gates[first : first + batch], previous, layer.recurrent[direction])
            for sentence in range(batch):
                row = first + sentence
                step(gates[row], cells[before + sentence], cells[row + batch], states[row + batch])


@vectorized
def step(gates: np.ndarray, old_cell: np.ndarray, cell: np.ndarray, state: np.ndarray) -> None:
    width = len(cell)
    admit, keep, show, candidate = split_gates(gates, width)
    for unit in range(CANDIDATE * width):
        gates[unit] = HALF + HALF * tanh(HALF * gates[unit])
    for unit in range(width):
        candidate[unit] = tanh(candidate[unit])
    for unit in range(width):
        cell[unit] = keep[unit] * old_cell[unit] + admit[unit] * candidate[unit]
    for unit in range(width):
        state[unit] = show[unit] * tanh(cell[unit])


@inlined
def split_gates(gates: np.ndarray, width: int) -> tuple[np.ndarray, ...]:
    return gates[:width], gates[width : 2 * width], gates[2 * width : 3 * width], gates[3 * width :]


@inlined
def tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, cut short: within 0.0001, and it vectorises."""
    x = min(max(x, np.float32(-4.97)), np.float32(4.97))
    square = x * x
    above = ((square + np.float32(378)) * square + np.float32(17325)) * square
    below = ((np.float32(28) * square + np.float32(3150)) * square + np.float32(62370)) * square
    return x * (above + np.float32(135135)) / (below + np.float32(135135))


@inner
def fill_rows(matrix: np.ndarray, vector: np.ndarray) -> None:
    for row in range(len(matrix)):
        for column in range(len(vector)):
            matrix[row, column] = vector[column]
