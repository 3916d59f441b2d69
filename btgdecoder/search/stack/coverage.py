"""Which source words a hypothesis has translated, and where it may go next.

Coverage is the first untranslated word, the *gap*, and a bit for each word from there on. The
distortion limit keeps every translated word near the gap, so one integer holds the bits of a
sentence of any length.
"""

from __future__ import annotations

from btgdecoder.features.orders import LONGEST_JUMP
from btgdecoder.kernels import inlined, inner
from btgdecoder.search.sentence import SentenceIds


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
    sentence: SentenceIds, limit: int, gap: int, bits: int, last_end: int, start: int, end: int
) -> bool:
    """Whether `start:end` may be translated next, after a phrase that ended at `last_end`."""
    if start < gap or abs(start - last_end) > limit or _overlaps(gap, bits, start, end):
        return False
    # As in Moses, one jump must lead back to the words that are skipped.
    if start > gap and _way_out(sentence, end, gap) - gap > limit:
        return False
    return not sentence.has_zones or _keeps_zones(sentence, gap, bits, start, end)


@inner
def _keeps_zones(sentence: SentenceIds, gap: int, bits: int, start: int, end: int) -> bool:
    """Whether a phrase waits for its walls, and ends inside every zone that is then part done."""
    if not is_covered(gap, bits, sentence.words[start].follows):
        return False
    is_ordered = sentence.words[end].awaits >= start
    if is_ordered and not is_covered(gap, bits, sentence.words[start].awaits):
        return False
    position, bits = cover(gap, bits, start, end)
    edges = bits ^ (bits << 1 | 1)  # The gaps between a translated word and an untranslated one.
    while edges:
        if edges & 1:
            edge, free_word = sentence.words[position], position - (bits & 1)
            if end <= edge.zone_start or _way_out(sentence, end, free_word) > edge.zone_end:
                return False
        position, bits, edges = position + 1, bits >> 1, edges >> 1
    return True


@inlined
def _way_out(sentence: SentenceIds, end: int, word: int) -> int:
    """How far a phrase must go on before it can return to `word`: out of the zones after that."""
    while sentence.has_zones and sentence.words[end].zone_start > word:
        end = sentence.words[end].zone_end
    return end
