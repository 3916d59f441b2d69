"""Where the score of an inverted merge lies in a sentence's table of them."""

from __future__ import annotations

from btgdecoder.kernels import inlined


@inlined
def inversion_place(length: int, start: int, split: int, end: int) -> int:
    """Narrow spans come first, then those that start early."""
    splits = end - start - 1
    return splits * (splits - 1) // 2 * length + start * splits + split - start - 1


def inversion_places(length: int, width: int) -> int:
    return width * (width - 1) // 2 * length
