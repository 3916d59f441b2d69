"""Where the next phrase starts, and where it ends (see `neural.jumps`)."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.neural import jumps
from btgdecoder.neural.heads import GAP_WIDTH, UNITS, ZERO
from btgdecoder.neural.jumps import JUMPS, REACH, SPANS
from btgdecoder.neural.supervision.data import Batch
from btgdecoder.neural.supervision.left_to_right import sample_derivations
from btgdecoder.neural.training.head import Encoded, Head, Scored
from btgdecoder.neural.training.layers import (
    OUTPUT_SPREAD,
    add,
    through_output,
)
from btgdecoder.neural.training.row_layout import Arrays, Shapes
from btgdecoder.neural.training.tally import Loss, Tallies, record

# By table. The first class is the shortest move.
_LOSSES = Loss("jump", ("monotone steps", "other jumps")), Loss("span", ("words", "longer phrases"))
_DERIVATIONS = 4  # Of each sentence, at each visit. They cost far less than encoding it.


class JumpHead(Head):
    """It lays the heads' arrays out in its own way, so it needs an encoder to itself."""

    columns = range(GAP_WIDTH)

    def shapes(self) -> Shapes:
        return jumps.SHAPES

    def initialize(self, parameters: Arrays, speeds: Arrays, rng: np.random.Generator) -> None:
        parameters["outputs"][:] = rng.normal(0, OUTPUT_SPREAD, parameters["outputs"].shape)
        parameters["output_bias"][jumps.STAY] = 4  # Most jumps go nowhere.

    def examples(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        """For each sentence, tables of how often a derivation makes each move."""
        repeated = Batch(np.repeat(batch.offsets, _DERIVATIONS), batch.length)
        # The search must cover every word, so none is left between phrases.
        pairs = sample_derivations(self.data.corpus, self.data.evidence, repeated, 0.0, rng)
        counts = np.zeros((len(batch.offsets), *jumps.make_tables(batch.length).shape), np.float32)
        _count_moves(pairs, batch.length, counts)
        return counts

    def add_gradient(self, examples: np.ndarray, encoded: Encoded) -> Tallies:
        tallies = {loss: loss.new_tally() for loss in _LOSSES}
        scratch = np.empty_like(examples[0]), np.empty(UNITS, np.float32)
        for table, tally in enumerate(tallies.values()):
            _add_gradient(examples, table, *encoded.scored(), *scratch, tally)
        return tallies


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
def _add_gradient(
    counts: np.ndarray,
    table: int,
    values: Scored,
    gradient: Scored,
    tables: np.ndarray,
    hidden: np.ndarray,
    tally: np.ndarray,
) -> None:
    """Of the cross-entropy of one table's moves."""
    for sentence, gap in np.ndindex(values.gaps.shape[:2]):
        made, row = counts[sentence, table, gap], tables[table, gap]
        visits = sum(made, ZERO)
        if visits == 0:
            continue
        jumps.fill_moves(values.heads, values.gaps[sentence], tables, table, gap)
        least, greatest = jumps.distances(table, gap, values.gaps.shape[1] - 1)
        highest = max(row[REACH + least : REACH + greatest + 1])
        for distance in range(least, greatest + 1):
            count, score = made[REACH + distance], row[REACH + distance]
            record(tally[int(distance != max(least, 0))], count, score == highest, -score, 1)
            # Tinier probabilities would only fill the gradient with slow denormal numbers.
            slope = visits * np.exp(max(score, np.float32(-20))) - count
            move = sentence, gap, distance, jumps.kind_of(table, distance)
            _through_move(values, gradient, move, slope, hidden)


@inlined
def _through_move(
    values: Scored, gradient: Scored, move: tuple[int, ...], slope: np.float32, hidden: np.ndarray
) -> None:
    sentence, gap, distance, kind = move
    gaps, (leaving, reaching) = values.gaps[sentence], jumps.sections(kind)
    here, there = gaps[gap][leaving:], gaps[gap + distance][reaching:]
    far = values.heads.lengths[kind, abs(distance)]
    for unit in range(UNITS):
        hidden[unit] = max(here[unit] + there[unit] + far[unit], ZERO)
    through_output(values.heads, gradient.heads, kind, slope, hidden)
    add(gradient.gaps[sentence, gap][leaving:], hidden)
    add(gradient.gaps[sentence, gap + distance][reaching:], hidden)
    add(gradient.heads.lengths[kind, abs(distance)], hidden)
