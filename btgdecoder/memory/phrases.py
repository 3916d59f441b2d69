"""A memory's phrase pairs, extracted for each sentence from their newest occurrences."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from btgdecoder.features.layout import MEMORY, Feature
from btgdecoder.features.proposals import NO_PROPOSALS, PROPOSAL, Proposals
from btgdecoder.features.scorers import Proposer
from btgdecoder.kernels import inlined, inner, kernel
from btgdecoder.kernels.hashing import mix
from btgdecoder.kernels.pointers import pin
from btgdecoder.memory.index import (
    NOWHERE,
    SAMPLE,
    SOURCE_ORDER,
    UNLINKED,
    Index,
    newest_of,
    older_of,
    word_keys,
)
from btgdecoder.memory.lexicon import NEW, Lexicon, id_of
from btgdecoder.memory.recalling import recall, recency
from btgdecoder.storage.vocabulary import Vocabulary
from btgdecoder.text.source import Source

# The first two count source words. The last four are only for a pair that the table lacks.
_SCORES = {
    "close match": 1.0,
    "term": 30.0,
    "new pairs": -6.6,
    "new pairs' words": 0.2,
    "new pairs' share": 0.3,
    "new pairs' links": 0.1,
}
_CLOSENESS, _TERM, _NEW, _NEW_WORDS, _SHARE, _LINKS = range(len(_SCORES))
_COLUMNS = len(_SCORES)

_WIDEST, _WIDEST_MATCH = 5, 30  # Of any phrase, and of the whole of a stretch that matches.
_UNRELATED = 0.4  # Any two sentences can be this similar.
_LEAST_SHARE = 0.18  # A rarer pair would only cost time.

_PAIR = np.dtype(
    [
        ("key", np.uint64),
        *((name, np.int32) for name in ("width", "count", "place", "first", "length")),
        *((name, np.float32) for name in ("similarity", "links", "terms")),
    ]
)


class _Query(NamedTuple):
    keys: np.ndarray
    is_present: np.ndarray  # By a key's lowest bits.
    pairs: np.ndarray  # Those found for one start.
    totals: np.ndarray  # By width: occurrences, and those with a translation.


class MemoryPhrases(Proposer):
    feature = Feature.named(MEMORY, _SCORES)

    def __init__(self, lexicon: Lexicon, source_ids: Vocabulary) -> None:
        self.lexicon, self._pinned, self._source_ids = lexicon, pin(lexicon), source_ids

    def knows(self, word: str) -> bool:
        """A word is taken apart as it was when it was learnt."""
        return False

    def propose(self, source: Source) -> Proposals:
        view: Any = source.memory
        if view is None or not view.size:
            return NO_PROPOSALS
        found = _propose(view.pinned, self._pinned, keys := word_keys(source.words), view.size)
        rows, words, places, values, entries, closest = found
        if values[:, 0, _TERM].any():
            chances = self.lexicon.source_chances[self._source_ids.ids(source.words)]
            _fade_terms(view.pinned, view.size, keys, chances, rows, entries, values)
        new_words = []
        for at in np.flatnonzero(words == NEW).tolist():
            owner = rows["target_end"].searchsorted(at, "right")
            offset = rows[owner]["cased_start"] + at - rows[owner]["target_start"]
            new_words.append(view.lessons[entries[owner]][1].split(" ")[offset])
        cased = [view.lessons[entry][2] for entry in entries.tolist()]
        return Proposals(rows, words, places, values, new_words, cased, closest)


@kernel
def _propose(index: Index, lexicon: Lexicon, keys: np.ndarray, size: int) -> tuple[Any, ...]:
    most = SAMPLE * (_WIDEST + 1)
    is_present, totals = np.zeros(4096, np.bool_), np.zeros((_WIDEST_MATCH + 1, 2), np.int32)
    for key in keys:
        is_present[key & np.uint64(4095)] = True
    pairs, starts = np.empty(most * len(keys), _PAIR), np.empty(most * len(keys), np.int32)
    values, count, closest = np.zeros((len(pairs), 2, _COLUMNS)), 0, (0.0, -1)
    for start in range(len(keys)):
        totals[:] = 0
        sentence = _Query(keys, is_present, pairs[count:], totals)
        found, nearest = _find_pairs(index, sentence, start, size)
        for pair in pairs[count : count + found]:
            is_usual = pair.count >= _LEAST_SHARE * (totals[pair.width, 0] + 1)
            if is_usual or pair.terms or pair.similarity > _UNRELATED:
                pairs[count], starts[count] = pair, start
                _score(pair, totals, values[count])
                count += 1
        closest = nearest if nearest > closest else closest

    rows, entries, end = np.empty(count, PROPOSAL), np.empty(count, np.int32), 0
    words = np.empty(pairs["length"][:count].sum(), np.int32)
    places = np.empty_like(words)
    for number in range(count):
        row, pair = rows[number], pairs[number]
        entries[number] = entry = index.source.tokens[pair.place].entry
        row.start, row.end = starts[number], starts[number] + pair.width
        row.target_start, row.target_end = end, end + pair.length
        row.cased_start = pair.first - index.target.starts[entry]
        shift, place = row.start - (pair.place - index.source.starts[entry]), row.start
        for offset in range(pair.length - 1, -1, -1):  # An unlinked word goes with the next.
            token = index.target.tokens[pair.first + offset]
            place = place if token.first_link == UNLINKED else token.first_link + shift
            words[end + offset], places[end + offset] = id_of(lexicon, token.key), place
        end += pair.length
    return rows, words, places, values[:count], entries, closest


@kernel
def _fade_terms(
    index: Index,
    size: int,
    keys: np.ndarray,
    chances: np.ndarray,
    rows: np.ndarray,
    entries: np.ndarray,
    values: np.ndarray,
) -> None:
    """In a sentence on another subject, only a recent term holds, or one for a rare word."""
    recalled = recall(index, size, keys, chances)
    for number, row in enumerate(rows):
        belief = recalled.beliefs[row.start : row.end].min() ** 2
        values[number, :, _TERM] *= max(recalled.say, recency(size - 1 - entries[number]), belief)


@inner
def _find_pairs(
    index: Index, sentence: _Query, start: int, size: int
) -> tuple[int, tuple[float, int]]:
    """Fill `pairs`, narrowest first. Return their number, and the closest entry that was met."""
    source, keys, count, closest = index.source, sentence.keys, 0, (0.0, -1)
    for order in range(1, min(SOURCE_ORDER, len(keys) - start) + 1):
        place, seen = newest_of(source, keys, start, order, size), 0
        if place == NOWHERE:
            break
        while place != NOWHERE and seen < SAMPLE:
            widest, most = order, min(_WIDEST_MATCH, len(keys) - start)
            if order == SOURCE_ORDER:
                while widest < most and source.tokens[place + widest].key == keys[start + widest]:
                    widest += 1
            entry = int(source.tokens[place].entry + 0)
            similarity = _similarity(index, sentence, entry)
            closest = (similarity, entry) if (similarity, entry) > closest else closest
            for width in range(order, min(widest, _WIDEST) + 1):
                count = _add_pair(index, sentence, count, place, width, similarity)
            for width in range(widest, _WIDEST, -1):
                if _translation(index, place, width)[1]:
                    count = _add_pair(index, sentence, count, place, width, similarity)
                    break
            place, seen = older_of(source, keys, start, order, place), seen + 1
    return count, closest


@inlined
def _similarity(index: Index, sentence: _Query, entry: int) -> float:
    """The Dice coefficient of the two sentences' words."""
    first, end = index.source.starts[entry], index.source.starts[entry + 1] - 1
    shared, length = 0, len(sentence.keys)
    if 2 * min(length, end - first) > _UNRELATED * (length + end - first):
        for place in range(first, end):
            shared += sentence.is_present[index.source.tokens[place].key & np.uint64(4095)]
    return 2 * min(shared, length) / (length + end - first)


