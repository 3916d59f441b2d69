"""What a system knows of the words that a memory knows only by their keys."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.memory.index import word_keys
from btgdecoder.phrases.compiling.storage import TableArrays
from btgdecoder.phrases.table import ROOT
from btgdecoder.search.models import Models

STEM_LETTERS = 5
NEW = -1
_RAREST = 1e-6


class Lexicon(NamedTuple):
    """By the table's ids. The last row, which is also row NEW, stands for any other word."""

    keys: np.ndarray
    stems: np.ndarray
    surprisals: np.ndarray  # -ln P(word), by the first language model.
    by_key: np.ndarray  # The ids, in the order of their keys,
    sorted_keys: np.ndarray  # and those keys.
    source_chances: np.ndarray  # P(source word).


def make_lexicon(models: Models) -> Lexicon:
    words = models.table.target_vocabulary
    keys, stems = (word_keys([*words, ""], letters) for letters in (0, STEM_LETTERS))
    surprisals = math.log(10) * models.lms[0].unigram_costs(np.append(models.lm_ids[0], 0))
    surprisals = np.minimum(surprisals, 14.0)  # Some models give unknown words no chance at all.
    by_key = np.argsort(keys[:-1])
    chances = np.full(len(models.table.source_ids) + 1, _RAREST)
    _add_source_chances(models.table.arrays, np.exp(-surprisals), chances)
    return Lexicon(keys, stems, surprisals, by_key, keys[by_key], chances)


@inner
def _add_source_chances(table: TableArrays, target_chances: np.ndarray, out: np.ndarray) -> None:
    """A table keeps no counts, but its first score is P(source | target)."""
    for node in range(table.child_starts[ROOT], table.child_starts[ROOT + 1]):
        for entry in range(table.entry_starts[node], table.entry_starts[node + 1]):
            first = table.target_starts[entry]
            if table.target_starts[entry + 1] == first + 1:
                given = np.exp(min(table.scores[entry, 0], 0.0))
                out[table.node_words[node]] += given * target_chances[table.target_words[first]]


@inlined
def id_of(lexicon: Lexicon, key: np.uint64) -> int:
    place = np.searchsorted(lexicon.sorted_keys, key)
    is_found = place < len(lexicon.by_key) and lexicon.sorted_keys[place] == key
    return lexicon.by_key[place] if is_found else NEW
