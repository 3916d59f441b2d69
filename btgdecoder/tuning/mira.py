"""k-best batch MIRA (Cherry and Foster, NAACL 2012).

Sentence by sentence, the weights move so that a *hope* candidate, high in score and in BLEU,
outscores a *fear* candidate, high in score but low in BLEU, by their difference in BLEU.

The paper's steps depend on the scales of the features. Ours are taken along the axes of a region,
and end inside it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import kernel
from btgdecoder.metrics.bleu import LENGTH, MATCHES, ORDER, REFERENCE_LENGTH, TOTALS
from btgdecoder.tuning.pool import Pool, weigh
from btgdecoder.tuning.region import Region, influence
from btgdecoder.tuning.trust import TrustRegion

EPOCHS = 30
MAX_STEP = 0.003  # The paper's C.
DECAY = 0.999  # Of the background, at each sentence.
SCALE = 20.0  # The length of the influence vector. It sets a score's worth against BLEU's.


class MiraState(NamedTuple):
    offset: np.ndarray  # Of the weights, in their region.
    offset_sum: np.ndarray  # Over every visit to a sentence.
    background: np.ndarray  # The BLEU statistics of a corpus in which to judge one sentence.


class Mira(TrustRegion):
    def search(self, pool: Pool, region: Region, random: np.random.Generator) -> np.ndarray:
        """The average of the weights so far, after whichever epoch it scores best on the pool."""
        sentences, width = len(pool.starts) - 1, len(region.axes)
        scale = SCALE / influence(region.centre, region.spreads)
        scaled_pool = pool._replace(fixed_scores=scale * pool.fixed_scores)
        scaled_region = region._replace(centre=scale * region.centre, axes=scale * region.axes)
        state = MiraState(np.zeros(width), np.zeros(width), np.maximum(self.statistics, 1.0))
        averages = []
        for epoch in range(1, EPOCHS + 1):
            run_epoch(scaled_pool, scaled_region, random.permutation(sentences), state)
            averages.append(region.at(state.offset_sum / (epoch * sentences)))
        return max(averages, key=pool.bleu)


@kernel
def run_epoch(pool: Pool, region: Region, sentences: np.ndarray, state: MiraState) -> None:
    offset, offset_sum, background = state
    for sentence in sentences:
        rows = slice(pool.starts[sentence], pool.starts[sentence + 1])
        features, statistics = pool.features[rows], pool.statistics[rows]
        scores = weigh(features, region.centre + region.axes * offset) + pool.fixed_scores[rows]
        gains = _gains(statistics, background)
        hope, fear = np.argmax(scores + gains), np.argmax(scores - gains)
        loss = (gains[hope] - gains[fear]) - (scores[hope] - scores[fear])
        if loss > 0:
            direction = region.axes * (features[hope] - features[fear])
            offset += min(MAX_STEP, loss / np.sum(direction**2)) * direction
            offset /= max(1.0, np.sqrt(np.sum(offset**2)))
        offset_sum += offset
        # The paper adds the hope, but it is the winners' length that the brevity penalty will see.
        np.maximum(DECAY * background + statistics[np.argmax(scores)], 1.0, background)


@kernel
def _gains(statistics: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The BLEU of the background with each candidate added, times the background's length."""
    gains = np.empty(len(statistics))
    for row in range(len(statistics)):
        matches = totals = 1.0
        for order in range(ORDER):
            matches *= background[MATCHES + order] + statistics[row, MATCHES + order]
            totals *= background[TOTALS + order] + statistics[row, TOTALS + order]
        length = background[LENGTH] + statistics[row, LENGTH]
        reference_length = background[REFERENCE_LENGTH] + statistics[row, REFERENCE_LENGTH]
        log_bleu = np.log(matches / totals) / ORDER + min(0.0, 1 - reference_length / length)
        gains[row] = background[REFERENCE_LENGTH] * np.exp(log_bleu)
    return gains
