"""BLEU from sacreBLEU's additive statistics, for many sums of them at once."""

from __future__ import annotations

import numpy as np

ORDER = 4

# The columns of a row of statistics. Matches and totals have one column per n-gram order.
LENGTH = 0
REFERENCE_LENGTH = 1
MATCHES = 2
TOTALS = MATCHES + ORDER
COLUMNS = TOTALS + ORDER


def bleu(statistics: np.ndarray) -> np.ndarray:
    """The corpus BLEU of each row, from 0 to 100, with sacreBLEU's default smoothing."""
    columns = np.moveaxis(statistics, -1, 0).astype(np.float64, order="C")
    matches, totals = columns[MATCHES:TOTALS], columns[TOTALS:]
    defined = (matches[0] > 0) & (totals[-1] > 0)
    if (matches <= 0).any():
        matches = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches <= 0, axis=0))
    precision = (matches / np.maximum(totals, 1)).prod(axis=0) ** (1 / ORDER)
    brevity = np.exp(np.minimum(0, 1 - columns[REFERENCE_LENGTH] / np.maximum(columns[LENGTH], 1)))
    return np.where(defined, 100 * brevity * precision, 0.0)


def sentence_bleu(statistics: np.ndarray) -> np.ndarray:
    """From 0 to 1, with one added to the counts of all but unigrams (Lin and Och, 2004)."""
    added = np.arange(ORDER) > 0
    matches, totals = statistics[..., MATCHES:TOTALS] + added, statistics[..., TOTALS:] + added
    shortfall = 1 - statistics[..., REFERENCE_LENGTH] / np.maximum(statistics[..., LENGTH], 1)
    precision = (matches / np.maximum(totals, 1)).prod(axis=-1) ** (1 / ORDER)
    return np.exp(np.minimum(shortfall, 0)) * precision
