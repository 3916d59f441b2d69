"""The search, from Python: a sentence in, its best translations out, on any thread."""

from __future__ import annotations

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.features.capacity import Capacity
from btgdecoder.search.candidates import Candidates
from btgdecoder.search.search import Models, Search
from btgdecoder.search.settings import MAX_NBEST, SearchSettings
from btgdecoder.text.source import MAX_SENTENCE_WORDS, Source


class SearchPool:
    """`weights` are those of the language model, the table's scores, words, phrases, reordering."""

    def __init__(self, models: Models, settings: SearchSettings, weights: np.ndarray) -> None:
        self._models, self._settings, self._weights = models, settings, weights
        self._worker_class = _worker_class(settings.algorithm)
        self._idle: list[Search] = []

    def search(self, source: Source, n: int = 1) -> Candidates:
        if len(source.words) > MAX_SENTENCE_WORDS:
            problem = f"a sentence has {len(source.words):,} words"
            raise InputError(f"{problem}; split it into parts of at most {MAX_SENTENCE_WORDS:,}")
        if not 1 <= n <= MAX_NBEST:
            raise InputError(f"an n-best list holds from 1 to {MAX_NBEST:,} entries, not {n:,}")
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = self._worker_class(self._models, self._settings, self._weights)
        found = worker.search(source, n)
        if len(source.words) <= 2 * Capacity().words:  # Else let its huge arrays go.
            self._idle.append(worker)
        return found


def _worker_class(algorithm: str) -> type[Search]:
    """Imported here so that starting one search does not set up the other's kernels."""
    if algorithm == "stack":
        from btgdecoder.search.stack.search import StackSearch

        return StackSearch
    from btgdecoder.search.btg.search import BtgSearch

    return BtgSearch
