"""What MERT and MIRA share: where each step starts, how far it may go, and when to stop."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from btgdecoder.tuning.folder import Round
from btgdecoder.tuning.pool import Pool
from btgdecoder.tuning.region import Region

FIRST_RADIUS, MAX_RADIUS = 0.6, 0.9
MIN_GAIN = 0.05  # In BLEU. Less is not worth a round.
OVERSHOOT = 0.3  # A round this far below the best went beyond what the pool knew.
PATIENCE = 2  # Rounds in a row that neither gain nor overshoot.


class TrustRegion(ABC):
    """An optimiser that steps from the best weights so far, within a region around them."""

    # Of the best round:
    weights: np.ndarray
    statistics: np.ndarray
    spreads: np.ndarray
    movable: np.ndarray

    def __init__(self, free: np.ndarray, threads: int) -> None:
        self.free, self.threads = free, threads
        self.bleu, self.radius, self.idle_rounds = -np.inf, FIRST_RADIUS, 0

    @abstractmethod
    def search(self, pool: Pool, region: Region, random: np.random.Generator) -> np.ndarray:
        """The best weights for the pool that can be found in the region."""

    def observe(self, decoded: Round) -> str | None:
        gain = decoded.result.bleu - self.bleu
        if gain > 0:
            self.weights, self.bleu = decoded.result
            self.statistics, self.spreads = decoded.statistics, decoded.lists.spreads()
            # Without inversions in the lists, the flat score passes for a second phrase penalty.
            # They cannot tell what else the weight of such a feature does, so it stays.
            self.movable = decoded.lists.independent(self.free)
        if gain < MIN_GAIN:
            self.radius /= 2
            self.idle_rounds += gain >= -OVERSHOOT
        elif gain < np.inf:  # The first round tells nothing about steps.
            self.radius, self.idle_rounds = min(1.5 * self.radius, MAX_RADIUS), 0
        return "BLEU has stopped rising." if self.idle_rounds == PATIENCE else None

    def propose(self, pool: Pool, random: np.random.Generator) -> np.ndarray | None:
        if not self.movable.any():
            return None
        region = Region.around(self.weights, self.spreads, self.movable, self.radius)
        pool = pool.calibrated(self.weights, self.statistics)
        weights = region.avoid_collapse(self.search(pool, region, random))
        return weights if pool.bleu(weights) >= self.bleu + MIN_GAIN else None
