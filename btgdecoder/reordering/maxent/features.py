"""What the classifier sees of a merge.

A merge fills twelve *slots*, six for each block. A *template* names two slots, or one slot twice.
A *feature* is a template with the values found in its slots, packed into one integer key.
"""

from __future__ import annotations

from itertools import combinations_with_replacement, product

import numpy as np

from btgdecoder.kernels import inlined
from btgdecoder.reordering.block import NO_WORD

# A block's slots. OUTSIDE is the source word before the left block, or after the right block.
SOURCE_FIRST, SOURCE_LAST, OUTSIDE, LENGTH, TARGET_FIRST, TARGET_LAST = range(6)
LEFT, RIGHT = 0, 6  # Where each block's slots begin.
SLOTS = 12

MAX_TEMPLATES = 127
_VALUE_BITS = 28
_LONG = 12  # All longer blocks count as this long.

_SOURCE = [side + slot for side in (LEFT, RIGHT) for slot in (SOURCE_FIRST, SOURCE_LAST)]
_TARGET = [side + slot for side in (LEFT, RIGHT) for slot in (TARGET_FIRST, TARGET_LAST)]
_OUTSIDE = [LEFT + OUTSIDE, RIGHT + OUTSIDE]
# Pairs of target words add accuracy but no BLEU: the language model already judges them.
_BOUNDARY = [
    *combinations_with_replacement(_SOURCE, 2),
    *zip(_TARGET, _TARGET),
    *zip(_SOURCE, _TARGET),
]
TEMPLATES = {
    "boundary": _BOUNDARY,
    "context": [
        *_BOUNDARY,
        *combinations_with_replacement(_OUTSIDE, 2),
        *product(_OUTSIDE, _SOURCE),
    ],
}


@inlined
def feature_key(template: int, first: int, second: int) -> int:
    """Never negative. The values are word ids, lengths or NO_WORD."""
    return (template << 2 * _VALUE_BITS) | (first - NO_WORD << _VALUE_BITS) | (second - NO_WORD)


@inlined
def fill_source_slots(
    slots: np.ndarray, side: int, words: np.ndarray, start: int, end: int
) -> None:
    """`words` is the whole sentence, and `side` is LEFT or RIGHT."""
    outside = start - 1 if side == LEFT else end
    slots[side + SOURCE_FIRST] = words[start]
    slots[side + SOURCE_LAST] = words[end - 1]
    slots[side + OUTSIDE] = words[outside] if 0 <= outside < len(words) else NO_WORD
    slots[side + LENGTH] = min(end - start, _LONG)
