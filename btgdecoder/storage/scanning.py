"""Reading large model files as bytes, in kernels: lines, fields, numbers and words.

A chunk ends with a newline, so no scan within a line needs to check for the end of the array.
"""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Generator
from typing import BinaryIO, NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.kernels import inlined, inner
from btgdecoder.progress import progress
from btgdecoder.storage.files import PathLike, check_expansion, describe_model, read_binary

MAX_LINE_BYTES = 1 << 20
NEWLINE, SPACE, TAB, MINUS, PLUS, POINT, ZERO, LETTER_E = b"\n \t-+.0e"

_CARRIAGE_RETURN = ord("\r")
_LOWER_CASE_BIT = 0x20
_DECODED_BYTES = 1 << 13
_EMPTY = -1
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(310)])  # The last is infinite.
# Files joined with `cat` have a byte-order mark wherever one of them begins.
_JOINED_MARK = re.compile(rb"^\xef\xbb\xbf(?=\S)", re.MULTILINE)


class Chunk(NamedTuple):
    data: np.ndarray  # uint8, read-only: whole lines of valid UTF-8
    first_line: int  # counted from 1
    line_count: int


def read_chunks(path: PathLike, label: str) -> Generator[Chunk, None, None]:
    """A text file, plain or compressed, about a megabyte at a time, with a progress bar."""
    line = None
    try:
        with read_binary(path) as stream, progress(None, label, os.path.getsize(path), "B") as bar:
            line, size = 1, 0
            while chunk := _read_chunk(stream, path, line):
                check_expansion(path, size := size + len(chunk.data))
                yield chunk
                line += chunk.line_count
                if bar.total:  # A pipe has neither size nor position.
                    bar.update(os.lseek(stream.fileno(), 0, os.SEEK_CUR) - bar.n)
    except InputError as error:
        if error.line or not line:
            raise
        # Decompression reads ahead, so it fails some way past the last line that was read.
        raise InputError(f"at or after this line, the file {error.problem}", path, line) from None


def _read_chunk(stream: BinaryIO, path: PathLike, line: int) -> Chunk | None:
    data, rest = stream.read(MAX_LINE_BYTES), stream.readline(MAX_LINE_BYTES)
    if not data:
        return None
    data = (data.removeprefix(codecs.BOM_UTF8) if line == 1 else data) + rest
    _require_utf8(data, path, line, final=len(rest) < MAX_LINE_BYTES)
    if len(rest) == MAX_LINE_BYTES:
        problem = "line is longer than a megabyte; check that this is the right file"
        raise InputError(problem, path, line + data.count(b"\n", 0, -1))
    if not data.endswith(b"\n"):
        data += b"\n"
    if codecs.BOM_UTF8 in data:
        data = _JOINED_MARK.sub(b"", data)
    array = np.frombuffer(data, np.uint8)
    return Chunk(array, line, int(np.count_nonzero(array == NEWLINE)))


def _require_utf8(data: bytes, path: PathLike, first_line: int, final: bool) -> None:
    checked, end = 0, 0
    try:
        # In pieces: decoding megabytes leaves holes in the heap, hundreds of them in a large file.
        while end < len(data):
            end += _DECODED_BYTES
            piece = data[checked:end]
            checked += codecs.utf_8_decode(piece, "strict", final and end >= len(data))[1]
        position = data.find(b"\0")
    except UnicodeDecodeError as error:
        position = checked + error.start
    if position >= 0:
        problem = "not UTF-8 text; if it is a text model, convert it with iconv -t utf-8"
        if found := describe_model(path):
            problem = f"is {found.name}; give the model as text, or that file as it was written"
        raise InputError(problem, path, first_line + data.count(b"\n", 0, position))


@inlined
def is_space(byte: int) -> bool:
    """ASCII white space, the newline included."""
    return byte <= SPACE and (byte == SPACE or TAB <= byte <= _CARRIAGE_RETURN)


@inlined
def next_field(data: np.ndarray, at: int) -> tuple[int, int]:
    """Start and end of the first field from `at` on. If the line has none, both are its newline."""
    while is_space(data[at]) and data[at] != NEWLINE:
        at += 1
    end = at
    while not is_space(data[end]):
        end += 1
    return at, end


@inlined
def next_line(data: np.ndarray, at: int) -> int:
    while data[at] != NEWLINE:
        at += 1
    return at + 1


@inlined
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= ZERO + 9


@inlined
def parse_digits(data: np.ndarray, at: int) -> tuple[int, int]:
    """The whole number at `at`, capped at a billion, and its end, which is `at` if none."""
    value = 0
    while is_digit(data[at]):
        value = min(10 * value + int(data[at]) - ZERO, 10**9)
        at += 1
    return value, at


@inlined
def _parse_sign(data: np.ndarray, at: int) -> tuple[int, int]:
    if data[at] == MINUS:
        return -1, at + 1
    return 1, at + (data[at] == PLUS)


