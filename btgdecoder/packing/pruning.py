"""Choosing the phrase pairs that are worth their room, with no corpus to count them in.

A pair is worth as much as it is likely to turn up in new text: P(target), by the language model,
times P(source | target), by the table. It is worth nothing if it ranks too low to be tried.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from btgdecoder.kernels import inner, kernel
from btgdecoder.lm.model import LanguageModel
from btgdecoder.lm.probing import Tables
from btgdecoder.lm.state import STATE, score_words
from btgdecoder.phrases.compiling.storage import MAX_PHRASE_WORDS, StoredTable, TableArrays
from btgdecoder.phrases.table import ROOT
from btgdecoder.sorting.ragged import Ragged, starts_of, take_rows

_INVERSE_PROBABILITY = 0  # Where Moses puts p(f|e).
_KEPT_FOR_A_WORD = 5


def prune(
    table: StoredTable, weights: Sequence[float], lm: LanguageModel, most: int, limit: int
) -> StoredTable:
    """About `most` pairs, of the `limit` best for each source phrase. Every word keeps some."""
    arrays = table.arrays
    if len(arrays.scores) <= most:
        return table
    worth = np.empty(len(arrays.scores), np.float32)
    lm_ids, ids = lm.line_ids(table.target_words), np.empty(MAX_PHRASE_WORDS, np.int32)
    _score_targets(arrays, lm.tables, lm_ids, ids, np.zeros(1, STATE), worth)
    worth += arrays.scores[:, _INVERSE_PROBABILITY]
    ranks = rank_entries(arrays.entry_starts, arrays.scores @ np.array(weights, np.float32))
    of_words = slice(arrays.entry_starts[arrays.child_starts[ROOT + 1]])
    worth[of_words][ranks[of_words] < _KEPT_FOR_A_WORD] = np.inf
    worth[ranks >= limit] = -np.inf
    least = np.partition(worth, -most)[-most]
    return table._replace(arrays=keep_entries(arrays, (worth >= least) & (ranks < limit)))


def keep_entries(arrays: TableArrays, is_kept: np.ndarray) -> TableArrays:
    """The table with only these entries, and the nodes that lead to them."""
    entry_starts = starts_of(is_kept)[arrays.entry_starts]
    is_needed = np.diff(entry_starts) > 0
    _mark_ancestors(arrays.child_starts, is_needed)
    nodes, entries = np.flatnonzero(is_needed), np.flatnonzero(is_kept)
    bounds = np.append(nodes, len(is_needed))
    targets = take_rows(Ragged(arrays.target_words, arrays.target_starts), entries)
    links = take_rows(Ragged(arrays.links, arrays.link_starts), entries)
    return TableArrays(
        starts_of(is_needed)[arrays.child_starts[bounds]],
        arrays.node_words[nodes],
        entry_starts[bounds],
        arrays.scores[entries],
        *(targets.starts, targets.values, links.starts, links.values),
    )


@kernel
def rank_entries(entry_starts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each entry's place among its source phrase's, from 0 for the best."""
    ranks = np.zeros(len(scores), np.int32)
    for node in range(len(entry_starts) - 1):
        first, end = entry_starts[node], entry_starts[node + 1]
        if end - first > 1:
            for rank, entry in enumerate(np.argsort(-scores[first:end], kind="mergesort")):
                ranks[first + entry] = rank
    return ranks


@inner
def _score_targets(
    table: TableArrays,
    lm: Tables,
    lm_ids: np.ndarray,
    ids: np.ndarray,
    states: np.ndarray,
    out: np.ndarray,
) -> None:
    for entry in range(len(out)):
        first, end = table.target_starts[entry], table.target_starts[entry + 1]
        for position in range(end - first):
            ids[position] = lm_ids[table.target_words[first + position]]
        out[entry] = score_words(lm, ids, end - first, states[0])


@inner
def _mark_ancestors(child_starts: np.ndarray, is_needed: np.ndarray) -> None:
    for node in range(len(is_needed) - 1, ROOT - 1, -1):  # Children come after their parents.
        for child in range(child_starts[node], child_starts[node + 1]):
            is_needed[node] |= is_needed[child]
