"""The translations on offer for each span of a sentence, each scored alone.

A source phrase's best translations are kept from sentence to sentence, since the commonest
phrases have thousands to rank.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.kernels import CapacityExceeded, inlined, inner, slicing
from btgdecoder.kernels.hashing import mix, slot_of
from btgdecoder.lm.model import LanguageModel, Tables
from btgdecoder.lm.state import STATE, begin_sentence, score_words
from btgdecoder.phrases.table import NO_NODE, ROOT, TableArrays, next_node
from btgdecoder.search import heap
from btgdecoder.search.kbest import STRING, hash_words
from btgdecoder.search.sentence import FREE, SentenceIds
from btgdecoder.search.settings import SearchSettings

UNKNOWN_WORD_PENALTY = -100.0
_FULLEST = 0.85  # Leaves room for a sentence's own phrases.

# What stands in a phrase's `entry` when it is not from the table.
COPIED, FORCED, MARKER = -1, -2, -3
# The phrases of <s> and </s>.
BEGIN, END = 0, 1

PHRASE = np.dtype(
    [
        ("score", np.float64),
        ("lm", np.float64),
        ("entry", np.int64),
        ("word_start", np.int32),
        ("word_end", np.int32),
    ]
)
# A range of phrases.
_OFFER = np.dtype([("first", np.int32), ("end", np.int32)])
_CACHED = np.dtype([("trie_node", np.int64), ("first", np.int32), ("end", np.int32)])
_COUNTS = np.dtype([(name, np.int64) for name in ("phrases", "words")])


class PhraseWeights(NamedTuple):
    lm: float
    translation: np.ndarray
    word_penalty: float
    phrase_penalty: float


class Options(NamedTuple):
    table: TableArrays
    table_limit: int
    ranks_by_estimate: bool
    weights: PhraseWeights
    lm: Tables
    lm_ids: np.ndarray  # By target word.
    end_id: int
    offers: np.ndarray  # By start and width.
    phrases: np.ndarray
    states: np.ndarray  # By phrase.
    strings: np.ndarray  # By phrase.
    words: np.ndarray
    cache: np.ndarray
    worst_first: np.ndarray  # A heap, used in ranking.
    target: np.ndarray  # The phrase in hand.
    counts: np.ndarray


def make_options(
    table: TableArrays,
    settings: SearchSettings,
    weights: PhraseWeights,
    lm: LanguageModel,
    lm_ids: np.ndarray,
    room: Capacity,
) -> Options:
    return Options(
        table,
        settings.table_limit,
        settings.table_ranking == "estimate",
        weights,
        lm.tables,
        np.pad(lm_ids, (0, room.words)),
        int(lm.end_id),
        np.empty((room.words, room.width + 1), _OFFER),
        np.empty(room.phrases, PHRASE),
        np.empty(room.phrases, STATE),
        np.empty(room.phrases, STRING),
        np.empty(room.phrase_words, np.int32),
        np.empty(room.phrases // 4, _CACHED),
        np.empty(room.phrases, heap.HEAP_ITEM),
        np.empty(room.phrase_length, np.int32),
        np.zeros(1, _COUNTS),
    )


@inner
def collect_options(options: Options, sentence: SentenceIds, width: int) -> None:
    """Fill `offers` for every span up to `width` words wide."""
    used = options.counts[0]
    fullness = max(used.phrases / len(options.phrases), used.words / len(options.words))
    if used.phrases == 0 or fullness > _FULLEST:
        _start_afresh(options)
    for start in range(sentence.length):
        trie_node, free = ROOT, True
        for end in range(start + 1, min(start + width, sentence.length) + 1):
            word = sentence.words[end - 1]
            if trie_node != NO_NODE:
                trie_node = next_node(options.table, trie_node, word.source_id)
            free = free and word.forced == FREE
            offer = options.offers[start, end - start]
            offer.first = used.phrases
            if not free:
                _add_constrained(options, sentence, trie_node, start, end)
            elif end == start + 1 and word.copy_id >= 0:
                options.target[0] = word.copy_id
                _add_phrase(options, COPIED, UNKNOWN_WORD_PENALTY, options.target[:1])
            elif trie_node != NO_NODE:
                cached = options.cache[slot_of(mix(0, trie_node), options.cache)]
                if cached.trie_node == trie_node:
                    offer.first, offer.end = cached.first, cached.end
                    continue
                _add_best_entries(options, sentence, trie_node, start, end)
                cached.trie_node, cached.first, cached.end = trie_node, offer.first, used.phrases
            offer.end = used.phrases


@inner
def _start_afresh(options: Options) -> None:
    for slot in range(len(options.cache)):
        options.cache[slot].trie_node = NO_NODE
    options.counts[0].phrases = options.counts[0].words = 0
    for _ in (BEGIN, END):
        _add_phrase(options, MARKER, 0.0, options.target[:0])
    begin_sentence(options.lm, options.states[BEGIN])
    options.target[0] = options.end_id
    options.phrases[END].lm = score_words(options.lm, options.target, 1, options.states[END])
    options.phrases[BEGIN].score = 0.0
    options.phrases[END].score = options.weights.lm * options.phrases[END].lm


@inlined
def _add_constrained(
    options: Options, sentence: SentenceIds, trie_node: int, start: int, end: int
) -> None:
    """Add what agrees with the forced spans that `start:end` touches."""
    first, last = sentence.words[start].forced, sentence.words[end - 1].forced
    if first != FREE and sentence.forced[first].start < start:
        return
    if last != FREE and sentence.forced[last].end > end:
        return
    if trie_node != NO_NODE:
        _add_best_entries(options, sentence, trie_node, start, end)
    if first == last != FREE:
        _add_phrase(options, FORCED, 0.0, _forced_target(sentence, first))


@inner
def _add_best_entries(
    options: Options, sentence: SentenceIds, trie_node: int, start: int, end: int
) -> None:
    """Add the `table_limit` entries that rank highest, best first."""
    table, worst_first, kept = options.table, options.worst_first, 0
    for entry in range(table.entry_starts[trie_node], table.entry_starts[trie_node + 1]):
        score, full = _table_score(options, entry), 0 < options.table_limit == kept
        if options.ranks_by_estimate:
            score = _estimate(options, entry, score)
        if full and score <= -worst_first[0].score:
            continue
        if len(sentence.forced) and not _obeys_forced(
            sentence, start, end, _entry_target(table, entry)
        ):
            continue
        if full:
            heap.pop(worst_first, kept)
            kept -= 1
        elif kept == len(worst_first):
            raise CapacityExceeded("phrases")
        heap.push(worst_first, kept, -score, entry)
        kept += 1
    for size in range(kept, 0, -1):
        worst_first[size - 1].item = heap.pop(worst_first, size)
    for rank in range(kept):
        entry = worst_first[rank].item
        _add_phrase(options, entry, _table_score(options, entry), _entry_target(table, entry))


@inlined
def _table_score(options: Options, entry: int) -> float:
    score = 0.0
    for column, weight in enumerate(options.weights.translation):
        score += weight * options.table.scores[entry, column]
    return score


@inner
def _estimate(options: Options, entry: int, table_score: float) -> float:
    """An entry's whole score out of context, found by adding it and taking it back."""
    _add_phrase(options, entry, table_score, _entry_target(options.table, entry))
    used = options.counts[0]
    used.phrases -= 1
    used.words = options.phrases[used.phrases].word_start
    return options.phrases[used.phrases].score


