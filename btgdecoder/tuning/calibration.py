"""Fitting a system's confidence to the chrF that it gets on the development set."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import CHRF
from scipy.optimize import least_squares

from btgdecoder.resources import Resources
from btgdecoder.system.system import System
from btgdecoder.text.source import Output, Source
from btgdecoder.translating.batches import decode_each
from btgdecoder.translating.confidence import DEFAULT_COEFFICIENTS, expected_quality, signs

_PRIOR = 0.3  # Keeps a small set's coefficients near the defaults.


class Attempt(NamedTuple):
    output: Output
    signs: list[float]


def attempts_of(system: System, sources: Sequence[Source], resources: Resources) -> list[Attempt]:
    return list(decode_each(partial(_attempt, system), system, sources, resources))


def calibrate(
    attempts: Sequence[Attempt], references: Sequence[Sequence[str]]
) -> tuple[float, ...]:
    def errors(coefficients: np.ndarray) -> np.ndarray:
        misses = expected_quality(rows, coefficients) - qualities
        return np.append(misses, _PRIOR * (coefficients - DEFAULT_COEFFICIENTS))

    texts, listed = zip(*((" ".join(output.words), own) for output, own in attempts))
    scores = map(CHRF().sentence_score, texts, references)
    rows, qualities = np.array(listed), np.array([each.score / 100 for each in scores])
    return tuple(least_squares(errors, DEFAULT_COEFFICIENTS).x.round(3).tolist())


def _attempt(system: System, source: Source) -> Attempt:
    found = system.search(source)
    own = signs(found.values[0], len(source.words), system.layout, system.weights)
    return Attempt(found.output(0), own)
