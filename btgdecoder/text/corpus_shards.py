"""A corpus of any size as shards, of which a trainer holds one at a time.

The order of the examples decides what a trainer learns. So the shards depend on the corpus alone,
and a larger budget of memory only lets more threads work.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from btgdecoder.resources import Resources
from btgdecoder.storage.files import atomic_path
from btgdecoder.text.corpus import AlignedCorpus, Text

SHARD_WORDS = 10_000_000  # Of the two languages together.
FULL_PASSES_EXAMPLES = 6_000_000  # These get a model's usual passes; see `passes_over`.

_RUNS = 256  # Of neighbouring sentences, in a shard.
_BYTES_PER_SPELLING = 160


class Shards:
    """Runs of sentences are dealt out like cards, so each shard has every kind of text."""

    def __init__(self, corpus: AlignedCorpus, mirrored: bool = False) -> None:
        self.corpus, self._mirrored = corpus, mirrored
        words = len(corpus.source.words) + len(corpus.target.words)
        self._count = max(math.ceil(words / SHARD_WORDS), 1)
        # In a shard, roughly.
        self.words = words // self._count
        self.source_words = len(corpus.source.words) // self._count

    def __len__(self) -> int:
        return self._count

    def read(self, shard: int) -> AlignedCorpus:
        """A copy in memory, with the corpus's word ids."""
        runs = [self.corpus.part(first, end) for first, end in self._runs(shard)]
        runs = [run.mirrored() for run in runs] if self._mirrored else runs
        source, target = (
            Text(texts[0].vocabulary, *_join([(text.words, text.starts) for text in texts]))
            for texts in ([run.source for run in runs], [run.target for run in runs])
        )
        return AlignedCorpus(source, target, *_join([(x.links, x.link_starts) for x in runs]))

    def sentences(self, shard: int) -> np.ndarray:
        """The corpus's number for each sentence of a shard."""
        return np.concatenate([np.arange(first, end) for first, end in self._runs(shard)])

    def fit_threads(self, resources: Resources, shared: int, each: int) -> int:
        """How many threads a trainer has room for, if it needs `shared` bytes and `each` one."""
        spellings = len(self.corpus.source.vocabulary) + len(self.corpus.target.vocabulary)
        shared += _BYTES_PER_SPELLING * spellings
        return resources.fitting(max(each, 1), shared, "training this model").threads

    def _runs(self, shard: int) -> list[tuple[int, int]]:
        runs = _RUNS * self._count
        bounds = [run * len(self.corpus) // runs for run in range(runs + 1)]
        return [(bounds[run], bounds[run + 1]) for run in range(shard, runs, self._count)]


class ArrayStore:
    """Arrays put aside under a name and a shard's number: in `folder`, or else in memory."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._held: dict[tuple[str, int], np.ndarray] = {}

    def put(self, name: str, shard: int, array: np.ndarray) -> None:
        if self._folder is None:
            self._held[name, shard] = array
            return
        with atomic_path(self._folder / f"{name}-{shard}.npy") as scratch:
            np.save(scratch, array)

    def get(self, name: str, shard: int, mapped: bool = False) -> np.ndarray:
        """`mapped` suits reading a small part."""
        if self._folder is None:
            return self._held[name, shard]
        return np.load(self._folder / f"{name}-{shard}.npy", "r" if mapped else None)

    def remove(self, name: str, shard: int) -> None:
        if self._folder is None:
            del self._held[name, shard]
        else:
            (self._folder / f"{name}-{shard}.npy").unlink()


def passes_over(examples: int, usual: int, most: int | None = None) -> int:
    """Those that take as long as the `usual` ones over six million, but every example is seen."""
    return min(most or usual, math.ceil(usual * FULL_PASSES_EXAMPLES / examples))


def _join(runs: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.concatenate([np.diff(starts) for _, starts in runs])
    return np.concatenate([values for values, _ in runs]), np.append(0, np.cumsum(lengths))
