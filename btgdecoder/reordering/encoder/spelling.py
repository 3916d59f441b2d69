"""What the encoder sees of a word besides its id, so that rare and unknown words still differ."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

FEATURES = 3
_LONGEST = 6
_SHAPES = 4 * _LONGEST


def spelling_rows(character_count: int) -> int:
    return _SHAPES + 2 * (character_count + 1)


class Speller:
    """Finds the rows of `spellings` for a word's shape, first character and last character."""

    def __init__(self, code_points: np.ndarray) -> None:
        self._rows = {
            chr(code): _SHAPES + 2 * index for index, code in enumerate(code_points.tolist(), 1)
        }

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        find = self._rows.get
        rows: list[int] = []
        for word in words:
            rows += _shape(word), find(word[:1], _SHAPES), find(word[-1:], _SHAPES) + 1
        return np.array(rows, np.int32).reshape(-1, FEATURES)


def _shape(word: str) -> int:
    kind = 2 * word.isalpha() + (word.isascii() if word.isalpha() else word[:1].isdigit())
    return kind * _LONGEST + min(len(word), _LONGEST - 1)
