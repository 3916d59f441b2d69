"""Minimum Bayes risk decoding (Kumar and Byrne, 2004): the one most like the likely ones."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from btgdecoder.metrics.bleu import sentence_bleu
from btgdecoder.metrics.statistics import pairwise_statistics

SHARPNESS = 20.0  # Of the posterior, for weights with an L1 norm of 1.


def least_risky(texts: Sequence[str], scores: np.ndarray) -> int:
    """The text with the highest expected BLEU, taking each in turn for the reference."""
    posterior = np.exp(SHARPNESS * (scores - scores.max()))
    return int((posterior @ sentence_bleu(pairwise_statistics(texts))).argmax())
