"""Which characters a language's writers use for quotes, apostrophes, ellipses and other marks."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import regex

from btgdecoder.text.input.brackets import QUOTES, pair_brackets
from btgdecoder.text.input.covering import cover, find_protected
from btgdecoder.text.input.markup import Markup
from btgdecoder.text.output.pieces import Piece
from btgdecoder.text.segmenting import ELLIPSIS
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.spans import Kind, Span
from btgdecoder.text.writing import Writing, writing_of

_SAMPLE_LINES = 5000  # Of those with any of these marks, and as many of those with a quotation.
_TELLING = re.compile(r"[,;:!?(，；：！？（…]|\.\.\.")
_QUOTING = re.compile("[\"'“”‘’«»„‚‹›「」『』]")

_WIDE = dict(zip(",;:!?()", "，；：！？（）"))
_DEFAULTS = {"zh": _WIDE | {ELLIPSIS: "……"}, "ja": _WIDE | {",": "、", ELLIPSIS: "…"}}
# Marks that belong to some scripts, and what the others have for them.
_PLAIN = dict(zip("。।॥۔։።។။、،፣؛؟", "........,,,;?")) | {"——": "—", "¿": "", "¡": ""}
_INVERTING = "ast", "es", "gl"


class Typography:
    """Counts the ways in which a text writes each mark."""

    def __init__(self, language: str) -> None:
        self._settings, self._writing = TextSettings(language), writing_of(language)
        self._ways: dict[str, Counter[str]] = defaultdict(Counter)
        self._lines: Counter[bool] = Counter()

    def read(self, line: str) -> None:
        is_quoting = bool(_QUOTING.search(line))
        if self._lines[is_quoting] < _SAMPLE_LINES and (is_quoting or _TELLING.search(line)):
            self._lines[is_quoting] += 1
            literals = find_protected(line, self._writing, None)
            spans = cover(Markup(line, [], [], []), literals, (), self._settings)
            for mark, written in _sightings(spans, self._writing):
                self._ways[mark][written] += 1

    def marks(self) -> dict[str, str]:
        """The commonest way for each.

        `"(` and `")` open and close a quotation, with any space inside it. ` ?` is the kind of
        space before a question mark, where there is one.
        """
        marks = {mark: ways.most_common(1)[0][0] for mark, ways in self._ways.items()}
        if "(" in marks:
            marks[")"] = ")" if marks["("] == "(" else "）"
        for quote in QUOTES:
            if both := marks.pop(quote * 2, None):
                marks[f"{quote}("], marks[f"{quote})"] = both.split("\0")
        return marks


def _sightings(spans: list[Span], writing: Writing) -> Iterator[tuple[str, str]]:
    for first, last in pair_brackets(spans, not writing.is_unspaced):
        left, right = spans[first], spans[last]
        if left.pair in QUOTES and last > first + 1:
            yield left.pair * 2, f"{left.text}{left.after[:1]}\0{right.before[:1]}{right.text}"
    for before, span in zip([None, *spans], spans):
        word = " ".join(span.words)
        if span.kind is Kind.WORD and "'" in word:
            yield "'", "’" if "’" in span.text else "'"
        elif span.kind is Kind.MARK and word.startswith(ELLIPSIS):
            yield ELLIPSIS, span.text
        elif span.kind is Kind.MARK and word in _WIDE and before:
            if span.before in (" ", "\xa0", "\u202f"):
                yield f" {word}", span.before
            # Latin words in Chinese or Japanese keep their own punctuation.
            if writing.is_wide and not before.text.isascii():
                yield word, span.text


def punctuate(pieces: list[Piece], learnt: Mapping[str, str], writing: Writing) -> None:
    """Give each mark the characters that the target language has for it."""
    marks = {**_DEFAULTS.get(writing.language, {}), **learnt}
    depth = 0
    for index, piece in enumerate(pieces):
        word, span = piece.word, piece.span
        if word.isalpha() or piece.literal or (piece.repeats and span and span.kind is Kind.WORD):
            continue
        if word in QUOTES and (piece.opens or piece.closes):
            depth -= piece.closes and word == '"'
            piece.text = _quote(piece, "'" if depth > 0 else word, marks, writing)
            depth += piece.opens and word == '"'
        elif word == ELLIPSIS:
            is_own = span is not None and span.text == "…"
            piece.text = marks.get(word, "…" if is_own else "...")
        elif word in _PLAIN:
            if not _belongs(word, writing):
                piece.word = _PLAIN[word]
                piece.text = "。" if piece.word == "." and writing.is_wide else piece.word
        elif word == "." and writing.is_wide:
            piece.text = "." if _is_in_name(pieces, index) else "。"
        elif word in _WIDE and writing.is_wide:
            is_syntax = span and span.touches_before and span.touches_after and not span.pair
            piece.text = word if is_syntax else marks[word]
        elif len(word) > 1:
            piece.text = piece.text.replace("'", marks.get("'", "'"))
        elif piece.repeats and span and span.kind is Kind.MARK:
            # The source's own character, unless it is only there to suit Chinese.
            is_own = bool(writing.is_wide or span.touches_before or span.touches_after)
            piece.text = span.text if is_own else word


def _quote(piece: Piece, quote: str, marks: Mapping[str, str], writing: Writing) -> str:
    if learnt := marks.get(quote + "()"[piece.closes]):
        return learnt
    if piece.text in QUOTES and not writing.is_wide:  # Nothing says that straight ones won't do.
        return piece.text
    return writing.quotes[quote][piece.closes]


def _belongs(mark: str, writing: Writing) -> bool:
    if mark in "¿¡":
        return writing.language in _INVERTING
    if mark == "——" or not writing.script:
        return writing.is_wide or not writing.script
    script = "Hani" if writing.is_wide else {"Kore": "Latn"}.get(writing.script, writing.script)
    try:
        return bool(regex.match(rf"\p{{Script_Extensions={script}}}", mark))
    except regex.error:
        return False


def _is_in_name(pieces: list[Piece], index: int) -> bool:
    """Whether a full stop within a sentence is that of .NET or U.S."""
    if index + 1 == len(pieces) or pieces[index + 1].sentence:
        return False
    before, after = pieces[index - 1].word if index else "", pieces[index + 1].word
    return _is_latin(after) or (_is_latin(before) and len(before) == 1)


def _is_latin(word: str) -> bool:
    return word[:1].isascii() and word[:1].isalnum()
