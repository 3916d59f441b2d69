"""The translations on offer for each span of a sentence, scored alone and ranked.

A source phrase's ranked translations are kept from sentence to sentence, since the commonest
phrases have thousands to rank.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.hashing import mix, slot_of
from btgdecoder.kernels import OutOfRoom, inlined, inner, slicing
from btgdecoder.lm.model import LanguageModel, Tables
from btgdecoder.lm.state import STATE, begin_sentence, score_words
from btgdecoder.phrases.table import TableArrays, next_node
from btgdecoder.search import heap
from btgdecoder.search.kbest import STRING, hash_words
from btgdecoder.search.room import Room
from btgdecoder.search.sentence import FREE, Sentence

UNKNOWN_WORD_PENALTY = -100.0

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
# A range of `ranked`.
_OFFER = np.dtype([("first", np.int32), ("count", np.int32)])
_CACHED = np.dtype([("trie_node", np.int64), ("first", np.int32), ("count", np.int32)])
_COUNTS = np.dtype([(name, np.int64) for name in ("phrases", "words", "ranked")])


class PhraseWeights(NamedTuple):
    lm: float
    translation: np.ndarray
    word_penalty: float
    phrase_penalty: float


class Options(NamedTuple):
    table: TableArrays
    table_limit: int
    weights: PhraseWeights
    lm: Tables
    lm_ids: np.ndarray  # By target word.
    end_id: int
    offers: np.ndarray  # By start and width.
    ranked: np.ndarray  # Phrases, best first within each offer.
    phrases: np.ndarray
    states: np.ndarray  # By phrase.
    strings: np.ndarray  # By phrase.
    words: np.ndarray
    cache: np.ndarray
    worst_first: np.ndarray  # A heap, used in ranking.
    lm_words: np.ndarray
    counts: np.ndarray


def make_options(
    table: TableArrays,
    table_limit: int,
    weights: PhraseWeights,
    lm: LanguageModel,
    lm_ids: np.ndarray,
    room: Room,
) -> Options:
    return Options(
        table,
        table_limit,
        weights,
        lm.tables,
        np.pad(lm_ids, (0, room.words)),
        int(lm.end_id),
        np.empty((room.words, room.width + 1), _OFFER),
        np.empty(room.phrases, np.int32),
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
def collect_options(options: Options, sentence: Sentence, width: int) -> None:
    """Fill `offers` for every span up to `width` words wide."""
    used = options.counts[0]
    crowded = 2 * used.phrases > len(options.phrases) or 2 * used.words > len(options.words)
    if crowded or used.phrases == 0:
        _start_afresh(options)
    for start in range(sentence.length):
        trie_node, free = 0, True
        for end in range(start + 1, min(start + width, sentence.length) + 1):
            word = sentence.words[end - 1]
            if trie_node >= 0:
                trie_node = next_node(options.table, trie_node, word.source_id)
            free = free and word.forced == FREE
            offer = options.offers[start, end - start]
            offer.first, offer.count = used.ranked, 0
            if not free:
                offer.count = _offer_constrained(options, sentence, trie_node, start, end)
            elif end == start + 1 and word.copy_id >= 0:
                offer.count = _offer_copy(options, word.copy_id)
            elif trie_node >= 0:
                cached = options.cache[slot_of(mix(0, trie_node), options.cache)]
                if cached.trie_node != trie_node:
                    cached.trie_node, cached.first = trie_node, used.ranked
                    kept = _keep_best_entries(options, sentence, trie_node, start, end)
                    cached.count = _rank(options, kept)
                offer.first, offer.count = cached.first, cached.count


@inner
def _start_afresh(options: Options) -> None:
    for slot in range(len(options.cache)):
        options.cache[slot].trie_node = -1
    for marker in (BEGIN, END):
        phrase = options.phrases[marker]
        phrase.entry, phrase.lm, phrase.word_start, phrase.word_end = MARKER, 0.0, 0, 0
        hash_words(options.words[:0], options.strings[marker])
    begin_sentence(options.lm, options.states[BEGIN])
    options.lm_words[0] = options.end_id
    options.phrases[END].lm = score_words(options.lm, options.lm_words, 1, options.states[END])
    options.phrases[BEGIN].score = 0.0
    options.phrases[END].score = options.weights.lm * options.phrases[END].lm
    options.counts[0].phrases = 2
    options.counts[0].ranked = options.counts[0].words = 0


@inlined
def _offer_copy(options: Options, word: int) -> int:
    phrase = _new_phrase(options)
    start = _reserve_words(options, 1)
    options.words[start] = word
    _score_phrase(options, phrase, COPIED, UNKNOWN_WORD_PENALTY, start, start + 1)
    heap.push(options.worst_first, 0, 0.0, phrase)
    return _rank(options, 1)


@inlined
def _offer_constrained(
    options: Options, sentence: Sentence, trie_node: int, start: int, end: int
) -> int:
    """Offer what agrees with the forced spans that `start:end` touches."""
    first, last = sentence.words[start].forced, sentence.words[end - 1].forced
    if first != FREE and sentence.forced[first].start < start:
        return 0
    if last != FREE and sentence.forced[last].end > end:
        return 0
    kept = _keep_best_entries(options, sentence, trie_node, start, end) if trie_node >= 0 else 0
    if first == last != FREE:
        forced, phrase = sentence.forced[first], _new_phrase(options)
        length = forced.target_end - forced.target_start
        stored = _reserve_words(options, length)
        for position in range(length):
            options.words[stored + position] = sentence.forced_words[forced.target_start + position]
        _score_phrase(options, phrase, FORCED, 0.0, stored, stored + length)
        heap.push(options.worst_first, kept, -options.phrases[phrase].score, phrase)
        kept += 1
    return _rank(options, kept)


@inner
def _keep_best_entries(
    options: Options, sentence: Sentence, trie_node: int, start: int, end: int
) -> int:
    """Put the best `table_limit` entries in the `worst_first` heap, and return how many."""
    table, weights, worst_first = options.table, options.weights, options.worst_first
    kept, spare = 0, -1
    for entry in range(table.entry_starts[trie_node], table.entry_starts[trie_node + 1]):
        target = table.target_words[table.target_starts[entry] : table.target_starts[entry + 1]]
        score = 0.0
        for column in range(len(weights.translation)):
            score += weights.translation[column] * table.scores[entry, column]
        full = 0 < options.table_limit == kept
        # The language model can only lower a score, so most entries lose without asking it.
        bound = score + weights.phrase_penalty - weights.word_penalty * len(target)
        if full and weights.lm >= 0 and bound <= -worst_first[0].score:
            continue
        if len(sentence.forced) and not _obeys_forced(sentence, start, end, target):
            continue
        phrase = _new_phrase(options) if spare < 0 else spare
        stored = _reserve_words(options, len(target))
        for position in range(len(target)):
            options.words[stored + position] = target[position]
        _score_phrase(options, phrase, entry, score, stored, stored + len(target))
        if full:
            if options.phrases[phrase].score <= -worst_first[0].score:
                options.counts[0].words, spare = stored, phrase
                continue
            spare = heap.pop(worst_first, kept)
            kept -= 1
        heap.push(worst_first, kept, -options.phrases[phrase].score, phrase)
        kept += 1
    return kept


@inner
def _obeys_forced(sentence: Sentence, start: int, end: int, target: np.ndarray) -> bool:
    """Whether `target` holds each forced translation in `start:end` once, in words of its own."""
    claimed = 0  # A bit for each word of the target.
    for position in range(start, end):
        index = sentence.words[position].forced
        if index == FREE or sentence.forced[index].start != position:
            continue
        forced = sentence.forced[index]
        wanted = sentence.forced_words[forced.target_start : forced.target_end]
        found = 0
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
def _score_phrase(
    options: Options, index: int, entry: int, score: float, word_start: int, word_end: int
) -> None:
    """Make a phrase of stored words, adding the language model and the penalties to `score`."""
    length, weights = word_end - word_start, options.weights
    if length > len(options.lm_words):
        raise OutOfRoom("phrase_length")
    for position in range(length):
        options.lm_words[position] = options.lm_ids[options.words[word_start + position]]
    phrase = options.phrases[index]
    phrase.entry, phrase.word_start, phrase.word_end = entry, word_start, word_end
    phrase.lm = score_words(options.lm, options.lm_words, length, options.states[index])
    penalties = weights.phrase_penalty - weights.word_penalty * length
    phrase.score = score + penalties + weights.lm * phrase.lm


@inner
def _rank(options: Options, kept: int) -> int:
    """Empty the `worst_first` heap onto the end of `ranked`."""
    first = options.counts[0].ranked
    for size in range(kept, 0, -1):
        index = heap.pop(options.worst_first, size)
        options.ranked[first + size - 1] = index
        hash_words(target_of(options, index), options.strings[index])
    options.counts[0].ranked += kept
    return kept


@slicing
def target_of(options: Options, phrase: int) -> np.ndarray:
    return options.words[options.phrases[phrase].word_start : options.phrases[phrase].word_end]


@inlined
def _new_phrase(options: Options) -> int:
    index = options.counts[0].phrases
    if index == len(options.phrases):
        raise OutOfRoom("phrases")
    options.counts[0].phrases += 1
    return index


@inlined
def _reserve_words(options: Options, count: int) -> int:
    start = options.counts[0].words
    if start + count > len(options.words):
        raise OutOfRoom("phrase_words")
    options.counts[0].words += count
    return start
