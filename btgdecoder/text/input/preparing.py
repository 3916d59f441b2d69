"""A line of input to the sentences that the search translates."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from btgdecoder.text.escaping import unescape
from btgdecoder.text.input.brackets import force_bracket, pair_brackets
from btgdecoder.text.input.glossary import Glossary
from btgdecoder.text.input.markup import Markup, read_markup
from btgdecoder.text.input.protecting import find_protected, is_foreign, join_names
from btgdecoder.text.input.sentences import cut_to_length, find_sentences
from btgdecoder.text.input.unknown import split_unknown
from btgdecoder.text.normalizing import compose, narrow
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.source import MAX_SENTENCE_WORDS, Forced, Source, Zone
from btgdecoder.text.spans import Span, overlay
from btgdecoder.text.tokenizing import Token, is_chinese, locate, tokenize

_EDGE_WORDS = 6  # Of a long literal the search sees only the edges, which are all it has use for.
_DEEPEST_ZONE = 16
# Other programs end a line at these, so none may reach the output inside a literal.
_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


@dataclass(frozen=True)
class RawSource(Source):
    """A source that remembers how it was written."""

    spans: Sequence[Span] = ()  # For each word, the span that it is part of.
    continues: bool = False  # It is a later piece of a sentence that was too long.

    def as_written(self, position: int) -> str:
        return self.spans[position].text


def prepare_line(
    line: str, known: Container[str], settings: TextSettings, glossary: Glossary | None
) -> list[RawSource]:
    raw = settings.source_language is not None
    line = _LINE_BREAK.sub(" ", compose(line) if raw else line)
    if settings.markup:
        markup = read_markup(line, settings.escaped)
    else:
        markup = Markup(unescape(line) if settings.escaped else line, [], [], [])
    line = markup.text

    literals = _find_literals(line, markup.forced, settings, glossary)
    spans = list(_cover(markup, literals, known, settings))
    for left, right in itertools.pairwise(spans):
        left.spaced_after = right.spaced_before = left.end < right.start
    pairs = pair_brackets(line, spans)
    keep_brackets = raw if settings.keep_brackets is None else settings.keep_brackets
    if raw and keep_brackets:
        for index in itertools.chain.from_iterable(pairs):
            force_bracket(spans[index], is_chinese(settings.target_language))

    sentences = find_sentences(spans, pairs, raw and settings.split_sentences)
    if raw or sum(len(span.words) for span in spans) > MAX_SENTENCE_WORDS:
        pieces = [piece for sentence in sentences for piece in cut_to_length(spans, sentence)]
    else:
        pieces = sentences
    starts = {sentence.start for sentence in sentences}
    # Tags and links stay well formed whatever is asked of brackets.
    brackets = [(first, last) for first, last in pairs if keep_brackets or spans[last].literal]
    zones = sorted(_spans_under(spans, *zone) for zone in markup.zones)
    walled = (_spans_under(spans, *wall) for wall in markup.walls)
    walls = {index for first, last in walled for index in range(first, last + 2)}
    return [
        _build_sentence(
            spans[piece.start : piece.stop],
            *shares,
            walls=[index - piece.start for index in piece if index in walls],
            continues=piece.start not in starts,
        )
        for piece, shares in zip(pieces, zip(_share(brackets, pieces), _share(zones, pieces)))
    ]


def _find_literals(
    line: str, marked: list[Span], settings: TextSettings, glossary: Glossary | None
) -> list[Span]:
    """What is not left to the models. Markup overrules the glossary, and both overrule copying."""
    language = settings.source_language
    protected = list(find_protected(line, language, settings.target_language)) if language else []
    forced = overlay(marked, glossary.find(line, protected)) if glossary else marked
    if language and not forced and is_foreign(line, language):
        return [Span(0, len(line), narrow(line).rstrip(), literal=True)]
    return list(join_names(line, overlay(forced, protected)))


def _cover(
    markup: Markup, literals: list[Span], known: Container[str], settings: TextSettings
) -> Iterator[Span]:
    """Spans for the whole line: the literals, now with their words, and each word between them."""
    line, raw = markup.text, settings.source_language is not None
    cuts = [place for literal in literals for place in (literal.start, literal.end)]
    cuts += itertools.chain(*markup.zones, *markup.walls)
    tokens = list(locate(line, settings.source_language, sorted(cuts)))
    index = 0
    for literal in [*literals, Span(len(line), len(line), "")]:
        while index < len(tokens) and tokens[index].start < literal.start:
            token = tokens[index]
            word = token.text.lower() if raw else token.text
            if not raw or word in known:
                yield Span(token.start, token.end, token.text, (word,))
            else:
                yield from _retry(token, known)
            index += 1
        words = []
        while index < len(tokens) and tokens[index].start < literal.end:
            words.append(tokens[index].text.lower() if raw else tokens[index].text)
            index += 1
        if words:
            _fill_literal(literal, words, settings)
            yield literal


def _retry(token: Token, known: Container[str]) -> Iterator[Span]:
    offset = 0
    for part in split_unknown(token.text, known):
        offset = token.text.index(part, offset)
        start = min(token.start + offset, token.end - 1)
        offset += len(part)
        end = token.end if offset == len(token.text) else min(token.start + offset, token.end)
        yield Span(start, end, part, (part.lower(),))


def _fill_literal(span: Span, words: list[str], settings: TextSettings) -> None:
    target = words
    if span.translated:
        language = settings.target_language
        target = (tokenize(span.text, language) if language else span.text.split()) or words
    if settings.target_language:  # Which restores the whole text, whatever the search saw of it.
        words, target = _edges(words), _edges(target)
    span.words, span.target = tuple(words), tuple(target)


def _edges(words: list[str]) -> list[str]:
    return words if len(words) <= 2 * _EDGE_WORDS else words[:_EDGE_WORDS] + words[-_EDGE_WORDS:]


def _spans_under(spans: list[Span], start: int, end: int) -> tuple[int, int]:
    """The first and last that these characters touch. Between two spans, the last comes first."""
    first = bisect.bisect_right(spans, start, key=lambda span: span.end)
    return first, bisect.bisect_left(spans, end, key=lambda span: span.start) - 1


def _share(zones: list[tuple[int, int]], pieces: list[range]) -> Iterator[list[range]]:
    """For each piece, its zones or its parts of them, counted from its own first span."""
    waiting = zones[::-1]
    begun: list[tuple[int, int]] = []
    for piece in pieces:
        while waiting and waiting[-1][0] < piece.stop:
            begun.append(waiting.pop())
        yield [
            range(max(first, piece.start) - piece.start, min(last + 1, piece.stop) - piece.start)
            for first, last in begun
        ]
        begun = [zone for zone in begun if zone[1] >= piece.stop][-_DEEPEST_ZONE:]


def _build_sentence(
    spans: list[Span], brackets: list[range], zones: list[range], walls: list[int], continues: bool
) -> RawSource:
    """Brackets, zones and walls are counted in spans, and a wall comes before its span."""
    starts = [0, *itertools.accumulate(len(span.words) for span in spans)]
    found = {Zone.bracketed(starts[pair.start], starts[pair.stop]) for pair in brackets if pair[1:]}
    # A wall belongs to the innermost zone around it, or else to the whole sentence.
    for zone in sorted({*zones, range(len(spans))}, key=len):
        own = tuple(starts[wall] for wall in walls if zone.start < wall < zone.stop)
        walls = [wall for wall in walls if not zone.start < wall < zone.stop]
        if own or 1 < len(zone) < len(spans):
            found.add(Zone(starts[zone.start], starts[zone.stop], own))
    return RawSource(
        words=[word for span in spans for word in span.words],
        forced=[
            Forced(start, start + len(span.words), span.target)
            for start, span in zip(starts, spans)
            if span.target is not None
        ],
        zones=sorted(found),
        spans=[span for span in spans for _ in span.words],
        continues=continues,
    )
