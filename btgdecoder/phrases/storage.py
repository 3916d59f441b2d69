"""The compiled phrase table's file: a header, then flat arrays that are mapped, not read."""

from __future__ import annotations

import mmap
import os
import struct
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.files import PathLike

VERSION = 1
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
_TYPES = [np.dtype(code) for code in "<i8 <i4 <i8 <f4 <i8 <i4 <i8 <u2 u1 u1".split()]  # noqa: SIM905
# Magic, version, scores per entry, longest source phrase, and the length of each section.
_HEADER = struct.Struct(f"<{len(_MAGIC)}s3I{len(_TYPES)}Q")
_CHECKSUM = struct.Struct("<I")
_ALIGNMENT = 64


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
        for pieces, dtype in zip(sections, _TYPES, strict=True):
            file.write(bytes(-file.tell() % _ALIGNMENT))
            start = file.tell()
            for piece in pieces:
                file.write(np.ascontiguousarray(piece, dtype).data)
            lengths.append((file.tell() - start) // dtype.itemsize)
        header = _HEADER.pack(_MAGIC, VERSION, score_count, longest, *lengths)
        file.seek(0)
        file.write(header + _CHECKSUM.pack(zlib.crc32(header)))


def vocabulary_section(words: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def map_table(path: PathLike) -> StoredTable:
    with open(path, "rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        return _unpack(memory, path)
    except (ValueError, struct.error):
        remedy = "copy it again or, if it is in the cache, run btg cache --clear"
        raise InputError(f"is damaged or cut short; {remedy}", path) from None


def _unpack(memory: mmap.mmap, path: PathLike) -> StoredTable:
    _, version, score_count, max_source_length, *lengths = _HEADER.unpack_from(memory)
    if version > VERSION:
        problem = f"has format version {version}, and this btgdecoder reads up to {VERSION}"
        raise InputError(f"{problem}; upgrade it, or use the text table", path)
    if _CHECKSUM.unpack_from(memory, _HEADER.size)[0] != zlib.crc32(memory[: _HEADER.size]):
        raise ValueError("wrong checksum")
    sections, offset = [], _HEADER.size + _CHECKSUM.size
    for length, dtype in zip(lengths, _TYPES, strict=True):
        offset += -offset % _ALIGNMENT
        sections.append(np.frombuffer(memory, dtype, length, offset))
        offset += length * dtype.itemsize
    arrays = TableArrays(*sections[:-2])
    arrays = arrays._replace(scores=arrays.scores.reshape(-1, score_count))
    source_text, target_text = (section.tobytes().decode() for section in sections[-2:])
    # A download that reserved its space and then stopped has the right size, but ends in zeros.
    if offset != len(memory) or target_text.endswith("\0"):
        raise ValueError("wrong ending")
    return StoredTable(arrays, source_text, target_text, max_source_length)
