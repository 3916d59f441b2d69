"""Raw text to words: Chinese by rjieba, everything else much as sacreBLEU's 13a does it."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from btgdecoder.documents.languages import HAN
from btgdecoder.storage.lines import require_text
from btgdecoder.text.normalizing import (
    HAN_CHARACTER,
    compose,
    fold,
    fold_origins,
    simplify,
)

_SAMPLE_LINES = 1000

# ASCII punctuation but for the apostrophe, and that of Chinese.
_PUNCTUATION = r"!-&(-/:-@\[-`{-~" + "\u3001-\u3004\u3008-\u3020"
# Full stops and commas belong to a word between digits; hyphens do, except after a digit.
_JOINER = r"(?<=[0-9])[.,](?=[0-9])|(?<![0-9])-"
_SPACED_TOKEN = re.compile(rf"(?:[^\s{_PUNCTUATION}]+|{_JOINER})+|\S")
_CHINESE_TOKEN = re.compile(rf"([{HAN}]+)|((?:[^\s{_PUNCTUATION}{HAN}]+|{_JOINER})+|\S)")
_READY_TOKEN = re.compile(r"\S+")


class Token(NamedTuple):
    text: str  # Normalised, with its case kept.
    start: int  # In the line as it was written.
    end: int


def tokenize(line: str, language: str, *, lowercase: bool = True) -> list[str]:
    """The words of a raw line, as a system is trained on them."""
    require_text(line)
    line = fold(compose(line))
    if lowercase:
        line = line.lower()
    if not is_chinese(language):
        return _SPACED_TOKEN.findall(line)
    words: list[str] = []
    for characters, other in _CHINESE_TOKEN.findall(simplify(line)):
        words += _segment(characters) if characters else [other]
    return words


def locate(line: str, language: str | None, cuts: Iterable[int] = ()) -> Iterator[Token]:
    """The words of a composed line, with their places. No word reaches across one of `cuts`.

    With no language, the line is tokenised already.
    """
    origins: Sequence[int]
    if language is None:
        text, origins, pattern = line, range(len(line)), _READY_TOKEN
    elif is_chinese(language):
        text, origins, pattern = simplify(fold(line)), fold_origins(line), _CHINESE_TOKEN
    else:
        text, origins, pattern = fold(line), fold_origins(line), _SPACED_TOKEN
    bounds = [0, *(bisect.bisect_left(origins, cut) for cut in cuts), len(text)]
    for left, right in itertools.pairwise(bounds):
        for match in pattern.finditer(text, left, right):
            start = match.start()
            for word in _segment(match[0]) if match.lastindex == 1 else [match[0]]:
                yield Token(word, origins[start], origins[start + len(word) - 1] + 1)
                start += len(word)


def is_chinese(language: str | None) -> bool:
    return language is not None and language.lower().replace("_", "-").split("-")[0] == "zh"


def guess_language(lines: Iterable[str]) -> str:
    """`zh` if most of the first lines hold Chinese characters, otherwise `en`."""
    sample = list(itertools.islice(filter(str.strip, lines), _SAMPLE_LINES))
    chinese = sum(bool(HAN_CHARACTER.search(line)) for line in sample)
    return "zh" if 2 * chinese > len(sample) else "en"


def _segment(characters: str) -> list[str]:
    import rjieba  # Loads a dictionary, which tokenised input never needs.

    return rjieba.cut(characters)
