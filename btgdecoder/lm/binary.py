"""The header and layout of a KenLM probing binary (format version 5, little-endian)."""

from __future__ import annotations

import mmap
import struct
from collections.abc import Sequence

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.files import PathLike
from btgdecoder.lm.probing import LEVEL, MAX_ORDER, VOCABULARY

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


def map_binary(path: PathLike, name: PathLike) -> tuple[np.ndarray, np.ndarray]:
    """The cells and levels of a file, checked so that no look-up can stray. Errors blame `name`."""
    with open(path, "rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    counts, multiplier, has_spellings = _read_header(data, name)
    levels, size = lay_out(counts, multiplier)
    if len(data) < 4 * size:
        raise _cut_short(name, f"{len(data):,} bytes of at least {4 * size:,}")
    cells = np.frombuffer(data, np.uint32, size)

    start = int(levels[VOCABULARY]["start"])
    version, words = cells[start - 2 : start]
    tables = [_entries(cells, table) for level, table in enumerate(levels) if level != 1]
    highest_id = tables[VOCABULARY][:, 2].max()
    if version or not highest_id < words <= counts[0] + 1 or not all(map(_has_gap, tables)):
        raise InputError(f"is a damaged KenLM binary; {_REMEDY}", name)
    if has_spellings and data[4 * size :].count(0) < words:
        raise _cut_short(name, "its list of words is incomplete")
    levels.flags.writeable = False
    return cells, levels


def _read_header(data: mmap.mmap, name: PathLike) -> tuple[Sequence[int], float, bool]:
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


def _entries(cells: np.ndarray, table: np.void) -> np.ndarray:
    start, buckets, width, _ = table.item()
    return cells[start : start + buckets * width].reshape(buckets, width)


def _has_gap(entries: np.ndarray) -> bool:
    """Whether some bucket is empty. A search for an absent key ends only there."""
    pieces = (entries[start : start + 1024, :2] for start in range(0, len(entries), 1024))
    return any(not keys.any(axis=1).all() for keys in pieces)


def _cut_short(name: PathLike, detail: str) -> InputError:
    return InputError(f"is a truncated KenLM binary ({detail}); copy it again", name)
