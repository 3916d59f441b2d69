"""Raw text to words: Chinese by rjieba, everything else much as sacreBLEU's 13a does it."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003ffff"
_PUNCTUATION = r"!-&(-/:-@\[-`{-~" + "\u3001-\u303f"
_QUOTES = str.maketrans("“”‘’", "\"\"''")
_SAMPLE_LINES = 1000

_HAN_CHARACTER = re.compile(f"[{HAN}]")


def _pattern(han):
    word = rf"(?:[^\s{_PUNCTUATION}{han}]+|(?<=[0-9])[.,](?=[0-9])|(?<![0-9])-)+"
    return word + r"|\S"

_GENERIC = re.compile(_pattern(""))
_CHINESE = re.compile(f"[{HAN}]+|" + _pattern(HAN))


def tokenize(line: str, language: str, *, lowercase: bool = True) -> list[str]:
    line = unicodedata.normalize("NFKC", line).translate(_QUOTES)
    if lowercase:
        line = line.lower()
    if language != "zh":
        return _GENERIC.findall(line)
    import rjieba
    words = []
    for piece in _CHINESE.findall(line):
        if _HAN_CHARACTER.match(piece):
            words += rjieba.cut(piece)
        else:
            words.append(piece)
    return words


def guess_language(lines: Iterable[str]) -> str:
    """`zh` if most of the first lines hold Chinese characters, otherwise `en`."""
    sample = [line for line in itertools.islice(lines, _SAMPLE_LINES) if line.strip()]
    chinese = sum(bool(_HAN_CHARACTER.search(line)) for line in sample)
    return "zh" if 2 * chinese > len(sample) else "en"
