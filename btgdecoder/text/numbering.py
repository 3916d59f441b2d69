"""Turning words and alignment points into numbers, about a megabyte of lines at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.kernels import inner
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.lines import read_lines
from btgdecoder.storage.scanning import (
    MINUS,
    NEWLINE,
    Chunk,
    WordIndex,
    intern,
    make_room,
    new_word_index,
    next_field,
    parse_digits,
)

_CHUNK_CHARACTERS = 1 << 20
_MAX_DIGITS = 9


class Numbering:
    """Gives words their ids, in order of first appearance."""

    def __init__(self) -> None:
        self._index = new_word_index()

    def __len__(self) -> int:
        return int(self._index.size[0])

    @property
    def spelling_bytes(self) -> int:
        return int(self._index.starts[len(self)])

    def listing(self) -> str:
        """The words in order of id, each with a newline after it."""
        text, ends = self._index.text[: self.spelling_bytes], self._index.starts[1 : len(self) + 1]
        return np.insert(text, ends, NEWLINE).tobytes().decode()

    def read(self, lines: Iterable[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each run of lines: the ids of its words, and the number in each line."""
        for chunk in _chunks(lines):
            self._index = make_room(self._index, len(chunk.data))
            words = np.empty(len(chunk.data) // 2, np.int32)
            lengths = np.zeros(chunk.line_count, np.int64)
            yield words[: _number_words(self._index, chunk.data, words, lengths)], lengths


def read_points(path: PathLike, encoding: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each run of lines: its alignment points as written, and the number in each line."""
    for chunk in _chunks(read_lines(path, encoding)):
        points = np.empty((len(chunk.data) // 4, 2), np.int32)
        counts = np.zeros(chunk.line_count, np.int64)
        good_lines = _parse_points(chunk.data, points, counts)
        if good_lines < chunk.line_count:
            line = chunk.first_line + good_lines
            raise InputError("expected alignment points such as 0-0 1-2", path, line)
        yield points[: counts.sum()], counts


def _chunks(lines: Iterable[str]) -> Iterator[Chunk]:
    held: list[str] = []
    first_line, characters = 1, 0

    def chunk() -> Chunk:
        data = "\n".join([*held, ""]).encode()
        return Chunk(np.frombuffer(data, np.uint8), first_line, len(held))

    try:
        for line in lines:
            held.append(line)
            characters += len(line) + 1
            if characters >= _CHUNK_CHARACTERS:
                yield chunk()
                held, first_line, characters = [], first_line + len(held), 0
    except InputError:
        yield chunk()  # A fault in an earlier line is the one to report.
        raise
    if held:
        yield chunk()


@inner
def _number_words(
    index: WordIndex, data: np.ndarray, words: np.ndarray, lengths: np.ndarray
) -> int:
    """Returns the number of words."""
    size, end = 0, -1
    for line in range(len(lengths)):
        start, end = next_field(data, end + 1)
        while start < end:
            words[size] = intern(index, data, start, end)
            size += 1
            lengths[line] += 1
            start, end = next_field(data, end)
    return size


@inner
def _parse_points(data: np.ndarray, points: np.ndarray, counts: np.ndarray) -> int:
    """Returns the number of lines before the first that is malformed."""
    size, end = 0, -1
    for line in range(len(counts)):
        start, end = next_field(data, end + 1)
        while start < end:
            source, dash = parse_digits(data, start)
            if data[dash] != MINUS or not 0 < dash - start <= _MAX_DIGITS:
                return line
            target, stop = parse_digits(data, dash + 1)
            if stop != end or not 0 < stop - dash - 1 <= _MAX_DIGITS:
                return line
            points[size, 0], points[size, 1] = source, target
            size += 1
            counts[line] += 1
            start, end = next_field(data, end)
    return len(counts)
