"""Whether a span is translated as one block. It shapes the encoder; the search does not ask."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import kernel
from btgdecoder.neural import heads as layout
from btgdecoder.neural.heads import IS_BLOCK, LONGEST, UNITS
from btgdecoder.neural.supervision.alignment_index import find_blocks
from btgdecoder.neural.supervision.data import Batch
from btgdecoder.neural.training.head import Encoded, Head, Scored
from btgdecoder.neural.training.layers import (
    NEGLIGIBLE,
    OUTPUT_SPREAD,
    add,
    through_output,
)
from btgdecoder.neural.training.row_layout import Arrays
from btgdecoder.neural.training.tally import Loss, Tallies, classify

_LOSS = Loss("block", ("non-blocks", "blocks"))
_WEIGHT = 0.5  # Of a span of one word. Longer spans count for less, in proportion.


class BlockHead(Head):
    columns = range(layout.BLOCK_START, layout.BLOCK_END + UNITS)

    def initialize(self, parameters: Arrays, speeds: Arrays, rng: np.random.Generator) -> None:
        parameters["outputs"][IS_BLOCK] = rng.normal(0, OUTPUT_SPREAD, UNITS)

    def examples(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        return find_blocks(self.data.evidence, batch.offsets, batch.length)

    def add_gradient(self, examples: np.ndarray, encoded: Encoded) -> Tallies:
        tally = _LOSS.new_tally()
        _add_gradient(examples, *encoded.scored(), tally)
        return {_LOSS: tally}


@kernel
def _add_gradient(blocks: np.ndarray, values: Scored, gradient: Scored, tally: np.ndarray) -> None:
    heads, hidden = values.heads, np.empty(UNITS, np.float32)
    for sentence in range(len(blocks)):
        gaps, by_gap = values.gaps[sentence], gradient.gaps[sentence]
        for start in range(len(gaps)):
            for end in range(start + 1, len(gaps)):
                logit = layout.block_logit(heads, gaps, start, end)
                truth = blocks[sentence, start, end]
                slope = classify(tally, logit, truth, _WEIGHT / (end - start))
                if abs(slope) > NEGLIGIBLE:
                    for unit in range(UNITS):
                        hidden[unit] = layout.block_unit(heads, gaps, start, end, unit)
                    through_output(heads, gradient.heads, IS_BLOCK, slope, hidden)
                    add(by_gap[start][layout.BLOCK_START :], hidden)
                    add(by_gap[end][layout.BLOCK_END :], hidden)
                    add(gradient.heads.lengths[layout.BLOCK, min(end - start, LONGEST)], hidden)
