"""Finding the words of raw text, and where each one is.

Text is first cut into *chunks*, at white space and ASCII punctuation, as by sacreBLEU's 13a. Each
chunk is then cut into words by Unicode's properties. A table that was trained on coarser words than
ours keeps them: a chunk that it knows stays whole.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

import regex

from btgdecoder.documents.languages import HAN
from btgdecoder.text.normalizing import fold, plain, simplify
from btgdecoder.text.writing import UNSPACED, Writing

ELLIPSIS = ". . ."
QUOTE_KEYS = dict.fromkeys("«»„‟「」『』〝〞〟", '"') | dict.fromkeys("‹›‚", "'")

# ASCII punctuation but for the apostrophe, and that of Chinese.
_PUNCTUATION = r"!-&(-/:-@\[-`{-~…" + "\u3001-\u3004\u3008-\u3020"
# Full stops and commas belong to a word between digits; hyphens do, except after a digit.
_JOINER = r"(?<=\d)[.,](?=\d)|(?<!\d)-"
_LONE_MARK = r"\.\.\.(?!\.)|……?|\S"
_CHUNK = re.compile(rf"(?:[^\s{_PUNCTUATION}]+|{_JOINER})+|{_LONE_MARK}")
_CHINESE_CHUNK = re.compile(rf"([{HAN}]+)|(?:[^\s{_PUNCTUATION}{HAN}]+|{_JOINER})+|{_LONE_MARK}")
_READY_TOKEN = re.compile(r"\S+")

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}\p{{Cf}}\-.,]--[{UNSPACED}]]"
_WORD = regex.compile(
    rf"(?P<unspaced>[{UNSPACED}][{UNSPACED}\p{{M}}\p{{Cf}}]*)"
    rf"|^-(?=\p{{Lu}})|{_LETTER}+(?:['·](?=\p{{L}}){_LETTER}+)*|—+|\X",
    regex.V1,
)
_ELIDED = re.compile("[^']+'?")
_SUFFIX = re.compile(r"(?<=[^\s\"(\[*_>“«])['’][^\W\dA-Z_]{1,4}\b(?!['’])")  # Of %s's or Git'te.
_IN_DICTIONARY = regex.compile(
    r"[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Thai}\p{Lao}\p{Khmr}\p{Mymr}]"
)
_CHARACTER = regex.compile(r"[\p{Tibetan}--\p{P}]+་?|\X", regex.V1)
_LONGEST_CACHED = 60


class Token(NamedTuple):
    text: str  # Normalised, with its case kept. An ellipsis is several words, with spaces.
    start: int  # In the line as it was written.
    end: int


def locate(
    line: str,
    writing: Writing | None,
    cuts: Iterable[int] = (),
    known: Container[str] = (),
    *,
    guess: bool = True,
) -> list[Token]:
    """The words of a line. None reaches across one of `cuts`, which are in order.

    With no `writing`, the line is tokenised already. With `guess`, Chinese characters that are in
    no word of the dictionary are joined where they look like a name.
    """
    bounds = itertools.pairwise([0, *cuts, len(line)])
    if writing is None:
        found = (match for bound in bounds for match in _READY_TOKEN.finditer(line, *bound))
        return [Token(match[0], *match.span()) for match in found]

    shadow = simplify(plain(line)) if writing.script == "Hans" else plain(line)
    chunks = _CHINESE_CHUNK if writing.language == "zh" else _CHUNK
    tokens = []
    for left, right in bounds:
        if left and (suffix := _SUFFIX.match(line, left, right)):
            tokens.append(Token(fold(suffix[0]), *suffix.span()))
            left = suffix.end()
        for match in chunks.finditer(shadow, left, right):
            chunk, (start, end) = match[0], match.span()
            if chunk.isascii() and (chunk.isalnum() or len(chunk) == 1):
                tokens.append(Token(chunk, start, end))
            elif match.lastindex:  # Chinese characters, which folding leaves as they are.
                for word in _segment_chinese(chunk, writing, guess):
                    tokens.append(Token(word, start, start := start + len(word)))
            elif known and writing.lower(whole := fold(chunk)) in known:
                tokens.append(Token(whole, start, end))
            else:
                split = _words if len(chunk) > _LONGEST_CACHED else _cached_words
                words = split(chunk, writing)
                tokens += [Token(word, start + i, start + j) for word, i, j in words]
    return tokens


def _segment_chinese(characters: str, writing: Writing, guess: bool) -> list[str]:
    import rjieba  # Loads a dictionary, which other languages never need.

    if writing.script == "Hans":
        return rjieba.cut(characters, guess)
    ends = itertools.accumulate(map(len, rjieba.cut(simplify(characters), guess)), initial=0)
    return [characters[start:end] for start, end in itertools.pairwise(ends)]


def _segment(characters: str, writing: Writing) -> list[str]:
    """The words of a run of any other unspaced script."""
    if _IN_DICTIONARY.match(characters):
        from icu4py.breakers import WordBreaker

        return list(WordBreaker(characters, writing.language))
    return _CHARACTER.findall(characters)


def _words(chunk: str, writing: Writing) -> list[tuple[str, int, int]]:
    if chunk == "..." or chunk[0] == "…":
        return [(" ".join([ELLIPSIS] * (chunk.count("…") or 1)), 0, len(chunk))]
    words, start = [], 0
    for part in _parts(chunk, writing):
        if word := fold(part):
            words.append((QUOTE_KEYS.get(word, word), start, start + len(part)))
        start += len(part)
    return words


_cached_words = functools.lru_cache(maxsize=1 << 14)(_words)


def _parts(chunk: str, writing: Writing) -> Iterator[str]:
    for match in _WORD.finditer(chunk):
        if match["unspaced"]:
            yield from _segment(match[0], writing)
        elif writing.elides and len(match[0]) > 1 and match[0][0] != "'":
            yield from _ELIDED.findall(match[0])
        else:
            yield match[0]
