"""The true features and the words of the derivations that a search found.

A search carries one number a hypothesis. Each derivation that is printed is scored afresh, sharing
the work on the parts that derivations share. Here is what both searches' replays have in common.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.kernels import CapacityExceeded, inlined, inner, slicing
from btgdecoder.search.forest import NONE, Forest
from btgdecoder.search.kbest import KBest
from btgdecoder.search.options import COPIED, MARKER, UNKNOWN_WORD_PENALTY, Options, target_of

END_OF_LINE = -1

# One rule of a derivation: a phrase if `first` is NONE, or else a join of two earlier steps.
STEP = np.dtype(
    [
        ("entry", np.int64),  # As in a PHRASE.
        ("label", np.int32),  # As on an edge.
        ("first", np.int32),
        ("second", np.int32),
        ("start", np.int32),
        ("end", np.int32),
        ("length", np.int32),  # In target words.
        ("block", np.int32),  # Its row in a BTG reordering model.
    ],
    align=True,
)
_COUNTS = np.dtype([(name, np.int64) for name in ("steps", "roots", "words")])


class Replay(NamedTuple):
    step_of: np.ndarray  # By derivation: NONE unless a translation uses it.
    derivations: np.ndarray  # By step.
    steps: np.ndarray
    # By step, summed over all below it: the weights' features, then the unknown-word penalty.
    features: np.ndarray
    roots: np.ndarray  # The last step of each translation.
    words: np.ndarray  # Of all the translations, each followed by END_OF_LINE.
    counts: np.ndarray


def make_replay(feature_count: int, room: Capacity) -> Replay:
    return Replay(
        np.empty(room.derivations, np.int32),
        np.empty(room.derivations, np.int32),
        np.empty(room.derivations, STEP),
        np.empty((room.derivations, feature_count + 1)),
        np.empty(room.derivations, np.int32),
        np.empty(room.output_words, np.int32),
        np.zeros(1, _COUNTS),
    )


@inner
def list_steps(replay: Replay, kbest: KBest, forest: Forest, options: Options, best: int) -> None:
    """Lay out `best` and the derivations listed after it, children first, and write their words."""
    counts = replay.counts[0]
    counts.steps = counts.roots = counts.words = 0
    _mark_used(replay, kbest, best)
    for index in kbest.accepted[: kbest.counts[0].accepted]:
        if replay.step_of[index] != NONE:
            replay.step_of[index], replay.derivations[counts.steps] = counts.steps, index
            _add_step(replay, forest, options, kbest.derivations[index])
    while best != NONE:
        replay.roots[counts.roots] = replay.step_of[best]
        _write_words(replay, options, replay.step_of[best], kbest.stack)
        counts.roots += 1
        best = kbest.derivations[best].next


@inner
def start_features(replay: Replay, options: Options, index: int, lm: float) -> None:
    """Give a step its children's features, or its phrase's: all but its own reordering scores."""
    step, features = replay.steps[index], replay.features[index]
    for column in range(len(features)):
        features[column] = 0.0
        if step.first != NONE:
            features[column] += replay.features[step.first, column]
            features[column] += replay.features[step.second, column]
    features[0] += lm
    if step.first != NONE or step.entry == MARKER:
        return
    scores = len(options.weights.translation)
    if step.entry >= 0:
        for column in range(scores):
            features[1 + column] = options.table.scores[step.entry, column]
    features[1 + scores] -= step.length
    features[2 + scores] += 1
    if step.entry == COPIED:
        features[len(features) - 1] = UNKNOWN_WORD_PENALTY


@slicing
def reordering_features(replay: Replay, options: Options, index: int) -> np.ndarray:
    return replay.features[index][3 + len(options.weights.translation) :]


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
def _add_step(replay: Replay, forest: Forest, options: Options, derivation: np.record) -> None:
    step = replay.steps[replay.counts[0].steps]
    replay.counts[0].steps += 1
    step.label = forest.edges[derivation.edge].label
    if derivation.first == NONE:
        step.first = step.second = NONE
        step.entry = options.phrases[step.label].entry
        step.length = len(target_of(options, step.label))
    else:
        step.first = replay.step_of[derivation.first]
        step.second = replay.step_of[derivation.second]
        step.length = replay.steps[step.first].length + replay.steps[step.second].length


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
