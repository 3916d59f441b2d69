"""The weights that a round may choose among: those whose output the pool can predict.

Features differ in scale, so a weight is measured by its *influence*: the weight times its feature's
spread within an n-best list.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

LEEWAY = 0.1  # Of the length of all influence. It lets a weight leave 0, or change its sign.
MAX_SHARE = 0.8  # Of all influence, for one feature.


class Region(NamedTuple):
    """The weights `centre + axes * offset`, for offsets no longer than 1."""

    centre: np.ndarray
    axes: np.ndarray  # 0 for a weight that cannot move
    spreads: np.ndarray

    @classmethod
    def around(
        cls, weights: np.ndarray, spreads: np.ndarray, movable: np.ndarray, radius: float
    ) -> Region:
        """Each weight may change by `radius` times its own size, and a little more.

        A weight keeps its feature's worst values out of the lists, so the pool cannot tell what
        the decoder would find without it: rare phrases, say, or inversions everywhere.
        """
        leeway = LEEWAY * influence(weights, spreads) / np.where(spreads > 0, spreads, 1)
        return cls(weights, radius * (np.abs(weights) + leeway) * movable, spreads)

    def at(self, offset: np.ndarray) -> np.ndarray:
        return self.centre + self.axes * offset

    def avoid_collapse(self, proposed: np.ndarray) -> np.ndarray:
        """Shorten a step that would hand nearly all influence to one feature."""

        def largest_share(weights: np.ndarray) -> float:
            influences = np.abs(weights) * self.spreads
            return influences.max() / (influences.sum() or 1.0)

        if np.count_nonzero(self.spreads) < 3:  # Of two features, one may well deserve most of it.
            return proposed
        for share in (1, 1 / 2, 1 / 4, 1 / 8):
            weights = self.centre + share * (proposed - self.centre)
            if largest_share(weights) <= max(MAX_SHARE, largest_share(self.centre)):
                return weights
        return self.centre


def influence(weights: np.ndarray, spreads: np.ndarray) -> float:
    """The length of the vector of influences, or 1 if there is none."""
    return float(np.linalg.norm(weights * spreads)) or 1.0
