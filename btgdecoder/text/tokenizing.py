"""Raw text to the words that models are trained on."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence

from btgdecoder.storage.lines import require_text
from btgdecoder.text.accelerators import take_accelerator
from btgdecoder.text.literals import find_codes
from btgdecoder.text.normalizing import fold
from btgdecoder.text.segmenting import Token, locate
from btgdecoder.text.spans import Span, edges, overlay
from btgdecoder.text.writing import Writing, writing_of

_NUMBERS = 4  # Stand-ins then start again, so that the tenth code is as well known as the second.
_ARGUMENT = re.compile(r"(?<=^%)([0-9]+)\$")


def tokenize(line: str, language: str, *, lowercase: bool = True) -> list[str]:
    """The words of a raw line. A placeholder or tag is one word."""
    require_text(line)
    line, _ = take_accelerator(line)
    codes = find_codes(line)
    names, writing = ["".join(fold(code.text).split()) for code in codes], writing_of(language)
    return _words(locate_with_codes(line, writing, codes, names), writing, lowercase)


def model_words(
    line: str,
    language: str,
    source: str = "",
    vocabulary: Container[str] = (),
    lowercase: bool = True,
) -> list[str]:
    """The words of a line as the models see them, with a stand-in for each code.

    The codes of a translation take the numbers that they have in its `source`. With the
    `vocabulary` of a table, words are spelt as that table spells them.
    """
    require_text(line)
    line, _ = take_accelerator(line)
    codes = find_codes(line) if not vocabulary or has_stand_ins(vocabulary) else []
    names = _translated_stand_ins(codes, find_codes(source)) if codes else []
    writing = writing_of(language)
    return _words(locate_with_codes(line, writing, codes, names, vocabulary), writing, lowercase)


def has_stand_ins(vocabulary: Container[str]) -> bool:
    return any(token in vocabulary for token in ("{1}", "<1>", "</1>", "<1/>"))


def stand_ins(codes: Sequence[Span]) -> list[str]:
    """`{1}` for a placeholder, `<1>` and `</1>` for a pair of tags, `<1/>` for other markup.

    What is learnt of one placeholder then holds for all, and the number says where each went.
    """
    tokens = []
    counts: Counter[str] = Counter()
    unclosed: dict[str, list[int]] = defaultdict(list)
    for code in codes:
        if code.closes and unclosed[code.pair]:
            tokens.append(f"</{unclosed[code.pair].pop()}>")
            continue
        shape = "<#>" if code.opens else "</#>" if code.closes else "<#/>" if code.silent else "{#}"
        number = counts[shape] % _NUMBERS + 1
        counts[shape] += 1
        if code.opens:
            unclosed[code.pair].append(number)
        tokens.append(shape.replace("#", str(number)))
    return tokens


def _translated_stand_ins(codes: list[Span], source_codes: list[Span]) -> list[str]:
    def argument(index: int) -> int:
        return int(number[1]) if (number := _ARGUMENT.search(codes[index].text)) else 0

    waiting: dict[str, list[str]] = defaultdict(list)
    for code, token in zip(source_codes[::-1], stand_ins(source_codes)[::-1]):
        waiting[_ARGUMENT.sub("", code.text)].append(token)
    tokens = stand_ins(codes)
    for index in sorted(range(len(codes)), key=argument):
        if same := waiting[_ARGUMENT.sub("", codes[index].text)]:
            tokens[index] = same.pop()
    return tokens


def locate_with_codes(
    line: str, writing: Writing, codes: list[Span], names: list[str], known: Container[str] = ()
) -> list[Token]:
    """The words of a line, with each of its codes as one, under the name given."""
    tokens = locate(line, writing, edges(codes), known)
    if not codes:
        return tokens
    return overlay([Token(name, code.start, code.end) for code, name in zip(codes, names)], tokens)


def _words(tokens: list[Token], writing: Writing, lowercase: bool = True) -> list[str]:
    text = " ".join([token.text for token in tokens])
    return (writing.lower(text) if lowercase else text).split()
