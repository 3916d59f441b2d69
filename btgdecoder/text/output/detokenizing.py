"""Translated words to readable text: capitals, spaces and the target language's punctuation."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass

from btgdecoder.text.normalizing import HAN_CHARACTER
from btgdecoder.text.output.casing import CasingModel
from btgdecoder.text.spans import Span

_TO_CHINESE = dict(zip(",;:!?().", "，；：！？（）。"))
_TO_WESTERN = {"。": ".", "、": ",", "——": "—"}
_ANY_WORD = "A"  # The model's keys are in lower case, so only the shape of this one counts.
_PROSE_MARKS = frozenset(',;:!?()."')
_SPACED_BY_ITS_SHAPE = re.compile("[\u3001-\u3020\uff01-\uff5e“”‘’…—]")


@dataclass(slots=True)
class Piece:
    """A word of the output, or a whole forced span."""

    word: str  # As the search wrote it.
    text: str  # As the reader will see it.
    span: Span | None = None  # The part of the input that it repeats.
    is_cased: bool = False  # Its source gave it capitals, which the model of case must leave.
    starts_sentence: bool = False
    ends_sentence: bool = False  # Even one inside a quotation, which the search saw whole.
    opens: bool = False
    closes: bool = False

    @property
    def literal(self) -> bool:
        return self.span is not None and self.span.literal


def detokenize(pieces: list[Piece], model: CasingModel, chinese: bool) -> str:
    _orient_quotes(pieces)
    pieces = _without_strays(pieces)
    _restore_case(pieces, model, capitalize=not chinese)
    (_punctuate_chinese if chinese else _punctuate_western)(pieces)
    pieces = [piece for piece in pieces if piece.text]
    parts = [piece.text for piece in pieces[:1]]
    for index, (left, right) in enumerate(itertools.pairwise(pieces)):
        last = index + 2 == len(pieces) or pieces[index + 2].starts_sentence
        after = "" if last else pieces[index + 2].word
        parts += " " * _has_space(left, right, after, model, chinese), right.text
    return "".join(parts)


def _orient_quotes(pieces: list[Piece]) -> None:
    """Quotation marks that do not come from a pair in the input open and close by turns."""
    unclosed: dict[str, Piece] = {}
    for piece in pieces:
        if piece.span and (piece.span.opens or piece.span.closes):
            piece.opens, piece.closes = piece.span.opens, piece.span.closes
        elif piece.text in ('"', "'") and not piece.literal:
            if unclosed.pop(piece.text, None):
                piece.closes = True
            else:
                piece.opens, unclosed[piece.text] = True, piece
    for piece in unclosed.values():
        if piece.span is None:  # Half of a pair, brought along by a phrase.
            piece.text = ""


def _without_strays(pieces: list[Piece]) -> list[Piece]:
    """Phrases that meet can each bring a mark: a comma gives way to the mark after it."""
    for piece, following in itertools.pairwise(pieces):
        if piece.word == "," and following.word in (",", "。") and not piece.literal:
            piece.text = ""
    for piece, following in itertools.pairwise(pieces):
        following.starts_sentence |= piece.starts_sentence and not piece.text
    return [piece for piece in pieces if piece.text]


def _restore_case(pieces: list[Piece], model: CasingModel, capitalize: bool) -> None:
    words = ["", *(piece.word for piece in pieces), ""]
    wants_capital = False
    for index, piece in enumerate(pieces):
        starts_speech = piece.opens and words[index : index + 2] == [":", '"']
        wants_capital |= piece.starts_sentence or starts_speech
        if piece.span is None and not piece.is_cased:
            piece.text = model.form(*words[index : index + 3])
            if wants_capital and capitalize and piece.text.islower():
                piece.text = piece.text[0].upper() + piece.text[1:]
        if piece.closes or (not piece.opens and any(map(str.isalnum, piece.text))):
            wants_capital = False
        wants_capital |= piece.ends_sentence


def _punctuate_western(pieces: list[Piece]) -> None:
    dots = 0
    for piece in pieces:
        if not piece.literal and piece.text in _TO_WESTERN:
            piece.word = piece.text = _TO_WESTERN[piece.text]
        dots = dots + 1 if piece.text == "." else 0
        if dots > 3:  # A Chinese ellipsis has six.
            piece.text = ""


def _punctuate_chinese(pieces: list[Piece]) -> None:
    words = ["", *(piece.word for piece in pieces), ""]
    for index, piece in enumerate(pieces):
        before, word, after = words[index : index + 3]
        if piece.literal:
            continue
        if word in ('"', "'"):
            piece.text = ("“”" if word == '"' else "‘’")[piece.closes]
        elif word == "." and "." in (before, after):
            piece.text = "" if before == "." else "……"
        elif word == "." and after and not pieces[index + 1].starts_sentence:
            in_name = _is_latin(after) or (_is_latin(before) and len(before) == 1)  # .NET, U.S.
            piece.text = "." if in_name else "。"
        else:
            piece.text = _TO_CHINESE.get(word, piece.text)


def _is_latin(word: str) -> bool:
    return word[:1].isascii() and word[:1].isalnum()


def _has_space(left: Piece, right: Piece, after: str, model: CasingModel, chinese: bool) -> bool:
    if left.span and left.literal and (left.span.alone or left.opens):
        return left.span.spaced_after
    if right.span and right.literal and (right.span.alone or right.closes):
        return right.span.spaced_before
    if left.opens or right.closes:
        return False
    edges = left.text[-1] + right.text[0]
    if chinese and (_SPACED_BY_ITS_SHAPE.search(edges) or len(HAN_CHARACTER.findall(edges)) == 2):
        return False
    if chinese and (right.opens or left.closes) and HAN_CHARACTER.search(edges):
        return False
    if _joined_in_input(left, right):
        return False
    if right.starts_sentence and not chinese:
        return True
    if right.word in _PROSE_MARKS and not after:  # No `the .bashrc` at the end of a sentence.
        return model.has_space(_ANY_WORD, right.word)
    return model.has_space(_for_spacing(left, chinese), _for_spacing(right, chinese), after)


def _joined_in_input(left: Piece, right: Piece) -> bool:
    """The input's own spacing settles symbols, but not the punctuation of its prose."""
    if not left.span or not right.span or left.span.end != right.span.start:
        return False
    if left.span.translated or right.span.translated:
        return False
    if HAN_CHARACTER.search(left.text[-1] + right.text[0]):
        return False
    return not {left.text, right.text} & _PROSE_MARKS


def _for_spacing(piece: Piece, chinese: bool) -> str:
    """What the model is asked about. To it a quotation or a literal is like any other word."""
    if HAN_CHARACTER.match(piece.text) and HAN_CHARACTER.match(piece.text[-1]):
        return "中" if chinese else _ANY_WORD
    is_opaque = piece.literal or piece.opens or piece.closes or piece.text.lower() != piece.word
    return _ANY_WORD if is_opaque else piece.word
