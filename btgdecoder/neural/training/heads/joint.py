"""The joint model's losses: the word, the step to its position, and each source word's links."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from btgdecoder.kernels import vectorized
from btgdecoder.neural import joint
from btgdecoder.neural.heads import GAP_WIDTH, ZERO
from btgdecoder.neural.joint import NO_JUMP, JointNetwork
from btgdecoder.neural.supervision.affiliations import Affiliations, Continuations
from btgdecoder.neural.supervision.data import Batch
from btgdecoder.neural.training.backward import add_rows
from btgdecoder.neural.training.head import Encoded, Head
from btgdecoder.neural.training.layers import NEGLIGIBLE, OUTPUT_SPREAD
from btgdecoder.neural.training.row_layout import Arrays, Shapes
from btgdecoder.neural.training.tally import EXAMPLES, LOSS, WEIGHT, Loss, Tallies, classify

_WORD, _STEP, _FERTILITY = Loss("next word"), Loss("step"), Loss("fertility")
_WORD_WEIGHT, _STEP_WEIGHT, _FERTILITY_WEIGHT = 2.0, 1.0, 0.5
_NORMALIZING = 0.1  # The weight of the squared log of the softmax's sum.
_COMMON = 10  # A word seen less often than this learns more slowly.
JOINT_UNITS = 128

Backward = Callable[[np.ndarray], None]


class JointHead(Head):
    columns = range(GAP_WIDTH, GAP_WIDTH + 4 * JOINT_UNITS)
    scores: tuple[str, ...] = joint.SCORES
    tables = "history", "classes"
    affiliations = Affiliations

    def shapes(self) -> Shapes:
        shapes = joint.parameter_shapes(len(self.data.target_vocabulary), 0, JOINT_UNITS)
        return {name: shapes[name] for name in JointNetwork._fields}

    def initialize(self, parameters: Arrays, speeds: Arrays, rng: np.random.Generator) -> None:
        for name in ("history", "classes", "step_output", "fertility_output"):
            parameters[name][:] = rng.normal(0, OUTPUT_SPREAD, parameters[name].shape)
        counts = self.data.target_counts
        for name in self.tables:
            speeds[name][: len(counts)].T[:] = np.sqrt(np.minimum(counts / _COMMON, 1))

    def examples(self, batch: Batch, rng: np.random.Generator) -> Continuations:
        return self.data.once(self.affiliations).draw(batch, rng)

    def remember(self, pasts: np.ndarray, drawn: Continuations, encoded: Encoded) -> Backward:
        """Add any longer history to each word's vector. The result does so for their gradient."""
        return lambda by_past: None

    def add_gradient(self, examples: Continuations, encoded: Encoded) -> Tallies:
        drawn, (size, gaps, _) = examples, encoded.gaps.shape
        network, gradient = (
            JointNetwork(*(arrays[name] for name in JointNetwork._fields))
            for arrays in (encoded.parameters, encoded.gradient)
        )
        own, units = slice(self.columns.start, self.columns.stop), JOINT_UNITS
        halves = encoded.gaps[..., own].reshape(size, gaps, 2, 2, units)
        # By role and position. The last row, which is position -1, stays zero.
        positions = np.zeros((2, size * (gaps - 1) + 1, units), np.float32)
        joined = halves[:, :-1, :, 0] + halves[:, 1:, :, 1]
        positions[:, :-1] = joined.reshape(-1, 2, units).swapaxes(0, 1)
        by_position = np.zeros_like(positions)

        pasts = positions[1, drawn.previous] + network.history[drawn.history[:, 0], 0]
        pasts += network.history[drawn.history[:, 1], 1]
        through_history = self.remember(pasts, drawn, encoded)
        hidden = positions[0, drawn.positions] + pasts + network.jump_vectors[drawn.jumps]
        by_past, word_tally = _through_words(network, gradient, drawn, np.maximum(hidden, 0))
        by_past *= hidden > 0
        add_rows(by_position[0], drawn.positions[:, None], by_past)
        add_rows(gradient.jump_vectors, drawn.jumps[:, None], by_past)

        step_tally, here, by_here = _STEP.new_tally(), positions[0], by_position[0]
        _through_steps(
            network, gradient, drawn, gaps - 1, here, by_here, pasts, by_past, step_tally
        )
        fertility_tally = _through_fertilities(network, gradient, drawn, here[:-1], by_here[:-1])

        through_history(by_past)
        add_rows(by_position[1], drawn.previous[:, None], by_past)
        for back in range(2):
            add_rows(
                gradient.history.reshape(-1, units), 2 * drawn.history[:, [back]] + back, by_past
            )
            encoded.touched["history"][drawn.history[:, back], back] = True
        encoded.touched["classes"][drawn.classes] = True
        by_halves = np.zeros_like(halves)
        by_joined = by_position[:, :-1].swapaxes(0, 1).reshape(joined.shape)
        by_halves[:, :-1, :, 0] = by_halves[:, 1:, :, 1] = by_joined
        encoded.gap_gradient[..., own] = by_halves.reshape(size, gaps, -1)
        return {_WORD: word_tally, _STEP: step_tally, _FERTILITY: fertility_tally}


