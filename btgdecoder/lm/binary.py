"""The header and layout of a KenLM probing binary (format version 5, little-endian).

Ours end with a seal, which KenLM does not read.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.lm.probing import LEVEL, MAX_ORDER, VOCABULARY
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.integrity import SEAL, MappedFile
from btgdecoder.storage.mapped import release_pages

MAGIC = b"mmap lm http://kheafield.com/code "
_VERSION = MAGIC + b"format version 5\n"
# Known values, by which a reader tells that the writer's machine was like its own.
_SANITY = struct.pack("<56s3f3IQ", _VERSION, 0, 1, -0.5, 1, 2**32 - 1, 0, 1)
# Order, buckets per entry, data structure, whether spellings follow, the structure's version.
_PARAMETERS = struct.Struct("<B3xfI?3xI")
_COUNTS_START = len(_SANITY) + _PARAMETERS.size
_OTHER_STRUCTURES = {
    1: "probing binary with rest costs",
    2: "trie binary",
    3: "quantised trie binary",
    4: "trie binary with compressed pointers",
    5: "quantised trie binary with compressed pointers",
}
_REMEDY = "use the ARPA file, or rebuild it with `build_binary probing`"
_BUCKETS_AT_ONCE = 1 << 19
_LARGEST = 1e30


def lay_out(counts: Sequence[int], multiplier: float) -> tuple[np.ndarray, int]:
    """Where each table lies, and the cell after the last, for these numbers of n-grams."""
    levels = np.zeros(len(counts) + 1, LEVEL)
    header_bytes = _COUNTS_START + 8 * len(counts)
    start = (header_bytes + 7) // 8 * 2 + 2  # The vocabulary's version and size come first.
    for level, count in enumerate([counts[0], *counts]):
        if level == 1:
            buckets, width = count + 1, 2
        else:
            # In single precision, since the size must be the one that KenLM arrives at.
            buckets = max(count + 1, int(np.float32(multiplier) * np.float32(count)))
            width = 3 if level in (VOCABULARY, len(counts)) else 4
        levels[level] = start, buckets, width, (2**64 - 1) // buckets
        start += buckets * width
    return levels, start


def write_header(cells: np.ndarray, counts: Sequence[int], multiplier: float, words: int) -> None:
    header = _SANITY + _PARAMETERS.pack(len(counts), multiplier, 0, False, 0)
    header += struct.pack(f"<{len(counts)}Q", *counts)
    header += bytes(-len(header) % 8) + struct.pack("<II", 0, words)
    cells[: len(header) // 4] = np.frombuffer(header, np.uint32)


def map_binary(file: MappedFile, name: PathLike) -> tuple[np.ndarray, np.ndarray]:
    """The cells and levels of a file, checked so that no look-up can stray. Errors blame `name`."""
    with file:
        if file.is_sealed:
            file.verify()
        counts, multiplier, has_spellings = _read_header(file.data, name)
        levels, size = lay_out(counts, multiplier)
        if file.size < 4 * size:
            raise _cut_short(name, f"{file.size:,} bytes of at least {4 * size:,}")
        cells = np.frombuffer(file.data, np.uint32, size)
        words = int(cells[int(levels[VOCABULARY]["start"]) - 1])
        if has_spellings and file.data[4 * size : file.size].count(0) < words:
            raise _cut_short(name, "its list of words is incomplete")
        lost_its_seal = not has_spellings and 0 < file.size - 4 * size <= SEAL.size
        file.verify(lambda: not lost_its_seal and is_sound(cells, levels, counts))
    levels.flags.writeable = False
    return cells, levels


def _read_header(data: Any, name: PathLike) -> tuple[Sequence[int], float, bool]:
    """From a file's first bytes: its counts, its buckets per entry, and if spellings follow."""
    first_line = data[:56].partition(b"\n")[0]
    if first_line == MAGIC + b"incomplete":
        raise InputError(f"is a KenLM binary that was never finished; {_REMEDY}", name)
    if len(data) < _COUNTS_START + 8 * MAX_ORDER:
        raise _cut_short(name, "its header is incomplete")
    if first_line + b"\n" != _VERSION:
        found = first_line.removeprefix(MAGIC).decode("ascii", "replace")
        raise InputError(f"is a KenLM binary of {found!r}, not version 5; use the ARPA file", name)
    if data[: len(_SANITY)] != _SANITY:
        raise InputError(f"is a KenLM binary from another kind of machine; {_REMEDY}", name)

    order, multiplier, structure, has_spellings, version = _PARAMETERS.unpack_from(
        data, len(_SANITY)
    )
    if structure or version:
        kind = _OTHER_STRUCTURES.get(structure, "binary of an unknown kind")
        raise InputError(f"is a KenLM {kind}, which is not supported; {_REMEDY}", name)
    require_order(order, name)
    counts = struct.unpack_from(f"<{order}Q", data, _COUNTS_START)
    if not 1 <= multiplier < 2**10 or max(counts) >= 2**44:
        raise InputError(f"is a damaged KenLM binary; {_REMEDY}", name)
    return counts, multiplier, has_spellings


def require_order(order: int, name: PathLike, line: int | None = None) -> None:
    if not 2 <= order <= MAX_ORDER:
        raise InputError(f"has order {order}; use a model of order 2 to {MAX_ORDER}", name, line)


def is_sound(cells: np.ndarray, levels: np.ndarray, counts: Sequence[int]) -> bool:
    start = int(levels[VOCABULARY]["start"])
    version, words = cells[start - 2 : start].tolist()
    if version or words > counts[0] + 1:
        return False
    for level, table in enumerate(levels):
        used = 0
        for entries in _entries(cells, table):
            values = entries if level == 1 else entries[:, 2:]
            used += int(np.count_nonzero(entries[:, 0] | entries[:, 1]))
            sizes = np.abs(values.view(np.float32))
            is_real = values < words if level == VOCABULARY else sizes < _LARGEST
            if not (is_real | np.isinf(sizes) if level == 1 else is_real).all():  # <s> may be -inf.
                return False
        # The levels between may have been given spare room. A look-up ends only at an empty bucket.
        least = {VOCABULARY: words - 1, len(counts): counts[-1]}.get(level, 0)
        if level != 1 and not least <= used < table["buckets"]:
            return False
    return True


def _entries(cells: np.ndarray, table: np.void) -> Iterator[np.ndarray]:
    start, buckets, width, _ = table.item()
    entries = cells[start : start + buckets * width].reshape(buckets, width)
    for first in range(0, buckets, _BUCKETS_AT_ONCE):
        yield entries[first : first + _BUCKETS_AT_ONCE]
        release_pages(cells)


def _cut_short(name: PathLike, detail: str) -> InputError:
    return InputError(f"is a truncated KenLM binary ({detail}); copy it again", name)
