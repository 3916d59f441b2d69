"""How a phrase pair lies to its neighbours in a word-aligned sentence.

The neighbour is what the target has just before the pair (backward) or just after it (forward). It
is adjacent if it touches a corner of the pair, as an alignment point (Koehn et al., 2005), as a
phrase pair (Tillmann, 2004) or as a block of any length (Galley and Manning, 2008).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.phrases.extraction.bitext import Bitext, TextSide, in_sentence

# Every set of orientations is made of these four.
ORIENTATIONS = 4
MONOTONE, SWAP, JUMP_LEFT, JUMP_RIGHT = range(ORIENTATIONS)
DIRECTIONS = ("backward", "forward")

_UNLIMITED = np.iinfo(np.int32).max


class _Edge(NamedTuple):
    """A pair as seen from one of its ends in the target."""

    step: int  # Away from the pair: -1 backward, 1 forward.
    target: int  # Its last word that way.
    monotone: int  # Its source word that a monotone neighbour would touch,
    swap: int  # and the one at the other end.


def orient(bitext: Bitext, found: np.ndarray, unit: str, max_length: int) -> np.ndarray:
    """The orientations of some occurrences, as [occurrence, direction]."""
    longest = {"wbe": 0, "phrase": max_length, "hier": _UNLIMITED}[unit]
    orientations = np.empty((len(found), len(DIRECTIONS)), np.uint8)
    _orient_all(bitext, found, longest, orientations)
    return orientations


@inner
def _orient_all(bitext: Bitext, found: np.ndarray, longest: int, orientations: np.ndarray) -> None:
    sides = by_reference(bitext)
    for index in range(len(found)):
        pair = found[index]
        first, last = _ends(pair.source_start, pair.source_length)
        target_first, target_last = _ends(pair.target_start, pair.target_length)
        orientations[index, 0] = _orientation(sides, _Edge(-1, target_first, first, last), longest)
        orientations[index, 1] = _orientation(sides, _Edge(1, target_last, last, first), longest)


@inlined
def _ends(start: int, length: int) -> tuple[int, int]:
    return int(np.int64(start)), start + length - 1  # Both of 64 bits, so edges have one type.


@inner
def _orientation(bitext: Bitext, edge: _Edge, longest: int) -> int:
    """`longest` is the most words on either side of a block that counts as a neighbour."""
    source, target, step = bitext.source, bitext.target, edge.step
    if not in_sentence(target, edge.target, step):  # The sentences' ends are linked to each other.
        return JUMP_RIGHT if in_sentence(source, edge.monotone, step) else MONOTONE
    beside = edge.target + step
    monotone = _is_linked(bitext, edge.monotone + step, beside)
    swap = _is_linked(bitext, edge.swap - step, beside)
    if monotone != swap:
        return MONOTONE if monotone else SWAP

    # Unaligned words go with the nearest aligned one, which tells on which side the neighbour is.
    nearest = beside
    while target.last_link[nearest] < 0:
        if not in_sentence(target, nearest, step):
            return JUMP_RIGHT
        nearest += step
    farthest = target.last_link[nearest] if step > 0 else target.first_link[nearest]
    if (farthest - edge.monotone) * step > 0:
        adjacent = _has_block(bitext, edge.monotone, step, edge.target, step, nearest, longest)
        return MONOTONE if adjacent else JUMP_RIGHT
    adjacent = _has_block(bitext, edge.swap, -step, edge.target, step, nearest, longest)
    return SWAP if adjacent else JUMP_LEFT


@inlined
def _is_linked(bitext: Bitext, source: int, target: int) -> bool:
    if bitext.target.first_link[target] <= source <= bitext.target.last_link[target]:
        for link in range(bitext.link_starts[source], bitext.link_starts[source + 1]):
            if bitext.links[link, 1] == target:
                return True
    return False


@inner
def _has_block(
    bitext: Bitext,
    source: int,
    source_step: int,
    target: int,
    target_step: int,
    nearest: int,
    longest: int,
) -> bool:
    """Whether a block touches the corner (source, target) of a pair, on the side of the steps.

    It must reach the aligned word `nearest`, and grows until it holds all the links of its words.
    """
    width, height = 1, abs(nearest - target)
    sources_seen = targets_seen = 0
    while max(width, height) <= longest:
        if targets_seen < height:
            targets_seen += 1
            word = target + targets_seen * target_step
            width = max(width, _reach(bitext.target, word, source, source_step))
        elif sources_seen < width:
            sources_seen += 1
            word = source + sources_seen * source_step
            height = max(height, _reach(bitext.source, word, target, target_step))
        else:
            return True
    return False


@inlined
def _reach(side: TextSide, word: int, corner: int, step: int) -> int:
    """How far beyond the corner a word's links go. One on the near side fits in no block."""
    if side.last_link[word] < 0:
        return 0
    first, last = (side.first_link[word] - corner) * step, (side.last_link[word] - corner) * step
    return max(first, last) if min(first, last) > 0 else _UNLIMITED + 1
