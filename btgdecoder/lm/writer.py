"""Writing an ARPA file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.lm.counting import Ngrams
from btgdecoder.progress import progress
from btgdecoder.text.printing import (
    MAX_NUMBER_BYTES,
    Spellings,
    put_byte,
    put_float,
    put_word,
    spell,
)
from btgdecoder.text.scanning import NEWLINE, SPACE, TAB

_BATCH_LINES = 1 << 16
_DIGITS = 8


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
    spelt = spell(spellings)
    lengths = np.diff(spelt.starts)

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
                room = lengths[words].sum() + words.size + numbers.size * MAX_NUMBER_BYTES
                text = np.empty(room, np.uint8)
                stream.write(text[: _format_lines(words, numbers, spelt, text)].data)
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
def _format_lines(words: np.ndarray, numbers: np.ndarray, spelt: Spellings, out: np.ndarray) -> int:
    """Returns the number of bytes written."""
    at = 0
    for row in range(len(words)):
        at = put_float(out, at, numbers[row, 0], _DIGITS)
        for i in range(words.shape[1]):
            at = put_word(out, put_byte(out, at, SPACE if i else TAB), spelt, words[row, i])
        if numbers.shape[1] > 1:
            at = put_float(out, put_byte(out, at, TAB), numbers[row, 1], _DIGITS)
        at = put_byte(out, at, NEWLINE)
    return at
