"""The parts of a line, on their way to the search and back."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(slots=True)
class Span:
    """One word of a line, or a longer stretch that is translated as a whole."""

    start: int  # In characters.
    end: int
    text: str  # What the output shows for it, if it is copied or forced.
    words: tuple[str, ...] = ()  # What the search sees.
    target: tuple[str, ...] | None = None  # What the search must make of it.
    literal: bool = False  # No rule of case or punctuation may touch `text`.
    is_name: bool = False  # A literal word, such as GitHub, rather than code or a symbol.
    translated: bool = False  # `text` is not what the input says, but a translation of it.
    spaced_before: bool = False
    spaced_after: bool = False
    alone: bool = False  # It stands between sentences, as a bullet or <p> does.
    pair: str = ""  # The kind of bracket that it is, if any.
    opens: bool = False
    closes: bool = False

    @classmethod
    def forced(cls, start: int, end: int, translation: str) -> Span:
        return cls(start, end, translation, literal=True, translated=True)


def overlay(upper: list[Span], lower: Iterable[Span]) -> list[Span]:
    """`upper`, and those of `lower` that overlap none of it. All three are in order."""
    merged = list(upper)
    index = 0
    for span in lower:
        while index < len(upper) and upper[index].end <= span.start:
            index += 1
        if index == len(upper) or span.end <= upper[index].start:
            merged.append(span)
    return sorted(merged, key=lambda span: span.start)
