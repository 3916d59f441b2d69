"""α E_rec + (1 - α) E_reo over sampled derivations, and its gradient.

A pair is in two examples, as the current pair and then as the previous one. Its trees are grown
once, and take the errors of both.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.kernels.lanes import load, store, total, zeros
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.neural.training.tally import record
from btgdecoder.reordering.autoencoder.backpropagation import (
    TreeSide,
    add_phrase,
    backpropagate,
    root_of,
)
from btgdecoder.reordering.autoencoder.network import add_row, clear_row
from btgdecoder.reordering.orientation.network import (
    BIAS,
    CURRENT,
    HIDDEN,
    OUTPUT,
    OUTPUT_BIAS,
    PREVIOUS,
    SOURCE,
    START,
    TARGET,
    add_to_terms,
    input_row,
    reset_terms,
)


class OrientationJob(NamedTuple):
    """All that one thread needs. Pair 0 is the empty one, and pair k is tree k - 1 of each side."""

    source: TreeSide
    target: TreeSide
    classifier: np.ndarray
    gradient: np.ndarray  # The classifier's.
    floor: np.float32
    order_weight: float  # Of one example's cross-entropy.
    terms: np.ndarray
    term_deltas: np.ndarray
    hidden: np.ndarray  # One row.
    logits: np.ndarray  # One for each class.
    tally: np.ndarray


@inner
def learn(whole_job: OrientationJob, pairs: np.ndarray, classes: np.ndarray) -> None:
    """Add the gradient of these derivations."""
    job, first = by_reference(whole_job), 0
    for end in range(1, len(pairs) + 1):
        if end == len(pairs) or classes[end] < 0:
            _learn_derivation(job, pairs[first:end], classes[first:end])
            first = end


@inner
def _learn_derivation(job: OrientationJob, pairs: np.ndarray, classes: np.ndarray) -> None:
    for k in range(len(pairs)):
        reset_terms(job.classifier, job.terms, k, k == 0)
        clear_row(job.term_deltas, 2 * k + PREVIOUS)
    for k in range(1, len(pairs)):
        _grow(job, job.source, SOURCE, k, pairs[k]["start"], pairs[k]["end"])
        _grow(job, job.target, TARGET, k, pairs[k]["target_start"], pairs[k]["target_end"])
        _classify(job, k, classes[k])
    add_row(job.term_deltas, PREVIOUS, 1.0, job.gradient, START)
    for k in range(1, len(pairs)):
        add_row(job.term_deltas, 2 * k + CURRENT, 1.0, job.gradient, BIAS)
        _backpropagate(job, job.source, SOURCE, k)
        _backpropagate(job, job.target, TARGET, k)


@inner
def _grow(job: OrientationJob, side: TreeSide, which: int, pair: int, start: int, end: int) -> None:
    add_phrase(side, pair - 1, start, end)
    vector = side.forest.vectors[root_of(side, pair - 1)][: side.autoencoder.dimension]
    add_to_terms(job.classifier, job.terms, pair, which, vector)


@inner
def _classify(job: OrientationJob, pair: int, truth: int) -> None:
    """The softmax of one example, and its error carried back to the two terms."""
    previous, current, logits = 2 * (pair - 1) + PREVIOUS, 2 * pair + CURRENT, job.logits
    for unit in range(HIDDEN):
        job.hidden[0, unit] = max(job.terms[previous, unit] + job.terms[current, unit], job.floor)
    hidden, likeliest, odds = load(job.hidden, 0, 0), 0, 0.0
    for k in range(len(logits)):
        weighed = total(hidden * load(job.classifier, OUTPUT + k, 0))
        logits[k] = weighed + job.classifier[OUTPUT_BIAS, k]
        likeliest = k if logits[k] > logits[likeliest] else likeliest
    for logit in logits:
        odds += math.exp(logit - logits[likeliest])
    normalizer = logits[likeliest] + math.log(odds)
    record(job.tally[truth], 1, truth == likeliest, normalizer - logits[truth], job.order_weight)

    delta = zeros()
    for k in range(len(logits)):
        slope = job.order_weight * (math.exp(logits[k] - normalizer) - (k == truth))
        job.gradient[OUTPUT_BIAS, k] += slope
        store(job.gradient, OUTPUT + k, 0, load(job.gradient, OUTPUT + k, 0) + hidden * slope)
        delta += load(job.classifier, OUTPUT + k, 0) * slope
    store(job.term_deltas, current, 0, delta)
    for unit in range(HIDDEN):
        job.term_deltas[current, unit] *= job.hidden[0, unit] > job.floor
    add_row(job.term_deltas, current, 1.0, job.term_deltas, previous)


@inner
def _backpropagate(job: OrientationJob, side: TreeSide, which: int, pair: int) -> None:
    n, root = side.autoencoder.dimension, root_of(side, pair - 1)
    weights, gradient, vector = job.classifier, job.gradient, side.forest.vectors[root]
    as_previous = load(job.term_deltas, 2 * pair + PREVIOUS, 0)
    as_current = load(job.term_deltas, 2 * pair + CURRENT, 0)
    for i in range(n):
        one, other = input_row(PREVIOUS, which, n) + i, input_row(CURRENT, which, n) + i
        store(gradient, one, 0, load(gradient, one, 0) + as_previous * vector[i])
        store(gradient, other, 0, load(gradient, other, 0) + as_current * vector[i])
        both = load(weights, one, 0) * as_previous + load(weights, other, 0) * as_current
        side.deltas[root, i] = total(both)
    backpropagate(side, pair - 1)
