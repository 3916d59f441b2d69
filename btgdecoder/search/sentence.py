"""A sentence as the kernels see it: ids and positions."""

from __future__ import annotations

import struct
from typing import NamedTuple

import numpy as np

from btgdecoder.features.proposals import NO_PROPOSALS, PROPOSAL, Proposals
from btgdecoder.kernels import inlined, inner, slicing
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
        ("awaits", np.int32),  # The last ordered word before it, or -1.
    ]
)
_row = struct.Struct("7i").pack  # One WORD. Joining bytes beats converting tuples by far.
_UNCONSTRAINED = FREE, -1, MAX_SENTENCE_WORDS, -1, -1


class SentenceIds(NamedTuple):
    length: int
    words: np.ndarray  # One more than `length`, for the gap at the end.
    forced: np.ndarray  # PROPOSAL, as is the next.
    proposed: np.ndarray
    proposed_values: np.ndarray
    proposed_places: np.ndarray
    given_words: np.ndarray  # The proposals', and then the forced spans'.
    has_zones: bool  # Or ordered words.


class WordIds:
    """A table's words, and the ids that a sentence's other words borrow after them.

    It contains the source words that have an entry of their own.
    """

    def __init__(self, table: PhraseTable) -> None:
        self._table, self._arrays = table, pin(table.arrays)
        self._rows: dict[str, bytes] = {}  # Of those met so far.

    def __contains__(self, word: object) -> bool:
        return word in self._rows or (isinstance(word, str) and self._row_of(word) is not None)

    def _row_of(self, word: str) -> bytes | None:
        if word not in self._rows:
            source_id = self._table.source_ids.get(word, -1)
            if source_id < 0 or not _has_entries(self._arrays, source_id):
                return None
            self._rows[word] = _row(source_id, -1, *_UNCONSTRAINED)
        return self._rows[word]

    def encode(
        self, source: Source, proposals: Proposals = NO_PROPOSALS
    ) -> tuple[SentenceIds, list[str]]:
        """The sentence, and the new words that its translation may hold."""
        source_ids, target_ids = self._table.source_ids, self._table.target_ids
        extra: dict[str, int] = {}

        def target_id(word: str) -> int:
            if (own_id := target_ids.get(word)) is not None:
                return own_id
            return extra.setdefault(word, len(target_ids) + len(extra))

        def new_row(word: str) -> bytes:
            if row := self._row_of(word):
                return row
            return _row(source_ids.get(word, -1), target_id(word), *_UNCONSTRAINED)

        met = self._rows.get
        rows = [met(word) or new_row(word) for word in source.words]
        words = np.frombuffer(bytearray().join([*rows, _row(-1, -1, *_UNCONSTRAINED)]), WORD)
        for start, end, walls in source.zones:
            for wall in walls or (end,):
                _mark_zone(words, start, wall, end)
        for position in source.ordered:
            words["awaits"][position + 1 :] = position

        forced, given = NO_PROPOSALS.rows, proposals.words
        if proposals.new_words:
            given = given.copy()
            given[given < 0] = list(map(target_id, proposals.new_words))
        if source.forced:
            forced, targets = np.empty(len(source.forced), PROPOSAL), list[int]()
            for index, (start, end, target) in enumerate(source.forced):
                first = len(given) + len(targets)
                forced[index] = start, end, first, first + len(target), 0
                words["forced"][start:end] = index
                targets += map(target_id, target)
            given = np.concatenate([given, np.array(targets, np.int32)])
        proposed = proposals.rows, proposals.values, proposals.places
        has_zones = bool(source.zones or source.ordered)
        ids = SentenceIds(len(rows), words, forced, *proposed, given, has_zones)
        return ids, list(extra)


@slicing
def given_target(sentence: SentenceIds, given: np.record) -> np.ndarray:
    return sentence.given_words[given.target_start : given.target_end]


@inlined
def cuts_forced(sentence: SentenceIds, start: int, end: int) -> bool:
    """Whether `start:end` holds only a part of a forced span."""
    first, last = sentence.words[start].forced, sentence.words[end - 1].forced
    if first != FREE and sentence.forced[first].start < start:
        return True
    return last != FREE and sentence.forced[last].end > end


@inner
def obeys_forced(sentence: SentenceIds, start: int, end: int, target: np.ndarray) -> bool:
    """Whether `target` holds each forced translation in `start:end` once, in words of its own.

    Those that are ordered must be in order.
    """
    claimed = 0  # A bit for each word of the target.
    last_ordered = -1
    for position in range(start, end):
        index = sentence.words[position].forced
        if index == FREE or sentence.forced[index].start != position:
            continue
        wanted, found = given_target(sentence, sentence.forced[index]), 0
        for offset in range(len(target) - len(wanted) + 1):
            same = 0
            while same < len(wanted) and target[offset + same] == wanted[same]:
                same += 1
            if same == len(wanted):
                bits = ((1 << same) - 1) << offset
                found += 2 if claimed & bits else 1
                claimed |= bits
                if sentence.words[position + 1].awaits == position:
                    found += offset < last_ordered
                    last_ordered = offset
        if found != 1 or len(wanted) == 0 or len(target) > 62:
            return False
    return True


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
