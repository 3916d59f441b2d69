"""How good a translation is likely to be: its expected chrF, from 0 to 1."""

from __future__ import annotations

from typing import Any

import numpy as np

from btgdecoder.features.layout import GUESSES, Layout
from btgdecoder.features.penalties import COPYING_PENALTY
from btgdecoder.memory.matching import Match

# Of `signs`, for a system that has not been calibrated. Chosen on Chinese-English.
DEFAULT_COEFFICIENTS = (1.5, 0.06, 0.6, 0.4, 0.2, -1.1, 0.25, 1.0)


def signs(values: np.ndarray, length: int, layout: Layout, weights: np.ndarray) -> list[Any]:
    """What a row of features says about a sentence of `length` words, whatever the models.

    Given several rows, each sign is an array.
    """
    keys = layout.keys
    scale = abs(weights[keys["lm"]].sum()) or 1.0
    lm, table, order = (
        values[..., keys[key]] @ weights[keys[key]] / scale
        for key in ("lm", "translation", "reordering")
    )
    words = -values[..., keys["word_penalty"].start]
    phrases, one = values[..., keys["phrase_penalty"].start], np.ones_like(words)
    unknown = values[..., -1] / COPYING_PENALTY + values @ np.equal(layout.names, GUESSES)
    by_word = np.array([table, order, phrases, unknown, words, one]) / length
    return [one, lm / (words + 1), *by_word]


def expected_quality(signs: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(signs @ coefficients / 2)) / 2


def trust_in(match: Match) -> float:
    """A corpus may hold mistakes, and what is carried over may not fit."""
    trust = 1.0 if match.is_correction else 0.95
    return trust * (1.0 if match.is_identical else 0.95 if match.plurals_agree else 0.7)
