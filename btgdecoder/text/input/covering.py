"""Covering a line with spans: what is copied or forced, and each word between."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator

import regex

from btgdecoder.text.input.markup import Markup
from btgdecoder.text.input.unknown import retry, segment_unknown
from btgdecoder.text.literals import find_literals
from btgdecoder.text.normalizing import narrow
from btgdecoder.text.segmenting import Token, locate
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.spans import Kind, Span, edges, overlay
from btgdecoder.text.tokenizing import has_stand_ins, model_words, stand_ins
from btgdecoder.text.writing import UNSPACED, Writing

_EDGE_WORDS = 6  # Of a long literal the search sees only the edges, which are all it has use for.
_HAS_LETTER = regex.compile(r"[\p{L}\p{N}]")
_PUNCTUATION = regex.compile(r"[\p{Terminal_Punctuation}\p{Ps}\p{Pe}\p{Quotation_Mark}…—]")
# Korean has spaces, but none before a particle.
_SPACED_LETTER = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\p{{Hangul}}]]", regex.V1)


def find_protected(line: str, source: Writing, target: Writing | None) -> list[Span]:
    """What is not left to the models, even with no glossary."""
    spans = list(find_literals(line, all_words=source.is_wide))
    if not source.is_wide or not target or target.is_wide:
        return spans
    for span in spans:
        if (
            span.kind is Kind.NAME and "/" not in span.text
        ):  # It is full-width only to suit Chinese.
            span.text = narrow(span.text)
    if target.locale:
        from btgdecoder.text.input.quantities import find_quantities

        if quantities := list(find_quantities(line, target.locale)):
            # A quantity takes in the numbers that it holds, but no part of a longer name.
            inside = {place for span in spans for place in range(span.start + 1, span.end)}
            whole = [each for each in quantities if inside.isdisjoint((each.start, each.end))]
            spans = overlay(whole, spans)
    return spans


def cover(
    markup: Markup, literals: list[Span], known: Container[str], settings: TextSettings
) -> list[Span]:
    line, (source, _) = markup.text, settings.writings
    if source:
        literals = list(_joined(line, literals, source))
        codes = [span for span in literals if span.kind is Kind.CODE]
        if codes and has_stand_ins(known):
            for code, token in zip(codes, stand_ins(codes)):
                code.words = (token,)
    cuts = sorted([*edges(literals), *itertools.chain(*markup.zones, *markup.walls)])
    tokens = locate(line, source, cuts, known)
    if settings.segment and not source:
        tokens = [part for word, start, _ in tokens for part in segment_unknown(word, known, start)]

    spans: list[Span] = []
    index = 0
    for literal in [*literals, Span(len(line), len(line), "")]:
        while index < len(tokens) and tokens[index].start < literal.start:
            _add_word(spans, line, tokens[index], known, source)
            index += 1
        first = index
        while index < len(tokens) and tokens[index].start < literal.end:
            index += 1
        if index > first:
            text = " ".join([token.text for token in tokens[first:index]])
            _fill_literal(literal, (source.lower(text) if source else text).split(), settings)
            spans.append(literal)
    if source and spans:
        _note_spacing(line, spans, source)
    return spans


def _joined(line: str, literals: list[Span], source: Writing) -> Iterator[Span]:
    """Names that touch are one, as in `file_%d.png`. So, in Chinese, is `Red Hat 9`."""
    last = None
    for span in literals:
        if last and _is_copied_word(last) and _is_copied_word(span):
            gap = line[last.end : span.start]
            in_a_row = source.is_wide and gap in (" ", "  ") and last.kind is span.kind is Kind.NAME
            is_name = in_a_row and bool(
                _HAS_LETTER.search(last.text[-2:]) and span.text[0].isalnum()
            )
            if is_name or gap in ("", "_"):
                last.end, last.ordered = span.end, last.ordered or span.ordered
                last.kind = last.kind if span.kind is Kind.NAME else Kind.CODE
                last.text += gap + span.text
                continue
        if last:
            yield last
        last = span
    if last:
        yield last


def _is_copied_word(span: Span) -> bool:
    return span.kind is not Kind.TERM and not span.silent


def _add_word(
    spans: list[Span], line: str, token: Token, known: Container[str], source: Writing | None
) -> None:
    text, start, end = token
    if source and text.isalpha() and (key := source.lower(text)) in known:  # As most are.
        spans.append(Span(start, end, line[start:end], words=(key,)))
        return
    kind = Kind.WORD if text[0].isalpha() or _HAS_LETTER.search(text) else Kind.MARK
    if source is None:
        spans.append(Span(start, end, text, kind, (text,)))
    elif (key := source.lower(text)) in known or kind is Kind.MARK:
        spans.append(Span(start, end, line[start:end], kind, tuple(key.split(" "))))
    else:
        parts = retry(text, known, source)
        # Where folding changed a word's length, its parts cannot be placed in the line.
        if not parts or (len(parts) > 1 and len(text) != end - start):
            parts = [(end - start, key)]
        for number, (length, key) in enumerate(parts, 1):
            stop = end if number == len(parts) else start + length
            part_kind = Kind.MARK if key == "-" else kind
            if key == "'s" and key not in known and spans:  # Better left out than copied.
                spans[-1].end = stop
            else:
                spans.append(Span(start, stop, line[start:stop], part_kind, (key,)))
            start = stop


def _fill_literal(span: Span, words: list[str], settings: TextSettings) -> None:
    words = target = list(span.words) or words
    language = settings.target_language
    if span.kind is Kind.TERM:
        target = (model_words(span.text, language) if language else span.text.split()) or words
    if language:  # Which restores the whole text, whatever the search saw of it.
        words, target = _edges(words), _edges(target)
    span.words, span.target = tuple(words), tuple(target)


def _edges(words: list[str]) -> list[str]:
    return words if len(words) <= 2 * _EDGE_WORDS else words[:_EDGE_WORDS] + words[-_EDGE_WORDS:]


def _note_spacing(line: str, spans: list[Span], source: Writing) -> None:
    def may_touch(span: Span) -> bool:
        """Chinese punctuation touches everything, so that says nothing."""
        if span.kind is Kind.MARK and source.is_unspaced:
            return not _PUNCTUATION.match(span.text)
        return span.kind is not Kind.WORD and span.kind is not Kind.TERM

    spans[0].before, spans[-1].after = line[: spans[0].start], line[spans[-1].end :]
    word = Kind.WORD
    for left, right in itertools.pairwise(spans):
        gap = left.after = right.before = line[left.end : right.start]
        if left.kind is right.kind is word:
            continue
        if may_touch(left) and _is_spaced_word(right, line[right.start]):
            left.touches_after = not gap
        if may_touch(right) and _is_spaced_word(left, line[left.end - 1]):
            right.touches_before = not gap


def _is_spaced_word(span: Span, edge: str) -> bool:
    if span.kind is Kind.CODE:
        return not span.silent
    return span.kind is not Kind.TERM and bool(_SPACED_LETTER.match(edge))
