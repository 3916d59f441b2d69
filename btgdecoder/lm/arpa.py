"""Reading an ARPA file in batches of hashed words and numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.kernels import inner
from btgdecoder.lm.binary import require_order
from btgdecoder.lm.probing import hash_word
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.scanning import Chunk, next_field, parse_float

LOG_ZERO = -99.0  # What ARPA files write for the logarithm of 0.

_BATCH_LINES = 1 << 15
_MAX_PREAMBLE_LINES = 1000
_COUNT = re.compile(rb"ngram\s+(\d{1,3})\s*=\s*(\d{1,12})")
_BLANK_LINES = re.compile(rb"\s*\n")
_BACKSLASH = ord("\\")
_MINUS_INFINITY = tuple(b"-inf")
_LOWER_CASE = 0x20

_GOOD, _MALFORMED, _POSITIVE = range(3)


class ArpaBatch(NamedTuple):
    """Consecutive n-grams of one order."""

    words: np.ndarray  # uint64, a column per word: their keys in the vocabulary
    probabilities: np.ndarray  # float32
    backoffs: np.ndarray  # float32
    lines: np.ndarray  # int64: where each was read


class ArpaReader:
    """`counts` is known at once. Then take `section(n)` for each order in turn, and `finish()`."""

    def __init__(self, chunks: Iterator[Chunk], path: PathLike) -> None:
        self._chunks, self._path = chunks, path
        self._block, self._position, self._line = b"", 0, 1
        self.counts = self._read_counts()

    def section(self, order: int) -> Iterator[ArpaBatch]:
        self._expect(f"\\{order}-grams:")
        promised, listed = self.counts[order - 1], 0
        while (line := self._peek()) and not line.startswith(b"\\"):
            batch = self._parse(order)
            listed += len(batch.lines)
            if listed > promised:
                problem = f"more {order}-grams than the {promised:,} in the header; correct it"
                raise InputError(problem, self._path, int(batch.lines[promised - listed]))
            yield batch
        if listed < promised:
            remedy = "correct the header" if line else "the file is cut short, so copy it again"
            raise self._error(f"only {listed:,} of the {promised:,} {order}-grams; {remedy}")

    def finish(self) -> None:
        self._expect("\\end\\")
        if self._peek():
            raise self._error("text after \\end\\; a file holds one model")

    def _read_counts(self) -> list[int]:
        while (line := self._peek()) != b"\\data\\":  # Some toolkits write remarks first.
            if not line or self._line > _MAX_PREAMBLE_LINES:
                problem = "has no \\data\\ line; expected an ARPA file or a KenLM probing binary"
                raise InputError(problem, self._path)
            self._skip_line()
        self._skip_line()
        counts: list[int] = []
        while not counts or self._peek().startswith(b"ngram"):
            match = _COUNT.fullmatch(self._peek())
            if not match or int(match[1]) != len(counts) + 1:
                raise self._error(f"expected `ngram {len(counts) + 1}=COUNT`")
            counts.append(int(match[2]))
            self._skip_line()
        require_order(len(counts), self._path)
        return counts

    def _parse(self, order: int) -> ArpaBatch:
        batch = ArpaBatch(
            np.empty((_BATCH_LINES, order), np.uint64),
            np.empty(_BATCH_LINES, np.float32),
            np.empty(_BATCH_LINES, np.float32),
            np.empty(_BATCH_LINES, np.int64),
        )
        text = np.frombuffer(self._block, np.uint8)
        size, self._position, self._line, fault = _parse_lines(
            text, self._position, self._line, batch
        )
        if fault == _POSITIVE:
            raise self._error("the log probability is above 0; correct it or estimate again")
        if fault == _MALFORMED:
            found = self._peek().decode()[:60]
            raise self._error(
                f"expected a log probability, {order} word{'s' * (order > 1)} and perhaps a "
                f"back-off weight, not {found!r}; the file is damaged or cut short"
            )
        return ArpaBatch(*(column[:size] for column in batch))

    def _expect(self, heading: str) -> None:
        line = self._peek()
        if not line:
            raise self._error(f"the file ends before {heading}; it is cut short, so copy it again")
        if line != heading.encode():
            raise self._error(f"expected {heading}, not {line.decode()[:60]!r}")
        self._skip_line()

    def _peek(self) -> bytes:
        """Move to the next line that is not blank, and return it; nothing at the end."""
        while self._position < len(self._block) or self._read_block():
            blank = _BLANK_LINES.match(self._block, self._position)
            if not blank:
                end = self._block.index(b"\n", self._position)
                return self._block[self._position : end].strip()
            self._position, self._line = blank.end(), self._line + blank[0].count(b"\n")
        return b""

    def _skip_line(self) -> None:
        self._position = self._block.index(b"\n", self._position) + 1
        self._line += 1

    def _read_block(self) -> bool:
        chunk = next(self._chunks, None)
        self._block, self._position = chunk.data.tobytes() if chunk else b"", 0
        return chunk is not None

    def _error(self, problem: str) -> InputError:
        return InputError(problem, self._path, self._line)


@inner
def _parse_lines(
    text: np.ndarray, position: int, line: int, batch: ArpaBatch
) -> tuple[int, int, int, int]:
    """Fill `batch`, stopping at a heading or a fault. Returns its size, the place, the fault."""
    size = 0
    while position < len(text) and size < len(batch.lines):
        start, stop = next_field(text, position)
        if text[start] == _BACKSLASH:
            break
        if start < stop:
            probability, complete = _parse_number(text, start, stop), True
            for i in range(batch.words.shape[1]):
                start, stop = next_field(text, stop)
                batch.words[size, i] = hash_word(text, start, stop)
                complete = start < stop
            start, stop = next_field(text, stop)
            backoff = _parse_number(text, start, stop) if start < stop else 0.0
            start, stop = next_field(text, stop)
            if not complete or start < stop or not abs(probability) + abs(backoff) < 1e30:
                return size, position, line, _MALFORMED
            if probability > 0:
                return size, position, line, _POSITIVE
            batch.probabilities[size], batch.backoffs[size] = probability, backoff
            batch.lines[size] = line
            size += 1
        position, line = stop + 1, line + 1
    return size, position, line, _GOOD


@inner
def _parse_number(text: np.ndarray, start: int, stop: int) -> float:
    """A decimal number, or NaN if the field is anything else."""
    if stop - start == len(_MINUS_INFINITY):
        matched = 0
        for byte in _MINUS_INFINITY:
            matched += text[start + matched] | _LOWER_CASE == byte
        if matched == len(_MINUS_INFINITY):
            return LOG_ZERO  # Joins subtract scores, so these must be finite.
    return parse_float(text, start, stop)
