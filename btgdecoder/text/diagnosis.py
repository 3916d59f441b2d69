"""Saying what is probably wrong with text that a system knows hardly any of."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from btgdecoder.documents.languages import HAN
from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike

UNSEGMENTED = (
    "looks like unsegmented Chinese, but this system takes tokenised text; "
    "put it through btg tokenize, or add --set text.source_language=zh"
)

_SAMPLE_LINES = 200
_CLEAR_LEAD = 0.2  # In the share of words known. Closely related languages differ by more.
_NEXT_HAN = f"(?:[^{HAN}]{{0,20}}[{HAN}])"
_CHINESE_CLAUSE = re.compile(f"{_NEXT_HAN}{{6}}|[{HAN}]{{2}}[，。！？]")
_SHORT_SENTENCE = re.compile(f"{_NEXT_HAN}{{4}}|{_CHINESE_CLAUSE.pattern}")


class Language(NamedTuple):
    """One side of a system."""

    words: Callable[[str], Sequence[str]]
    known: Container[str]

    def share_known(self, lines: Iterable[str]) -> float:
        words = [word for line in lines for word in self.words(line) if word[0].isalpha()]
        return sum(word in self.known for word in words) / max(len(words), 1)


def check_direction(
    sources: Sequence[str], targets: Sequence[str], sides: Sequence[Language], name: PathLike
) -> None:
    """Refuse a development or test set that reads better the other way round."""
    if reads_better_swapped(sources, targets, sides):
        problem = "is in the target language, and its references in the source language"
        raise InputError(f"{problem}; swap the two", name)


def reads_better_swapped(
    sources: Iterable[str], targets: Iterable[str], sides: Sequence[Language]
) -> bool:
    texts = [list(islice(side, _SAMPLE_LINES)) for side in (sources, targets)]
    # The lower share counts, since one language's text often quotes the other's.
    straight, crossed = (min(map(Language.share_known, way, texts)) for way in (sides, sides[::-1]))
    return crossed > straight + _CLEAR_LEAD


def looks_unsegmented(words: Sequence[str], known: Container[str]) -> bool:
    """Whether most of a supposedly tokenised line is unknown words that are whole clauses."""
    clause = _SHORT_SENTENCE if len(words) == 1 else _CHINESE_CLAUSE
    clauses = [word for word in words if word[2:] and clause.search(word) and word not in known]
    return 2 * sum(map(len, clauses)) > sum(map(len, words))
