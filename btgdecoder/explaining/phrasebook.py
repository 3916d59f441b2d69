"""What the table offers for a source phrase, ranked as `table_limit` ranks it."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from btgdecoder.kernels import inner, kernel
from btgdecoder.lm.model import Tables
from btgdecoder.lm.state import STATE, begin_sentence, join, score_words
from btgdecoder.phrases.table import NO_NODE, ROOT, TableArrays, next_node
from btgdecoder.system.system import System

_REMEMBERED_PHRASES = 4096


class Phrasebook:
    def __init__(self, system: System) -> None:
        self.system = system
        self.table = system.models.table
        self.target_ids = system.models.table.target_ids
        self._ranked = functools.lru_cache(_REMEMBERED_PHRASES)(self._rank)

    def entries(self, source: Sequence[str]) -> np.ndarray:
        """The table's entries for a phrase, best first."""
        return self._ranked(tuple(source))[0]

    def scores(self, source: Sequence[str]) -> np.ndarray:
        """The scores by which they are ranked."""
        return self._ranked(tuple(source))[1]

    def target(self, entry: int) -> list[str]:
        start, end = self.table.arrays.target_starts[entry : entry + 2]
        ids = self.table.arrays.target_words[start:end].tolist()
        return [self.table.target_vocabulary[word] for word in ids]

    def outside(self, entries: np.ndarray, words: Sequence[str]) -> np.ndarray:
        """For each entry, how many of its target words are not among `words`."""
        among = np.zeros(len(self.target_ids), np.bool_)
        among[[self.target_ids[word] for word in words if word in self.target_ids]] = True
        counts = np.zeros(len(entries), np.int32)
        _count_outside(self.table.arrays, entries, among, counts)
        return counts

    def rank(self, source: Sequence[str], target: Sequence[str]) -> int | None:
        """The place of a translation among the phrase's, from 0, if the table has it."""
        entries = self.entries(source)
        ranks = np.flatnonzero(self.outside(entries, target) == 0).tolist()
        return next((rank for rank in ranks if self.target(entries[rank]) == list(target)), None)

    def sentence_score(self, words: Sequence[str]) -> float:
        """The language model's feature for a whole translation."""
        lm = self.system.models.lm
        ids = np.append(lm.word_ids(words), np.int32(lm.end_id))
        return _score_sentence(lm.tables, ids, np.zeros(3, STATE))

    def _rank(self, source: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
        arrays = self.table.arrays
        ids = np.array([self.table.source_ids.get(word, -1) for word in source], np.int32)
        entries = np.arange(*_find_entries(arrays, ids))
        weights = self.system.by_feature(self.system.weights.tolist())
        scores = arrays.scores[entries] @ np.array(weights["translation"])
        if self.system.config.search.table_ranking == "estimate":
            models, starts = self.system.models, arrays.target_starts
            lengths = starts[entries + 1] - starts[entries]
            scores += weights["phrase_penalty"][0] - weights["word_penalty"][0] * lengths
            lm = _score_entries(arrays, entries, models.lm.tables, models.lm_ids)
            scores += weights["lm"][0] * lm
        order = np.argsort(-scores, kind="stable")
        return entries[order], scores[order]


@inner
def _find_entries(table: TableArrays, source: np.ndarray) -> tuple[int, int]:
    node = ROOT
    for word in source:
        node = next_node(table, node, word)
        if node == NO_NODE:
            return 0, 0
    return int(table.entry_starts[node]), int(table.entry_starts[node + 1])


@inner
def _count_outside(
    table: TableArrays, entries: np.ndarray, among: np.ndarray, counts: np.ndarray
) -> None:
    for index, entry in enumerate(entries):
        for position in range(table.target_starts[entry], table.target_starts[entry + 1]):
            counts[index] += not among[table.target_words[position]]


@kernel
def _score_entries(
    table: TableArrays, entries: np.ndarray, lm: Tables, lm_ids: np.ndarray
) -> np.ndarray:
    scores, states = np.empty(len(entries)), np.empty(1, STATE)
    for index, entry in enumerate(entries):
        start, end = table.target_starts[entry], table.target_starts[entry + 1]
        ids = lm_ids[table.target_words[start:end]]
        scores[index] = score_words(lm, ids, len(ids), states[0])
    return scores


@inner
def _score_sentence(lm: Tables, ids: np.ndarray, states: np.ndarray) -> float:
    begin_sentence(lm, states[0])
    return score_words(lm, ids, len(ids), states[1]) + join(lm, states[0], states[1], states[2])
