"""The search, from Python: a sentence in, its best translations out, on any thread."""

from __future__ import annotations

import os
import queue

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.features.capacity import Capacity
from btgdecoder.parallel.threads import available_cores
from btgdecoder.search.candidates import Candidates
from btgdecoder.search.models import Models
from btgdecoder.search.search import Search
from btgdecoder.search.settings import SearchSettings
from btgdecoder.text.source import MAX_SENTENCE_WORDS, Source


class SearchPool:
    """Has at most a workspace for each core, however many threads call it. The others wait."""

    def __init__(self, models: Models, settings: SearchSettings, weights: np.ndarray) -> None:
        self._arguments, self._search_class = (models, settings, weights), search_class(settings)
        self._idle: list[Search] = []
        self._turns: dict[int, queue.SimpleQueue[None]] = {}

    def search(self, source: Source, n: int) -> Candidates:
        if len(source.words) > MAX_SENTENCE_WORDS:
            problem = f"a sentence has {len(source.words):,} words"
            raise InputError(f"{problem}; split it into parts of at most {MAX_SENTENCE_WORDS:,}")
        # By process, since a fork's other threads are gone, and would never give their turns back.
        turns = self._turns.get(os.getpid()) or self._turns.setdefault(os.getpid(), _make_turns())
        turns.get()
        try:
            try:
                search = self._idle.pop()
            except IndexError:
                search = self._search_class(*self._arguments)
            found = search.search(source, n)
            if len(source.words) <= _MOST_WORDS_KEPT:  # Else let its huge arrays go.
                self._idle.append(search)
            return found
        finally:
            turns.put(None)


_MOST_WORDS_KEPT = 2 * Capacity().words


def _make_turns() -> queue.SimpleQueue[None]:
    turns: queue.SimpleQueue[None] = queue.SimpleQueue()
    for _ in range(max(available_cores(), 2)):  # Two, so that a long sentence stops no others.
        turns.put(None)
    return turns


def search_class(settings: SearchSettings) -> type[Search]:
    """Imported here so that starting one search does not set up the other's kernels."""
    if settings.algorithm == "stack":
        from btgdecoder.search.stack.search import StackSearch

        return StackSearch
    from btgdecoder.search.btg.search import BtgSearch

    return BtgSearch
