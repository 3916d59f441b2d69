"""What the capitals of a source sentence say about those of its translation."""

from __future__ import annotations

import itertools

from btgdecoder.text.input.brackets import QUOTES
from btgdecoder.text.spans import Kind, Span
from btgdecoder.text.writing import Writing

_SHORTEST_SHOUT = 4  # Letters. A shorter word in capitals among others is likely an acronym.


def read_capitals(spans: list[Span], writing: Writing) -> bool:
    """Note where a sentence shouts or starts afresh. Return whether it starts with a capital."""
    if writing.is_unspaced:  # Only speech starts afresh.
        for mark, quote in itertools.pairwise(spans):
            quote.capital_after = mark.words == (":",) and quote.opens and quote.pair == '"'
        return True

    cased = [span for span in spans if span.kind is Kind.WORD and span.text.lower() != span.text]
    if not cased:
        return _starts_with_capital(spans)
    words = [span for span in spans if span.kind is Kind.WORD]
    loud = [span.text.isupper() for span in words]
    all_loud = all(loud) and sum(len(span.text) for span in words) > 1
    for span, is_loud, beside in zip(words, loud, zip([False, *loud], [*loud[1:], False])):
        in_run = len(span.text) > 1 and any(beside)
        span.shouts = all_loud or (is_loud and (len(span.text) >= _SHORTEST_SHOUT or in_run))

    afresh, is_cue = True, spans[0].opens  # A cue is the [Music] of "[Music] Hello".
    for mark, word in itertools.pairwise(spans):
        if mark.closes and not mark.silent:
            afresh, is_cue = is_cue and mark.pair in ("(", "["), False
        elif mark.kind is Kind.WORD or mark.text in ",;":
            afresh = False
        elif mark.kind is Kind.CODE and not mark.silent:  # As in "%(link)sSign up".
            afresh = not mark.after
        elif mark.opens or mark.fixed or not (mark.silent or any(map(str.isalnum, mark.text))):
            afresh = True
        if afresh and word.kind is Kind.WORD and word.text.istitle() and word.text != "I":
            is_first = word is words[0] and not mark.text[-1].isdigit()
            may_be_noun = writing.capitalizes_nouns and not (is_first or mark.pair in QUOTES)
            mark.capital_after = mark.fixed or not may_be_noun
    return _starts_with_capital(spans)


def _starts_with_capital(spans: list[Span]) -> bool:
    """A name or placeholder at the start says nothing, so a fragment is one that shows it."""
    seen = (span for span in spans if span.kind is not Kind.MARK and not span.silent)
    first = next((span for span in seen if span.text[0].isascii() or span.text[0].isalnum()), None)
    return first is None or first.literal or not first.text[0].islower()
