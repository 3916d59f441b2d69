"""Translated words to readable text: capitals, spaces and the target language's punctuation."""

from __future__ import annotations

import itertools

from btgdecoder.text.accelerators import Accelerator
from btgdecoder.text.input.brackets import QUOTES
from btgdecoder.text.input.preparing import RawSource
from btgdecoder.text.literals import find_codes
from btgdecoder.text.output.casing import CasingModel
from btgdecoder.text.output.pieces import Piece
from btgdecoder.text.output.spacing import spaced
from btgdecoder.text.output.typography import punctuate
from btgdecoder.text.spans import Kind, edges
from btgdecoder.text.writing import Writing

_STARTS_CODE = frozenset("%{<&$\\")
_LABEL_ENDS = ".…:?!。：？！"


def detokenize(
    pieces: list[Piece], model: CasingModel, writing: Writing, key: Accelerator | None = None
) -> str:
    _orient_quotes(pieces)
    _drop_stray_commas(pieces)
    pieces = _remaining(pieces)
    _restore_case(pieces, model, writing)
    punctuate(pieces, model.marks, writing)
    parts = spaced(pieces := _remaining(pieces), model, writing)
    if _drop_stray_codes(pieces, parts):
        parts = spaced(pieces := _remaining(pieces), model, writing)
    return with_accelerator(pieces, parts, key, writing) if key else "".join(parts)


def _remaining(pieces: list[Piece]) -> list[Piece]:
    """Those whose text has not been taken away."""
    for piece, following in itertools.pairwise(pieces):
        if not piece.text:
            following.sentence = following.sentence or piece.sentence
    return [piece for piece in pieces if piece.text]


def _orient_quotes(pieces: list[Piece]) -> None:
    """Quotation marks that do not come from a pair in the input open and close by turns."""
    unclosed: dict[str, Piece] = {}
    for index, piece in enumerate(pieces):
        span = piece.span
        if piece.repeats and span and (span.opens or span.closes):
            piece.opens, piece.closes = span.opens, span.closes
        elif piece.word not in QUOTES or piece.literal:
            continue
        elif piece.repeats and span and (span.touches_before or span.touches_after):
            continue  # Inches, or a possessive.
        elif not piece.repeats and any(map(_is_own_quote, pieces[max(index - 1, 0) : index + 2])):
            piece.text = ""  # A phrase has brought a second.
        elif first := unclosed.pop(piece.word, None):
            first.opens = piece.closes = True
        else:
            unclosed[piece.word] = piece
    for piece in unclosed.values():
        if not piece.repeats:  # Half of a pair, brought along by a phrase.
            piece.text = ""
        elif piece.span and piece.span.text in "“”‘’「」『』":
            piece.closes = piece.span.text in "”’」』"
            piece.opens = not piece.closes


def _is_own_quote(piece: Piece) -> bool:
    return piece.repeats and piece.word in QUOTES and not piece.literal


def _drop_stray_commas(pieces: list[Piece]) -> None:
    """Phrases that meet can each bring a mark: a comma gives way to the mark after it."""
    for piece, following in itertools.pairwise(pieces):
        if piece.word == "," and not piece.literal:
            is_stray = following.word in (",", "。") or (piece.sentence and not piece.repeats)
            piece.text = "" if is_stray else piece.text


def _drop_stray_codes(pieces: list[Piece], parts: list[str]) -> bool:
    """A phrase can bring the pieces of a placeholder that the source lacks. Say if any did."""
    if not any(piece.word[0] in _STARTS_CODE and not piece.repeats for piece in pieces):
        return False
    starts = list(itertools.accumulate(map(len, parts), initial=0))[::2]
    bounds = edges(find_codes("".join(parts)))
    inside = {place for start, end in zip(bounds[::2], bounds[1::2]) for place in range(start, end)}
    strays = [
        piece for piece, start in zip(pieces, starts) if start in inside and not piece.repeats
    ]
    for piece in strays:
        piece.text = ""
    return bool(strays)


def _restore_case(pieces: list[Piece], model: CasingModel, writing: Writing) -> None:
    words = ["", *[piece.word for piece in pieces], ""]
    wants_capital = all_shout = False
    for piece, before, after in zip(pieces, words, words[2:]):
        span, is_word = piece.span, piece.word.isalpha() or _is_word(piece.text)
        if piece.sentence:
            wants_capital, all_shout = piece.sentence.capital, _shouts(piece.sentence)
        if is_word and not piece.repeats:
            piece.text = piece.text if piece.is_cased else model.form(before, piece.word, after)
            if all_shout or (span and span.shouts and not _is_acronym(span.words[0], model)):
                piece.text = writing.upper(piece.text)
            elif wants_capital and not writing.is_wide and _starts_small(piece.text):
                piece.text = writing.capitalize(piece.text)
        if wants_capital and not piece.silent:
            is_code = piece.literal and piece.text[0].isascii()  # Not a picture.
            wants_capital = not (is_word or piece.closes or is_code)
        if span and (piece.repeats or not is_word):
            # A stop may lie inside a quotation, which the search saw whole.
            wants_capital |= span.capital_after or (span.text == "。" and piece.word in ".。")


def _shouts(sentence: RawSource) -> bool:
    """Then so do the words of its translation that come from no word in particular."""
    loud = sum([span.shouts for span in sentence.spans])
    return loud > 1 and loud == sum(span.kind is Kind.WORD for span in sentence.spans)


def _is_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def _starts_small(word: str) -> bool:
    """As e-Mail does, but not iOS."""
    return word.partition("-")[0].islower()


def _is_acronym(word: str, model: CasingModel) -> bool:
    return model.forms.get(word, "").isupper()


def with_accelerator(
    pieces: list[Piece], parts: list[str], key: Accelerator, writing: Writing
) -> str:
    """Mark the same letter if the translation has it, and in the same word if that has."""
    if writing.is_wide or writing.script == "Kore":  # Their letters are on no key.
        later = (index for index, piece in enumerate(pieces) if index and piece.sentence)
        label = "".join(parts[: 2 * next(later, len(pieces)) - 1]).rstrip(_LABEL_ENDS)
        return f"{label}({key.mark}{key.key.upper()}){''.join(parts)[len(label) :]}"
    letters = [
        (
            piece.literal,
            letter.lower() != key.key.lower(),
            not (piece.span and piece.span.start <= key.position < piece.span.end),
            place,
            index,
        )
        for index, piece in enumerate(pieces)
        for place, letter in enumerate(piece.text)
        if letter.isalpha() and not (piece.span and piece.span.kind is Kind.CODE and piece.repeats)
    ]
    if letters:
        *_, place, index = min(letters)
        parts[2 * index] = pieces[index].text[:place] + key.mark + pieces[index].text[place:]
    return "".join(parts)
