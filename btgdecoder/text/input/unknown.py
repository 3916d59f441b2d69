"""Retrying a word that the phrase table lacks as smaller words that it has."""

from __future__ import annotations

import re
from collections.abc import Container

from btgdecoder.text.normalizing import HAN_CHARACTER

_LONGEST_RETRIED = 40  # Characters.
_PART = re.compile(r"'s\b|[^\W_]+(?:[-'](?!s\b)[^\W_]+)*|.")


def split_unknown(word: str, known: Container[str]) -> list[str]:
    """Parts of `word`, in order and with their case kept; or the word alone, if none will do."""
    if len(word) > _LONGEST_RETRIED:
        return [word]
    if HAN_CHARACTER.match(word):
        return _fewest_known_parts(word, known) or [word]
    parts = []
    for part in _PART.findall(word):  # Quotes, dashes and possessives come off.
        halves = part.split("-")
        if part.lower() not in known and all(half.lower() in known for half in halves):
            parts += halves
        elif part != "'s" or part in known:
            parts.append(part)
    return parts if any(part.lower() in known or part.isalnum() for part in parts) else [word]


def _fewest_known_parts(word: str, known: Container[str]) -> list[str] | None:
    """Among equals the last part is shortest: Chinese builds words by suffix, as in 可读性."""
    best: dict[int, list[str]] = {0: []}
    for end in range(1, len(word) + 1):
        splits = [
            [*best[start], word[start:end]]
            for start in reversed(range(end))
            if start in best and word[start:end] in known
        ]
        if splits:
            best[end] = min(splits, key=len)
    return best.get(len(word))
