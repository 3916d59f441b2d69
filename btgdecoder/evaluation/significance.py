"""Approximate randomisation (Riezler and Maxwell, 2005): could a difference in BLEU be chance?"""

from __future__ import annotations

import numpy as np

from btgdecoder.metrics.bleu import bleu

TRIALS = 10_000
_SWAPS_AT_ONCE = 1_000_000
_ROUNDING = 1e-9


def p_value(first: np.ndarray, second: np.ndarray, seed: int = 1) -> float:
    """Two-sided, from two systems' BLEU statistics with one row per sentence.

    A trial that equals the observed difference counts against it, so identical systems get 1.
    sacreBLEU counts only larger ones, and calls identical systems significantly different.
    """
    totals = first.sum(axis=0), second.sum(axis=0)
    observed = abs(bleu(totals[0]) - bleu(totals[1]))
    changes = (second - first)[(first != second).any(axis=1)].astype(np.float64)
    random = np.random.default_rng(seed)
    batch = max(1, _SWAPS_AT_ONCE // max(1, len(changes)))
    as_large = 0
    for done in range(0, TRIALS, batch):
        swaps = random.integers(2, size=(min(batch, TRIALS - done), len(changes)), dtype=bool)
        moved = swaps.astype(np.float64) @ changes
        differences = np.abs(bleu(totals[0] + moved) - bleu(totals[1] - moved))
        as_large += int(np.count_nonzero(differences >= observed - _ROUNDING))
    return (as_large + 1) / (TRIALS + 1)
