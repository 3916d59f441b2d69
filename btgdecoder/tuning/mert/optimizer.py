"""One round's choice of weights: find the hill by expected BLEU, then climb it by line searches.

Features differ in scale, so distances are measured in influence: a weight times its feature's
spread within an n-best list. A pool says little about weights far from those that filled it, so a
step stays within a radius, which is a share of the length of the weights' own influence.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from btgdecoder.kernels import kernel
from btgdecoder.tuning.mert.expected_bleu import expected_bleu
from btgdecoder.tuning.mert.line_search import Lines, line_search
from btgdecoder.tuning.pool import Pool, weigh, winners

SHARPNESS = 10.0  # The length of the influence vector inside expected BLEU's softmax.
CLIMBING_RADIUS = 0.05
RESTARTS = 8
MAX_SWEEPS = 3
MIN_SWEEP_GAIN = 0.01
MAX_SHARE = 0.8  # Of all influence, for one feature.


@dataclass(frozen=True)
class Region:
    """The weights `centre + axes * offset`, for offsets no longer than 1."""

    centre: np.ndarray
    axes: np.ndarray  # 0 for a weight that cannot move

    def at(self, offset: np.ndarray) -> np.ndarray:
        return self.centre + self.axes * offset

    def random_direction(self, random: np.random.Generator) -> np.ndarray:
        direction = random.standard_normal(len(self.axes)) * (self.axes > 0)
        return direction / np.linalg.norm(direction)


def optimize(
    pool: Pool,
    weights: np.ndarray,
    spreads: np.ndarray,
    free: np.ndarray,
    radius: float,
    random: np.random.Generator,
    threads: int,
) -> np.ndarray:
    """Weights near `weights` that do better on the pool, if there are any. Only `free` move."""
    movable = free & (spreads > 0)
    if not movable.any():
        return weights
    length = np.linalg.norm(weights * spreads) or 1.0
    units = np.divide(length, spreads, out=np.zeros(len(weights)), where=movable)
    hill = find_hill(pool, Region(weights, radius * units), spreads)
    near = min(radius, CLIMBING_RADIUS)
    near_hill = near * (np.linalg.norm(hill * spreads) / length or 1.0)
    # The last is slow, but reached only by small pools, whose plateaus are wide.
    for centre, reach in [(hill, near_hill), (weights, near), (weights, radius)]:
        summit = climb_with_restarts(pool, Region(centre, reach * units), random, threads)
        summit = avoid_collapse(summit, weights, spreads)
        if pool.bleu(summit) > pool.bleu(weights):
            return summit
    return weights


def find_hill(pool: Pool, region: Region, spreads: np.ndarray) -> np.ndarray:
    """The weights with the best expected BLEU in a region."""

    def loss(offset: np.ndarray) -> tuple[float, np.ndarray]:
        # Sharpness is held constant, or the search would spend its radius on scaling up.
        weights = region.at(offset)
        length = np.linalg.norm(weights * spreads) or 1.0
        scale = SHARPNESS / length
        value, gradient = expected_bleu(sharpened, scale * weights)
        gradient = scale * (gradient - (gradient @ weights) * weights * (spreads / length) ** 2)
        return -10 * value, -10 * gradient * region.axes  # SLSQP expects curvature near 1.

    initial_scale = SHARPNESS / float(np.linalg.norm(region.centre * spreads) or 1.0)
    sharpened = pool._replace(fixed_scores=pool.fixed_scores * initial_scale)
    inside = {"type": "ineq", "fun": lambda x: 1 - x @ x, "jac": lambda x: -2 * x}
    options = {"maxiter": 30, "ftol": 1e-4}
    origin = np.zeros(len(spreads))
    offset = minimize(loss, origin, jac=True, method="SLSQP", constraints=inside, options=options).x
    return region.at(offset / max(1.0, float(np.linalg.norm(offset))))


def climb_with_restarts(
    pool: Pool, region: Region, random: np.random.Generator, threads: int
) -> np.ndarray:
    """The best of several climbs: one from the region's centre, the others from random points."""
    scores = pool.scores(region.centre)
    pool = pool.select(_contenders(pool, scores, winners(scores, pool.starts), region.axes))
    starts = [np.zeros(len(region.axes))]
    starts += [random.uniform() * region.random_direction(random) for _ in range(RESTARTS - 1)]
    with ThreadPoolExecutor(threads) as executor:
        climbs = executor.map(
            lambda *job: climb(pool, region, *job), starts, random.spawn(RESTARTS)
        )
        return max(climbs, key=pool.bleu)


def climb(
    pool: Pool, region: Region, offset: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Search along each coordinate and as many random directions, until that gains little."""
    coordinates = np.eye(len(offset))[region.axes > 0]
    scores, best = pool.scores(region.at(offset)), pool.bleu(region.at(offset))
    for _ in range(MAX_SWEEPS):
        before = best
        directions = [*coordinates, *(region.random_direction(random) for _ in coordinates)]
        for direction in random.permutation(directions):
            slopes = weigh(pool.features, region.axes * direction)
            step, reached = line_search(pool, Lines(scores, slopes), *_chord(offset, direction))
            if reached > best:
                offset, scores, best = offset + step * direction, scores + step * slopes, reached
        if best - before < MIN_SWEEP_GAIN:
            break
    return region.at(offset)


def avoid_collapse(proposed: np.ndarray, current: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Shorten a step that would hand nearly all influence to one feature."""

    def largest_share(weights: np.ndarray) -> float:
        influence = np.abs(weights) * spreads
        return influence.max() / (influence.sum() or 1.0)

    if np.count_nonzero(spreads) < 3:  # Of two features, one may well deserve most of it.
        return proposed
    for share in (1, 1 / 2, 1 / 4, 1 / 8):
        weights = current + share * (proposed - current)
        if largest_share(weights) <= max(MAX_SHARE, largest_share(current)):
            return weights
    return current


def _chord(offset: np.ndarray, direction: np.ndarray) -> tuple[float, float]:
    """The steps along a unit direction that stay within the unit ball."""
    middle = -float(offset @ direction)
    half = max(0.0, middle**2 + 1 - float(offset @ offset)) ** 0.5
    return middle - half, middle + half


@kernel
def _contenders(pool: Pool, scores: np.ndarray, best: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The rows that can overtake the winner at a region's centre somewhere in that region."""
    rows = np.empty(len(scores), np.int64)
    count = 0
    for sentence, winner in enumerate(best):
        for row in range(pool.starts[sentence], pool.starts[sentence + 1]):
            squared_gain = 0.0
            for feature, axis in enumerate(axes):
                difference = pool.features[row, feature] - pool.features[winner, feature]
                squared_gain += (axis * difference) ** 2
            if (scores[winner] - scores[row]) ** 2 <= squared_gain:
                rows[count] = row
                count += 1
    return rows[:count]
