"""The compiled phrase table's file: a header, then flat arrays that are mapped, not read."""

from __future__ import annotations

import os
import struct
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.kernels import inner
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.integrity import MappedFile, seal
from btgdecoder.storage.mapped import release_pages

VERSION = 2  # Version 1 has no seal.
MAX_PHRASE_WORDS = 255
LINK_BASE = MAX_PHRASE_WORDS + 1


class TableArrays(NamedTuple):
    """A trie of source phrases, numbered breadth first, and each phrase's entries."""

    child_starts: np.ndarray  # Node n has the children child_starts[n]..child_starts[n + 1],
    node_words: np.ndarray  # sorted by the source word that leads to each,
    entry_starts: np.ndarray  # and the entries entry_starts[n]..entry_starts[n + 1].
    scores: np.ndarray  # [entries, scores]: natural logs
    target_starts: np.ndarray  # Entry e has the words target_starts[e]..target_starts[e + 1],
    target_words: np.ndarray
    link_starts: np.ndarray  # and likewise its word alignment,
    links: np.ndarray  # each point as source position * LINK_BASE + target position.


class StoredTable(NamedTuple):
    arrays: TableArrays
    source_words: str  # One to a line.
    target_words: str
    max_source_length: int


_MAGIC = b"btg phrase table\0"
# The sections: the fields of TableArrays, then the two vocabularies with a word to a line.
SECTION_TYPES = [np.dtype(code) for code in "<i8 <i4 <i8 <f4 <i8 <i4 <i8 <u2 u1 u1".split()]  # noqa: SIM905
# Magic, version, scores per entry, longest source phrase, and the length of each section.
_HEADER = struct.Struct(f"<{len(_MAGIC)}s3I{len(SECTION_TYPES)}Q")
_CHECKSUM = struct.Struct("<I")
_ALIGNMENT = 64
_LARGEST_LOGARITHM = 710


def is_compiled(path: PathLike) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def write_table(
    path: PathLike, sections: Iterable[Iterable[np.ndarray]], score_count: int, longest: int
) -> None:
    """Each section comes in pieces, so that none need fit in memory."""
    lengths = []
    with open(path, "wb") as file:
        file.seek(_HEADER.size + _CHECKSUM.size)
        for pieces, dtype in zip(sections, SECTION_TYPES, strict=True):
            file.write(bytes(-file.tell() % _ALIGNMENT))
            start = file.tell()
            for piece in pieces:
                file.write(np.ascontiguousarray(piece, dtype).data)
            lengths.append((file.tell() - start) // dtype.itemsize)
        header = _HEADER.pack(_MAGIC, VERSION, score_count, longest, *lengths)
        file.seek(0)
        file.write(header + _CHECKSUM.pack(zlib.crc32(header)))
    seal(path)


def vocabulary_section(words: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def map_table(file: MappedFile) -> StoredTable:
    with file:
        try:
            version, table = _unpack(file)
        except (ValueError, struct.error):
            raise file.damaged() from None
        file.verify(lambda: version == 1 and is_sound(table))
    return table


def _unpack(file: MappedFile) -> tuple[int, StoredTable]:
    memory, path = file.data, file.path
    _, version, score_count, max_source_length, *lengths = _HEADER.unpack_from(memory)
    if version > VERSION:
        problem = f"has format version {version}, and this btgdecoder reads up to {VERSION}"
        raise InputError(f"{problem}; upgrade it, or use the text table", path)
    if _CHECKSUM.unpack_from(memory, _HEADER.size)[0] != zlib.crc32(memory[: _HEADER.size]):
        raise ValueError("wrong checksum")
    sections, offset = [], _HEADER.size + _CHECKSUM.size
    for length, dtype in zip(lengths, SECTION_TYPES, strict=True):
        offset += -offset % _ALIGNMENT
        sections.append(np.frombuffer(memory, dtype, length, offset))
        offset += length * dtype.itemsize
    arrays = TableArrays(*sections[:-2])
    arrays = arrays._replace(scores=arrays.scores.reshape(-1, score_count))
    source_text, target_text = (section.tobytes().decode() for section in sections[-2:])
    if offset != file.size:
        raise ValueError("wrong ending")
    return version, StoredTable(arrays, source_text, target_text, max_source_length)


def is_sound(table: StoredTable) -> bool:
    """Whether every index stays within its array, and every score and word could be real."""
    arrays, nodes, entries = table.arrays, len(table.arrays.node_words), len(table.arrays.scores)
    texts = table.source_words, table.target_words
    if any(mark in f"\n{text}\n" for text in texts for mark in ("\0", " ", "\n\n")):
        return False
    for starts, rows, items in (
        (arrays.child_starts, nodes, nodes),
        (arrays.entry_starts, nodes, entries),
        (arrays.target_starts, entries, len(arrays.target_words)),
        (arrays.link_starts, entries, len(arrays.links)),
    ):
        if len(starts) != rows + 1 or not _rises_to(starts, items):
            return False
    fits = nodes > 0 and _levels_are_sound(arrays, table.target_words.count("\n") + 1)
    release_pages(*arrays)
    return fits


@inner
def _rises_to(starts: np.ndarray, last: int) -> bool:
    for row in range(len(starts) - 1):
        if not 0 <= starts[row] <= starts[row + 1]:
            return False
    return starts[len(starts) - 1] == last


@inner
def _levels_are_sound(arrays: TableArrays, target_words: int) -> bool:
    source_length, level_end = 0, 1
    for node in range(len(arrays.node_words)):
        if node == level_end:
            source_length, level_end = source_length + 1, arrays.child_starts[node]
        if arrays.child_starts[node] <= node:
            return False
        for child in range(arrays.child_starts[node] + 1, arrays.child_starts[node + 1]):
            if arrays.node_words[child - 1] >= arrays.node_words[child]:
                return False
        for entry in range(arrays.entry_starts[node], arrays.entry_starts[node + 1]):
            if not _entry_is_sound(arrays, entry, source_length, target_words):
                return False
    return True


@inner
def _entry_is_sound(arrays: TableArrays, entry: int, source_length: int, words: int) -> bool:
    target = arrays.target_words[arrays.target_starts[entry] : arrays.target_starts[entry + 1]]
    is_sound = 0 < len(target) <= MAX_PHRASE_WORDS
    for word in target:
        is_sound &= 0 <= word < words
    for score in arrays.scores[entry]:
        is_sound &= abs(score) < _LARGEST_LOGARITHM
    for link in arrays.links[arrays.link_starts[entry] : arrays.link_starts[entry + 1]]:
        is_sound &= link // LINK_BASE < source_length and link % LINK_BASE < len(target)
    return is_sound
