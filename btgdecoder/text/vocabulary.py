"""A stored list of words, looked up where it lies.

A dictionary of a large model's words would take longer to build than all the rest of the start.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from btgdecoder.hashing import mix, next_slot, slot_of
from btgdecoder.kernels import inlined, inner

MISSING = -1
_NEWLINE = ord("\n")


class Vocabulary(Mapping[str, int]):
    """Each word's place in `text`, which has one to a line, and no newline after the last."""

    def __init__(self, text: str) -> None:
        self.text, self._bytes = text, _encode(text)
        self._data = np.frombuffer(self._bytes, np.uint8)
        self._starts = np.append(0, np.flatnonzero(self._data == _NEWLINE) + 1)
        self._slots = np.full(2 << len(self).bit_length(), MISSING, np.int32)
        _index(self._data, self._starts, self._slots)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[str]:
        return iter(self.text.split("\n"))

    def __getitem__(self, word: str) -> int:
        number = MISSING if "\n" in word else int(self.ids([word])[0])
        if number == MISSING:
            raise KeyError(word)
        return number

    def ids(self, words: Sequence[str]) -> np.ndarray:
        """The id of each, or MISSING."""
        wanted, ids = _encode("\n".join(words)), np.empty(len(words), np.int32)
        _look_up(self._data, self._starts, self._slots, np.frombuffer(wanted, np.uint8), ids)
        return ids

    def word(self, number: int) -> str:
        return self._bytes[self._starts[number] : self._starts[number + 1] - 1].decode()

    def places_in(self, words: Sequence[str]) -> np.ndarray:
        """For each of our words, its place in another list, counted from 1; or else 0."""
        places = np.zeros(len(self) + 1, np.int32)  # MISSING lands in the last.
        places[self.ids(words)] = np.arange(1, len(words) + 1)
        return places[:-1]


def _encode(text: str) -> bytes:
    return (text + "\n").encode(errors="surrogatepass")


@inner
def _index(data: np.ndarray, starts: np.ndarray, slots: np.ndarray) -> None:
    for number in range(len(starts) - 1):
        slots[_find(data, starts, slots, data, starts[number])[0]] = number


@inner
def _look_up(
    data: np.ndarray, starts: np.ndarray, slots: np.ndarray, wanted: np.ndarray, ids: np.ndarray
) -> None:
    start = 0
    for index in range(len(ids)):
        slot, start = _find(data, starts, slots, wanted, start)
        ids[index] = slots[slot]


@inlined
def _find(
    data: np.ndarray, starts: np.ndarray, slots: np.ndarray, wanted: np.ndarray, start: int
) -> tuple[int, int]:
    """The slot of the word at `wanted[start]`, or else a free one; and where the next starts."""
    key, end = np.uint64(0), start
    while wanted[end] != _NEWLINE:
        key, end = mix(key, wanted[end]), end + 1
    slot = slot_of(key, slots)
    while slots[slot] != MISSING:
        first, same = starts[slots[slot]], 0
        while start + same <= end and data[first + same] == wanted[start + same]:
            same += 1
        if start + same > end:
            break
        slot = next_slot(slot, slots)
    return slot, end + 1
