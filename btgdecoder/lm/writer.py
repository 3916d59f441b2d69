"""Writing an ARPA file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.lm.counting import Ngrams
from btgdecoder.progress import progress

_BATCH_LINES = 1 << 16
_DECIMALS = 7
_NUMBER_BYTES = _DECIMALS + 6  # With a sign, three digits, the point and a separator.
_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


class Section(NamedTuple):
    """One order of a model. The numbers are not yet logarithms, and cover pruned n-grams too."""

    kept: np.ndarray  # Indices of the n-grams to write.
    probabilities: np.ndarray
    backoffs: np.ndarray | None  # The top order has none.


def write_arpa(
    stream: BinaryIO,
    spellings: Sequence[str],
    orders: Sequence[Ngrams],
    sizes: Sequence[int],
    sections: Iterable[Section],
) -> None:
    encoded = [spelling.encode() for spelling in spellings]
    letters = np.frombuffer(b"".join(encoded), np.uint8)
    lengths = np.array(list(map(len, encoded)), np.int64)
    starts = np.append(0, np.cumsum(lengths))

    stream.write(b"\\data\\\n")
    stream.writelines(b"ngram %d=%d\n" % pair for pair in enumerate(sizes, 1))
    with progress(None, "Writing language model", sum(sizes), " n-grams") as bar:
        for order, (kept, probabilities, backoffs) in enumerate(sections, 1):
            stream.write(b"\n\\%d-grams:\n" % order)
            columns = [probabilities] if backoffs is None else [probabilities, backoffs]
            for first in range(0, len(kept), _BATCH_LINES):
                batch = kept[first : first + _BATCH_LINES]
                words = _words_of(orders[:order], batch)
                numbers = np.log10(np.stack([column[batch] for column in columns], axis=1))
                room = lengths[words].sum() + words.size + numbers.size * _NUMBER_BYTES
                text = np.empty(room, np.uint8)
                stream.write(text[: _format_lines(words, numbers, letters, starts, text)].data)
                bar.update(len(batch))
    stream.write(b"\n\\end\\\n")


def _words_of(orders: Sequence[Ngrams], indices: np.ndarray) -> np.ndarray:
    """A row of word ids for each of some n-grams of the last order."""
    words = np.empty((len(indices), len(orders)), np.int64)
    for i in reversed(range(len(orders))):
        chosen = Ngrams(orders[i].keys[indices], orders[i].counts[indices])
        words[:, i], indices = chosen.words, chosen.prefixes
    return words


@inner
def _format_lines(
    words: np.ndarray, numbers: np.ndarray, letters: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> int:
    """Returns the number of bytes written."""
    end = 0
    for row in range(len(words)):
        end = _format_number(numbers[row, 0], out, end)
        for i in range(words.shape[1]):
            out[end] = _SPACE if i else _TAB
            end += 1
            for letter in range(starts[words[row, i]], starts[words[row, i] + 1]):
                out[end] = letters[letter]
                end += 1
        if numbers.shape[1] > 1:
            out[end] = _TAB
            end = _format_number(numbers[row, 1], out, end + 1)
        out[end] = _NEWLINE
        end += 1
    return end


@inner
def _format_number(number: float, out: np.ndarray, end: int) -> int:
    units = int(abs(number) * 10**_DECIMALS + 0.5)
    if units == 0:
        out[end] = _ZERO
        return end + 1
    if number < 0:
        out[end] = _MINUS
        end += 1
    point = end + 1 + (units >= 10 * 10**_DECIMALS) + (units >= 100 * 10**_DECIMALS)
    for place in range(point + _DECIMALS, end - 1, -1):
        if place == point:
            out[place] = _POINT
        else:
            out[place] = _ZERO + units % 10
            units //= 10
    return point + _DECIMALS + 1
