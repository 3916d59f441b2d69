"""Collecting a sentence's options, from the table and from anywhere else, and ranking them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.options import (
    BEGIN,
    COPIED,
    END,
    FIRST_OPTION,
    FORCED,
    OPTION,
    OPTION_RANGE,
    PROPOSED,
    Options,
    target_of,
)
from btgdecoder.features.penalties import COPYING_PENALTY
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.kernels.instructions import prefetch
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.phrases.table import NO_NODE, ROOT, expect_node, next_node
from btgdecoder.search.phrases import (
    PASSING,
    PhraseStore,
    add_best_entries,
    add_phrase,
    best_phrases,
    expect_phrases,
    start_sentence,
)
from btgdecoder.search.sentence import FREE, SentenceIds, cuts_forced, given_target, obeys_forced


class Collector(NamedTuple):
    store: PhraseStore
    options: Options
    copied: np.ndarray  # One word.
    trie_nodes: np.ndarray  # By start and width.


def make_collector(
    store: PhraseStore, columns: np.ndarray, weights: np.ndarray, capacity: Capacity
) -> Collector:
    options = Options(
        np.empty(capacity.options + 1, OPTION),  # The last is for sorting.
        np.zeros(1, np.int64),
        np.empty((capacity.words, capacity.width + 1), OPTION_RANGE),
        store.words,
        np.empty_like(store.words),
        np.zeros((len(columns), capacity.options)),
        columns,
        weights[columns],
    )
    trie_nodes = np.full(options.ranges.shape, ROOT, np.int64)
    return Collector(store, options, np.empty(1, np.int32), trie_nodes)


@inner
def collect_options(collector: Collector, whole_sentence: SentenceIds, width: int) -> None:
    """List the options of every span up to `width` words wide."""
    store, options, sentence = collector.store, collector.options, by_reference(whole_sentence)
    start_sentence(store)
    _walk_trie(collector, sentence, width)
    options.size[0] = proposal = 0
    _add_options(collector, sentence, BEGIN, BEGIN + 1, 0, 0)
    _add_options(collector, sentence, END, END + 1, sentence.length, sentence.length)
    for start in range(sentence.length):
        trie_node, free = ROOT, True
        for end in range(start + 1, min(start + width, sentence.length) + 1):
            word, own = sentence.words[end - 1], options.ranges[start, end - start]
            if trie_node != NO_NODE:
                trie_node = collector.trie_nodes[start, end - start]
            free, own.first = free and word.forced == FREE, options.size[0]
            if not free:
                _add_constrained(collector, sentence, trie_node, start, end)
            elif end == start + 1 and word.copy_id >= 0:
                collector.copied[0] = word.copy_id
                phrase = add_phrase(store, PASSING, COPIED, COPYING_PENALTY, collector.copied)
                _add_options(collector, sentence, phrase, phrase + 1, start, end)
            elif trie_node != NO_NODE:
                first, last = best_phrases(store, sentence, trie_node)
                _add_options(collector, sentence, first, last, start, end)
            while proposal < len(sentence.proposed) and _is_for(sentence, proposal, start, end):
                _add_proposal(collector, sentence, proposal, own.first)
                proposal += 1
            own.end = options.size[0]


@inner
def _walk_trie(collector: Collector, sentence: SentenceIds, widest: int) -> None:
    """From all starts in step, so that their waits for memory overlap."""
    table, nodes = collector.store.table, collector.trie_nodes
    for width in range(1, widest + 1):
        goes_on = False
        for start in range(sentence.length - width + 1):
            node = nodes[start, width - 1]
            if node != NO_NODE:
                node = next_node(table, node, sentence.words[start + width - 1].source_id)
            if node != NO_NODE:
                goes_on = True
                prefetch(table.child_starts, node)
                prefetch(table.entry_starts, node)
                expect_phrases(collector.store, node)
            nodes[start, width] = node
        if not goes_on:
            return
        for start in range(sentence.length - width + 1):
            if nodes[start, width] != NO_NODE:
                expect_node(table, nodes[start, width])


@inner
def add_scores(options: Options) -> None:
    """Give each option its weighted values, once the scorers have written them."""
    for row in range(FIRST_OPTION, options.size[0]):
        total, option = 0.0, options.rows[row]
        for column, weight in enumerate(options.weights):
            total += weight * options.values[column, row]
        option.score = option.estimate = option.score + total


@inner
def rank_options(options: Options) -> None:
    """Put each span's best estimate first. By insertion, as they come nearly in order."""
    rows, spare = options.rows, len(options.rows) - 1
    for row in range(FIRST_OPTION + 1, options.size[0]):
        option, hole = rows[row], row
        first = options.ranges[option.start, option.end - option.start].first
        if row > first and rows[row - 1].estimate < option.estimate:
            rows[spare] = rows[row]
            while hole > first and rows[hole - 1].estimate < rows[spare].estimate:
                rows[hole] = rows[hole - 1]
                hole -= 1
            rows[hole] = rows[spare]


