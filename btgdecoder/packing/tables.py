"""Phrase and reordering tables in a pack: lengths in place of starts, and rounded scores."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from btgdecoder.packing.archive import Pack, PackWriter, rounded
from btgdecoder.phrases.compiling.storage import (
    MAX_PHRASE_WORDS,
    SECTION_TYPES,
    StoredTable,
    TableArrays,
    is_sound,
    vocabulary_section,
    write_table,
)
from btgdecoder.sorting.ragged import starts_of
from btgdecoder.storage.integrity import seal

_STEP = 1 / 32  # Of a natural logarithm.


def pack_table(pack: PackWriter, name: str, table: StoredTable) -> None:
    for key, array in table.arrays._asdict().items():
        if key == "scores":
            pack.put_array(f"{name}/{key}", array.T, _STEP)  # A column's values are alike.
        elif key.endswith("_starts"):
            lengths = np.diff(array)
            pack.put_array(f"{name}/{key}", lengths.astype(np.min_scalar_type(lengths.max())))
        else:
            pack.put_array(f"{name}/{key}", array)
    for side, words in ("source", table.source_words), ("target", table.target_words):
        with pack.open(f"{name}/{side}_vocabulary") as member:
            member.write(words.encode())
    pack.put_array(f"{name}/longest", np.array(table.max_source_length, np.uint8))


def as_unpacked(table: StoredTable) -> StoredTable:
    return table._replace(arrays=table.arrays._replace(scores=rounded(table.arrays.scores, _STEP)))


def _read_table(pack: Pack, name: str) -> StoredTable:
    def read(key: str, kind: np.dtype) -> np.ndarray:
        array = pack.array(f"{name}/{key}")
        if array.ndim != 1 + (key == "scores"):
            raise ValueError("an array has the wrong shape")
        if key.endswith("_starts"):
            return starts_of(array) + (key == "child_starts")  # The root is no node's child.
        return np.ascontiguousarray(array.T, kind)

    arrays = TableArrays(*map(read, TableArrays._fields, SECTION_TYPES))
    source, target = (pack.read(f"{name}/{side}_vocabulary") for side in ("source", "target"))
    return StoredTable(arrays, source.decode(), target.decode(), int(pack.array(f"{name}/longest")))


def unpack_table(pack: Pack, name: str, output: Path) -> None:
    table = _read_table(pack, name)
    # The file will be sealed, and so trusted, but a pack may come from anyone.
    if not (is_sound(table) and 0 < table.max_source_length <= MAX_PHRASE_WORDS):
        raise ValueError("the table is not sound")
    save_table(table, output)


def save_table(table: StoredTable, output: Path) -> None:
    vocabularies = (vocabulary_section([text]) for text in (table.source_words, table.target_words))
    sections = [[array] for array in (*table.arrays, *vocabularies)]
    write_table(output, sections, table.arrays.scores.shape[1], table.max_source_length)


def pack_orientations(pack: PackWriter, name: str, scores: np.ndarray) -> None:
    """`scores` has a row for each entry of the packed phrase table."""
    pack.put_array(f"{name}/scores", scores, _STEP)


def unpack_orientations(pack: Pack, name: str, output: Path) -> None:
    scores = pack.array(f"{name}/scores").astype("<f4", copy=False)
    if scores.ndim != 2 or not np.isfinite(scores).all():
        raise ValueError("the scores are not sound")
    with open(output, "wb") as file:
        np.save(file, scores)
    seal(output)
