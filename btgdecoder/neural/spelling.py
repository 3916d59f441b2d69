"""What the encoder sees of a word besides its id, so that rare and unknown words still differ."""

from __future__ import annotations

import functools
import struct
from collections.abc import Sequence

import numpy as np

FEATURES = 3
_LONGEST = 6
_REMEMBERED_WORDS = 1 << 14
_SHAPES = 4 * _LONGEST


def spelling_rows(character_count: int) -> int:
    return _SHAPES + 2 * (character_count + 1)


class Speller:
    """Finds the rows of `spellings` for a word's shape, first character and last character."""

    def __init__(self, code_points: np.ndarray) -> None:
        self._rows = {
            chr(code): _SHAPES + 2 * index for index, code in enumerate(code_points.tolist(), 1)
        }
        self._remembered = functools.lru_cache(_REMEMBERED_WORDS)(self._spell)

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        rows = bytearray().join(map(self._remembered, words))
        return np.frombuffer(rows, np.int32).reshape(-1, FEATURES)

    def _spell(self, word: str) -> bytes:
        first, last = self._rows.get(word[:1], _SHAPES), self._rows.get(word[-1:], _SHAPES)
        return struct.pack("3i", _shape(word), first, last + 1)


def _shape(word: str) -> int:
    kind = 2 * word.isalpha() + (word.isascii() if word.isalpha() else word[:1].isdigit())
    return kind * _LONGEST + min(len(word), _LONGEST - 1)
