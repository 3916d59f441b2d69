"""A sentence as the search takes it, and its translation as the search gives it back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

MAX_SENTENCE_WORDS = 2000


class Forced(NamedTuple):
    """The source words `start:end` must be translated as `target`, exactly once.

    A table phrase that overlaps them is used only if it covers them all and contains `target`
    exactly once. Forced spans do not overlap each other.
    """

    start: int
    end: int
    target: tuple[str, ...]


@dataclass(frozen=True)
class Source:
    """Tokenised words, and what constrains their translation.

    A zone is a span (start, end) that opens and closes with a bracket or the like. No inversion
    moves a word into or out of it, or moves its first or last word within it. Zones nest or are
    disjoint.
    """

    words: Sequence[str]
    forced: Sequence[Forced] = ()
    zones: Sequence[tuple[int, int]] = ()


@dataclass(frozen=True)
class Output:
    """The words of one translation, and where they came from."""

    words: list[str]
    alignment: list[tuple[int, int]]  # (source position, target position)
    copied: dict[int, int]  # Target position of each unknown word, to its source position.
    forced: dict[int, int]  # Index in `Source.forced`, to the position of its first target word.
