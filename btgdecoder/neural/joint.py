"""The joint model (Devlin et al., 2014): a target word, given the source and the words before it.

One hidden layer sums five vectors: the encoder's for the word's source position and for the
previous word's, one for the jump between the two, and one for each of the two previous words. It
gives ln P(word | all that) - ln P(word | its source word), a correction to what the table knows,
and the odds of the jump. Training keeps both normalised, so each costs the search one dot product.

A word sees its predecessor across the edge of a phrase, but sees the word before that only if those
two are in one phrase. So a junction's score depends on just the two options that meet there.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, vectorized
from btgdecoder.neural.heads import GAP_WIDTH, ZERO
from btgdecoder.neural.lstm import layer_shapes

SCORES = "joint", "step", "fertility"
RIGHT_TO_LEFT_SCORES = "word", "step"  # Its fertilities only shape its encoder.
WORD, STEP, FERTILITY = range(3)
# The usual defaults are far from what suits a system with this model. Its n-best lists hold few bad
# orders, so on a long way tuning wears away the weights that keep them out: about 0.2 BLEU.
TABLE_WEIGHTS = {"p(f|e)": 0.42, "lex(f|e)": 0.06, "p(e|f)": 0.8, "lex(e|f)": 0.31}
FERTILITIES = 4  # A source word has no link, one, two, or more.

# After the model's own target words. A copy of its source word is a class of its own.
COPY, START, NO_WORD = 1, 1, 2
REACH = 7  # Longer jumps share a vector.
NO_JUMP = 2 * REACH + 1
HISTORY_LAYER = "history"


class JointNetwork(NamedTuple):
    history: np.ndarray  # [word, how far back, unit]
    jump_vectors: np.ndarray
    classes: np.ndarray  # [class, unit]
    class_bias: np.ndarray
    step_output: np.ndarray  # The bias is the last.
    fertility_output: np.ndarray  # [fertility, unit], likewise.


def parameter_shapes(target_words: int, width: int, units: int) -> dict[str, tuple[int, ...]]:
    """Each gap gives its two words a half of their vectors, as the position and as the last one."""
    return {
        "projection": (2 * width, GAP_WIDTH + 4 * units),
        "projection_bias": (GAP_WIDTH + 4 * units,),
        "history": (target_words + NO_WORD + 1, 2, units),
        "jump_vectors": (NO_JUMP + 1, units),
        "classes": (target_words + COPY + 1, units),
        "class_bias": (target_words + COPY + 1,),
        "step_output": (units + 1,),
        "fertility_output": (FERTILITIES, units + 1),
    }


def history_shapes(units: int) -> dict[str, tuple[int, ...]]:
    """Of the LSTM that the right-to-left model has besides."""
    return layer_shapes(HISTORY_LAYER, units, units, directions=1)


@inlined
def jump_of(previous: int, position: int) -> int:
    return min(max(position - previous, -REACH), REACH) + REACH


@vectorized
def word_scores(
    network: JointNetwork,
    here: np.ndarray,
    there: np.ndarray,
    jump: int,
    last: int,
    before_last: int,
    word_class: int,
) -> tuple[np.float32, np.float32]:
    """The word's score, and the log odds of the step to its position."""
    word, step = network.class_bias[word_class], network.step_output[len(here)]
    history, jumps, classes = network.history, network.jump_vectors, network.classes
    for unit in range(len(here)):
        words = history[last, 0, unit] + history[before_last, 1, unit]
        hidden = max(here[unit] + there[unit] + jumps[jump, unit] + words, ZERO)
        word += hidden * classes[word_class, unit]
        step += hidden * network.step_output[unit]
    return word, step


@vectorized
def fertility_scores(network: JointNetwork, here: np.ndarray, out: np.ndarray) -> None:
    total = ZERO
    for fertility in range(FERTILITIES):
        logit = network.fertility_output[fertility, len(here)]
        for unit in range(len(here)):
            logit += max(here[unit], ZERO) * network.fertility_output[fertility, unit]
        out[fertility] = logit
        total += np.exp(min(logit, np.float32(80)))
    for fertility in range(FERTILITIES):
        out[fertility] -= np.log(total + np.float32(1e-30))
