"""Scanning a line for the syntaxes of the table."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

import regex

from btgdecoder.text.normalizing import narrow
from btgdecoder.text.spans import Kind, Span
from btgdecoder.text.syntaxes import ICU, POSITIONAL, SYNTAXES
from btgdecoder.text.writing import UNSPACED

_ROWS = [f"row{number}" for number in range(len(SYNTAXES))]
_WORD_ROW = next(row for row, each in enumerate(SYNTAXES) if "?P<word>" in each.pattern)

# Words and compounds, but not camelCase or Q&A; e.g.; 64-bit; 1st and 1990s.
_PROSE = regex.compile(
    r"(?!\p{Lu}*\p{Ll}+\p{Lu}\w*$|\p{Lu}+&)[\p{L}\p{M}]+(?:[\-/&'’][\p{L}\p{M}]+)*"
    r"|(?:\p{L}{1,2}\.)+\p{L}|\w+(?:-\p{L}{2,}|['’]\p{Ll}{1,4})+|[0-9]+(?:st|nd|rd|th|s|er?|re|ème)"
)
# page[1], file(s), Time:5
_PROSE_FIRST = regex.compile(
    r"\p{L}{3,}(?=\[[0-9]+\]$|\((?:e?[nrs]|e|in|ler|lar)\)$)|\p{Lu}\p{Ll}{2,}(?=:\w+$)"
)
_NAME_FIRST = regex.compile(r"[0-9]+(?=(?:[-'’]\p{L}+)+$)|.+[0-9](?=-\p{Lu}\p{Ll}{2,}$)")  # 64-bit
_JOINS_PLACEHOLDERS = "", "-", ":", "/", ".", "x", "×", "_"  # As in %H:%M or %dx%d.
_MAY_HOLD_CODE = re.compile(r"[%{}<&\\\[\]$`|@#\x1b]|(?<![A-Za-z0-9]):[A-Za-z+-]")
_HOLDS_POSITIONAL = regex.compile(
    rf"(?:%%|(?<=://\S{{0,200}})%[0-9A-F]{{2}})(*SKIP)(*FAIL)|{POSITIONAL}"
)


@functools.cache
def _scanner(finds_words: bool) -> regex.Pattern[str]:
    """Most of a text is plain words, which are passed over before any row is tried."""
    plain = r"[\s,]++" if finds_words else r"[\s,]++|\p{L}[\p{Ll}\p{Lo}\p{M}]*+(?=[,.]?(?:\s|$))"
    skipped = rf"(?:[{UNSPACED}，。、；：！？（）“”《》]++|{plain})(*SKIP)(*FAIL)"
    rows = (f"(?:{syntax.pattern})(?P<{row}>)" for row, syntax in zip(_ROWS, SYNTAXES))
    return regex.compile("|".join([skipped, *rows]), regex.V1 | regex.MULTILINE)


def find_literals(line: str, *, all_words: bool = False) -> Iterator[Span]:
    """The spans of a raw line that its translation must contain as they are, in order.

    With `all_words`, as in Chinese, every Latin word is a name.
    """
    last = None
    for span in _scan(line, all_words):
        if last and _are_one_placeholder(last, span, line):
            last.end, last.text = span.end, line[last.start : span.end]
            last.ordered |= span.ordered
            continue
        if last:
            yield last
        last = span
    if last:
        yield last


def find_codes(line: str) -> list[Span]:
    if not _MAY_HOLD_CODE.search(narrow(line)):
        return []
    return [span for span in find_literals(line) if span.kind is Kind.CODE]


def _scan(line: str, all_words: bool) -> Iterator[Span]:
    narrowed, position, open_messages = narrow(line), 0, 0
    in_table = narrowed.lstrip().startswith("|") and narrowed.rstrip().endswith("|")
    while match := _scanner(all_words).search(narrowed, position):
        start, position = match.span()
        text = match[0].rstrip()
        if match["word"] and not all_words:
            if name := _NAME_FIRST.match(text):
                text, position = name[0], start + name.end()
            elif prose := _PROSE.fullmatch(text) or _PROSE_FIRST.match(text):
                position = start + prose.end()
                continue
        if text == "x" and narrowed[position : position + 1] == "%":
            continue
        end = start + len(text)
        row = _WORD_ROW if match["word"] else match.group(*_ROWS).index("")  # Which is slow.
        span = Span(start, end, line[start:end], **SYNTAXES[row].role)
        if span.pair == ICU["pair"]:
            if not (open_messages or span.opens):  # Only inside one does a brace end a branch.
                position = start + 1
                continue
            open_messages += span.opens - span.closes
        span.pair += (match["pair"] or "").lower()
        if span.opens and span.closes:
            span.opens = bool(line[end : end + 1].strip())
            span.closes = bool(line[start - 1 : start].strip())
        if in_table and text == "|":
            span.alone = span.silent = True
        span.ordered = ("%" in text or "{" in text) and bool(_HOLDS_POSITIONAL.search(text))
        yield span


def _are_one_placeholder(left: Span, right: Span, line: str) -> bool:
    are_codes = left.kind is right.kind is Kind.CODE and not (left.silent or right.silent)
    return are_codes and line[left.end : right.start] in _JOINS_PLACEHOLDERS