@inner
def _add_constrained(
    collector: Collector, sentence: SentenceIds, trie_node: int, start: int, end: int
) -> None:
    """Add what agrees with the forced spans that `start:end` touches."""
    store, forced = collector.store, sentence.words[start].forced
    if cuts_forced(sentence, start, end):
        return
    if trie_node != NO_NODE:
        first, last = add_best_entries(store, PASSING, sentence, trie_node, start, end)
        _add_options(collector, sentence, first, last, start, end)
    if forced == sentence.words[end - 1].forced != FREE:
        target = given_target(sentence, sentence.forced[forced])
        phrase = add_phrase(store, PASSING, FORCED, 0.0, target)
        _add_options(collector, sentence, phrase, phrase + 1, start, end)


@inlined
def _is_for(sentence: SentenceIds, proposal: int, start: int, end: int) -> bool:
    return sentence.proposed[proposal].start == start and sentence.proposed[proposal].end == end


@inner
def _add_proposal(collector: Collector, sentence: SentenceIds, index: int, first_row: int) -> None:
    """Give a proposal's values to the options that equal it, or else to a new one."""
    options, proposal, is_new = collector.options, sentence.proposed[index], True
    start, end, target = proposal.start, proposal.end, given_target(sentence, proposal)
    if cuts_forced(sentence, start, end) or not obeys_forced(sentence, start, end, target):
        return
    for row in range(first_row, options.size[0]):
        if options.rows[row].entry != COPIED and _are_equal(target_of(options, row), target):
            _add_values(options, row, sentence.proposed_values[index, 0])
            is_new = False
    if is_new:
        phrase = add_phrase(collector.store, PASSING, PROPOSED - index, 0.0, target)
        _add_options(collector, sentence, phrase, phrase + 1, start, end)
        _add_values(options, options.size[0] - 1, sentence.proposed_values[index, 1])
        first = collector.store.phrases[phrase].word_start
        for offset in range(len(target)):
            options.places[first + offset] = sentence.proposed_places[
                proposal.target_start + offset
            ]


@inlined
def _are_equal(words: np.ndarray, others: np.ndarray) -> bool:
    same = 0
    while same < min(len(words), len(others)) and words[same] == others[same]:
        same += 1
    return same == len(words) == len(others)


@inlined
def _add_values(options: Options, row: int, values: np.ndarray) -> None:
    for column in range(len(values)):
        options.values[column, row] += values[column]


@inner
def _add_options(
    collector: Collector, sentence: SentenceIds, first: int, last: int, start: int, end: int
) -> None:
    """Place the phrases from `first` up to `last` at a span."""
    options = collector.options
    if options.size[0] + last - first >= len(options.rows):
        raise CapacityExceeded("options")
    for index in range(first, last):
        row, phrase = options.size[0], collector.store.phrases[index]
        option = options.rows[row]
        option.score, option.entry, option.phrase, option.row = (
            phrase.score,
            phrase.entry,
            index,
            row,
        )
        option.word_start, option.word_end = phrase.word_start, phrase.word_end
        option.start, option.end = start, end
        for column in range(sentence.proposed_values.shape[2]):
            options.values[column, row] = 0.0
        options.size[0] += 1
