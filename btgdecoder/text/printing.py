"""Writing large model files as bytes, in kernels.

Each `put_` function writes at `buffer[at]` and returns where it stopped. The caller makes room.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.text.scanning import LETTER_E, MINUS, PLUS, POINT, ZERO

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
    for position in range(spellings.starts[word], spellings.starts[word + 1]):
        at = put_byte(buffer, at, spellings.text[position])
    return at


@inner
def put_integer(buffer: np.ndarray, at: int, value: int) -> int:
    """A whole number that is not negative."""
    width = 1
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
    mantissa = np.int64(np.rint(scaled))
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
    while places > 0 and mantissa % 10 == 0:
        mantissa, places = mantissa // 10, places - 1
    whole = mantissa // _POWERS_OF_TEN[places]
    at = put_integer(buffer, at, whole)
    if places == 0:
        return at
    fraction = mantissa - whole * _POWERS_OF_TEN[places]
    return _put_digits(buffer, put_byte(buffer, at, POINT), fraction, places)


@inlined
def _put_digits(buffer: np.ndarray, at: int, value: int, width: int) -> int:
    for position in range(at + width - 1, at - 1, -1):
        buffer[position] = ZERO + value % 10
        value //= 10
    return at + width
