"""Telling which language a text is in, where nobody has named it."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable
from typing import Any

import regex

from btgdecoder.text.normalizing import HAN_CHARACTER, simplify
from btgdecoder.text.writing import UNDETERMINED

_SAMPLE_LINES = 1000
_LEAST_PROBABILITY, _FEWEST_CHARACTERS = 0.9, 12
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_CJK = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Han}]")
_NOT_WORD = regex.compile(r"\S*[\d_%{}<>/\\=@]\S*")


def sample_of(lines: Iterable[str]) -> list[str]:
    return list(itertools.islice(filter(str.strip, lines), _SAMPLE_LINES))


def is_mostly_han(lines: Iterable[str]) -> bool:
    """Whether most of the first lines hold Chinese characters, as those of Japanese do too."""
    sample = sample_of(lines)
    return 2 * sum(bool(HAN_CHARACTER.search(line)) for line in sample) > len(sample)


def identify_language(lines: Iterable[str]) -> str:
    """The tag of the language of the first lines, or `und` if they leave any doubt."""
    sample = sample_of(lines)
    kana, han = (len(script.findall("".join(sample))) for script in (_KANA, HAN_CHARACTER))
    if 20 * kana > han and 2 * sum(map(bool, map(_CJK.search, sample))) > len(sample):
        return "ja"
    if is_mostly_han(sample):
        return "zh"
    # Each word once, or a few that recur would outweigh the rest.
    words = dict.fromkeys(_NOT_WORD.sub(" ", " ".join(line[:1000] for line in sample)).split())
    text = " ".join(words)
    return _classify(text) if len(text) >= _FEWEST_CHARACTERS else UNDETERMINED


def is_traditional(lines: Iterable[str]) -> bool:
    chinese = [line for line in sample_of(lines) if HAN_CHARACTER.search(line)]
    return 2 * sum(simplify(line) != line for line in chinese) > len(chinese)


def forget_model() -> None:
    """Give back the 140 MB that identifying takes."""
    _identifier.cache_clear()


@functools.lru_cache(maxsize=16)
def _classify(text: str) -> str:
    language, probability = _identifier().classify(text)
    return language if probability >= _LEAST_PROBABILITY and language != "zxx" else UNDETERMINED


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
