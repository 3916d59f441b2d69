"""The scores of a lexicalized reordering table, from counts of orientations."""

from __future__ import annotations

import numpy as np

from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS, LexicalizedType
from btgdecoder.phrases.extraction.orienting import (
    DIRECTIONS,
    JUMP_LEFT,
    JUMP_RIGHT,
    MONOTONE,
    SWAP,
)

_SMOOTHING = 0.5
_MEMBERS = {
    "monotone": [MONOTONE],
    "swap": [SWAP],
    "discontinuous": [JUMP_LEFT, JUMP_RIGHT],
    "discontinuous-left": [JUMP_LEFT],
    "discontinuous-right": [JUMP_RIGHT],
    "non-monotone": [SWAP, JUMP_LEFT, JUMP_RIGHT],
    "right": [MONOTONE, JUMP_RIGHT],
    "left": [SWAP, JUMP_LEFT],
}


def orientation_scores(kind: LexicalizedType, counts: np.ndarray) -> np.ndarray:
    """A table's columns, from counts as [line, direction, one of the four orientations]."""
    columns = []
    for direction in kind.directions:
        seen = counts[:, DIRECTIONS.index(direction)]
        smoothed = [
            sum((seen[:, member] for member in _MEMBERS[name]), _SMOOTHING)
            for name in ORIENTATION_SETS[kind.orientations]
        ]
        total = sum(smoothed)
        columns += [count / total for count in smoothed]
    return np.stack(columns, axis=1)
