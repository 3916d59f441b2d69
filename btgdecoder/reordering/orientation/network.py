"""The orientation classifier of Li, Liu, Sun, Izuhara and Zhang (COLING 2014), and its parameters.

Its first layer reads the autoencoder vectors of the previous phrase pair and of the current one.
That is a sum of two *terms*, so each pair keeps one for either role. In the paper's network the
sum is the logits: a hidden layer that is not rectified, under an output layer that is the identity.
"""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.lanes import LANES, load, store, zeros
from btgdecoder.reordering.autoencoder import parameters
from btgdecoder.reordering.autoencoder.parameters import Network

HIDDEN = LANES
MOST_CLASSES = 3
PREVIOUS, CURRENT = 0, 1  # Roles. Pair k's term for a role is row 2k + role.
SOURCE, TARGET = parameters.SOURCE, parameters.TARGET

# The classifier's rows. START is the term of the empty pair that precedes a sentence.
BIAS, START, OUTPUT_BIAS, OUTPUT = range(4)
INPUT = OUTPUT + MOST_CLASSES


def zero_network(dimension: int, source_ids: int, target_ids: int) -> Network:
    """Laid out as the BTG network is, but for the classifier's rows."""
    return parameters.zero_network(dimension, source_ids, target_ids, INPUT + 4 * dimension)


def named_views(network: Network, classes: int, linear: bool) -> dict[str, np.ndarray]:
    """Each group of parameters, without padding, under its name in a model's file."""
    rows, units = network.classifier, classes if linear else HIDDEN
    views = parameters.named_views(network) | {
        "classifier": rows[INPUT:, :units],
        "classifier_bias": rows[BIAS, :units],
        "start": rows[START, :units],
    }
    if not linear:
        views["output"] = rows[OUTPUT : OUTPUT + classes, :HIDDEN]
        views["output_bias"] = rows[OUTPUT_BIAS, :classes]
    return views


def make_linear(network: Network, classes: int) -> None:
    network.classifier[OUTPUT : OUTPUT + classes, :classes] = np.eye(classes)


def hidden_floor(linear: bool) -> np.float32:
    """The least value of a hidden unit."""
    return np.float32(-np.inf if linear else 0)


@inlined
def input_row(role: int, side: int, dimension: int) -> int:
    """The first of the classifier's rows that read one of the four vectors."""
    return INPUT + (2 * role + side) * dimension


@inlined
def reset_terms(classifier: np.ndarray, terms: np.ndarray, pair: int, is_start: bool) -> None:
    store(terms, 2 * pair + PREVIOUS, 0, load(classifier, START, 0) if is_start else zeros())
    store(terms, 2 * pair + CURRENT, 0, load(classifier, BIAS, 0))


@inner
def add_to_terms(
    classifier: np.ndarray, terms: np.ndarray, pair: int, side: int, vector: np.ndarray
) -> None:
    n = len(vector)
    as_previous, as_current = load(terms, 2 * pair, 0), load(terms, 2 * pair + 1, 0)
    for i in range(n):
        as_previous += load(classifier, input_row(PREVIOUS, side, n) + i, 0) * vector[i]
        as_current += load(classifier, input_row(CURRENT, side, n) + i, 0) * vector[i]
    store(terms, 2 * pair + PREVIOUS, 0, as_previous)
    store(terms, 2 * pair + CURRENT, 0, as_current)
