"""Och's exact line search (Och, ACL 2003).

Along a direction in weight space each candidate's score is a straight line, so a sentence's winner
changes only at the corners of the lines' upper envelope, and BLEU is constant between corners.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inner, kernel
from btgdecoder.metrics.bleu import bleu
from btgdecoder.tuning.pool import Pool

# A plateau narrower than this share of the range is rounding error between equal corners.
_NARROWEST = 1e-5


class Lines(NamedTuple):
    """After a step, row i scores `heights[i] + step * slopes[i]`."""

    heights: np.ndarray
    slopes: np.ndarray


def line_search(pool: Pool, lines: Lines, low: float, high: float) -> tuple[float, float]:
    """The step from `low` to `high` with the best BLEU, and that BLEU.

    The step is the middle of its plateau, where a small change in the pool matters least.
    """
    first, corners, losers, gainers = _envelopes(lines, pool.starts, low, high)
    order = np.argsort(corners)
    rows = pool.statistics
    changes = rows.take(gainers[order], axis=0) - rows.take(losers[order], axis=0)
    plateaus = bleu(np.vstack([rows.take(first, axis=0).sum(axis=0), changes]).cumsum(axis=0))
    edges = np.concatenate([[low], corners[order], [high]])
    widths = np.diff(edges)
    plateaus[widths < min(_NARROWEST * (high - low), widths.max())] = -1
    best = np.argmax(np.where(plateaus == plateaus.max(), widths, -1))
    return float(edges[best] + widths[best] / 2), float(plateaus[best])


@kernel
def _envelopes(
    lines: Lines, starts: np.ndarray, low: float, high: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each sentence's winner at `low`; then every corner, with the winners before and after it."""
    size = len(lines.heights)
    first = np.empty(len(starts) - 1, np.int64)
    corners, losers, gainers = np.empty(size), np.empty(size, np.int64), np.empty(size, np.int64)
    rivals = np.empty(size, np.int64)
    count = 0
    for sentence in range(len(first)):
        start, end = starts[sentence], starts[sentence + 1]
        winner, last = _highest(lines, start, end, low), _highest(lines, start, end, high)
        first[sentence] = winner
        if lines.slopes[last] <= lines.slopes[winner]:
            continue
        found = _find_rivals(lines, start, end, winner, last, rivals)
        corner = low
        while lines.slopes[winner] < lines.slopes[last]:
            gainer = _next_winner(lines, winner, last, rivals[:found])
            corner = min(max(corner, _crossing(lines, winner, gainer)), high)
            corners[count], losers[count], gainers[count] = corner, winner, gainer
            winner = gainer
            count += 1
    return first, corners[:count], losers[:count], gainers[:count]


@inner
def _highest(lines: Lines, start: int, end: int, step: float) -> int:
    best, best_score = start, -np.inf
    for row in range(start, end):
        score = lines.heights[row] + step * lines.slopes[row]
        if score > best_score:
            best, best_score = row, score
    return best


@inner
def _crossing(lines: Lines, flatter: int, steeper: int) -> float:
    gap = lines.heights[flatter] - lines.heights[steeper]
    return gap / (lines.slopes[steeper] - lines.slopes[flatter])


@inner
def _find_rivals(
    lines: Lines, start: int, end: int, first: int, last: int, rivals: np.ndarray
) -> int:
    """List the lines above the point where the first and last winners cross, and count them.

    No other line can win between those two. Few remain, so nothing needs sorting.
    """
    step = _crossing(lines, first, last)
    level = lines.heights[first] + step * lines.slopes[first]
    found = 0
    for row in range(start, end):
        if lines.heights[row] + step * lines.slopes[row] > level:
            rivals[found] = row
            found += 1
    return found


@inner
def _next_winner(lines: Lines, winner: int, last: int, rivals: np.ndarray) -> int:
    """The steeper line that overtakes `winner` soonest."""
    best, soonest = last, _crossing(lines, winner, last)
    for rival in rivals:
        if lines.slopes[rival] > lines.slopes[winner]:
            step = _crossing(lines, winner, rival)
            if step < soonest:
                best, soonest = rival, step
    return best
