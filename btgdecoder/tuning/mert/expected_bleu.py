"""A smooth stand-in for BLEU: the BLEU of the statistics expected under a softmax of the scores.

It has the hills of the true surface without the noise, so it says where to look.
"""

from __future__ import annotations

import threading

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from btgdecoder.kernels import kernel
from btgdecoder.metrics.bleu import COLUMNS, LENGTH, MATCHES, ORDER, REFERENCE_LENGTH, TOTALS
from btgdecoder.tuning.pool import Pool, winners
from btgdecoder.tuning.region import Region, influence

SHARPNESS = 10.0  # The length of the influence vector inside the softmax.
_NEGLIGIBLE = -10.0  # A log probability, relative to the winner's.
_BREVITY_SHARPNESS = 300.0  # Rounds off the brevity penalty's corner over 1/300 of the length.
_PRIOR_COUNT = 0.01  # Keeps the logarithms finite when nothing matches.
_BLAS_LOCK = threading.Lock()  # Its limit on threads is the whole process's, which runs may share.


def find_hill(pool: Pool, region: Region) -> np.ndarray:
    """The weights with the best expected BLEU in a region."""

    def loss(offset: np.ndarray) -> tuple[float, np.ndarray]:
        # Sharpness is held constant, or the search would spend its radius on scaling up.
        weights = region.at(offset)
        length = influence(weights, region.spreads)
        scale = SHARPNESS / length
        value, gradient = expected_bleu(sharpened, scale * weights)
        gradient -= (gradient @ weights) * weights * (region.spreads / length) ** 2
        return -10 * value, -10 * scale * gradient * region.axes  # SLSQP expects curvature near 1.

    initial_scale = SHARPNESS / influence(region.centre, region.spreads)
    sharpened = pool._replace(fixed_scores=pool.fixed_scores * initial_scale)
    inside = {"type": "ineq", "fun": lambda x: 1 - x @ x, "jac": lambda x: -2 * x}
    origin, options = np.zeros(len(region.axes)), {"maxiter": 30, "ftol": 1e-4}
    with _BLAS_LOCK, threadpool_limits(1):  # BLAS sums in an order that depends on its threads.
        found = minimize(
            loss, origin, jac=True, method="SLSQP", constraints=inside, options=options
        )
    return region.at(found.x / max(1.0, float(np.linalg.norm(found.x))))


def expected_bleu(pool: Pool, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The logarithm of expected BLEU, and its gradient. Larger weights give a sharper softmax."""
    scores = pool.scores(weights)
    expected, covariance = _moments(pool, scores, winners(scores, pool.starts))
    value, gradient = _log_bleu(np.maximum(expected, 0) + _PRIOR_COUNT)
    return value, gradient @ covariance


def _log_bleu(statistics: np.ndarray) -> tuple[float, np.ndarray]:
    matches, totals = statistics[MATCHES:TOTALS], statistics[TOTALS:]
    length, reference_length = statistics[LENGTH], statistics[REFERENCE_LENGTH]
    shortfall = _BREVITY_SHARPNESS * (reference_length / length - 1)
    softplus = np.logaddexp(0, shortfall)
    penalised = np.exp(shortfall - softplus)

    gradient = np.empty(COLUMNS)
    gradient[LENGTH] = penalised * reference_length / length**2
    gradient[REFERENCE_LENGTH] = -penalised / length
    gradient[MATCHES:TOTALS] = 1 / (ORDER * matches)
    gradient[TOTALS:] = -1 / (ORDER * totals)
    return float(np.log(matches / totals).mean() - softplus / _BREVITY_SHARPNESS), gradient


@kernel
def _moments(pool: Pool, scores: np.ndarray, best: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The expected statistics, and their covariance with the features, summed over sentences."""
    width = pool.features.shape[1]
    expected, covariance = np.zeros(COLUMNS), np.zeros((COLUMNS, width))
    rows, masses, mean = np.empty(len(scores), np.int64), np.empty(len(scores)), np.empty(width)
    centred = np.empty(width)
    for sentence in range(len(best)):
        count, total = 0, 0.0
        mean[:] = 0.0
        for row in range(pool.starts[sentence], pool.starts[sentence + 1]):
            relative = scores[row] - scores[best[sentence]]
            if relative > _NEGLIGIBLE:
                rows[count], masses[count] = row, np.exp(relative)
                total += masses[count]
                for feature in range(width):
                    mean[feature] += masses[count] * pool.features[row, feature]
                count += 1
        for index in range(count):
            row, probability = rows[index], masses[index] / total
            for feature in range(width):
                centred[feature] = pool.features[row, feature] - mean[feature] / total
            for column in range(COLUMNS):
                share = probability * pool.statistics[row, column]
                expected[column] += share
                for feature in range(width):
                    covariance[column, feature] += share * centred[feature]
    return expected, covariance
