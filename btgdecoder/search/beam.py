"""How many hypotheses a search keeps, for a span or in a stack."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from btgdecoder.search.settings import SearchSettings

UNLIMITED = 2**31 - 1


class Beam(NamedTuple):
    size: int
    pop_limit: int
    margin: float  # How far below the best the other hypotheses may fall.


def make_beam(settings: SearchSettings, weights: np.ndarray) -> Beam:
    pop_limit = settings.beam if settings.pop_limit is None else settings.pop_limit
    return Beam(settings.beam, pop_limit or UNLIMITED, margin(settings.threshold, weights))


def margin(threshold: float, weights: np.ndarray) -> float:
    """A threshold as a difference of scores, such that scaling all weights changes nothing."""
    if threshold == 0:
        return math.inf
    return -math.log(threshold) * (float(np.abs(weights).sum()) or 1.0)
