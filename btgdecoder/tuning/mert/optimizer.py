"""MERT's choice of weights: find the hill by expected BLEU, then climb it by line searches."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import kernel
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.tuning.mert.expected_bleu import find_hill
from btgdecoder.tuning.mert.line_search import Lines, line_search
from btgdecoder.tuning.pool import Pool, weigh, winners
from btgdecoder.tuning.region import Region
from btgdecoder.tuning.trust import TrustRegion

CLIMBING_SHARE = 0.25  # Of the region's radius.
RESTARTS = 8
MAX_SWEEPS = 3
MIN_SWEEP_GAIN = 0.01


class Mert(TrustRegion):
    def search(self, pool: Pool, region: Region, random: np.random.Generator) -> np.ndarray:
        near = region._replace(axes=CLIMBING_SHARE * region.axes)
        # The last is slow, but needed by small pools, whose plateaus are wide.
        for where in (near._replace(centre=find_hill(pool, region)), near, region):
            summit = climb_with_restarts(pool, where, random, self.threads)
            if pool.bleu(summit) > self.bleu:
                break
        return summit


def climb_with_restarts(
    pool: Pool, region: Region, random: np.random.Generator, threads: int
) -> np.ndarray:
    """The best of several climbs: one from the region's centre, the others from random points."""
    scores = pool.scores(region.centre)
    pool = pool.select(_contenders(pool, scores, winners(scores, pool.starts), region.axes))
    starts = [np.zeros(len(region.axes))]
    starts += [random.uniform() * _random_direction(region, random) for _ in range(RESTARTS - 1)]
    # Not `random.spawn`: NumPy 1 seeds that afresh once `random` has been pickled for a worker.
    jobs = zip(starts, map(np.random.default_rng, random.integers(2**63, size=RESTARTS)))
    return max(map_in_order(lambda job: climb(pool, region, *job), jobs, threads), key=pool.bleu)


def climb(
    pool: Pool, region: Region, offset: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Search along each coordinate and as many random directions, until that gains little."""
    coordinates = np.eye(len(offset))[region.axes > 0]
    scores, best = pool.scores(region.at(offset)), pool.bleu(region.at(offset))
    for _ in range(MAX_SWEEPS):
        before = best
        directions = [*coordinates, *(_random_direction(region, random) for _ in coordinates)]
        for direction in random.permutation(directions):
            slopes = weigh(pool.features, region.axes * direction)
            step, reached = line_search(pool, Lines(scores, slopes), *_chord(offset, direction))
            if reached > best:
                offset, scores, best = offset + step * direction, scores + step * slopes, reached
        if best - before < MIN_SWEEP_GAIN:
            break
    return region.at(offset)


def _random_direction(region: Region, random: np.random.Generator) -> np.ndarray:
    direction = random.standard_normal(len(region.axes)) * (region.axes > 0)
    return direction / np.linalg.norm(direction)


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
