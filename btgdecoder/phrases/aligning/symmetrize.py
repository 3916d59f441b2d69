"""Two one-way word alignments into one, by grow-diag-final-and (Koehn, Och and Marcu, 2003)."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inner, kernel
from btgdecoder.text.corpus import AlignedCorpus, Text

UNALIGNED = -1
_NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))


def symmetrize(
    source: Text, target: Text, of_source: np.ndarray, of_target: np.ndarray
) -> AlignedCorpus:
    """`of_source` holds a target position or UNALIGNED per source word; `of_target` likewise."""
    links, starts = _symmetrize(source.starts, target.starts, of_source, of_target)
    return AlignedCorpus(source, target, links, starts)


@kernel
def _symmetrize(
    source_starts: np.ndarray,
    target_starts: np.ndarray,
    of_source: np.ndarray,
    of_target: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    links = np.empty((len(of_source) + len(of_target), 2), np.int32)
    starts = np.zeros(len(source_starts), np.int64)
    count = 0
    for pair in range(len(starts) - 1):
        forward = of_source[source_starts[pair] : source_starts[pair + 1]]
        backward = of_target[target_starts[pair] : target_starts[pair + 1]]
        if _any_aligned(forward) or _any_aligned(backward):  # Else perhaps too long for a matrix.
            linked = np.zeros((len(forward), len(backward)), np.bool_)
            source_used = np.zeros(len(forward), np.bool_)
            target_used = np.zeros(len(backward), np.bool_)
            _grow_diag_final_and(forward, backward, linked, source_used, target_used)
            for i in range(len(forward)):
                for j in range(len(backward)):
                    if linked[i, j]:
                        links[count, 0], links[count, 1] = i, j
                        count += 1
        starts[pair + 1] = count
    return links[:count].copy(), starts


@inner
def _any_aligned(positions: np.ndarray) -> bool:
    for position in positions:
        if position != UNALIGNED:
            return True
    return False


@inner
def _grow_diag_final_and(
    forward: np.ndarray,
    backward: np.ndarray,
    linked: np.ndarray,
    source_used: np.ndarray,
    target_used: np.ndarray,
) -> None:
    for i, j in enumerate(forward):
        if j != UNALIGNED and backward[j] == i:
            linked[i, j] = source_used[i] = target_used[j] = True
    while _grow(forward, backward, linked, source_used, target_used):
        pass
    for j, i in enumerate(backward):
        if i != UNALIGNED and not source_used[i] and not target_used[j]:
            linked[i, j] = source_used[i] = target_used[j] = True
    for i, j in enumerate(forward):
        if j != UNALIGNED and not source_used[i] and not target_used[j]:
            linked[i, j] = source_used[i] = target_used[j] = True


@inner
def _grow(
    forward: np.ndarray,
    backward: np.ndarray,
    linked: np.ndarray,
    source_used: np.ndarray,
    target_used: np.ndarray,
) -> bool:
    """Add the points of either direction that touch a link and align a new word."""
    grown = False
    for row in range(len(forward)):
        for column in range(len(backward)):
            if not linked[row, column]:
                continue
            for down, right in _NEIGHBOURS:
                i, j = row + down, column + right
                if not (0 <= i < len(forward) and 0 <= j < len(backward)):
                    continue
                proposed = forward[i] == j or backward[j] == i
                if proposed and not (source_used[i] and target_used[j]):
                    linked[i, j] = source_used[i] = target_used[j] = grown = True
    return grown
