"""The parts of a line, on their way to the search and back."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Protocol, TypeVar


class Kind(Enum):
    WORD = "left to the models"
    MARK = "punctuation or a symbol, left to the models"
    NAME = "copied, and shown to the models as its words: an address, a number"
    CODE = "copied, and shown to the models as one token: a placeholder, a tag"
    TERM = "given its translation by a glossary, markup or rule"


@dataclass(slots=True)
class Span:
    """One word of a line, or a longer stretch that is translated as a whole."""

    start: int  # In characters.
    end: int
    text: str  # As it is written; of a term, its translation.
    kind: Kind = Kind.WORD
    words: tuple[str, ...] = ()  # What the search sees.
    target: tuple[str, ...] | None = None  # What the search must make of it.

    silent: bool = False  # It is markup, for which a reader sees no word.
    alone: bool = False  # It stands between sentences, as a bullet or <p> does.
    fixed: bool = False  # No word of its brackets may move past it, as in a template.
    ordered: bool = False  # It stays in order with its like, as %s must.
    pair: str = ""  # The kind of bracket that it is, if any.
    opens: bool = False
    closes: bool = False

    before: str = ""  # The white space on each side.
    after: str = ""
    # Whether it touches the word on each side; None if no word is there, or none could be spaced.
    touches_before: bool | None = None
    touches_after: bool | None = None
    capital_after: bool = False  # The word after it takes a capital, as after "Note:".
    shouts: bool = False

    @property
    def literal(self) -> bool:
        """Whether no rule of case or punctuation may touch `text`."""
        return self.kind is not Kind.WORD and self.kind is not Kind.MARK

    @classmethod
    def forced(cls, start: int, end: int, translation: str) -> Span:
        return cls(start, end, translation, Kind.TERM)


class _Placed(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


Part = TypeVar("Part", bound=_Placed)


def overlay(upper: list[Part], lower: Iterable[Part]) -> list[Part]:
    """`upper`, and those of `lower` that overlap none of it. All three are in order."""
    if not upper:
        return list(lower)
    merged = list(upper)
    index = 0
    for span in lower:
        while index < len(upper) and upper[index].end <= span.start:
            index += 1
        if index == len(upper) or span.end <= upper[index].start:
            merged.append(span)
    return sorted(merged, key=lambda span: span.start)


def edges(spans: Iterable[Span]) -> list[int]:
    return [place for span in spans for place in (span.start, span.end)]
