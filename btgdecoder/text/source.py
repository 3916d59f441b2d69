"""A sentence as the search takes it, and its translation as the search gives it back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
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


class Zone(NamedTuple):
    """The source words `start:end` are translated as a block, which may move as a whole.

    A wall is a gap within it: the zone's words before that gap are translated before those after
    it. A phrase may reach across a wall or an edge. Only a bracketed zone may cross another zone
    or hold another's wall.
    """

    start: int
    end: int
    walls: tuple[int, ...] = ()

    @classmethod
    def bracketed(cls, start: int, end: int) -> Zone:
        """A zone whose first and last words stay first and last."""
        return cls(start, end, (start + 1, end - 1))


@dataclass(frozen=True)
class Source:
    """Tokenised words, and what constrains their translation."""

    words: Sequence[str]
    forced: Sequence[Forced] = ()
    zones: Sequence[Zone] = ()
    ordered: Sequence[int] = ()  # The first words of forced spans that keep their order.
    memory: object = field(default=None, compare=False, repr=False)  # A view of its user's.

    def as_written(self, position: int) -> str:
        return self.words[position]


@dataclass(frozen=True)
class Output:
    """The words of one translation, and where they came from."""

    words: list[str]
    alignment: list[tuple[int, int]]  # (source position, target position)
    copied: dict[int, int]  # Target position of each unknown word, to its source position.
    forced: dict[int, int]  # Index in `Source.forced`, to the position of its first target word.
    written: dict[int, str] = field(default_factory=dict)  # Target words whose case is known.
    unaligned: Sequence[tuple[range, range]] = ()  # The source and target of phrases with no links.
