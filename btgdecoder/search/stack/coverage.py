"""Which source words a hypothesis has translated, and where it may go next.

Coverage is the first untranslated word, the *gap*, and a bit for each word from there on. The
distortion limit keeps every translated word near the gap, so one integer holds the bits of a
sentence of any length.
"""

from __future__ import annotations

from btgdecoder.kernels import inlined, inner
from btgdecoder.search.sentence import Sentence
from btgdecoder.search.settings import LONGEST_JUMP


@inlined
def is_covered(gap: int, bits: int, word: int) -> bool:
    return word < gap or (word - gap < LONGEST_JUMP and (bits >> (word - gap)) & 1 == 1)


@inlined
def _overlaps(gap: int, bits: int, start: int, end: int) -> bool:
    return (bits >> min(start - gap, LONGEST_JUMP)) & (
        (1 << min(end - start, LONGEST_JUMP)) - 1
    ) != 0


@inlined
def cover(gap: int, bits: int, start: int, end: int) -> tuple[int, int]:
    """The coverage once `start:end` is translated too."""
    if start > gap:
        return gap, bits | ((1 << (end - start)) - 1) << (start - gap)
    gap, bits = end, bits >> min(end - start, LONGEST_JUMP)
    while bits & 1:
        gap, bits = gap + 1, bits >> 1
    return gap, bits


@inlined
def may_follow(
    sentence: Sentence, limit: int, gap: int, bits: int, last_end: int, start: int, end: int
) -> bool:
    """Whether `start:end` may be translated next, after a phrase that ended at `last_end`."""
    if start < gap or abs(start - last_end) > limit or _overlaps(gap, bits, start, end):
        return False
    if sentence.words[start].zone != sentence.words[last_end].zone:
        return False
    return start == gap or _may_return(sentence, limit, gap, bits, start, end)


@inner
def _may_return(sentence: Sentence, limit: int, gap: int, bits: int, start: int, end: int) -> bool:
    """Whether the words that `start:end` skips could still be reached, as Moses demands.

    The way back starts at `end`, or after the zones that are open there and not at those words.
    """
    while is_covered(gap, bits, start - 1):
        start -= 1
    for origin in range(end, min(gap + limit, sentence.length) + 1):
        if sentence.words[origin].zone == sentence.words[start].zone:
            return True
    return False
