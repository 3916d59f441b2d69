"""What the language model adds where two strings meet, remembered by their states."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined
from btgdecoder.kernels.hashing import mix, slot_of
from btgdecoder.lm.model import Tables
from btgdecoder.lm.state import STATE, State, join

_SLOTS = 1 << 14
_JUNCTION = np.dtype([("key", np.uint64), ("score", np.float64)])


class Junctions(NamedTuple):
    lm: Tables
    recent: np.ndarray
    joined: np.ndarray  # One state, which nothing reads.


def make_junctions(lm: Tables) -> Junctions:
    return Junctions(lm, np.zeros(_SLOTS, _JUNCTION), np.empty(1, STATE))


@inlined
def junction_score(junctions: Junctions, before: State, after: State) -> float:
    key = mix(before.right_key, after.left_key)
    junction = junctions.recent[slot_of(key, junctions.recent)]
    if junction.key != key:
        junction.key = key
        junction.score = join(junctions.lm, before, after, junctions.joined[0])
    return junction.score