@inner
def _obeys_forced(sentence: SentenceIds, start: int, end: int, target: np.ndarray) -> bool:
    """Whether `target` holds each forced translation in `start:end` once, in words of its own."""
    claimed = 0  # A bit for each word of the target.
    for position in range(start, end):
        index = sentence.words[position].forced
        if index == FREE or sentence.forced[index].start != position:
            continue
        wanted, found = _forced_target(sentence, index), 0
        for offset in range(len(target) - len(wanted) + 1):
            same = 0
            while same < len(wanted) and target[offset + same] == wanted[same]:
                same += 1
            if same == len(wanted):
                bits = ((1 << same) - 1) << offset
                found += 2 if claimed & bits else 1
                claimed |= bits
        if found != 1 or len(wanted) == 0 or len(target) > 62:
            return False
    return True


@inner
def _add_phrase(options: Options, entry: int, score: float, target: np.ndarray) -> None:
    """Store a phrase, adding the language model and the penalties to `score`."""
    used, length, weights = options.counts[0], len(target), options.weights
    if used.phrases == len(options.phrases):
        raise CapacityExceeded("phrases")
    if used.words + length > len(options.words):
        raise CapacityExceeded("phrase_words")
    if length > len(options.target):
        raise CapacityExceeded("phrase_length")
    for position in range(length):
        options.words[used.words + position] = target[position]
        options.target[position] = options.lm_ids[target[position]]
    phrase = options.phrases[used.phrases]
    phrase.entry, phrase.word_start, phrase.word_end = entry, used.words, used.words + length
    phrase.lm = score_words(options.lm, options.target, length, options.states[used.phrases])
    penalties = weights.phrase_penalty - weights.word_penalty * length
    phrase.score = score + penalties + weights.lm * phrase.lm
    hash_words(target_of(options, used.phrases), options.strings[used.phrases])
    used.phrases += 1
    used.words += length


@slicing
def target_of(options: Options, phrase: int) -> np.ndarray:
    return options.words[options.phrases[phrase].word_start : options.phrases[phrase].word_end]


@slicing
def _entry_target(table: TableArrays, entry: int) -> np.ndarray:
    return table.target_words[table.target_starts[entry] : table.target_starts[entry + 1]]


@slicing
def _forced_target(sentence: SentenceIds, index: int) -> np.ndarray:
    forced = sentence.forced[index]
    return sentence.forced_words[forced.target_start : forced.target_end]
