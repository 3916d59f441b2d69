"""The score of an inverted merge, trained as part of whole trees (see `inside_outside`)."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.neural import heads as layout
from btgdecoder.neural.heads import INVERSION, LONGEST, UNITS
from btgdecoder.neural.supervision.alignment_index import sum_crossings
from btgdecoder.neural.supervision.data import Batch
from btgdecoder.neural.training.head import Encoded, Head, Scored
from btgdecoder.neural.training.inside_outside import EVERY, RIGHT, TreeChart, make_chart, tree_loss
from btgdecoder.neural.training.layers import (
    NEGLIGIBLE,
    OUTPUT_SPREAD,
    add,
    through_output,
)
from btgdecoder.neural.training.row_layout import Arrays
from btgdecoder.neural.training.tally import Loss, Tallies, record

_LOSS = Loss("tree", ("straight gaps", "inverted gaps"))  # Is an inverted merge split here?
_HOPELESS = 500.0  # Beyond this loss, probabilities near the limits of a float64.


class TreeHead(Head):
    columns = range(layout.MERGE_START, layout.MERGE_END + UNITS)
    scores = "tree", "inversions"

    def initialize(self, parameters: Arrays, speeds: Arrays, rng: np.random.Generator) -> None:
        parameters["outputs"][INVERSION] = rng.normal(0, OUTPUT_SPREAD, UNITS)
        parameters["output_bias"][INVERSION] = -4  # Or nearly every tree would invert something.

    def examples(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        return sum_crossings(self.data.evidence, batch.offsets, batch.length)

    def add_gradient(self, examples: np.ndarray, encoded: Encoded) -> Tallies:
        chart, tally = make_chart(examples.shape[1] - 1), _LOSS.new_tally()
        _add_gradient(examples, *encoded.scored(), chart, np.empty(UNITS, np.float32), tally)
        return {_LOSS: tally}


@inner
def _add_gradient(
    crossings: np.ndarray,
    values: Scored,
    gradient: Scored,
    chart: TreeChart,
    hidden: np.ndarray,
    tally: np.ndarray,
) -> None:
    heads, length = values.heads, crossings.shape[1] - 1
    for sentence in range(len(crossings)):
        gaps, by_gap = values.gaps[sentence], gradient.gaps[sentence]
        for start in range(length):
            for end in range(start + 2, length + 1):
                for split in range(start + 1, end):
                    score = layout.inversion_score(heads, gaps, start, split, end)
                    chart.scores[start, end, split] = score
        loss = tree_loss(chart, crossings[sentence], length)
        if not loss < _HOPELESS:
            continue
        for split in range(1, length):
            said, true = chart.splits[EVERY, split] > 0.5, chart.splits[RIGHT, split] > 0.5
            record(tally[int(true)], 1, said == true, loss / (length - 1), 1)
        for start in range(length):
            for end in range(start + 2, length + 1):
                for split in range(start + 1, end):
                    slope = np.float32(chart.gradient[start, end, split])
                    if abs(slope) > NEGLIGIBLE:
                        for unit in range(UNITS):
                            hidden[unit] = layout.merge_unit(heads, gaps, start, split, end, unit)
                        through_output(heads, gradient.heads, INVERSION, slope, hidden)
                        _to_inputs(gradient.heads.lengths, by_gap, start, split, end, hidden)


@inlined
def _to_inputs(
    lengths: np.ndarray, gaps: np.ndarray, start: int, split: int, end: int, slopes: np.ndarray
) -> None:
    add(gaps[start][layout.MERGE_START :], slopes)
    add(gaps[split][layout.MERGE_SPLIT :], slopes)
    add(gaps[end][layout.MERGE_END :], slopes)
    add(lengths[layout.LEFT, min(split - start, LONGEST)], slopes)
    add(lengths[layout.RIGHT, min(end - split, LONGEST)], slopes)
