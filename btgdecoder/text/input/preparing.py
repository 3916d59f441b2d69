"""A line of input to the sentences that the search translates."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from btgdecoder.text.accelerators import Accelerator, take_accelerator
from btgdecoder.text.escaping import unescape
from btgdecoder.text.input.brackets import pair_brackets
from btgdecoder.text.input.capitals import read_capitals
from btgdecoder.text.input.covering import cover, find_protected
from btgdecoder.text.input.glossary import Glossary
from btgdecoder.text.input.markup import Markup, read_markup
from btgdecoder.text.input.sentences import MAX_PIECE_WORDS, cut_to_length, find_sentences
from btgdecoder.text.input.zones import constraints
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.source import MAX_SENTENCE_WORDS, Forced, Source
from btgdecoder.text.spans import Span, overlay

_WESTERN = dict(zip("《》〈〉【】〔〕", '""""[][]'))


@dataclass(frozen=True)
class RawSource(Source):
    """A source that remembers how it was written."""

    spans: Sequence[Span] = ()  # For each word, the span that it is part of.
    continues: bool = False  # It is a later piece of a sentence that was too long.
    capital: bool = True  # Its translation starts with one.
    accelerator: Accelerator | None = None  # Of the whole line.

    def as_written(self, position: int) -> str:
        return self.spans[position].text


def prepare_line(
    line: str,
    known: Container[str],
    settings: TextSettings,
    glossary: Glossary | None,
    abbreviations: Container[str],
) -> list[RawSource]:
    source, target = settings.writings
    if settings.markup:
        markup = read_markup(line, settings.escaped)
    else:
        markup = Markup(unescape(line) if settings.escaped else line, [], [], [])
    accelerator = None
    if source and target and not any(markup[1:]):
        text, accelerator = take_accelerator(markup.text)
        markup = markup._replace(text=text)
    line = markup.text

    # Markup overrules the glossary, and both overrule copying.
    protected = find_protected(line, source, target) if source else []
    terms = overlay(markup.forced, glossary.find(line, protected)) if glossary else markup.forced
    spans = cover(markup, overlay(terms, protected), known, settings)
    pairs = pair_brackets(spans, spaced=bool(source and not source.is_unspaced))
    keep_brackets = bool(source) if settings.keep_brackets is None else settings.keep_brackets
    if source and keep_brackets:
        for index in itertools.chain.from_iterable(pairs):
            _force_bracket(spans[index], bool(target and target.is_wide))

    splitting = source if settings.split_sentences else None
    sentences = pieces = find_sentences(line, spans, pairs, splitting, abbreviations)
    if sum([len(span.words) for span in spans]) > (
        MAX_PIECE_WORDS if source else MAX_SENTENCE_WORDS
    ):
        pieces = [piece for sentence in sentences for piece in cut_to_length(spans, sentence)]
    capitals = {
        sentence.start: not source or read_capitals(spans[sentence.start : sentence.stop], source)
        for sentence in sentences
    }
    # Tags and links stay well formed whatever is asked of brackets.
    brackets = [(first, last) for first, last in pairs if keep_brackets or spans[last].literal]
    sources = []
    for piece, (zones, ordered) in zip(pieces, constraints(spans, brackets, markup, pieces)):
        own = spans[piece.start : piece.stop]
        sources.append(
            RawSource(
                words=[word for span in own for word in span.words],
                forced=list(_forced(own)),
                zones=zones,
                ordered=ordered,
                spans=[span for span in own for _ in span.words],
                continues=piece.start not in capitals,
                capital=capitals.get(piece.start, False),
                accelerator=accelerator,
            )
        )
    return sources


def _forced(spans: list[Span]) -> Iterator[Forced]:
    start = 0
    for span in spans:
        if span.target is not None:
            yield Forced(start, start + len(span.words), span.target)
        start += len(span.words)


def _force_bracket(span: Span, wide_target: bool) -> None:
    """Make a paired mark appear exactly once, so that the output's pairs match too."""
    if not span.literal:
        word = span.pair if span.pair in ('"', "'") else span.words[0]
        span.target = (word if wide_target else _WESTERN.get(word, word),)
