"""The phrase table as the search sees it: a memory-mapped trie of source phrases."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from btgdecoder.kernels import inlined
from btgdecoder.kernels.instructions import prefetch
from btgdecoder.phrases.compiling.storage import (
    LINK_BASE,
    VERSION,
    TableArrays,
    is_compiled,
    map_table,
)
from btgdecoder.storage.cache import cached
from btgdecoder.storage.files import PathLike, atomic_path
from btgdecoder.storage.integrity import MappedFile
from btgdecoder.storage.outputs import check_outputs
from btgdecoder.storage.vocabulary import Vocabulary

if TYPE_CHECKING:
    from btgdecoder.resources import Resources

ROOT = 0
NO_NODE = -1


@dataclass(frozen=True, eq=False, repr=False)
class PhraseTable:
    """Every translation of every source phrase, likeliest first. Words are spelt plainly."""

    file: MappedFile
    arrays: TableArrays
    source_ids: Vocabulary
    target_ids: Vocabulary
    max_source_length: int

    @classmethod
    def load(cls, path: PathLike, resources: Resources | None = None) -> PhraseTable:
        """Open a compiled table, or one in Moses' text format, which is compiled on first use."""
        file = MappedFile(compiled_path(path, resources))
        arrays, source_words, target_words, longest = map_table(file)
        return cls(file, arrays, Vocabulary(source_words), Vocabulary(target_words), longest)

    @cached_property
    def target_vocabulary(self) -> list[str]:
        return list(self.target_ids)

    @property
    def score_count(self) -> int:
        return int(self.arrays.scores.shape[1])

    def alignment(self, entry: int) -> list[tuple[int, int]]:
        """An entry's aligned (source, target) positions; none if the table gives none."""
        start, end = self.arrays.link_starts[entry : entry + 2]
        sources, targets = np.divmod(self.arrays.links[start:end], LINK_BASE)
        return list(zip(sources.tolist(), targets.tolist(), strict=True))


def compiled_path(path: PathLike, resources: Resources | None = None) -> PathLike:
    if is_compiled(path):
        return path
    return cached(path, "phrase-table", VERSION, lambda file: _compile(path, file, resources))


def compile_table(
    source: PathLike, output: PathLike, *, resources: Resources | None = None
) -> None:
    """Write the compiled form of a table, which `PhraseTable.load` opens without the cache."""
    check_outputs([output], [source])
    with atomic_path(output, copy_of=[source]) as scratch:
        if is_compiled(source):
            map_table(MappedFile(source))  # Refuses a damaged one.
            shutil.copyfile(source, scratch)
        else:
            _compile(source, scratch, resources)


def _compile(source: PathLike, output: Path, resources: Resources | None = None) -> None:
    # Imported here so that opening a compiled table does not set up the parser's kernels.
    from btgdecoder.phrases.compiling.trie import compile_text

    compile_text(source, output, resources)


@inlined
def next_node(arrays: TableArrays, node: int, source_id: int) -> int:
    """The node for the phrase of `node` followed by one more word, or NO_NODE."""
    low, high = arrays.child_starts[node], arrays.child_starts[node + 1]
    if (
        node == ROOT and low < high
    ):  # Nearly every word is its child, which all but places this one.
        above = arrays.node_words[high - 1] - source_id
        low, high = max(low, high - 1 - above), min(high, low + source_id + 1)
    while low < high:
        middle = (low + high) >> 1
        if arrays.node_words[middle] == source_id:
            return middle
        if arrays.node_words[middle] < source_id:
            low = middle + 1
        else:
            high = middle
    return NO_NODE


@inlined
def expect_node(arrays: TableArrays, node: int) -> None:
    """Start fetching its middle child and its first entry."""
    prefetch(arrays.node_words, (arrays.child_starts[node] + arrays.child_starts[node + 1]) >> 1)
    entry = arrays.entry_starts[node]
    prefetch(arrays.scores, entry * arrays.scores.shape[1])
    prefetch(arrays.target_starts, entry)
    prefetch(arrays.link_starts, entry)
