"""Cutting a translation into lines or cues."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import regex

# At a space, or between ideographs or kana where no mark would start a line.
_GAP = regex.compile(
    r" (?=[^!?:;»])|(?<=[\p{Han}\p{Hiragana}\p{Katakana}，。、！？])(?=[\p{Han}\p{Katakana}])"
)
_PAUSE = regex.compile(r"\p{Terminal_Punctuation}")


def cut_in_proportion(text: str, sizes: Sequence[int]) -> list[str]:
    """At punctuation if some is near. Too short a text gives fewer parts."""
    gaps, cuts = [gap.start() for gap in _GAP.finditer(text, 1)], [0]
    for done, share in enumerate(itertools.accumulate(sizes[:-1]), 1):
        free = [gap for gap in gaps if gap > cuts[-1]]
        free = free[: len(free) - (len(sizes) - 1 - done)] or free[:1]
        aim, slack = len(text) * share / sum(sizes), len(text) / len(sizes) / 3
        misses = {gap: abs(gap - aim) - slack * bool(_PAUSE.match(text[gap - 1])) for gap in free}
        cuts += [min(free, key=misses.__getitem__)] if free else []
    return [text[start:end].strip(" ") for start, end in itertools.pairwise([*cuts, len(text)])]
