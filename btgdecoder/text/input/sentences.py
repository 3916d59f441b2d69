"""Cutting a line into sentences, and sentences that are too long into pieces."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Container, Iterator

import regex

from btgdecoder.text.spans import Kind, Span
from btgdecoder.text.writing import Writing

MAX_PIECE_WORDS = 100
_SHORT_ASIDE = 30  # Spans. A bracket or quotation of no more stays in its sentence.

_STOP = regex.compile(r"\p{Sentence_Terminal}$")
_GREEK_STOP = regex.compile(r"[\p{Sentence_Terminal};\u037e]$")
_LAYOUT = re.compile("[\t-\r\x1c-\x1e\x85\u2028\u2029]|   ")  # It parts lines, or columns.
_PAUSES = dict.fromkeys(";；؛", 3) | dict.fromkeys(":：,，،", 2) | {"、": 1}  # How good a cut.
# Beside those of CLDR and of the corpus: initials, words with no vowel, and a few more.
_ABBREVIATION = regex.compile(
    r"\p{Cased}|[B-DF-HJ-NP-TV-Zb-df-hj-np-tv-z][b-df-hj-np-tv-z]{1,3}"
    r"|(?i:al|approx|ca|co|corp|eq|fig|gen|gov|inc|inkl|prof|rep|rev|sen|sra|vol)|No"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec"
)


def find_sentences(
    line: str,
    spans: list[Span],
    pairs: list[tuple[int, int]],
    writing: Writing | None,
    abbreviations: Container[str],
) -> list[range]:
    """The spans of each sentence. With no `writing`, only bullets, tabs and the like part them."""
    starts = {0, len(spans)}
    for index, span in enumerate(spans):
        if span.alone:
            starts.update((index, index + 1))
        elif len(span.before) > (span.before == " ") and _LAYOUT.search(span.before):
            starts.add(index)
    stop_marks = _GREEK_STOP if writing and writing.language == "el" else _STOP
    marks = [index for index, span in enumerate(spans[:-1]) if not span.text[-1:].isalnum()]
    stops = [
        index
        for index in marks
        if stop_marks.search(spans[index].text) and not spans[index].literal
    ]
    if writing and stops:
        in_aside = {
            index
            for first, last in pairs
            if last - first <= _SHORT_ASIDE
            for index in range(first + 1, last + 1)
        }
        breaks = _breaks(line, spans, writing)
        for stop, next_stop in itertools.pairwise([*stops, len(spans) - 1]):
            following = (i for i in range(stop + 1, next_stop + 1) if not spans[i].closes)
            index = next(following, 0)
            if (
                index
                and index not in in_aside
                and not breaks.isdisjoint(range(spans[stop].end, spans[index].end + 1))
                and _starts_sentence(spans, stop, index, writing, abbreviations)
            ):
                starts.add(index)
    return [range(*bounds) for bounds in itertools.pairwise(sorted(starts))]


def _breaks(line: str, spans: list[Span], writing: Writing) -> set[int]:
    """Where Unicode's rules end a sentence, once markup and names cannot mislead them."""
    from icu4py.breakers import SentenceBreaker

    masked = list(line)
    for span in spans:
        if span.literal:
            masked[span.start : span.end] = (" " if span.silent else "X") * (span.end - span.start)
    sentences = SentenceBreaker("".join(masked), writing.language)
    ends = list(itertools.accumulate(map(len, sentences)))[:-1]
    # Each at the end of the last thing that was written.
    return {
        len("".join(masked[start:end]).rstrip()) + start
        for start, end in itertools.pairwise([0, *ends])
    }


def _starts_sentence(
    spans: list[Span], stop: int, index: int, writing: Writing, abbreviations: Container[str]
) -> bool:
    mark, following = spans[stop], spans[index]
    if stop == 0 or following.text in _PAUSES or _STOP.fullmatch(following.text):
        return False
    before = spans[stop - 1]
    if writing.is_unspaced:
        # After “好吗？” the sentence usually goes on, and a Latin word may be an abbreviation.
        is_clear = index == stop + 1 and (mark.text != "." or before.kind is Kind.WORD)
        return is_clear or (mark.text == "。" and not following.text.startswith(("と", "って")))
    if not following.before and mark.text[-1].isascii() and not following.silent:
        return False
    if mark.text != "." or before.after:
        return following.literal or not following.text[0].islower()
    is_ordinal = writing.has_dotted_ordinals and before.text.isdigit() and len(before.text) < 3
    is_short = before.words[0] in abbreviations or is_abbreviation(before.text, writing)
    return not (is_ordinal or (is_short and not before.literal))


def is_abbreviation(word: str, writing: Writing) -> bool:
    return bool(_ABBREVIATION.fullmatch(word)) or _is_in_cldr(word, writing.language)


@functools.lru_cache(maxsize=4096)
def _is_in_cldr(word: str, language: str) -> bool:
    """Whether it is an abbreviation. The English list is no use: it has OK, Up and Link."""
    from icu4py.breakers import SentenceBreaker

    def goes_on(text: str) -> bool:
        return len(list(SentenceBreaker(f"{text}. A", f"{language}@ss=standard"))) == 1

    # ICU also goes on after any word that merely ends like one.
    return language != "en" and word.isalpha() and goes_on(word) and not goes_on(word[1:] or "x")


def cut_to_length(spans: list[Span], sentence: range) -> Iterator[range]:
    """Pieces of about MAX_PIECE_WORDS words at most, ending at punctuation where there is any."""
    start, words = sentence.start, 0
    index = start
    while index < sentence.stop:
        words += len(spans[index].words)
        if words > MAX_PIECE_WORDS and index > start:
            later_half = range((start + index) // 2, index)
            last = max(later_half, key=lambda place: (_pause(spans[place]), place))
            yield range(start, last + 1)
            start, words, index = last + 1, 0, last
        index += 1
    yield range(start, sentence.stop)


def _pause(span: Span) -> int:
    return 4 if not span.literal and _STOP.fullmatch(span.text) else _PAUSES.get(span.text, 0)
