"""The encoder while it learns jumps and spans. It knows nothing of orientations."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inner, vectorized
from btgdecoder.neural import jumps
from btgdecoder.neural.heads import UNITS, ZERO
from btgdecoder.neural.jumps import JUMPS, REACH, SPANS
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.neural.training.losses import Scored
from btgdecoder.neural.training.lstm_learner import LstmLearner
from btgdecoder.neural.training.tally import BLOCK, CORRECT, EXAMPLES, LOSS, ORDER, make_tally
from btgdecoder.reordering.orientation.examples import sample_derivations

WIDTH = 64  # At the BTG model's, the encoder alone would add a third to the search's time.
_DERIVATIONS = 4  # Of each sentence, at each visit. They cost far less than encoding it.


class JumpLearner(LstmLearner):
    """In its tally, jumps count as ORDER and spans as BLOCK. Class 0 is the shortest move."""

    def __init__(self, data: TrainingData, rng: np.random.Generator, width: int = WIDTH) -> None:
        sizes = len(data.source_vocabulary), len(data.characters)
        super().__init__(data, jumps.parameter_shapes(*sizes, width), rng)
        self.parameters["output_bias"][jumps.STAY] = 4  # Most jumps go nowhere.

    def add_gradient(
        self, shard: int, batch: Batch, rng: np.random.Generator, dropout: bool = True
    ) -> np.ndarray:
        encoded, tally = self._forward(shard, batch, rng, dropout), make_tally()
        counts, tables = count_moves(self._data, batch, rng), jumps.make_tables(batch.length)
        _add_losses(encoded.values, encoded.slopes, counts, tables, tally)
        self._backward(shard, batch, encoded)
        return tally


def count_moves(data: TrainingData, batch: Batch, rng: np.random.Generator) -> np.ndarray:
    """For each sentence, tables of how often a derivation makes each move."""
    repeated = Batch(np.repeat(batch.offsets, _DERIVATIONS), batch.length)
    # The search must cover every word, so none is left between phrases.
    pairs = sample_derivations(data.corpus, data.evidence, repeated, 0.0, rng)
    counts = np.zeros((len(batch.offsets), *jumps.make_tables(batch.length).shape), np.float32)
    _count_moves(pairs, batch.length, counts)
    return counts


@inner
def _count_moves(pairs: np.ndarray, length: int, counts: np.ndarray) -> None:
    derivation, offset, share = -1, 0, 1 / _DERIVATIONS
    for index in range(len(pairs)):
        if pairs[index]["start"] == pairs[index]["end"]:
            derivation, offset = derivation + 1, pairs[index]["start"]
            continue
        own, before = counts[derivation // _DERIVATIONS], pairs[index - 1]["end"] - offset
        start, end = pairs[index]["start"] - offset, pairs[index]["end"] - offset
        own[JUMPS, before, REACH + jumps.tabled(JUMPS, start - before)] += share
        own[SPANS, start, REACH + jumps.tabled(SPANS, end - start)] += share
        if index + 1 == len(pairs) or pairs[index + 1]["start"] == pairs[index + 1]["end"]:
            own[JUMPS, end, REACH + jumps.tabled(JUMPS, length - end)] += share


@inner
def _add_losses(
    values: Scored, gradient: Scored, counts: np.ndarray, tables: np.ndarray, tally: np.ndarray
) -> None:
    """The cross-entropy of the moves in `counts`, and its gradient as far back as the gaps."""
    gaps = counts.shape[2]
    for sentence in range(len(counts)):
        rows = slice(sentence * gaps, (sentence + 1) * gaps)
        own = Scored(values.heads, values.gaps[rows])
        own_gradient = Scored(gradient.heads, gradient.gaps[rows])
        for table in range(len(tables)):
            task = tally[ORDER if table == JUMPS else BLOCK]
            for gap in range(gaps):
                _add_loss(own, own_gradient, counts[sentence, table, gap], tables, table, gap, task)


@inner
def _add_loss(
    values: Scored,
    gradient: Scored,
    counts: np.ndarray,
    tables: np.ndarray,
    table: int,
    gap: int,
    task: np.ndarray,
) -> None:
    visits = ZERO
    for count in counts:
        visits += count
    if visits == 0:
        return
    jumps.fill_moves(values.heads, values.gaps, tables, table, gap)
    least, greatest = jumps.distances(table, gap, len(values.gaps) - 1)
    row, likeliest = tables[table, gap], least
    for distance in range(least, greatest + 1):
        if row[REACH + distance] > row[REACH + likeliest]:
            likeliest = distance
    for distance in range(least, greatest + 1):
        count, log_probability = counts[REACH + distance], row[REACH + distance]
        sums = task[int(distance != max(least, 0))]
        sums[EXAMPLES] += count
        sums[CORRECT] += count * (distance == likeliest)
        sums[LOSS] -= count * log_probability
        # Tinier probabilities would only fill the gradient with slow denormal numbers.
        slope = visits * np.exp(max(log_probability, np.float32(-20))) - count
        _move_backward(values, gradient, jumps.kind_of(table, distance), gap, distance, slope)


@vectorized
def _move_backward(
    values: Scored, gradient: Scored, kind: int, gap: int, distance: int, slope: np.float32
) -> None:
    leaving, reaching = jumps.sections(kind)
    here, there = values.gaps[gap][leaving:], values.gaps[gap + distance][reaching:]
    far, output = values.heads.lengths[kind, abs(distance)], values.heads.outputs[kind]
    by_output = gradient.heads.outputs[kind]
    gradient.heads.output_bias[kind] += slope
    for unit in range(UNITS):
        by_output[unit] += slope * max(here[unit] + there[unit] + far[unit], ZERO)
    for by_input in (
        gradient.gaps[gap][leaving:],
        gradient.gaps[gap + distance][reaching:],
        gradient.heads.lengths[kind, abs(distance)],
    ):
        for unit in range(UNITS):
            by_input[unit] += slope * output[unit] * (here[unit] + there[unit] + far[unit] > 0)
