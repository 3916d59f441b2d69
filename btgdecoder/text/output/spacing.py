"""What stands between two words of a translation: the source's white space, or the model's."""

from __future__ import annotations

import regex

from btgdecoder.text.output.casing import ANY_WORD, CasingModel
from btgdecoder.text.output.pieces import Piece
from btgdecoder.text.spans import Kind, Span
from btgdecoder.text.writing import UNSPACED, UNSPACED_LETTER, Writing

_FIRST_UNSPACED = "\u0e00"  # Thai.
_PROSE_MARK = regex.compile(r"[\p{Terminal_Punctuation}\p{Ps}\p{Pe}¿¡]|\. \. \.")
_WIDE_MARK = regex.compile("[\u3001-\u3020\uff01-\uff5e“”‘’…—]")
_NEEDS_NO_SPACE = regex.compile(f"[{UNSPACED}\u3001-\u3020\uff01-\uff5e]")


def spaced(pieces: list[Piece], model: CasingModel, writing: Writing) -> list[str]:
    """Each piece's text, and between each two their gap."""
    parts, is_plain = [" "] * (2 * len(pieces) - 1), list(map(_is_plain_word, pieces))
    parts[::2] = [piece.text for piece in pieces]
    for index, right in enumerate(pieces[1:], 1):
        if right.sentence or not (is_plain[index - 1] and is_plain[index]):  # As few are.
            is_last = index + 1 == len(pieces) or pieces[index + 1].sentence
            after = "" if is_last else pieces[index + 1].word
            parts[2 * index - 1] = _gap(pieces[index - 1], right, after, model, writing)
    return parts


def _gap(left: Piece, right: Piece, after: str, model: CasingModel, writing: Writing) -> str:
    """`after` is the word that follows `right` in its sentence."""
    kept = _source_gap(left, right, writing)
    if kept is not None:
        return kept
    edges = left.text[-1] + right.text[0]
    if writing.is_wide and _WIDE_MARK.search(edges):
        return ""
    if writing.is_wide and (right.opens or left.closes) and UNSPACED_LETTER.search(edges):
        return ""
    if right.sentence and not (right.sentence.continues and writing.is_unspaced):
        return " "
    if writing.elides and left.word[-1] == "'" and left.word[0].isalpha():
        return ""
    if not after and right.word == ".":  # No `the .bashrc` to end a sentence.
        has_space = model.has_space(ANY_WORD, ".")
    else:
        before = ANY_WORD if left.closes else _as_asked(left, writing)
        has_space = model.has_space(before, _as_asked(right, writing), after)
    return model.marks.get(f" {right.word}", " ") if has_space else ""


def _source_gap(left: Piece, right: Piece, writing: Writing) -> str | None:
    """The source settles layout, markup and symbols, but not the punctuation of prose."""
    one, other = _repeated(left), _repeated(right)
    ordinary = ("", " ") if writing.is_wide else ("", " ", "\u3000")
    if right.sentence and (first := right.sentence.spans[0]).before not in ordinary:
        return first.before
    if one and one.literal and (one.alone or one.opens or (one.fixed and not one.closes)):
        return one.after
    if (
        other
        and other.literal
        and (other.alone or other.closes or (other.fixed and not other.opens))
    ):
        return other.before
    if left.opens or right.closes:
        return ""
    if right.sentence:
        return None

    if left.span and right.span and left.span.end + len(left.span.after) == right.span.start:
        between = left.span.after
        if not (_is_prose(left) or _is_prose(right)):
            if between not in ordinary:
                return between
            edges = left.text[-1] + right.text[0]
            are_copies = one and other and Kind.TERM not in (one.kind, other.kind)
            is_one_run = all(map(UNSPACED_LETTER.match, edges))
            if are_copies and (is_one_run or not _NEEDS_NO_SPACE.search(edges)):
                return between[:1] and " "
    # A code or symbol that touched a word touches whichever word is there now.
    if one and one.touches_after and not _is_mark(right) and not _is_prose(left):
        return ""
    if other and other.touches_before and not _is_mark(left) and not _is_prose(right):
        return ""
    return None


def _is_plain_word(piece: Piece) -> bool:
    """Whether the models chose it, in a script with spaces, for a word with no unusual gap."""
    word, span = piece.word, piece.span
    is_spaced = word.isalpha() and word < _FIRST_UNSPACED and not piece.repeats
    return is_spaced and (span is None or span.after in ("", " "))


def _repeated(piece: Piece) -> Span | None:
    return piece.span if piece.repeats else None


def _is_mark(piece: Piece) -> bool:
    return not piece.literal and not any(map(str.isalnum, piece.word))


def _is_prose(piece: Piece) -> bool:
    """Whether it is punctuation that the target language spaces in its own way. Not so `a:b`."""
    if piece.literal or not (_PROSE_MARK.fullmatch(piece.word) or piece.opens or piece.closes):
        return False
    span = _repeated(piece)
    if not span or piece.word in "¿¡":
        return True
    return not (span.touches_before if span.opens else span.touches_after)


def _as_asked(piece: Piece, writing: Writing) -> str:
    """To the model, a quotation, a literal or a symbol that stood apart is like any other word."""
    span = _repeated(piece)
    if writing.is_unspaced and piece.literal and piece.text[0].isdigit():
        return "0"
    if piece.text[0] == "⟦":
        return ANY_WORD
    text = piece.text
    if text >= _FIRST_UNSPACED and UNSPACED_LETTER.match(text) and UNSPACED_LETTER.match(text[-1]):
        return piece.text if writing.is_unspaced else ANY_WORD
    if span and span.kind is Kind.MARK and not _is_prose(piece):
        stood_apart = span.touches_before is not None or span.touches_after is not None
        return ANY_WORD if stood_apart else piece.word
    is_quote = (piece.opens or piece.closes) and piece.word in "\"'"
    return ANY_WORD if piece.literal or is_quote else piece.word.replace(" ", "")
