"""The sizes of one thread's scratch arrays.

Kernels never allocate. One that fills an array raises CapacityExceeded with the name of a field
below, and the search starts again with more.
"""

from __future__ import annotations

from typing import NamedTuple

_PER_WORD = "options", "inversions", "merges", "nodes", "edges", "blocks"


class Capacity(NamedTuple):
    words: int = 128  # In the sentence, or copied and forced into its translation.
    width: int = 64  # Of a span that does not start the sentence.
    phrase_length: int = 32
    phrases: int = 1 << 18  # That are kept from sentence to sentence.
    options: int = 1 << 15
    inversions: int = 1 << 18
    merges: int = 1 << 18
    queue: int = 1 << 11
    nodes: int = 1 << 17
    edges: int = 1 << 18
    blocks: int = 1 << 16
    derivations: int = 1 << 14
    output_words: int = 1 << 15

    @property
    def all_phrases(self) -> int:
        """Any option may bring a phrase that serves its sentence alone."""
        return self.phrases + self.options

    def at_least(self, **sizes: int) -> Capacity:
        """This capacity, with any field that is too small doubled until it fits."""
        larger = {
            name: 1 << (size - 1).bit_length()
            for name, size in sizes.items()
            if size > getattr(self, name)
        }
        return self._replace(**larger) if larger else self

    def for_sentence(self, words: int, width: int, phrase_length: int) -> Capacity:
        """The chart grows with the sentence, since every restart of a long one is costly."""
        if words <= self.words and width <= self.width and phrase_length <= self.phrase_length:
            return self
        growth = -(-words // self.words)
        chart = {name: growth * getattr(self, name) for name in _PER_WORD}
        return self.at_least(words=words, width=width, phrase_length=phrase_length, **chart)

    def doubled(self, name: str) -> Capacity:
        return self.at_least(**{name: getattr(self, name) + 1})
