"""The true features and the words of the derivations that the search found.

The search carries one number a hypothesis, and lets a winner's vectors stand for those recombined
with it. Here each derivation is scored afresh, sharing the work on the parts that they share.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import OutOfRoom, inlined, inner
from btgdecoder.reordering import scoring
from btgdecoder.reordering.blocks import INVERTED
from btgdecoder.search.cube import Search
from btgdecoder.search.kbest import NONE, KBest
from btgdecoder.search.options import COPIED, MARKER, UNKNOWN_WORD_PENALTY, target_of
from btgdecoder.search.plan import BOUNDARY
from btgdecoder.search.room import Room

END_OF_LINE = -1

# One rule of a derivation: a phrase if `first` is NONE, or else a merge of two earlier steps.
STEP = np.dtype(
    [
        ("entry", np.int64),  # As in a PHRASE.
        ("label", np.int32),  # As on an edge.
        ("first", np.int32),
        ("second", np.int32),
        ("start", np.int32),
        ("end", np.int32),
        ("length", np.int32),  # In target words.
        ("block", np.int32),
    ],
    align=True,
)
_COUNTS = np.dtype([(name, np.int64) for name in ("steps", "roots", "words")])


class Replay(NamedTuple):
    step_of: np.ndarray  # By derivation: NONE unless a translation uses it.
    steps: np.ndarray
    # By step, summed over all below it: the weights' features, then the unknown-word penalty.
    features: np.ndarray
    roots: np.ndarray  # The last step of each translation.
    words: np.ndarray  # Of all the translations, each followed by END_OF_LINE.
    counts: np.ndarray


def make_replay(feature_count: int, room: Room) -> Replay:
    return Replay(
        np.empty(room.derivations, np.int32),
        np.empty(room.derivations, STEP),
        np.empty((room.derivations, feature_count + 1)),
        np.empty(room.derivations, np.int32),
        np.empty(room.output_words, np.int32),
        np.zeros(1, _COUNTS),
    )


@inner
def replay_derivations(replay: Replay, search: Search, kbest: KBest, best: int) -> None:
    """Replay `best` and those listed after it."""
    counts, accepted = replay.counts[0], kbest.accepted[: kbest.counts[0].accepted]
    counts.steps = counts.roots = counts.words = 0
    _mark_used(replay, kbest, best)
    for index in accepted:
        if replay.step_of[index] != NONE:
            replay.step_of[index] = counts.steps
            _replay_step(replay, search, kbest.derivations[index])
            counts.steps += 1
    while best != NONE:
        replay.roots[counts.roots] = replay.step_of[best]
        _write_words(replay, search, replay.step_of[best], kbest.stack)
        counts.roots += 1
        best = kbest.derivations[best].next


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
def _replay_step(replay: Replay, search: Search, derivation: np.record) -> None:
    edge, node = search.chart.forest.edges[derivation.edge], search.chart.nodes[derivation.node]
    step, features = replay.steps[replay.counts[0].steps], replay.features[replay.counts[0].steps]
    step.label, step.start, step.end = edge.label, node.start, node.end
    # The search already has the block of a node's best derivation, if it ever merged that node.
    step.block = node.block if derivation.rank == 0 else NONE
    if derivation.first == NONE:
        step.first = step.second = NONE
        _replay_phrase(search, step, features)
    else:
        step.first = replay.step_of[derivation.first]
        step.second = replay.step_of[derivation.second]
        _replay_merge(replay, search.scorer, step, features)
    features[0] += edge.lm


@inner
def _replay_phrase(search: Search, step: np.record, features: np.ndarray) -> None:
    options = search.options
    target, scores = target_of(options, step.label), len(options.weights.translation)
    step.entry, step.length = options.phrases[step.label].entry, len(target)
    for column in range(len(features)):
        features[column] = 0.0
    if step.entry == MARKER:
        return
    if step.entry >= 0:
        for column in range(scores):
            features[1 + column] = options.table.scores[step.entry, column]
    features[1 + scores] -= len(target)
    features[2 + scores] += 1
    if step.entry == COPIED:
        features[len(features) - 1] = UNKNOWN_WORD_PENALTY
    reordering = features[3 + scores :]
    scoring.add_phrase_features(search.scorer, step.start, step.end, target, reordering)
    if step.block == NONE and scoring.reads_blocks(search.scorer):
        step.block = scoring.start_block(search.scorer, step.start, step.end, target)


@inner
def _replay_merge(
    replay: Replay, scorer: scoring.Scorer, step: np.record, features: np.ndarray
) -> None:
    first, second = replay.steps[step.first], replay.steps[step.second]
    step.length = first.length + second.length
    for column in range(len(features)):
        features[column] = (
            replay.features[step.first, column] + replay.features[step.second, column]
        )
    if step.label == BOUNDARY:
        step.block = second.block
        return
    left, right = (second, first) if step.label == INVERTED else (first, second)
    reordering = features[len(features) - 1 - len(scorer.weights) :]
    scoring.add_span_features(scorer, left.start, left.end, right.end, step.label, reordering)
    if scoring.reads_blocks(scorer):
        scoring.add_pair_features(scorer, left.block, right.block, step.label, reordering)
        if step.block == NONE:
            step.block = scoring.compose(scorer, left.block, right.block, step.label)


@inner
def _write_words(replay: Replay, search: Search, root: int, stack: np.ndarray) -> None:
    position = replay.counts[0].words
    if position + replay.steps[root].length >= len(replay.words):
        raise OutOfRoom("output_words")
    stack[0], size = root, 1
    while size:
        size -= 1
        step = replay.steps[stack[size]]
        if step.first == NONE:
            for word in target_of(search.options, step.label):
                replay.words[position] = word
                position += 1
        else:
            stack[size], stack[size + 1] = step.second, step.first
            size += 2
    replay.words[position] = END_OF_LINE
    replay.counts[0].words = position + 1
