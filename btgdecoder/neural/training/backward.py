"""Backpropagation from the gap vectors to the words: `encoder.encode` in reverse."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from btgdecoder.kernels import inner, vectorized
from btgdecoder.kernels.matmul import add_product, to_panels
from btgdecoder.neural.encoder import Pass
from btgdecoder.neural.lstm import BACKWARD, FORWARD, ONE, Activations, split_gates, tanh
from btgdecoder.neural.training.row_layout import Arrays


def transpose_recurrent(parameters: Arrays, layers: Sequence[str] = ("lower", "upper")) -> Arrays:
    """By layer: the recurrent matrices as `through_layer` wants them."""
    return {layer: to_panels(parameters[f"{layer}_recurrent"].swapaxes(1, 2)) for layer in layers}


def backpropagate(
    parameters: Arrays, transposed: Arrays, done: Pass, gap_gradient: np.ndarray, gradient: Arrays
) -> np.ndarray:
    """Set the gradient of the projection and the layers, and return that of the inputs."""
    batch, length, width = len(gap_gradient), gap_gradient.shape[1] - 1, done.lower.states.shape[2]
    rows, gap_gradient = length * batch, gap_gradient.reshape(batch * (length + 1), -1)
    through = partial(through_layer, parameters, transposed, gradient)
    np.matmul(done.gap_states[: len(gap_gradient)].T, gap_gradient, out=gradient["projection"])
    gap_gradient.sum(axis=0, out=gradient["projection_bias"])
    by_gap = (gap_gradient @ parameters["projection"].T).reshape(batch, length + 1, 2, width)
    padded = np.zeros((2, length + 2, batch, width), np.float32)
    padded[FORWARD, :-1], padded[BACKWARD, 1:] = by_gap.transpose(2, 1, 0, 3)
    by_state = padded.reshape(2, -1, width)
    by_middle = through("upper", done.middle[:rows], done.upper, by_state.copy())
    by_state[:, batch:-batch] += by_middle.reshape(rows, 2, width).swapaxes(0, 1)
    return through("lower", done.inputs[:rows], done.lower, by_state)


def through_layer(
    parameters: Arrays,
    transposed: Arrays,
    gradient: Arrays,
    name: str,
    inputs: np.ndarray,
    out: Activations,
    by_state: np.ndarray,
) -> np.ndarray:
    """Set a layer's gradient, and return that of its inputs. `out` and `by_state` are used up."""
    rows = len(inputs)
    batch = (by_state.shape[1] - rows) // 2
    _through_time(transposed[name], out, by_state, np.zeros_like(by_state), batch)
    gates = out.gates[:, :rows]
    for direction, own in enumerate(gates):
        states = out.states[direction, 0 if direction == FORWARD else 2 * batch :][:rows]
        np.matmul(states.T, own, out=gradient[f"{name}_recurrent"][direction])
    np.matmul(inputs.T, gates, out=gradient[f"{name}_input"])
    np.matmul(np.ones(rows, np.float32), gates, out=gradient[f"{name}_bias"])
    return (gates @ parameters[f"{name}_input"].swapaxes(1, 2)).sum(axis=0)


@inner
def _through_time(
    transposed: np.ndarray, out: Activations, by_state: np.ndarray, by_cell: np.ndarray, batch: int
) -> None:
    """Replace the gates in `out` with the gradient by their inputs."""
    rows = by_state.shape[1] - 2 * batch
    for direction in range(len(transposed)):
        gates, cells = out.gates[direction], out.cells[direction]
        for done in range(rows - batch, -1, -batch):
            first = done if direction == FORWARD else rows - batch - done
            before = first if direction == FORWARD else first + 2 * batch
            for sentence in range(batch):
                old, new = before + sentence, first + batch + sentence
                _step_back(
                    gates[first + sentence],
                    (cells[old], cells[new]),
                    (by_cell[direction, old], by_cell[direction, new]),
                    by_state[direction, new],
                )
            if done:
                previous = by_state[direction][before : before + batch]
                add_product(previous, gates[first : first + batch], transposed[direction])


@vectorized
def _step_back(
    gates: np.ndarray,
    cells: tuple[np.ndarray, np.ndarray],
    by_cells: tuple[np.ndarray, np.ndarray],
    by_state: np.ndarray,
) -> None:
    (old_cell, cell), (by_old_cell, by_cell) = cells, by_cells
    admit, keep, show, candidate = split_gates(gates, len(cell))
    for unit in range(len(cell)):
        squashed, shown = tanh(cell[unit]), by_state[unit] * show[unit]
        by_cell[unit] += shown * (ONE - squashed * squashed)
        show[unit] = shown * squashed * (ONE - show[unit])
    for unit in range(len(cell)):
        kept = by_old_cell[unit] = by_cell[unit] * keep[unit]
        keep[unit] = kept * old_cell[unit] * (ONE - keep[unit])
    for unit in range(len(cell)):
        admitted, value = by_cell[unit] * admit[unit], candidate[unit]
        admit[unit] = admitted * value * (ONE - admit[unit])
        candidate[unit] = admitted * (ONE - value * value)


@inner
def add_rows(table: np.ndarray, ids: np.ndarray, vectors: np.ndarray) -> None:
    """Add `vectors[i]` to each of the table's rows `ids[i]`."""
    for index in range(len(ids)):
        for row in ids[index]:
            for unit in range(vectors.shape[1]):
                table[row, unit] += vectors[index, unit]