@inner
def parse_float(data: np.ndarray, start: int, end: int) -> float:
    """The decimal number that a field spells, to 15 digits; NaN if it spells none ("inf" too)."""
    sign, at = _parse_sign(data, start)
    mantissa, exponent, digits, after_point = 0, 0, 0, False
    while is_digit(data[at]) or (data[at] == POINT and not after_point):
        if data[at] == POINT:
            after_point = True
        else:
            digits += 1
            exponent -= after_point
            if mantissa < 10**17:
                mantissa = 10 * mantissa + int(data[at]) - ZERO
            else:
                exponent += 1
        at += 1
    if data[at] | _LOWER_CASE_BIT == LETTER_E:
        power_sign, power_start = _parse_sign(data, at + 1)
        power, at = parse_digits(data, power_start)
        if at == power_start:
            return np.nan
        exponent += power_sign * power
    if at != end or digits == 0:
        return np.nan
    scale = _POWERS_OF_TEN[min(abs(exponent), len(_POWERS_OF_TEN) - 1)]
    return sign * (mantissa / scale if exponent < 0 or mantissa == 0 else mantissa * scale)


class WordIndex(NamedTuple):
    """Numbers byte strings in order of arrival. Word w is `text[starts[w]:starts[w + 1]]`."""

    slots: np.ndarray  # int32: an open-addressed hash table of word numbers
    text: np.ndarray  # uint8
    starts: np.ndarray  # int64
    size: np.ndarray  # int64, one element: the number of words


def new_word_index() -> WordIndex:
    """An index with no room yet: call `make_room` before each chunk."""
    slots, text = np.full(1, _EMPTY, np.int32), np.empty(0, np.uint8)
    return WordIndex(slots, text, np.zeros(1, np.int64), np.zeros(1, np.int64))


def index_lines(lines: np.ndarray) -> WordIndex:
    """A full index that numbers words by their lines, each of which ends with a newline."""
    is_newline = lines == NEWLINE
    ends = np.flatnonzero(is_newline)
    starts = np.append(0, ends - np.arange(len(ends)))
    slots = np.full(2 << len(ends).bit_length(), _EMPTY, np.int32)
    index = WordIndex(slots, lines[~is_newline], starts, np.array([len(ends)], np.int64))
    _fill_slots(index)
    return index


def make_room(index: WordIndex, chunk_bytes: int) -> WordIndex:
    """`index`, or a larger copy, able to take all the words in a chunk of this size."""
    words = int(index.size[0])
    most_words, most_bytes = words + chunk_bytes // 2 + 1, int(index.starts[words]) + chunk_bytes
    if most_bytes > len(index.text):
        index = index._replace(text=np.pad(index.text, (0, most_bytes)))
    if most_words >= len(index.starts):
        capacity = 1 << most_words.bit_length()
        starts = np.pad(index.starts, (0, capacity - len(index.starts)))
        index = index._replace(slots=np.full(2 * capacity, _EMPTY, np.int32), starts=starts)
        _fill_slots(index)
    return index


def indexed_words(index: WordIndex) -> list[str]:
    starts = index.starts[: index.size[0] + 1].tolist()
    text = index.text[: starts[-1]].tobytes()
    return [text[start:end].decode() for start, end in zip(starts, starts[1:], strict=False)]


@inlined
def intern(index: WordIndex, data: np.ndarray, start: int, end: int) -> int:
    """The number of the word `data[start:end]`, which is added if new."""
    slot = _slot_of(index, data, start, end)
    if index.slots[slot] == _EMPTY:
        word = index.size[0]
        for offset in range(end - start):
            index.text[index.starts[word] + offset] = data[start + offset]
        index.starts[word + 1] = index.starts[word] + end - start
        index.slots[slot] = word
        index.size[0] += 1
    return int(index.slots[slot])


@inlined
def find_word(index: WordIndex, data: np.ndarray, start: int, end: int) -> int:
    """The number of the word `data[start:end]`, or -1."""
    return int(index.slots[_slot_of(index, data, start, end)])


@inlined
def _slot_of(index: WordIndex, data: np.ndarray, start: int, end: int) -> int:
    """The slot that holds a word, or the empty one where it belongs."""
    code = np.uint64(0)
    for at in range(start, end):
        code = (code + np.uint64(data[at]) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mask = len(index.slots) - 1
    slot = int(np.int64(code >> np.uint64(32))) & mask
    while index.slots[slot] != _EMPTY and not _spells(index, index.slots[slot], data, start, end):
        slot = (slot + 1) & mask
    return slot


@inlined
def _spells(index: WordIndex, word: int, data: np.ndarray, start: int, end: int) -> bool:
    first = index.starts[word]
    if index.starts[word + 1] - first != end - start:
        return False
    offset = 0
    while start + offset < end and index.text[first + offset] == data[start + offset]:
        offset += 1
    return start + offset == end


@inner
def _fill_slots(index: WordIndex) -> None:
    for word in range(index.size[0]):
        index.slots[_slot_of(index, index.text, index.starts[word], index.starts[word + 1])] = word