@inlined
def _translation(index: Index, place: int, width: int) -> tuple[int, int]:
    """Where the words linked to a source phrase start, and their number: 0 if links lead out."""
    entry, low, high = index.source.tokens[place].entry, UNLINKED, -1
    for token in index.source.tokens[place : place + width]:
        if token.first_link != UNLINKED:
            low, high = min(low, token.first_link), max(high, token.last_link)
    first, start = index.target.starts[entry] + low, place - index.source.starts[entry]
    if high < low or high - low > 2 * width + 3:
        return first, 0
    for token in index.target.tokens[first : first + high + 1 - low]:
        is_linked = token.first_link != UNLINKED
        if is_linked and (token.first_link < start or token.last_link >= start + width):
            return first, 0
    return first, high + 1 - low


@inner
def _add_pair(
    index: Index, sentence: _Query, count: int, place: int, width: int, similarity: float
) -> int:
    first, length = _translation(index, place, width)
    sentence.totals[width, 0] += 1
    if length == 0:
        return count
    key, links, terms = np.uint64(width), 0.0, 0.0
    for token in index.target.tokens[first : first + length]:
        key = mix(key, token.key)
        links += np.log(token.trust / 255) if token.trust else -1.0
    for token in index.source.tokens[place : place + width]:
        links += np.log(token.trust / 255) if token.trust else -1.0
        terms += token.firmness / 255

    pairs, row = sentence.pairs, 0
    while row < count and pairs[row].width <= width and pairs[row].key != key:
        row += 1
    if row == count or pairs[row].key != key:
        for later in range(count, row, -1):
            pairs[later] = pairs[later - 1]
        pair, count = pairs[row], count + 1
        pair.key, pair.width, pair.place, pair.first, pair.length = key, width, place, first, length
        pair.count, pair.similarity, pair.links, pair.terms = 0, similarity, links, 0.0
    pair = pairs[row]
    # A term holds until a newer entry translates its words otherwise.
    if pair.count == sentence.totals[width, 1]:
        pair.terms = max(pair.terms, terms)
    pair.count += 1
    pair.similarity, pair.links = max(pair.similarity, similarity), max(pair.links, links)
    sentence.totals[width, 1] += 1
    return count


@inlined
def _score(pair: np.record, totals: np.ndarray, out: np.ndarray) -> None:
    share = pair.count / (totals[pair.width, 0] + 1)
    for row in range(2):
        out[row, _CLOSENESS] = pair.width * max(pair.similarity - _UNRELATED, 0) / (1 - _UNRELATED)
        out[row, _TERM] = pair.terms
    out[1, _NEW], out[1, _NEW_WORDS] = 1.0, (pair.width + pair.length) / 2
    out[1, _SHARE], out[1, _LINKS] = np.log(share), pair.links
