"""Several phrase tables as one compiled table, so that nothing else need know of them.

As with Moses' alternative decoding paths, each table's entries are options of their own. An entry
has its table's scores, 0 for the others', and a 1 that says which table it is from.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from btgdecoder.features.layout import Feature
from btgdecoder.phrases.compiling.storage import VERSION, StoredTable, TableArrays, map_table
from btgdecoder.phrases.table import ROOT, PhraseTable, compiled_path
from btgdecoder.storage.cache import cached
from btgdecoder.storage.integrity import MappedFile
from btgdecoder.storage.mapped import release_pages

if TYPE_CHECKING:
    from btgdecoder.phrases.compiling.reading import Entries, WordNumbers
    from btgdecoder.resources import Resources

_MOSES_SCORES = {"p(f|e)": 0.28, "lex(f|e)": 0.22, "p(e|f)": 0.25, "lex(e|f)": 0.125}
_ENTRIES_AT_ONCE = 1 << 16


def load_tables(
    paths: Sequence[Path], resources: Resources | None = None
) -> tuple[PhraseTable, list[int]]:
    """The table to search, and how many scores each of these has."""
    if len(paths) == 1:
        table = PhraseTable.load(paths[0], resources)
        return table, [table.score_count]
    files = [MappedFile(compiled_path(path, resources)) for path in paths]
    counts = [map_table(file).arrays.scores.shape[1] for file in files]
    join = partial(join_tables, paths, resources=resources)
    joined = cached(paths[0], "phrase-tables", VERSION, join, paths[1:])
    return PhraseTable.load(joined), counts


def join_tables(paths: Sequence[Path], output: Path, resources: Resources | None = None) -> None:
    from btgdecoder.phrases.compiling.trie import compile_entries

    files = [MappedFile(compiled_path(path)) for path in paths]
    name, size = " with ".join(map(str, paths)), sum(file.size for file in files)
    entries = partial(_entries, files, list(map(map_table, files)))
    compile_entries(name, size, entries, output, resources)


def table_features(score_counts: Sequence[int]) -> list[Feature]:
    """In the order of the table's columns."""
    features = []
    for index, count in enumerate(score_counts):
        # An old table's fifth score is a constant: the phrase penalty again.
        scores = dict(_MOSES_SCORES) if count in (4, 5) else {}
        weight = 0.0 if scores else sum(_MOSES_SCORES.values()) / count
        scores |= {f"table score {column + 1}": weight for column in range(len(scores), count)}
        if len(score_counts) > 1:
            scores = {f"table {index + 1}: {name}": weight for name, weight in scores.items()}
        features.append(Feature("translation", f"TranslationModel{index}", scores))
    if len(score_counts) > 1:
        names = (f"phrases from table {index + 1}" for index in range(len(score_counts)))
        features.append(Feature("table_penalty", "TablePenalty0", dict.fromkeys(names, 0.0)))
    return features


def _entries(
    files: Sequence[MappedFile],
    tables: Sequence[StoredTable],
    source: WordNumbers,
    target: WordNumbers,
) -> Iterator[Entries]:
    from btgdecoder.phrases.compiling.reading import Entries
    from btgdecoder.sorting.ragged import Ragged, take_rows

    ends = np.cumsum([0, *(table.arrays.scores.shape[1] for table in tables)])
    for index, (file, (arrays, source_words, target_words, _)) in enumerate(zip(files, tables)):
        source_ids, target_ids = source.number(source_words), target.number(target_words)
        for first in range(0, len(arrays.scores), _ENTRIES_AT_ONCE):
            entries = np.arange(first, min(first + _ENTRIES_AT_ONCE, len(arrays.scores)))
            scores = np.zeros((len(entries), ends[-1] + len(tables)), np.float32)
            with file:
                scores[:, ends[index] : ends[index + 1]] = arrays.scores[entries]
                words, starts = _source_phrases(arrays, entries)
                targets = take_rows(Ragged(arrays.target_words, arrays.target_starts), entries)
                links = take_rows(Ragged(arrays.links, arrays.link_starts), entries)
            scores[:, ends[-1] + index] = 1
            release_pages(*arrays)
            yield Entries(
                Ragged(source_ids[words], starts),
                Ragged(target_ids[targets.values], targets.starts),
                Ragged(links.values.astype(np.int32), links.starts),
                scores,
            )


def _source_phrases(arrays: TableArrays, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their words end to end, and where each phrase starts, by climbing the trie."""
    nodes, levels = np.searchsorted(arrays.entry_starts, entries, "right") - 1, []
    while (nodes != ROOT).any():
        levels.append(np.where(nodes != ROOT, arrays.node_words[nodes], -1))
        nodes = np.maximum(np.searchsorted(arrays.child_starts, nodes, "right") - 1, ROOT)
    words = np.stack(levels[::-1], axis=1)
    return words[words >= 0], np.append(0, np.cumsum((words >= 0).sum(axis=1)))