def _through_words(
    network: JointNetwork, gradient: JointNetwork, drawn: Continuations, hidden: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient by the hidden units, and the tally."""
    vectors, truths = network.classes[drawn.classes], (np.arange(len(hidden)), drawn.truths)
    logits = hidden @ vectors.T + drawn.priors
    true_logits = logits[truths] + network.class_bias[drawn.classes[drawn.truths]]
    logits += network.class_bias[drawn.classes] + drawn.log_weights
    logits[truths] = true_logits
    log_sums = _exponentiate(logits)
    logits *= _WORD_WEIGHT * (1 + 2 * _NORMALIZING * log_sums)[:, None]
    logits[truths] -= _WORD_WEIGHT
    gradient.classes[drawn.classes] += logits.T @ hidden
    gradient.class_bias[drawn.classes] += logits.sum(axis=0)
    losses = log_sums - true_logits + _NORMALIZING * log_sums**2
    return logits @ vectors, _tally(_WORD, losses, _WORD_WEIGHT)


def _through_fertilities(
    network: JointNetwork,
    gradient: JointNetwork,
    drawn: Continuations,
    here: np.ndarray,
    by_here: np.ndarray,
) -> np.ndarray:
    hidden, truths = np.maximum(here, 0), (np.arange(len(here)), drawn.fertilities)
    vectors, bias = network.fertility_output[:, :-1], network.fertility_output[:, -1]
    logits = hidden @ vectors.T + bias
    losses = -logits[truths] + _exponentiate(logits)
    logits[truths] -= 1
    logits *= _FERTILITY_WEIGHT
    gradient.fertility_output[:, :-1] += logits.T @ hidden
    gradient.fertility_output[:, -1] += logits.sum(axis=0)
    by_here += (logits @ vectors) * (here > 0)
    return _tally(_FERTILITY, losses, _FERTILITY_WEIGHT)


def _exponentiate(logits: np.ndarray) -> np.ndarray:
    """Turn each row into its softmax, and return the logs of the sums."""
    highest = logits.max(axis=1, initial=-np.inf)
    logits -= highest[:, None]
    sums = np.exp(logits, out=logits).sum(axis=1)
    logits /= sums[:, None]
    return highest + np.log(sums)


def _tally(loss: Loss, losses: np.ndarray, weight: float) -> np.ndarray:
    tally = loss.new_tally()
    tally[0, [EXAMPLES, WEIGHT, LOSS]] = len(losses), weight * len(losses), weight * losses.sum()
    return tally


@vectorized
def _through_steps(
    network: JointNetwork,
    gradient: JointNetwork,
    drawn: Continuations,
    length: int,
    here: np.ndarray,
    by_here: np.ndarray,
    pasts: np.ndarray,
    by_past: np.ndarray,
    tally: np.ndarray,
) -> None:
    """Of each position in the sentence: is it the next word's?"""
    units, output = here.shape[1], network.step_output
    for word in range(len(pasts)):
        if drawn.jumps[word] == NO_JUMP:
            continue
        first, past = drawn.positions[word] // length * length, pasts[word]
        previous = drawn.previous[word] if drawn.previous[word] >= 0 else first - 1
        for position in range(first, first + length):
            jump = joint.jump_of(previous, position)
            vector, jump_vector, logit = here[position], network.jump_vectors[jump], output[units]
            for unit in range(units):
                logit += max(vector[unit] + past[unit] + jump_vector[unit], ZERO) * output[unit]
            slope = classify(tally, logit, position == drawn.positions[word], _STEP_WEIGHT)
            if abs(slope) < NEGLIGIBLE:
                continue
            gradient.step_output[units] += slope
            for unit in range(units):
                hidden = max(vector[unit] + past[unit] + jump_vector[unit], ZERO)
                gradient.step_output[unit] += slope * hidden
                back = slope * output[unit] if hidden > 0 else ZERO
                by_here[position, unit] += back
                by_past[word, unit] += back
                gradient.jump_vectors[jump, unit] += back
