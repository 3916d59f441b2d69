"""Users' text, made fit to show."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence

# Control characters, line and paragraph separators, and what overrides the direction of text.
_HARMFUL = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_MOST_QUOTED = 12


def harmless(text: str) -> str:
    """`text` with such characters spelt out, as in \\x1b."""
    return _HARMFUL.sub(
        lambda match: match[0].encode("unicode_escape").decode(), text.expandtabs(1)
    )


def quote(words: Sequence[str]) -> str:
    if len(words) > _MOST_QUOTED:
        words = [*words[: _MOST_QUOTED // 2], "…", *words[-_MOST_QUOTED // 2 :]]
    return f"“{' '.join(words)}”"


def changes(words: Sequence[str], other: Sequence[str]) -> list[tuple[int, int]]:
    """The spans in which `words` differ from `other`: empty where they only leave words out."""
    edits = difflib.SequenceMatcher(None, other, words).get_opcodes()
    return [(start, end) for edit, _, _, start, end in edits if edit != "equal"]
