"""Writing an ARPA file, whose lines are formatted in shards."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.lm.counting import MARKERS
from btgdecoder.resources import Resources
from btgdecoder.sorting.fixed import FixedRun, between, last_number, read_runs, same_key
from btgdecoder.storage.files import atomic_path
from btgdecoder.storage.printing import MAX_NUMBER_BYTES, Spellings, put_byte, put_float, put_word
from btgdecoder.storage.scanning import NEWLINE, SPACE, TAB
from btgdecoder.text.escaping import escape

_BATCH_LINES = 1 << 15
_BLOCK_BYTES = 1 << 20
_DIGITS = 8


class Section(NamedTuple):
    """One order of a model, in sorted rows of word ids and a number, not yet a logarithm."""

    probabilities: list[FixedRun]
    backoffs: list[FixedRun] | None  # The top order has none. For an n-gram not listed, it is 1.


def write_spellings(vocabulary: str, path: Path) -> None:
    """Store words, each given with a newline after it, as a model spells them."""
    path.write_bytes("\n".join([*MARKERS, escape(vocabulary)]).encode())


def write_arpa(
    stream: BinaryIO,
    spellings: Path,
    sizes: Sequence[int],
    sections: Iterable[Section],
    resources: Resources,
) -> None:
    # What a compressor gives depends on how it is fed, which must not depend on the shards.
    waiting = bytearray()
    with closing(_text(spellings, sizes, sections, resources)) as texts:
        for text in texts:
            waiting += text
            while len(waiting) >= _BLOCK_BYTES:
                stream.write(waiting[:_BLOCK_BYTES])
                del waiting[:_BLOCK_BYTES]
    stream.write(waiting)


def _text(
    spellings: Path, sizes: Sequence[int], sections: Iterable[Section], resources: Resources
) -> Generator[bytes, None, None]:
    yield b"\\data\\\n"
    yield from (b"ngram %d=%d\n" % pair for pair in enumerate(sizes, 1))
    for order, (probabilities, backoffs) in enumerate(sections, 1):
        yield b"\n\\%d-grams:\n" % order
        function = partial(_format_shard, spellings, order, backoffs)
        shards = [run for run in probabilities if run.size]
        with closing(resources.map(function, shards, f"Writing {order}-grams")) as paths:
            for path in paths:
                with open(path, "rb") as file:
                    yield from iter(partial(file.read, _BLOCK_BYTES), b"")
                path.unlink()
    yield b"\n\\end\\\n"


def _format_shard(
    spellings: Path, order: int, backoffs: list[FixedRun] | None, shard: FixedRun
) -> Path:
    rows, spelt = read_runs([shard]), _read_spellings(spellings)
    columns = [last_number(rows)]
    if backoffs is not None:
        columns.append(np.ones(len(rows)))
        if pieces := between(backoffs, *rows[[0, -1], :order].tolist()):
            contexts = read_runs(pieces)
            _spread(contexts, last_number(contexts), order, rows, columns[1])
    lengths, path = np.diff(spelt.starts), shard.path.with_suffix(".text")
    with atomic_path(path) as scratch, open(scratch, "wb") as file:
        for first in range(0, len(rows), _BATCH_LINES):
            batch = slice(first, first + _BATCH_LINES)
            words = rows[batch, :order].astype(np.int64)
            numbers = np.log10(np.stack([column[batch] for column in columns], axis=1))
            room = lengths[words].sum() + words.size + numbers.size * MAX_NUMBER_BYTES
            text = np.empty(room, np.uint8)
            file.write(text[: _format_lines(words, numbers, spelt, text)].data)
    return path


def _read_spellings(path: Path) -> Spellings:
    text = path.read_bytes()
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == NEWLINE)
    starts = np.append(0, ends - np.arange(len(ends)))
    return Spellings(np.frombuffer(text.replace(b"\n", b""), np.uint8), starts)


@inner
def _spread(
    keys: np.ndarray, values: np.ndarray, width: int, rows: np.ndarray, out: np.ndarray
) -> None:
    """Give each key's value to its row. Both are sorted, and every key has a row."""
    row = 0
    for key in range(len(keys)):
        while not same_key(rows, row, keys, key, width):
            row += 1
        out[row] = values[key]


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
