"""Joining a reordering table's lines, in any order, to the entries of a compiled phrase table.

The trie finds a line's source phrase, and a hash of its target finds the entry. The hash table
and the result are mapped files, whose pages are given back when memory is short.
"""

from __future__ import annotations

import mmap
import tempfile
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.hashing import mix
from btgdecoder.phrases.compiling.storage import TableArrays
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.phrases.table import NO_NODE, ROOT, PhraseTable, next_node
from btgdecoder.progress import log
from btgdecoder.reordering.lexicalized.reading import OrientationLines, read_orientations
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.mapped import map_model

_SLOTS_PER_ENTRY = 2
_EMPTY = 0
_BLOCK_BYTES = 1 << 20


class _Join(NamedTuple):
    table: TableArrays
    # Each source phrase has a hash table of its own, so a sorted file is joined in one sweep.
    # A slot holds an entry's place among the phrase's entries, from 1.
    slots: np.ndarray
    scores: np.ndarray


def join_orientations(
    path: PathLike, kind: LexicalizedType, table: PhraseTable, output: Path
) -> int:
    """Write each entry's scores as a NumPy array, and return how many lines had an entry."""
    log.info("Compiling %s, on first use only.", path)
    entries = len(table.arrays.scores)
    by_target = kind.conditioning == "fe"
    lines = matched = 0
    with open(output, "w+b") as file, tempfile.TemporaryFile(dir=output.parent) as scratch:
        header = {"descr": "<f4", "fortran_order": False, "shape": (entries, kind.width)}
        np.lib.format.write_array_header_1_0(file, header)
        scores = _append_zeros(file, "<f4", entries * kind.width).reshape(entries, kind.width)
        slots = _append_zeros(scratch, "=i4", _SLOTS_PER_ENTRY * entries if by_target else 1)
        join = _Join(table.arrays, slots, scores)
        if by_target:
            _hash_targets(join)
        for chunk in read_orientations(path, kind, table):
            lines += len(chunk.scores)
            matched += _join_lines(join, chunk, by_target)
    if not lines:
        raise InputError("has no phrase pairs; make a reordering table with btg extract", path)
    return matched


def _append_zeros(file: IO[bytes], dtype: str, count: int) -> np.ndarray:
    """The zeros are written out: on a full disk, filling a sparse mapped file kills the process."""
    start, size = file.tell(), count * np.dtype(dtype).itemsize
    for done in range(0, size, _BLOCK_BYTES):
        file.write(bytes(min(_BLOCK_BYTES, size - done)))
    file.flush()
    return np.frombuffer(map_model(file.fileno(), mmap.ACCESS_WRITE), dtype, count, start)


@inner
def _hash_targets(join: _Join) -> None:
    table = join.table
    for node in range(len(table.node_words)):
        first = table.entry_starts[node]
        for entry in range(first, table.entry_starts[node + 1]):
            target = table.target_words[table.target_starts[entry] : table.target_starts[entry + 1]]
            slot = _first_slot(table, node, target)
            while join.slots[slot] != _EMPTY:
                slot = _next_slot(table, node, slot)
            join.slots[slot] = entry - first + 1


@inner
def _join_lines(join: _Join, lines: OrientationLines, by_target: bool) -> int:
    table, matched = join.table, 0
    for line in range(len(lines.scores)):
        start, middle, end = lines.bounds[2 * line : 2 * line + 3]
        node = _find_source(table, lines.words[start:middle])
        if node == NO_NODE or table.entry_starts[node] == table.entry_starts[node + 1]:
            continue
        if by_target:
            matched += _score_pair(join, node, lines.words[middle:end], lines.scores[line])
        else:
            matched += 1
            for entry in range(table.entry_starts[node], table.entry_starts[node + 1]):
                _set_scores(join, entry, lines.scores[line])
    return matched


@inlined
def _find_source(table: TableArrays, words: np.ndarray) -> int:
    node = ROOT
    for word in words:
        node = next_node(table, node, word)
        if node == NO_NODE:
            break
    return node


@inlined
def _score_pair(join: _Join, node: int, target: np.ndarray, scores: np.ndarray) -> bool:
    """Whether the table has the pair. It may have it twice, so the search goes on after one."""
    found, slot = False, _first_slot(join.table, node, target)
    while join.slots[slot] != _EMPTY:
        entry = join.table.entry_starts[node] + join.slots[slot] - 1
        if _has_target(join.table, entry, target):
            _set_scores(join, entry, scores)
            found = True
        slot = _next_slot(join.table, node, slot)
    return found


@inlined
def _first_slot(table: TableArrays, node: int, target: np.ndarray) -> int:
    key = np.uint64(0)
    for word in target:
        key = mix(key, word)
    first, last = table.entry_starts[node], table.entry_starts[node + 1]
    return _SLOTS_PER_ENTRY * first + np.int64(key % np.uint64(_SLOTS_PER_ENTRY * (last - first)))


@inlined
def _next_slot(table: TableArrays, node: int, slot: int) -> int:
    if slot + 1 < _SLOTS_PER_ENTRY * table.entry_starts[node + 1]:
        return slot + 1
    return _SLOTS_PER_ENTRY * table.entry_starts[node]


@inlined
def _has_target(table: TableArrays, entry: int, target: np.ndarray) -> bool:
    start = table.target_starts[entry]
    if table.target_starts[entry + 1] - start != len(target):
        return False
    same = 0
    while same < len(target) and table.target_words[start + same] == target[same]:
        same += 1
    return same == len(target)


@inlined
def _set_scores(join: _Join, entry: int, scores: np.ndarray) -> None:
    for column in range(len(scores)):
        join.scores[entry, column] = scores[column]
