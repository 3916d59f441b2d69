"""Writing large model files as bytes, in kernels.

Each `put_` function writes at `buffer[at]` and returns where it stopped. The caller makes room.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.storage.scanning import LETTER_E, MINUS, PLUS, POINT, ZERO

MAX_NUMBER_BYTES = 24

_POWERS_OF_TEN = np.array([10**power for power in range(19)], np.int64)
_SCALES = np.array([float(f"1e{power}") for power in range(309)])
_SMALLEST = 1e-290


class Spellings(NamedTuple):
    """Word w is `text[starts[w]:starts[w + 1]]`, in UTF-8."""

    text: np.ndarray  # uint8, read-only
    starts: np.ndarray  # int64


def spell(words: Iterable[str]) -> Spellings:
    encoded = [word.encode() for word in words]
    starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return Spellings(np.frombuffer(b"".join(encoded), np.uint8), starts)


@inlined
def put_byte(buffer: np.ndarray, at: int, byte: int) -> int:
    buffer[at] = byte
    return at + 1


@inlined
def put_word(buffer: np.ndarray, at: int, spellings: Spellings, word: int) -> int:
    return put_words(buffer, at, spellings, word, word + 1)


@inlined
def put_words(buffer: np.ndarray, at: int, spellings: Spellings, first: int, end: int) -> int:
    """The words numbered from `first` up to `end`, with nothing between them."""
    text = spellings.text[spellings.starts[first] : spellings.starts[end]]
    room = buffer[at:]
    for position in range(len(text)):
        room[position] = text[position]
    return at + len(text)


@inlined
def put_integer(buffer: np.ndarray, at: int, value: int) -> int:
    """A whole number that is not negative."""
    if value < 10:
        return put_byte(buffer, at, ZERO + value)
    width = 2
    while width < len(_POWERS_OF_TEN) and value >= _POWERS_OF_TEN[width]:
        width += 1
    return _put_digits(buffer, at, value, width)


@inner
def put_float(buffer: np.ndarray, at: int, value: float, digits: int) -> int:
    """A finite number to at most 15 significant digits, as `%g`. Below 1e-290 it is 0."""
    if abs(value) < _SMALLEST:
        return put_byte(buffer, at, ZERO)
    if value < 0:
        at = put_byte(buffer, at, MINUS)
    exponent = math.floor(math.log10(abs(value)))
    shift = digits - 1 - exponent
    scaled = abs(value) * _SCALES[shift] if shift >= 0 else abs(value) / _SCALES[-shift]
    mantissa = int(np.rint(scaled))
    if mantissa == _POWERS_OF_TEN[digits]:  # Rounding carried into a new digit.
        mantissa, exponent = mantissa // 10, exponent + 1
    if -4 <= exponent < digits:
        return _put_decimal(buffer, at, mantissa, digits - 1 - exponent)
    at = put_byte(buffer, _put_decimal(buffer, at, mantissa, digits - 1), LETTER_E)
    at = put_byte(buffer, at, MINUS if exponent < 0 else PLUS)
    return _put_digits(buffer, at, abs(exponent), 2 if abs(exponent) < 100 else 3)


@inner
def _put_decimal(buffer: np.ndarray, at: int, mantissa: int, places: int) -> int:
    """mantissa / 10**places, without trailing zeros."""
    whole = mantissa // _POWERS_OF_TEN[places]
    fraction = mantissa - whole * _POWERS_OF_TEN[places]
    at = put_integer(buffer, at, whole)
    if fraction == 0:
        return at
    at = _put_digits(buffer, put_byte(buffer, at, POINT), fraction, places)
    while buffer[at - 1] == ZERO:
        at -= 1
    return at


@inlined
def _put_digits(buffer: np.ndarray, at: int, value: int, width: int) -> int:
    rest, ten = np.uint64(value), np.uint64(10)  # Unsigned division needs no correction for signs.
    for position in range(at + width - 1, at - 1, -1):
        buffer[position] = np.uint64(ZERO) + rest % ten
        rest //= ten
    return at + width
