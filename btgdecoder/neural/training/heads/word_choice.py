"""Which translation a phrase has in this sentence (see `supervision.choices`)."""

from __future__ import annotations

import math

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.neural import heads as layout
from btgdecoder.neural.heads import ANYWHERE, FIRST, LAST, UNITS
from btgdecoder.neural.supervision.choices import RIVALS, Choices, PhrasePairs
from btgdecoder.neural.supervision.data import Batch
from btgdecoder.neural.training.head import Encoded, Head, Scored
from btgdecoder.neural.training.layers import (
    add,
    add_scaled,
)
from btgdecoder.neural.training.row_layout import Arrays, Shapes
from btgdecoder.neural.training.tally import Loss, Tallies, classify

_LOSS = Loss("word choice")
_WEIGHT = 0.75
# A target word seen less often than this learns more slowly, or it would learn its sentences.
_COMMON = 2000


class WordChoiceHead(Head):
    columns = range(layout.PHRASE_START, layout.PHRASE_END + UNITS)
    scores = ("word_choice",)
    tables = ("targets",)

    def shapes(self) -> Shapes:
        return {"targets": (len(self.data.target_vocabulary) + 1, 3, UNITS)}

    def initialize(self, parameters: Arrays, speeds: Arrays, rng: np.random.Generator) -> None:
        speeds["targets"].T[:] = np.sqrt(np.minimum(self.data.target_counts / _COMMON, 1))

    def examples(self, batch: Batch, rng: np.random.Generator) -> Choices:
        return self.data.once(PhrasePairs).draw(batch.offsets, batch.length, rng)

    def add_gradient(self, examples: Choices, encoded: Encoded) -> Tallies:
        tally, layer = _LOSS.new_tally(), np.empty((2, UNITS), np.float32)
        words, touched = self.data.target_words, encoded.touched["targets"]
        _add_gradient(examples, words, *encoded.scored(), touched, layer, tally)
        return {_LOSS: tally}


@inner
def _add_gradient(
    choices: Choices,
    target_words: np.ndarray,
    values: Scored,
    gradient: Scored,
    touched: np.ndarray,
    layer: np.ndarray,
    tally: np.ndarray,
) -> None:
    """`layer` is room for a phrase's hidden units, and for the gradient by them."""
    heads, hidden, slopes = values.heads, layer[0], layer[1]
    for example, sentence in enumerate(choices.sentences):
        gaps, start, end = values.gaps[sentence], choices.starts[example], choices.ends[example]
        for unit in range(UNITS):
            hidden[unit], slopes[unit] = layout.phrase_unit(heads, gaps, start, end, unit), 0
        for rival in range(RIVALS + 1):
            first, last = choices.target_starts[example, rival], choices.target_ends[example, rival]
            target = target_words[first:last]
            logit = layout.choice_logit(heads, gaps, start, end, target)
            slope = classify(tally, logit - np.float32(math.log(RIVALS)), rival == 0, _WEIGHT)
            _through_target(values, gradient, touched, layer, target[0], FIRST, slope)
            _through_target(values, gradient, touched, layer, target[-1], LAST, slope)
            for word in target:
                _through_target(values, gradient, touched, layer, word, ANYWHERE, slope)
        add(gradient.gaps[sentence, start][layout.PHRASE_START :], slopes)
        add(gradient.gaps[sentence, end][layout.PHRASE_END :], slopes)
        add(gradient.heads.lengths[layout.PHRASE, end - start], slopes)


@inlined
def _through_target(
    values: Scored,
    gradient: Scored,
    touched: np.ndarray,
    layer: np.ndarray,
    word: int,
    place: int,
    slope: np.float32,
) -> None:
    add_scaled(gradient.heads.targets[word, place], layer[0], slope)
    add_scaled(layer[1], values.heads.targets[word, place], slope)
    touched[word, place] = True
