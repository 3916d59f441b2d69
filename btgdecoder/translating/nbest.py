"""Translations as Moses n-best lists."""

from __future__ import annotations

import functools

import numpy as np

from btgdecoder.features.layout import Layout
from btgdecoder.kernels import inner
from btgdecoder.storage.printing import (
    MAX_NUMBER_BYTES,
    Spellings,
    put_byte,
    put_float,
    put_integer,
    put_word,
    spell,
)
from btgdecoder.text.escaping import escape
from btgdecoder.translating.lines import LineResult

_DIGITS = 7
_NEWLINE = ord("\n")


def nbest_lines(number: int, result: LineResult) -> bytes:
    """The entries for line `number`, counted from 0."""
    labels = _labels(result.system.layout)
    texts = np.frombuffer(escape("\n".join([*result.texts, ""])).encode(), np.uint8)
    numbers = np.column_stack([result.features, result.totals])
    entry_bytes = len(labels.text) + (numbers.shape[1] + 1) * MAX_NUMBER_BYTES
    buffer = np.empty(len(texts) + len(numbers) * entry_bytes, np.uint8)
    return buffer[: _put_entries(buffer, number, texts, numbers, labels)].tobytes()


@functools.lru_cache(4)
def _labels(layout: Layout) -> Spellings:
    """What goes before an entry's text, and before each of its numbers."""
    columns = [feature.label for feature in layout.features for _ in feature.scores]
    labels = [" " if new == old else f" {new}= " for old, new in zip(["", *columns], columns)]
    return spell([" ||| ", " |||" + labels[0], *labels[1:], " ||| "])


@inner
def _put_entries(
    buffer: np.ndarray, number: int, texts: np.ndarray, numbers: np.ndarray, labels: Spellings
) -> int:
    at = read = 0
    for row in range(len(numbers)):
        at = put_word(buffer, put_integer(buffer, at, number), labels, 0)
        while texts[read] != _NEWLINE:
            at, read = put_byte(buffer, at, texts[read]), read + 1
        for column in range(numbers.shape[1]):
            at = put_word(buffer, at, labels, column + 1)
            at = put_float(buffer, at, numbers[row, column], _DIGITS)
        at, read = put_byte(buffer, at, _NEWLINE), read + 1
    return at
