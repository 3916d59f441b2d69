"""The joint model in a search: the scores within each option, and those where two options meet."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from btgdecoder.features.layout import Feature
from btgdecoder.features.options import BEGIN, END, FIRST_OPTION, PROPOSED, Options, target_of
from btgdecoder.features.scorers import PhraseScorer
from btgdecoder.features.sentence import Scratch, Sentence
from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.hashing import mix, slot_of
from btgdecoder.kernels.instructions import prefetch
from btgdecoder.kernels.matmul import PANEL, aligned_zeros
from btgdecoder.kernels.pointers import pin
from btgdecoder.neural import joint
from btgdecoder.neural.heads import GAP_WIDTH, log_sigmoid
from btgdecoder.neural.joint import FERTILITIES, FERTILITY, NO_JUMP, STEP, WORD, JointNetwork
from btgdecoder.neural.reading import EncodedSentence, SentenceReader
from btgdecoder.phrases.compiling.storage import LINK_BASE, TableArrays
from btgdecoder.phrases.table import PhraseTable

ABSENT = NO_END = -1
USUAL_STEP = np.float32(-1)  # Stands for the step to an option's first word, until that is known.

# What an option shows its neighbours.
ENDS = np.dtype(
    [
        ("first_key", np.uint64),  # Options with equal keys score alike on that side.
        ("last_key", np.uint64),
        ("alone", np.float32),  # The score of its first word with no history.
        *((name, np.int32) for name in ("first_class", "first_position")),
        *((name, np.int32) for name in ("last", "before_last", "last_position")),
    ]
)
_CACHED = np.dtype([("key", np.uint64), ("score", np.float64)])
_CACHE_SIZE = 1 << 13


class Junctions(NamedTuple):
    network: JointNetwork
    positions: np.ndarray  # [as the position or as the last one, position + 1, unit]
    ends: np.ndarray  # By an option's `row`.
    cache: np.ndarray
    serial: np.ndarray  # Of the sentence, so that the cache need not be cleared.


class WeightedJunctions(NamedTuple):
    column: int  # Of the first score, or ABSENT.
    word_weight: float
    step_weight: float
    own: Junctions


class _Reading(NamedTuple):
    junctions: Junctions
    table: TableArrays
    copies: np.ndarray  # By position: the search's id for the same word in the target.
    fertilities: np.ndarray  # [position, fertility]
    links: np.ndarray  # Of the option in hand: by source word, their number,
    places: np.ndarray  # and by target word, its position.


class JointModel(PhraseScorer):
    def __init__(self, feature: Feature, reader: SentenceReader, table: PhraseTable) -> None:
        self.feature, self._reader, self._table = feature, reader, table
        self._network = JointNetwork(*(reader.parameters[name] for name in JointNetwork._fields))

    def score_phrases(self, sentence: Sentence, options: Options, out: np.ndarray) -> None:
        reading, ids = sentence.scratch.of(self._make_reading), self._table.target_ids
        copies = reading.fields.copies[: len(sentence.words)]
        copies[:] = ids.ids(sentence.words)
        if sentence.new_words:
            new = {word: len(ids) + index for index, word in enumerate(sentence.new_words)}
            copies[:] = list(map(new.get, sentence.words, copies.tolist()))
        _score_phrases(reading, sentence.once(self._reader.read), len(copies), options, out)

    def in_search(self, scratch: Scratch, column: int, weights: np.ndarray) -> WeightedJunctions:
        own = scratch.of(self._make_reading).fields.junctions
        return WeightedJunctions(column, weights[column + WORD], weights[column + STEP], own)

    def _make_reading(self, scratch: Scratch) -> Any:
        words, length = scratch.capacity.words, scratch.capacity.phrase_length
        junctions = _make_junctions(self._network, words, scratch.capacity.options, _CACHE_SIZE)
        by_word, by_place = np.zeros((2, max(words, length)), np.int32)
        fertilities = np.zeros((words, FERTILITIES), np.float32)
        copies = np.zeros(words, np.int32)
        return pin(_Reading(junctions, self._table.arrays, copies, fertilities, by_word, by_place))


def absent_junctions() -> WeightedJunctions:
    shapes = joint.parameter_shapes(0, 0, 0)
    network = JointNetwork(*(np.zeros(shapes[name], np.float32) for name in JointNetwork._fields))
    return WeightedJunctions(ABSENT, 0.0, 0.0, _make_junctions(network, 0, 0, 0))


def _make_junctions(network: JointNetwork, words: int, options: int, cached: int) -> Junctions:
    positions = aligned_zeros(2, words + 1, network.classes.shape[1])
    serial = np.zeros(1, np.uint64)
    return Junctions(network, positions, np.zeros(options, ENDS), np.zeros(cached, _CACHED), serial)


@inner
def junction_score(junctions: WeightedJunctions, before: int, after: int) -> float:
    """What is gained, weighted, when the option in the row `after` learns what comes before it."""
    if junctions.column == ABSENT or not _do_meet(before, after):
        return 0.0
    own = junctions.own
    key = mix(mix(own.serial[0], own.ends[before].last_key), own.ends[after].first_key)
    cached = own.cache[slot_of(key, own.cache)]
    if cached.key != key:
        word, step = _gains(own, own.ends[before], own.ends[after])
        cached.key, cached.score = key, junctions.word_weight * word + junctions.step_weight * step
    return cached.score


@inner
def add_junction_features(
    junctions: WeightedJunctions, before: int, after: int, features: np.ndarray
) -> None:
    """`junction_score`, unweighted and apart."""
    if junctions.column != ABSENT and _do_meet(before, after):
        word, step = _gains(junctions.own, junctions.own.ends[before], junctions.own.ends[after])
        features[junctions.column + WORD] += word
        features[junctions.column + STEP] += step


@inlined
def end_of(option: np.record, index: int) -> int:
    """How junctions know the option at `index`. One with no words lets its neighbours meet."""
    return option.row if option.word_end > option.word_start or index < FIRST_OPTION else NO_END


@inlined
def join_ends(before: np.record, after: np.record, joined: np.record) -> None:
    joined.first_end = after.first_end if before.first_end == NO_END else before.first_end
    joined.last_end = before.last_end if after.last_end == NO_END else after.last_end


@inlined
def recombination_key(junctions: WeightedJunctions, first: int, last: int) -> np.uint64:
    if first == NO_END:
        return np.uint64(0)
    return mix(junctions.own.ends[first].first_key, junctions.own.ends[last].last_key)


@inlined
def _do_meet(before: int, after: int) -> bool:
    return min(before, after) != NO_END and after != END


@inlined
def _gains(own: Junctions, before: np.record, after: np.record) -> tuple[np.float32, np.float32]:
    word, step = joint.word_scores(
        own.network,
        own.positions[0, after.first_position + 1],
        own.positions[1, before.last_position + 1],
        joint.jump_of(before.last_position, after.first_position),
        before.last,
        before.before_last,
        after.first_class,
    )
    return word - after.alone, log_sigmoid(step) - USUAL_STEP


@inner
def _score_phrases(
    reading: _Reading, encoded: EncodedSentence, length: int, options: Options, out: np.ndarray
) -> None:
    own, gaps = reading.junctions, encoded.sentence.gaps
    units, no_word = own.positions.shape[2], len(own.network.history) - 1
    own.serial[0] += 1
    for position in range(length):
        for role in range(2):
            before = gaps[position][GAP_WIDTH + 2 * role * units :]
            after = gaps[position + 1][GAP_WIDTH + (2 * role + 1) * units :]
            for unit in range(units):
                own.positions[role, position + 1, unit] = before[unit] + after[unit]
        here = own.positions[0, position + 1]
        joint.fertility_scores(own.network, here, reading.fertilities[position])
    start = own.ends[BEGIN]
    start.last, start.before_last, start.last_position = no_word - 1, no_word, -1
    for row in range(FIRST_OPTION, options.size[0]):
        _expect_options(reading, encoded, options, row)
        target = target_of(options, row)
        out[FERTILITY, row] = _place_words(reading, options, options.rows[row], len(target))
        out[WORD, row], out[STEP, row] = _score_words(reading, encoded, target, own.ends[row])


@inlined
def _expect_options(
    reading: _Reading, encoded: EncodedSentence, options: Options, row: int
) -> None:
    """Start fetching what the options after `row` will read."""
    network, table, last = reading.junctions.network, reading.table, options.size[0] - 1
    units = network.classes.shape[1]
    for word in target_of(options, min(row + 2, last)):
        for unit in range(0, units, PANEL):
            prefetch(network.classes, encoded.words.target_ids[word] * units + unit)
            prefetch(network.history, encoded.words.target_ids[word] * 2 * units + unit)
    prefetch(table.link_starts, options.rows[min(row + 8, last)].entry)
    prefetch(table.links, table.link_starts[max(options.rows[min(row + 4, last)].entry, 0)])


@inlined
def _place_words(reading: _Reading, options: Options, option: np.record, length: int) -> float:
    """Give each target word a source position, and return the score of the source's fertilities.

    A word takes its first link's position; failing that the next word's, or else the last one's.
    """
    table, links, places = reading.table, reading.links, reading.places
    start, width, count = option.start, option.end - option.start, 0
    if option.entry >= 0:
        count = table.link_starts[option.entry + 1] - table.link_starts[option.entry]
    for source in range(width):
        links[source] = 0 if count or not length else 1
    for word in range(length):
        places[word] = option.end if count else start + word * width // length
    if option.entry <= PROPOSED:
        for word in range(length):
            places[word] = options.places[option.word_start + word]
    for index in range(count):
        source, word = divmod(table.links[table.link_starts[option.entry] + index], LINK_BASE)
        links[source] += 1
        places[word] = min(places[word], start + source)
    for word in range(length - 2, -1, -1):
        if places[word] == option.end:
            places[word] = places[word + 1]
    for word in range(1, length):
        if places[word] == option.end:
            places[word] = places[word - 1]
    score = 0.0
    for source in range(width):
        score += reading.fertilities[start + source, min(links[source], FERTILITIES - 1)]
    return score


@inlined
def _score_words(
    reading: _Reading, encoded: EncodedSentence, target: np.ndarray, ends: np.record
) -> tuple[float, float]:
    network, positions = reading.junctions.network, reading.junctions.positions
    last = before_last = len(network.history) - 1
    words, steps, previous = 0.0, 0.0, -1
    for index in range(len(target)):
        position, word = reading.places[index], encoded.words.target_ids[target[index]]
        word_class = len(network.classes) - 1 if target[index] == reading.copies[position] else word
        jump = joint.jump_of(previous, position) if index else NO_JUMP
        here, there = positions[0, position + 1], positions[1, previous + 1]
        score, step = joint.word_scores(network, here, there, jump, last, before_last, word_class)
        words += float(score)
        steps += float(log_sigmoid(step) if index else USUAL_STEP)
        if index == 0:
            ends.alone, ends.first_class, ends.first_position = score, word_class, position
        last, before_last, previous = word, last, position
    ends.last, ends.before_last, ends.last_position = last, before_last, previous
    ends.first_key = mix(ends.first_class + 1, ends.first_position)
    ends.last_key = mix(mix(last + 1, before_last), previous)
    return words, steps
