"""The words of a translation, each with the part of the source that it comes from."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from btgdecoder.text.input.preparing import RawSource
from btgdecoder.text.segmenting import ELLIPSIS, QUOTE_KEYS
from btgdecoder.text.source import Output
from btgdecoder.text.spans import Kind, Span

_STAND_IN = re.compile(r"\{[0-9]\}|</?[0-9]/?>")
_QUOTE = re.compile(f"([{''.join(QUOTE_KEYS)}])")


@dataclass(slots=True)
class Piece:
    """A word of the output, or a whole forced span."""

    word: str  # As the search wrote it.
    text: str  # As the reader will see it.
    span: Span | None = None  # The part of the input that it translates.
    repeats: bool = False  # It is that span, rather than the models' word for it.
    is_cased: bool = False  # A dictionary gave it capitals, which the model of case must leave.
    sentence: RawSource | None = None  # The one that it starts.
    opens: bool = False
    closes: bool = False

    @property
    def literal(self) -> bool:
        return self.repeats and self.span is not None and self.span.literal

    @property
    def silent(self) -> bool:
        return self.repeats and self.span is not None and self.span.silent


def is_translated(sentence: RawSource, output: Output, copies: bool) -> bool:
    """Whether more than its punctuation or order has changed, if one `copies` unknown words."""
    copied = set(output.copied.values() if copies else ())
    return any(
        span.kind is Kind.TERM or (span.kind is Kind.WORD and position not in copied)
        for position, span in enumerate(sentence.spans)
    )


def pieces_of(sentence: RawSource, output: Output, unknown: Callable[[str], str]) -> list[Piece]:
    """`unknown` says what to show for a word that was copied."""
    pieces: list[Piece] = []
    for piece in _read(sentence, output, unknown):
        last = pieces[-1] if pieces else None
        if piece.word == "。" and piece.span and piece.span.words[1:] and not piece.literal:
            piece.word = piece.text = "."  # One dot of an ellipsis.
        if last and piece.word == "." and last.word in (".", ". .") and not last.literal:
            last.word += " ."
            last.text += "."
        elif last and piece.word == "." and last.word == ELLIPSIS:
            continue  # A Chinese ellipsis has six dots.
        elif piece.text:
            pieces.append(piece)
    _keep_nested(pieces)
    if pieces:
        pieces[0].sentence = sentence
    return pieces


def _read(sentence: RawSource, output: Output, unknown: Callable[[str], str]) -> Iterator[Piece]:
    spans, words = sentence.spans, output.words
    forced = {position: sentence.forced[index] for index, position in output.forced.items()}
    links = _links(sentence, output)
    position = 0
    while position < len(words):
        word = words[position]
        span = spans[links[position]] if position in links else None
        if position in forced:
            span = spans[forced[position].start]
            yield Piece(word, span.text, span, True)
            position += len(forced[position].target) - 1
        elif position in output.copied:
            span = spans[output.copied[position]]
            yield Piece(word, unknown(span.text) if span.kind is Kind.WORD else word, span, True)
        elif output.written.get(position, word) != word:
            yield Piece(word, output.written[position], span, is_cased=True)
        elif span and span.target is None and word in span.words:
            # A capital at the start of a sentence says nothing about the word.
            telling = span.text != word and (links[position] > 0 or not span.text.istitle())
            is_word = span.kind is Kind.WORD
            is_kept = is_word and telling and span.text.lower() == word
            yield Piece(word, span.text if is_kept else word, span, is_kept or not is_word)
        elif word.isalpha():
            yield Piece(word, word, span)
        elif not _STAND_IN.fullmatch(word):  # A phrase may bring one that stands for nothing.
            # A table of coarser words than ours has quotation marks within them.
            for part in [word] if word.isascii() else filter(None, _QUOTE.split(word)):
                yield Piece(QUOTE_KEYS.get(part, part), part, span)
        position += 1


def _links(sentence: RawSource, output: Output) -> dict[int, int]:
    """A source word for each target word: for choice, the same word."""
    guessed = [
        (source, target)
        for sources, targets in output.unaligned
        for number, target in enumerate(targets)
        for source in (sources[min(number, len(sources) - 1)], *sources)
    ]
    links: dict[int, int] = {}
    for source, target in [*output.alignment, *guessed]:
        if target not in links or sentence.words[source] == output.words[target]:
            links[target] = source
    return links


def _keep_nested(pieces: list[Piece]) -> None:
    """The search keeps pairs nested, but a phrase may not. Their marks then go back in order."""
    places = [
        (place, piece.span)
        for place, piece in enumerate(pieces)
        if piece.repeats and piece.span and piece.span.target and _has_partner(piece.span)
    ]
    unclosed = []
    for _, span in places:
        if span.opens:
            unclosed.append(span)
        elif span.closes and unclosed:
            if unclosed.pop().pair != span.pair:
                break
        elif span.closes and any(each.opens and each.start < span.start for _, each in places):
            break
    else:
        return
    in_order = [pieces[place] for place, span in sorted(places, key=lambda it: it[1].start)]
    for (place, _), piece in zip(places, in_order):
        pieces[place] = piece


def _has_partner(span: Span) -> bool:
    return span.opens or span.closes or span.fixed or span.ordered
