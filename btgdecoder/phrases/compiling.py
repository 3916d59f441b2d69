"""From a table's text to its compiled form: a trie of source phrases, with entries in its order."""

from __future__ import annotations

import numpy as np

from btgdecoder.files import PathLike
from btgdecoder.phrases.ragged import Ragged, starts_of, take_rows
from btgdecoder.phrases.reading import read_entries
from btgdecoder.phrases.storage import StoredTable, TableArrays
from btgdecoder.progress import log

_DIRECT_PROBABILITY = 2  # Where Moses puts p(e|f).


def compile_text(path: PathLike) -> StoredTable:
    log.info("Compiling %s, on first use only.", path)
    source_vocabulary, target_vocabulary, sources, targets, scores, links = read_entries(path)
    max_source_length = int(np.diff(sources.starts).max())
    child_starts, node_words, entry_nodes = _build_trie(sources, len(source_vocabulary))
    del sources
    entry_starts = starts_of(np.bincount(entry_nodes, minlength=len(node_words)))
    likelihood = scores[:, min(_DIRECT_PROBABILITY, scores.shape[1] - 1)]
    order = np.lexsort((-likelihood, entry_nodes))
    del entry_nodes, likelihood
    # One at a time, so that each frees its old copy before the next is made.
    scores = scores[order]
    targets = take_rows(targets, order)
    links = take_rows(links, order)
    arrays = TableArrays(
        child_starts,
        node_words,
        entry_starts,
        scores,
        targets.starts,
        targets.values,
        links.starts,
        links.values,
    )
    return StoredTable(arrays, source_vocabulary, target_vocabulary, max_source_length)


def _build_trie(phrases: Ragged, vocabulary_size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's first child, the word that leads to each node, and each phrase's node.

    The nodes of one level are the distinct pairs of a node on the level above and a next word.
    """
    nodes = np.zeros(len(phrases.starts) - 1, np.int64)
    unfinished = np.arange(len(nodes))
    levels = [np.array([-1])]  # The root has no parent.
    while len(unfinished):
        positions = phrases.starts[unfinished] + len(levels) - 1
        edges = nodes[unfinished] * vocabulary_size + phrases.values[positions]
        level, numbers = np.unique(edges, return_inverse=True)
        nodes[unfinished] = sum(map(len, levels)) + numbers
        levels.append(level)
        unfinished = unfinished[positions + 1 < phrases.starts[unfinished + 1]]
    parents, words = np.divmod(np.concatenate(levels), vocabulary_size)
    return np.searchsorted(parents, np.arange(len(parents) + 1)), words.astype(np.int32), nodes
