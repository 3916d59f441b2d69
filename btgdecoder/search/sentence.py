"""A sentence as the kernels see it: ids and positions."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.phrases.table import PhraseTable, TableArrays, next_node
from btgdecoder.text.source import Source

FREE = -1

WORD = np.dtype(
    [
        ("source_id", np.int32),  # In the table, or -1.
        ("copy_id", np.int32),  # Its id as a target word, if it has no one-word entry.
        ("zone", np.int32),  # The innermost zone around the gap before this word.
        ("forced", np.int32),  # The forced span that it lies in, or FREE.
    ]
)
_row = struct.Struct("4i").pack  # One WORD. Joining bytes beats converting tuples by far.

FORCED = np.dtype([(name, np.int32) for name in ("start", "end", "target_start", "target_end")])


class Sentence(NamedTuple):
    length: int
    words: np.ndarray  # One more than `length`, for the gap at the end.
    forced: np.ndarray
    forced_words: np.ndarray


class Lexicon:
    """A table's words, and the ids that a sentence's other words borrow after them."""

    def __init__(self, table: PhraseTable) -> None:
        self._source_ids = table.source_ids
        self.target_ids = {word: index for index, word in enumerate(table.target_vocabulary)}
        self._rows = {word: _row(id_, -1, 0, FREE) for word, id_ in _translatable_words(table)}
        self.known = self._rows.keys()

    def encode(self, source: Source) -> tuple[Sentence, list[str]]:
        """The sentence, and the extra words that its translation may hold."""
        extra: dict[str, int] = {}

        def target_id(word: str) -> int:
            if word in self.target_ids:
                return self.target_ids[word]
            return extra.setdefault(word, len(self.target_ids) + len(extra))

        rows = [
            self._rows.get(word) or _row(self._source_ids.get(word, -1), target_id(word), 0, FREE)
            for word in source.words
        ]
        words = np.frombuffer(bytearray().join([*rows, _row(-1, -1, 0, FREE)]), WORD)
        outermost_first = sorted(source.zones, key=lambda zone: zone[0] - zone[1])
        for number, (start, end) in enumerate(outermost_first, 1):
            words["zone"][start + 1 : end] = number

        forced = np.empty(len(source.forced), FORCED)
        targets: list[int] = []
        for index, (start, end, target) in enumerate(source.forced):
            words["forced"][start:end] = index
            forced[index] = start, end, len(targets), len(targets) + len(target)
            targets += map(target_id, target)
        return Sentence(len(rows), words, forced, np.array(targets, np.int32)), list(extra)


def _translatable_words(table: PhraseTable) -> Iterator[tuple[str, int]]:
    ids = np.fromiter(table.source_ids.values(), np.int32, len(table.source_ids))
    translatable = np.empty(len(ids), np.bool_)
    _mark_translatable(table.arrays, ids, translatable)
    return itertools.compress(table.source_ids.items(), translatable.tolist())


@inner
def _mark_translatable(table: TableArrays, ids: np.ndarray, translatable: np.ndarray) -> None:
    for index in range(len(ids)):
        node = next_node(table, 0, ids[index])
        translatable[index] = node >= 0 and table.entry_starts[node + 1] > table.entry_starts[node]
