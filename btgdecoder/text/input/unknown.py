"""Retrying a word that the phrase table lacks, in another spelling or as smaller words."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator

import regex

from btgdecoder.text.normalizing import compose, plain, simplify
from btgdecoder.text.segmenting import Token
from btgdecoder.text.writing import UNSPACED_LETTER, Writing

_LONGEST_RETRIED, _LONGEST_PART = 40, 10  # Characters.
_OPTIONAL = regex.compile(
    r"[\u0301\u0591-\u05c7\u0640\u064b-\u0652\u0670]|'$"
)  # Stress, vowels, l'.
_VARIANTS = str.maketrans("ёيك", "еیک")
_PART = regex.compile(r"[^\-']+'?(?<=^.{1,3}')|'?[^\-']+|.")


def retry(word: str, known: Container[str], writing: Writing) -> list[tuple[int, str]]:
    """The length and key of each part of `word`; or nothing, if no parts will do."""

    def key(part: str) -> str | None:
        return next((each for each in _spellings(part, writing) if each in known), None)

    if len(word) > _LONGEST_RETRIED:
        return []
    if whole := key(word):
        return [(len(word), whole)]
    if UNSPACED_LETTER.match(word):
        parts = _fewest_parts(word, known)
        return [(len(part), part) for part in parts if all(each in known for each in parts)]
    if word.endswith("'s") and word[:-2]:
        owner = key(word[:-2]) or writing.lower(word[:-2])
        return [(len(word) - 2, owner), (2, "'s")]
    parts = _PART.findall(word)
    if not all(key(part) or part == "-" for part in parts):
        return []
    found: list[tuple[int, str]] = []
    for before, part, after in zip(["-", *parts], parts, [*parts[1:], "-"]):
        if part == "-" and "-" not in (before, after):  # The hyphen of a compound goes with it.
            found[-1] = found[-1][0] + 1, found[-1][1]
        else:
            found.append((len(part), key(part) or part))
    return found


def _spellings(word: str, writing: Writing) -> Iterator[str]:
    yield from ((lower := writing.lower(word)), word.lower())
    yield _OPTIONAL.sub("", lower).translate(_VARIANTS)
    if word.isupper():  # Capitals have no ß, and in Greek no accent.
        yield lower.replace("ss", "ß")
        for place in range(1, len(lower) + 1) if writing.language == "el" else ():
            yield compose(f"{lower[:place]}\u0301{lower[place:]}")


def segment_unknown(word: str, known: Container[str], offset: int = 0) -> list[Token]:
    """An unknown word of tokenised Chinese as the table's words, if they make up most of it."""
    whole = [Token(word, offset, offset + len(word))]
    if word.isascii() or word in known:
        return whole
    parts: list[str] = []
    for is_known, run in itertools.groupby(
        _fewest_parts(simplify(plain(word)), known), known.__contains__
    ):
        found = list(run)
        parts += found if is_known else ["".join(found)]
    if 2 * sum(len(part) for part in parts if part in known) <= len(word):
        return whole
    starts = itertools.accumulate(map(len, parts), initial=0)
    return [
        Token(part if part in known else word[start:end], offset + start, offset + end)
        for part, (start, end) in zip(parts, itertools.pairwise(starts))
    ]


def _fewest_parts(word: str, known: Container[str]) -> list[str]:
    """Known words, with as few single characters between them as can be.

    Among equals the last part is shortest: Chinese builds words by suffix, as in 可读性.
    """
    best = [(0, 0, 0)]  # For each prefix: its unknown characters, its parts, and the last's length.
    for end in range(1, len(word) + 1):
        ways = [(best[-1][0] + 1, best[-1][1] + 1, 1)]
        for length in range(1, min(end, _LONGEST_PART) + 1):
            if word[end - length : end] in known:
                ways.append((best[end - length][0], best[end - length][1] + 1, length))
        best.append(min(ways))
    parts, end = [], len(word)
    while end:
        parts.append(word[end - best[end][2] : end])
        end -= best[end][2]
    return parts[::-1]
