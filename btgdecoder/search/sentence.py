"""A sentence as the kernels see it: ids and positions."""

from __future__ import annotations

import struct
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import pin
from btgdecoder.phrases.table import NO_NODE, ROOT, PhraseTable, TableArrays, next_node
from btgdecoder.text.source import MAX_SENTENCE_WORDS, Source

FREE = -1

WORD = np.dtype(
    [
        ("source_id", np.int32),  # In the table, or -1.
        ("copy_id", np.int32),  # Its id as a target word, if it has no one-word entry.
        ("forced", np.int32),  # The forced span that it lies in, or FREE.
        ("zone_start", np.int32),  # Of what all the zones around the gap before it have in common.
        ("zone_end", np.int32),
        ("follows", np.int32),  # The word before the nearest wall that it is behind, or -1.
    ]
)
_row = struct.Struct("6i").pack  # One WORD. Joining bytes beats converting tuples by far.
_UNCONSTRAINED = FREE, -1, MAX_SENTENCE_WORDS, -1

FORCED = np.dtype([(name, np.int32) for name in ("start", "end", "target_start", "target_end")])


class SentenceIds(NamedTuple):
    length: int
    words: np.ndarray  # One more than `length`, for the gap at the end.
    forced: np.ndarray
    forced_words: np.ndarray
    has_zones: bool


class WordIds:
    """A table's words, and the ids that a sentence's other words borrow after them.

    It contains the source words that have an entry of their own.
    """

    def __init__(self, table: PhraseTable) -> None:
        self._table, self._arrays = table, pin(table.arrays)
        self._rows: dict[str, bytes] = {}  # Of those met so far.

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._row_of(word) is not None

    def _row_of(self, word: str) -> bytes | None:
        if word not in self._rows:
            source_id = self._table.source_ids.get(word, -1)
            if not _has_entries(self._arrays, source_id):
                return None
            self._rows[word] = _row(source_id, -1, *_UNCONSTRAINED)
        return self._rows[word]

    def encode(self, source: Source) -> tuple[SentenceIds, list[str]]:
        """The sentence, and the extra words that its translation may hold."""
        source_ids, target_ids = self._table.source_ids, self._table.target_ids
        extra: dict[str, int] = {}

        def target_id(word: str) -> int:
            if (own_id := target_ids.get(word)) is not None:
                return own_id
            return extra.setdefault(word, len(target_ids) + len(extra))

        rows = [
            self._row_of(word) or _row(source_ids.get(word, -1), target_id(word), *_UNCONSTRAINED)
            for word in source.words
        ]
        words = np.frombuffer(bytearray().join([*rows, _row(-1, -1, *_UNCONSTRAINED)]), WORD)
        for start, end, walls in source.zones:
            for wall in walls or (end,):
                _mark_zone(words, start, wall, end)

        forced = np.empty(len(source.forced), FORCED)
        targets: list[int] = []
        for index, (start, end, target) in enumerate(source.forced):
            words["forced"][start:end] = index
            forced[index] = start, end, len(targets), len(targets) + len(target)
            targets += map(target_id, target)
        sentence = SentenceIds(
            len(rows), words, forced, np.array(targets, np.int32), bool(source.zones)
        )
        return sentence, list(extra)


@inner
def _mark_zone(words: np.ndarray, start: int, wall: int, end: int) -> None:
    """The words before a wall make a zone of their own, so the rest need only follow its last."""
    for position in range(start + 1, end):
        word = words[position]
        word.zone_start = max(word.zone_start, start)
        word.zone_end = min(word.zone_end, wall if position < wall else end)
        if position >= wall:
            word.follows = max(word.follows, wall - 1)


@inner
def _has_entries(table: TableArrays, source_id: int) -> bool:
    node = next_node(table, ROOT, source_id)
    return node != NO_NODE and table.entry_starts[node + 1] > table.entry_starts[node]
