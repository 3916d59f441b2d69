"""Aligning one new sentence pair, with no training.

Each two words get a likelihood ratio: from the table's pairs that fit, from their meeting in
earlier entries, and otherwise from both being left over. The corpus aligner's HMM, in each
direction, adds that neighbours tend to stay neighbours, and the two posteriors are averaged.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from btgdecoder.kernels import inner, kernel
from btgdecoder.memory.index import NOWHERE, Chains, Index, Snapshot, newest_of, older_of, word_keys
from btgdecoder.memory.lexicon import NEW, STEM_LETTERS, Lexicon
from btgdecoder.phrases.aligning.hmm import FAR, FIRST, REACH, forward_backward, make_trellis
from btgdecoder.phrases.compiling.storage import LINK_BASE, TableArrays
from btgdecoder.phrases.table import NO_NODE, ROOT, PhraseTable, next_node

_MOST_ENTRIES = 500  # Of one source phrase.
_SAMPLE = 16  # Of a word's earlier entries.
_BY_STEM, _BY_MEETING, _LEFT_OVER = 0.3, 0.3, 0.5  # What each kind of evidence counts for.
_TAKEN = 0.1  # A word with a link this strong is not left over.
_UNALIGNED = 0.25  # The odds that a word has no link.
_JUMPS = (0.02 + 0.45 ** abs(np.arange(FAR + 1) - REACH - 1)).astype(np.float32)
_JUMPS[REACH + 1] = 4.0  # To the next word.


def link_chances(
    source: Sequence[str],
    target: Sequence[str],
    table: PhraseTable,
    lexicon: Lexicon,
    view: Snapshot,
    hints: np.ndarray | float,
) -> tuple[np.ndarray, np.ndarray]:
    """By source and target position: the chances, and the table's evidence alone."""
    ids, keys = table.target_ids.ids(target), (word_keys(source), word_keys(target))
    evidence, choices = np.zeros((len(source), len(target))), np.zeros(len(source))
    words = table.source_ids.ids(source), ids, word_keys(target, STEM_LETTERS)
    _read_table(table.arrays, lexicon.stems, *words, evidence, choices)
    evidence[keys[0][:, None] == keys[1]] = 1.0

    # Left-over words go together the more readily, the rarer both are.
    chances = np.exp(-lexicon.surprisals[np.maximum(ids, NEW)])
    free = [1 - np.minimum(evidence.max(axis=axis) / _TAKEN, 0.99) for axis in (1, 0)]
    left_over = np.outer(free[0] * (choices + 1) ** -0.3, free[1] * chances**-0.3)
    meetings = _BY_MEETING * _meetings(view.pinned, *keys, view.size) ** 2 * np.outer(*free)
    ratios = (evidence + meetings) / np.maximum(chances, 1e-4) + _LEFT_OVER * left_over * hints
    return (_posteriors(ratios) + _posteriors(ratios.T).T) / 2, evidence


@inner
def _read_table(
    table: TableArrays,
    stems: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    target_stems: np.ndarray,
    evidence: np.ndarray,
    choices: np.ndarray,
) -> None:
    """The strongest pair that links each two words, and how many translations each word has."""
    for start in range(len(source)):
        node = ROOT
        for end in range(start + 1, len(source) + 1):
            node = next_node(table, node, source[end - 1])
            if node == NO_NODE:
                break
            first, last, width = table.entry_starts[node], table.entry_starts[node + 1], end - start
            if width == 1:
                choices[start] = last - first
            for entry in range(first, min(last, first + _MOST_ENTRIES)):
                words = table.target_words[table.target_starts[entry] :]
                length = table.target_starts[entry + 1] - table.target_starts[entry]
                for place in range(len(target) - length + 1 if length else 0):
                    same = 0
                    while same < length and target[place + same] == words[same]:
                        same += 1
                    share = 1.0 if same == length else 0.0
                    if same < length == width == 1 and stems[words[0]] == target_stems[place]:
                        share = _BY_STEM
                    if share:
                        block = evidence[start:end, place : place + length]
                        _note_entry(table, entry, share, block)


@inner
def _note_entry(table: TableArrays, entry: int, share: float, block: np.ndarray) -> None:
    total, (width, length) = 0.0, block.shape
    for score in table.scores[entry]:
        total += min(score, 0.0)
    strength = share * np.exp(total / min(table.scores.shape[1], 4) / (width + length) * 2)
    links = table.links[table.link_starts[entry] : table.link_starts[entry + 1]]
    for link in links:
        row, column = divmod(link, LINK_BASE)
        block[row, column] = max(block[row, column], strength)
    for row in range(0 if len(links) else width):
        for column in range(length):
            block[row, column] = max(block[row, column], strength / (width * length))


@kernel
def _meetings(index: Index, source: np.ndarray, target: np.ndarray, size: int) -> np.ndarray:
    """The Dice coefficient of each two words, over the last entries that hold either."""
    rows = np.full((len(source), _SAMPLE + 1), -1)
    columns = np.full((len(target), _SAMPLE + 1), -1)
    _find_entries(index.source, source, size, rows)
    _find_entries(index.target, target, size, columns)
    dice = np.zeros((len(source), len(target)))
    for i, row in enumerate(rows):
        for j, column in enumerate(columns):
            one = other = both = 0
            while max(row[one], column[other]) >= 0:
                newer = max(row[one], column[other])
                both += row[one] == column[other]
                one, other = one + (row[one] == newer), other + (column[other] == newer)
            dice[i, j] = 2 * both / (one + other + 1)
    return dice


@inner
def _find_entries(side: Chains, keys: np.ndarray, size: int, out: np.ndarray) -> None:
    for word in range(len(keys)):
        place, count = newest_of(side, keys, word, 1, size), 0
        while place != NOWHERE and count < _SAMPLE:
            if count == 0 or out[word, count - 1] != side.tokens[place].entry:
                out[word, count] = side.tokens[place].entry
                count += 1
            place = older_of(side, keys, word, 1, place)


def _posteriors(ratios: np.ndarray) -> np.ndarray:
    """That each row is linked to each column."""
    (words, positions), trellis = ratios.shape, make_trellis(max(ratios.shape))
    own = np.s_[:words, FIRST : FIRST + positions]
    trellis.emissions[own], trellis.unlinked[:] = ratios, _UNALIGNED
    forward_backward(trellis, _JUMPS, words, positions)
    return trellis.posteriors[own].astype(np.float64)
