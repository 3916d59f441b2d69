"""How often two words are linked: a hash table that forgets its rarest pairs when it is full."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.hashing import mix, next_slot, slot_of

PAIR = np.dtype([("key", np.uint64), ("count", np.int64)])
_FEWEST_SLOTS, _MOST_SLOTS = 1 << 20, 1 << 24
FULLEST = 0.7


@inlined
def key_of(source: int, target: int) -> np.uint64:
    """Never 0, which marks a free slot."""
    return mix(source, target) | np.uint64(1 << 63)


@inlined
def find(table: np.ndarray, key: np.uint64) -> np.record:
    """The pair's slot, or else a free one, whose count is 0."""
    slot = slot_of(key, table)
    while table[slot].key != key and table[slot].key != 0:
        slot = next_slot(slot, table)
    return table[slot]


@inlined
def add(table: np.ndarray, key: np.uint64, amount: int) -> bool:
    """Returns whether that took a free slot. A forgotten pair has nothing to take away from."""
    pair = find(table, key)
    is_new = pair.key == 0 and amount > 0
    if is_new:
        pair.key = key
    pair["count"] = max(pair["count"] + amount, 0)
    return is_new


def most_slots(words: int) -> int:
    """For a text of so many words. The pairs past these are too rare to matter."""
    return min(max(1 << (8 * words).bit_length(), _FEWEST_SLOTS), _MOST_SLOTS)


def with_room(table: np.ndarray, wanted: int, most: int) -> tuple[np.ndarray, int]:
    """A table that can take `wanted` more pairs at least, and how many it can take."""
    least, size = 1, len(table)
    while 2 * (kept := np.count_nonzero(table["count"] >= least)) + wanted > FULLEST * size:
        grows = size < most or wanted > FULLEST * size
        least, size = (least, 2 * size) if grows else (2 * least, size)
    roomy = np.zeros(size, PAIR)
    _copy(table, roomy, least)
    return roomy, int(FULLEST * size) - int(kept)


@inner
def _copy(table: np.ndarray, roomy: np.ndarray, least: int) -> None:
    for pair in table:
        if pair["count"] >= least:
            add(roomy, pair.key, pair["count"])
