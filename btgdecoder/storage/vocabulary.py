"""A stored list of words, looked up where it lies.

A dictionary of a large model's words would take longer to build than all the rest of the start.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import pin
from btgdecoder.storage.scanning import WordIndex, find_word, index_lines, next_line

MISSING = -1


class Vocabulary(Mapping[str, int]):
    """Each word's place in `text`, which has one to a line, and no newline after the last."""

    def __init__(self, text: str) -> None:
        self.text, self._index = text, index_lines(_encode(text))
        self._pinned = pin(self._index)

    def __len__(self) -> int:
        return len(self._index.starts) - 1

    def __iter__(self) -> Iterator[str]:
        return iter(self.text.split("\n"))

    def __getitem__(self, word: str) -> int:
        number = self.get(word)
        if number is None:
            raise KeyError(word)
        return number

    def get(self, word: str, default: Any = None) -> Any:
        number = _find(self._pinned, word.encode(errors="surrogatepass"))
        return default if number == MISSING else number

    def ids(self, words: Sequence[str]) -> np.ndarray:
        """The id of each, or MISSING."""
        ids = np.empty(len(words), np.int32)
        _look_up(self._pinned, _encode("\n".join(words)), ids)
        return ids

    def word(self, number: int) -> str:
        start, end = self._index.starts[number : number + 2]
        return self._index.text[start:end].tobytes().decode()

    def places_in(self, words: Sequence[str]) -> np.ndarray:
        """For each of our words, its place in another list, counted from 1; or else 0."""
        places = np.zeros(len(self) + 1, np.int32)  # MISSING lands in the last.
        places[self.ids(words)] = np.arange(1, len(words) + 1)
        return places[:-1]


def _encode(text: str) -> np.ndarray:
    return np.frombuffer((text + "\n").encode(errors="surrogatepass"), np.uint8)


@inner
def _look_up(index: WordIndex, lines: np.ndarray, ids: np.ndarray) -> None:
    start = 0
    for line in range(len(ids)):
        after = next_line(lines, start)
        ids[line], start = find_word(index, lines, start, after - 1), after


@inner
def _find(index: WordIndex, word: Any) -> int:
    return find_word(index, word, 0, len(word))
