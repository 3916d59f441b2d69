"""The search's store of target phrases, each scored alone.

A source phrase's best translations are kept from sentence to sentence, since the commonest
phrases have thousands to rank. Phrases that serve one sentence lie apart, and push none out.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.options import BEGIN, END, MARKER
from btgdecoder.kernels import CapacityExceeded, inlined, inner, slicing
from btgdecoder.kernels.hashing import mix, slot_of
from btgdecoder.kernels.instructions import prefetch
from btgdecoder.phrases.table import NO_NODE, TableArrays
from btgdecoder.search import heap, ngrams
from btgdecoder.search.kbest import STRING, hash_words
from btgdecoder.search.sentence import SentenceIds, obeys_forced
from btgdecoder.search.settings import SearchSettings

LASTING, PASSING = 0, 1  # The two regions.
_FULLEST = 0.85  # Leaves room for a sentence's own phrases.
_WORDS_A_PHRASE = 4

PHRASE = np.dtype(
    [("score", np.float64), ("entry", np.int64), ("word_start", np.int32), ("word_end", np.int32)]
)
_CACHED = np.dtype([("trie_node", np.int64), ("first", np.int32), ("end", np.int32)])
_REGION = np.dtype([(name, np.int64) for name in ("phrases", "words", "phrase_end", "word_end")])


class PhraseWeights(NamedTuple):
    table: np.ndarray
    word_penalty: float
    phrase_penalty: float


class PhraseStore(NamedTuple):
    table: TableArrays
    table_limit: int
    ranks_by_estimate: bool
    weights: PhraseWeights
    lms: ngrams.LanguageModels
    phrases: np.ndarray
    states: np.ndarray  # By phrase, as are the next two.
    lm_scores: np.ndarray
    strings: np.ndarray
    words: np.ndarray
    cache: np.ndarray
    worst_first: np.ndarray  # A heap, used in ranking.
    regions: np.ndarray  # How far each is filled, and where it ends.


def make_store(
    table: TableArrays,
    settings: SearchSettings,
    weights: PhraseWeights,
    lms: ngrams.LanguageModels,
    capacity: Capacity,
) -> PhraseStore:
    phrases, words = capacity.all_phrases, _WORDS_A_PHRASE * capacity.all_phrases
    lasting = 0, 0, capacity.phrases, _WORDS_A_PHRASE * capacity.phrases
    return PhraseStore(
        table,
        settings.table_limit,
        settings.table_ranking == "estimate",
        weights,
        lms,
        np.empty(phrases, PHRASE),
        ngrams.make_states(lms, phrases),
        np.empty((phrases, len(lms.models))),
        np.empty(phrases, STRING),
        np.empty(words, np.int32),
        np.empty(capacity.phrases // 4, _CACHED),
        np.empty(capacity.phrases, heap.HEAP_ITEM),
        np.array([lasting, (0, 0, phrases, words)], _REGION),
    )


@inner
def start_sentence(store: PhraseStore) -> None:
    lasting, passing = store.regions[LASTING], store.regions[PASSING]
    passing.phrases, passing.words = lasting.phrase_end, lasting.word_end
    fullness = max(lasting.phrases / lasting.phrase_end, lasting.words / lasting.word_end)
    if lasting.phrases and fullness <= _FULLEST:
        return
    for slot in range(len(store.cache)):
        store.cache[slot].trie_node = NO_NODE
    lasting.phrases = lasting.words = 0
    for _ in (BEGIN, END):
        add_phrase(store, LASTING, MARKER, 0.0, store.words[:0])
    store.phrases[BEGIN].score = 0.0
    store.phrases[END].score = ngrams.score_markers(
        store.lms, store.states[BEGIN], store.states[END], store.lm_scores[END]
    )


@inlined
def expect_phrases(store: PhraseStore, trie_node: int) -> None:
    prefetch(store.cache, slot_of(mix(0, trie_node), store.cache))


@inlined
def best_phrases(store: PhraseStore, sentence: SentenceIds, trie_node: int) -> tuple[int, int]:
    """The range of a source phrase's translations, wherever it is unconstrained."""
    cached = store.cache[slot_of(mix(0, trie_node), store.cache)]
    if cached.trie_node != trie_node:
        first, end = add_best_entries(store, LASTING, sentence, trie_node, 0, 0)
        cached.trie_node, cached.first, cached.end = trie_node, first, end
    return int(cached.first), int(cached.end)


@inner
def add_best_entries(
    store: PhraseStore, region: int, sentence: SentenceIds, trie_node: int, start: int, end: int
) -> tuple[int, int]:
    """Add the `table_limit` best entries that obey what is forced in `start:end`, best first."""
    table, worst_first, kept = store.table, store.worst_first, 0
    for entry in range(table.entry_starts[trie_node], table.entry_starts[trie_node + 1]):
        score, full = _table_score(store, entry), 0 < store.table_limit == kept
        if store.ranks_by_estimate:
            score = _estimate(store, entry, score)
        if full and score <= -worst_first[0].score:
            continue
        if start < end and not obeys_forced(sentence, start, end, _entry_target(table, entry)):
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
    for rank in range(kept):  # So that their waits for memory overlap.
        prefetch(table.links, table.link_starts[worst_first[rank].item])
        ngrams.expect_phrase(store.lms, _entry_target(table, worst_first[rank].item))
    for rank in range(kept):
        entry = worst_first[rank].item
        add_phrase(store, region, entry, _table_score(store, entry), _entry_target(table, entry))
    return store.regions[region].phrases - kept, store.regions[region].phrases


@inner
def add_phrase(
    store: PhraseStore, region: int, entry: int, score: float, target: np.ndarray
) -> int:
    """Store a phrase, adding the language models and the penalties to `score`."""
    used, length, weights = store.regions[region], len(target), store.weights
    if used.phrases == used.phrase_end or used.words + length > used.word_end:
        if region == LASTING:
            raise CapacityExceeded("phrases")
        raise CapacityExceeded("options")
    if length > len(store.lms.target):
        raise CapacityExceeded("phrase_length")
    for position in range(length):
        store.words[used.words + position] = target[position]
    index, phrase = used.phrases, store.phrases[used.phrases]
    phrase.entry, phrase.word_start, phrase.word_end = entry, used.words, used.words + length
    lm = ngrams.score_phrase(store.lms, target, store.states[index], store.lm_scores[index])
    phrase.score = score + (weights.phrase_penalty - weights.word_penalty * length) + lm
    hash_words(target, store.strings[index])
    used.phrases += 1
    used.words += length
    return index


@inlined
def _table_score(store: PhraseStore, entry: int) -> float:
    score = 0.0
    for column, weight in enumerate(store.weights.table):
        score += weight * store.table.scores[entry, column]
    return score


@inner
def _estimate(store: PhraseStore, entry: int, table_score: float) -> float:
    """An entry's whole score out of context, found by adding it and taking it back."""
    index = add_phrase(store, PASSING, entry, table_score, _entry_target(store.table, entry))
    store.regions[PASSING].phrases = index
    store.regions[PASSING].words = store.phrases[index].word_start
    return store.phrases[index].score


@slicing
def _entry_target(table: TableArrays, entry: int) -> np.ndarray:
    return table.target_words[table.target_starts[entry] : table.target_starts[entry + 1]]
