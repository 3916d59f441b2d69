"""Writing the lines of phrase tables and reordering tables, in Moses' text format."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.phrases.extraction.counting import LINK_SHIFT, link_span
from btgdecoder.sorting.ragged import Ragged
from btgdecoder.storage.printing import (
    MAX_NUMBER_BYTES,
    Spellings,
    put_byte,
    put_float,
    put_integer,
    put_word,
)
from btgdecoder.storage.scanning import MINUS, NEWLINE, SPACE

_DIGITS = 6
_BAR = ord("|")
_LINK_BYTES = len("99-99 ")
_SEPARATOR_BYTES = 2 * len("||| ")


def phrase_lines(
    rows: Ragged, details: np.ndarray, spellings: Spellings, scores: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    words = _words_in(details, with_target=True)
    room = _most_bytes(rows, words, spellings) + (scores.size + counts.size) * MAX_NUMBER_BYTES
    buffer = np.empty(
        room + len(rows.values) * _LINK_BYTES + len(words) * _SEPARATOR_BYTES, np.uint8
    )
    return buffer[: _put_phrase_lines(buffer, rows, words, spellings, scores, details, counts)]


def reordering_lines(
    rows: Ragged, details: np.ndarray, spellings: Spellings, scores: np.ndarray, with_target: bool
) -> np.ndarray:
    words = _words_in(details, with_target)
    buffer = np.empty(
        _most_bytes(rows, words, spellings) + scores.size * MAX_NUMBER_BYTES, np.uint8
    )
    return buffer[: _put_reordering_lines(buffer, rows, words, spellings, scores)]


def _words_in(details: np.ndarray, with_target: bool) -> np.ndarray:
    """How many words come before each line's scores, separators included."""
    source = details["source_length"].astype(np.int64) + 1
    return source + details["target_length"] + 1 if with_target else source


@inner
def _most_bytes(rows: Ragged, words: np.ndarray, spellings: Spellings) -> int:
    total = 0
    for row in range(len(words)):
        for at in range(rows.starts[row], rows.starts[row] + words[row]):
            total += spellings.starts[rows.values[at] + 1] - spellings.starts[rows.values[at]]
    return total


@inner
def _put_phrase_lines(
    buffer: np.ndarray,
    rows: Ragged,
    words: np.ndarray,
    spellings: Spellings,
    scores: np.ndarray,
    details: np.ndarray,
    counts: np.ndarray,
) -> int:
    at = 0
    for row in range(len(words)):
        at = _put_separator(buffer, _put_scored(buffer, at, rows, row, words, spellings, scores))
        first, end = link_span(rows, row, details[row])
        for link in rows.values[first:end]:
            at = put_byte(buffer, put_integer(buffer, at, link >> LINK_SHIFT), MINUS)
            at = put_byte(buffer, put_integer(buffer, at, link & ((1 << LINK_SHIFT) - 1)), SPACE)
        at = _put_separator(buffer, at)
        for count in counts[row]:
            at = put_byte(buffer, put_integer(buffer, at, count), SPACE)
        buffer[at - 1] = NEWLINE
    return at


@inner
def _put_reordering_lines(
    buffer: np.ndarray, rows: Ragged, words: np.ndarray, spellings: Spellings, scores: np.ndarray
) -> int:
    at = 0
    for row in range(len(words)):
        at = _put_scored(buffer, at, rows, row, words, spellings, scores)
        buffer[at - 1] = NEWLINE
    return at


@inlined
def _put_scored(
    buffer: np.ndarray,
    at: int,
    rows: Ragged,
    row: int,
    words: np.ndarray,
    spellings: Spellings,
    scores: np.ndarray,
) -> int:
    for position in range(rows.starts[row], rows.starts[row] + words[row]):
        at = put_word(buffer, at, spellings, rows.values[position])
    for score in scores[row]:
        at = put_byte(buffer, put_float(buffer, at, score, _DIGITS), SPACE)
    return at


@inlined
def _put_separator(buffer: np.ndarray, at: int) -> int:
    for _ in range(3):
        at = put_byte(buffer, at, _BAR)
    return put_byte(buffer, at, SPACE)
