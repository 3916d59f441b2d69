"""Scores that depend on nothing but a merge's order."""

from __future__ import annotations

import math
from dataclasses import dataclass

from btgdecoder.features.layout import Feature
from btgdecoder.features.scorers import Model

_FLAT_WEIGHT = 3.4
_LOWEST_PROBABILITY = math.exp(-100)


@dataclass(eq=False)
class OrderScore(Model):
    feature: Feature
    by_order: tuple[float, float]


def flat_model(straight_probability: float) -> OrderScore:
    straight, inverted = (
        math.log(max(probability, _LOWEST_PROBABILITY))
        for probability in (straight_probability, 1 - straight_probability)
    )
    return OrderScore(Feature.reordering({"flat": _FLAT_WEIGHT}), (straight, inverted))
