"""Fitting a system's confidence to the chrF that it gets on the development set."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
from sacrebleu.metrics import CHRF
from scipy.optimize import least_squares

from btgdecoder.resources import Resources
from btgdecoder.system.system import System
from btgdecoder.text.source import Source
from btgdecoder.translating.batches import decode_each
from btgdecoder.translating.confidence import DEFAULT_COEFFICIENTS, expected_quality, signs

_PRIOR = 0.3  # Keeps a small set's coefficients near the defaults.


def calibrate(
    system: System,
    sources: Sequence[Source],
    references: Sequence[Sequence[str]],
    resources: Resources,
) -> tuple[float, ...]:
    def errors(coefficients: np.ndarray) -> np.ndarray:
        misses = expected_quality(rows, coefficients) - qualities
        return np.append(misses, _PRIOR * (coefficients - DEFAULT_COEFFICIENTS))

    texts, listed = zip(*decode_each(partial(_read, system), system, sources, resources))
    scores = map(CHRF().sentence_score, texts, references)
    rows, qualities = np.array(listed), np.array([each.score / 100 for each in scores])
    return tuple(least_squares(errors, DEFAULT_COEFFICIENTS).x.round(3).tolist())


def _read(system: System, source: Source) -> tuple[str, list[float]]:
    found = system.search(source)
    return found.texts[0], signs(found.values[0], len(source.words), system.layout, system.weights)
