"""What a model is given of the sentence in hand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from btgdecoder.features.capacity import Capacity
from btgdecoder.text.source import Source

Value = TypeVar("Value")


class Scratch:
    """The models' arrays for one thread. They are kept until a sentence needs larger ones."""

    def __init__(self, capacity: Capacity) -> None:
        self.capacity = capacity
        self._made: dict[object, Any] = {}

    def of(self, make: Callable[[Scratch], Value]) -> Value:
        if (found := self._made.get(make)) is None:
            found = self._made[make] = make(self)
        return found


class Sentence:
    """One request on one thread.

    Target words have the table's ids. Any others in this sentence's options are its `new_words`,
    whose ids follow those.
    """

    def __init__(self, source: Source, new_words: Sequence[str], scratch: Scratch) -> None:
        self.source, self.words = source, source.words
        self.new_words, self.scratch = new_words, scratch
        self._computed: dict[object, Any] = {}

    def once(self, compute: Callable[[Sentence], Value]) -> Value:
        """So that several scores can share one pass of a network."""
        if (found := self._computed.get(compute)) is None:
            found = self._computed[compute] = compute(self)
        return found
