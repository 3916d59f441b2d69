"""The true features and the words of the derivations that a search found.

A search carries one number a hypothesis. Each derivation that is printed is scored afresh, sharing
the work on the parts that derivations share. Here is what both searches' replays have in common.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.options import COPIED, MARKER, Options, target_of
from btgdecoder.features.penalties import COPYING_PENALTY
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.search.forest import NONE, Forest
from btgdecoder.search.kbest import KBest
from btgdecoder.search.phrases import PhraseStore

END_OF_LINE = -1

# One rule of a derivation: a phrase if `first` is NONE, or else a join of two earlier steps.
STEP = np.dtype(
    [
        ("entry", np.int64),  # As in an OPTION.
        ("label", np.int32),  # As on an edge.
        ("first", np.int32),
        ("second", np.int32),
        ("start", np.int32),
        ("end", np.int32),
        ("length", np.int32),  # In target words.
        ("block", np.int32),  # Its row in a BTG reordering model.
        ("link_start", np.int32),  # Of a table entry's alignment.
        ("link_end", np.int32),
    ],
    align=True,
)
_COUNTS = np.dtype([(name, np.int64) for name in ("steps", "roots", "words", "links")])


class Columns(NamedTuple):
    """Where the features that every system has lie in a row."""

    table: np.ndarray
    word_penalty: int
    phrase_penalty: int
    unknown_word_penalty: int  # The last.


class Replay(NamedTuple):
    step_of: np.ndarray  # By derivation: NONE unless a translation uses it.
    derivations: np.ndarray  # By step.
    steps: np.ndarray
    columns: Columns
    features: np.ndarray  # By step, summed over all below it.
    roots: np.ndarray  # The last step of each translation.
    words: np.ndarray  # Of all the translations, each followed by END_OF_LINE.
    links: np.ndarray  # Copied, so that a result never reads the table again.
    counts: np.ndarray


def make_replay(columns: Columns, capacity: Capacity) -> Replay:
    return Replay(
        np.empty(capacity.derivations, np.int32),
        np.empty(capacity.derivations, np.int32),
        np.empty(capacity.derivations, STEP),
        columns,
        np.empty((capacity.derivations, columns.unknown_word_penalty + 1)),
        np.empty(capacity.derivations, np.int32),
        np.empty(capacity.output_words, np.int32),
        np.empty(capacity.output_words, np.uint16),
        np.zeros(1, _COUNTS),
    )


@inner
def list_steps(
    replay: Replay, kbest: KBest, forest: Forest, store: PhraseStore, options: Options, best: int
) -> None:
    """Lay out `best` and the derivations listed after it, children first, and write their words."""
    counts = replay.counts[0]
    counts.steps = counts.roots = counts.words = counts.links = 0
    _mark_used(replay, kbest, best)
    for index in kbest.accepted[: kbest.counts[0].accepted]:
        if replay.step_of[index] != NONE:
            replay.step_of[index], replay.derivations[counts.steps] = counts.steps, index
            _add_step(replay, forest, store, options, kbest.derivations[index])
    while best != NONE:
        replay.roots[counts.roots] = replay.step_of[best]
        _write_words(replay, options, replay.step_of[best], kbest.stack)
        counts.roots += 1
        best = kbest.derivations[best].next


@inner
def start_features(replay: Replay, store: PhraseStore, options: Options, index: int) -> None:
    """Give a step its option's features, or else the sum of its children's."""
    step, features = replay.steps[index], replay.features[index]
    for column in range(len(features)):
        features[column] = 0.0
        if step.first != NONE:
            features[column] += replay.features[step.first, column]
            features[column] += replay.features[step.second, column]
    if step.first == NONE:
        add_option_features(replay.columns, store, options, step.label, features)


@inner
def add_option_features(
    columns: Columns, store: PhraseStore, options: Options, index: int, features: np.ndarray
) -> None:
    option = options.rows[index]
    for model in range(len(store.lms.models)):
        features[store.lms.models[model].column] += store.lm_scores[option.phrase, model]
    if option.entry == MARKER:
        return
    if option.entry >= 0:
        for own, column in enumerate(columns.table):
            features[column] += store.table.scores[option.entry, own]
    for own, column in enumerate(options.columns):
        features[column] += options.values[own, option.row]
    features[columns.word_penalty] -= option.word_end - option.word_start
    features[columns.phrase_penalty] += 1
    if option.entry == COPIED:
        features[columns.unknown_word_penalty] += COPYING_PENALTY


@inlined
def _mark_used(replay: Replay, kbest: KBest, best: int) -> None:
    count = kbest.counts[0].accepted
    for position in range(count):
        replay.step_of[kbest.accepted[position]] = NONE
    while best != NONE:
        replay.step_of[best] = 0
        best = kbest.derivations[best].next
    for position in range(count - 1, -1, -1):
        index = kbest.accepted[position]
        derivation = kbest.derivations[index]
        if replay.step_of[index] != NONE and derivation.first != NONE:
            replay.step_of[derivation.first] = replay.step_of[derivation.second] = 0


@inlined
def _add_step(
    replay: Replay, forest: Forest, store: PhraseStore, options: Options, derivation: np.record
) -> None:
    step = replay.steps[replay.counts[0].steps]
    replay.counts[0].steps += 1
    step.label = forest.edges[derivation.edge].label
    if derivation.first == NONE:
        step.first = step.second = NONE
        option = options.rows[step.label]
        step.entry, step.length = option.entry, option.word_end - option.word_start
        step.start, step.end = option.start, option.end
        if step.entry >= 0:
            _copy_links(replay, store, step)
    else:
        step.first = replay.step_of[derivation.first]
        step.second = replay.step_of[derivation.second]
        step.length = replay.steps[step.first].length + replay.steps[step.second].length


@inlined
def _copy_links(replay: Replay, store: PhraseStore, step: np.record) -> None:
    table, counts = store.table, replay.counts[0]
    links = table.links[table.link_starts[step.entry] : table.link_starts[step.entry + 1]]
    step.link_start, step.link_end = counts.links, counts.links + len(links)
    if step.link_end > len(replay.links):
        raise CapacityExceeded("output_words")
    for link in links:
        replay.links[counts.links] = link
        counts.links += 1


@inner
def _write_words(replay: Replay, options: Options, root: int, stack: np.ndarray) -> None:
    position = replay.counts[0].words
    if position + replay.steps[root].length >= len(replay.words):
        raise CapacityExceeded("output_words")
    stack[0], size = root, 1
    while size:
        size -= 1
        step = replay.steps[stack[size]]
        if step.first == NONE:
            for word in target_of(options, step.label):
                replay.words[position] = word
                position += 1
        else:
            stack[size], stack[size + 1] = step.second, step.first
            size += 2
    replay.words[position] = END_OF_LINE
    replay.counts[0].words = position + 1
