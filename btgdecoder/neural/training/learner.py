"""The encoder while it learns trees, blocks and word choice."""

from __future__ import annotations

import numpy as np

from btgdecoder.neural import heads
from btgdecoder.neural.encoder import parameter_shapes
from btgdecoder.neural.supervision.choices import mark_targets
from btgdecoder.neural.supervision.data import LONGEST_SENTENCE, Batch, TrainingData
from btgdecoder.neural.training.adam import SHARDS
from btgdecoder.neural.training.losses import (
    add_choice_loss,
    add_reordering_losses,
    make_workspace,
)
from btgdecoder.neural.training.lstm_learner import LstmLearner

WIDTH = 96
# A target word seen less often than this learns more slowly, or it would learn its sentences.
_COMMON = 2000


class EncoderLearner(LstmLearner):
    def __init__(self, data: TrainingData, rng: np.random.Generator, width: int = WIDTH) -> None:
        sizes = len(data.source_vocabulary), len(data.target_vocabulary), len(data.characters)
        super().__init__(data, parameter_shapes(*sizes, width), rng)
        # Or nearly every tree would invert something.
        self.parameters["output_bias"][heads.INVERSION] = -4
        target_speeds = np.sqrt(np.minimum(data.target_counts / _COMMON, 1))
        self.optimizer.speeds[self._rows["targets"]] = np.repeat(target_speeds, 3)
        self._workspaces = [make_workspace(LONGEST_SENTENCE) for _ in range(SHARDS)]

    def add_gradient(
        self, shard: int, batch: Batch, rng: np.random.Generator, dropout: bool = True
    ) -> np.ndarray:
        data, work = self._data, self._workspaces[shard]
        choices = data.phrase_pairs.draw(batch.offsets, batch.length, rng)
        encoded = self._forward(shard, batch, rng, dropout)
        values, slopes = encoded.values, encoded.slopes
        work.tally[:] = 0
        add_reordering_losses(work, values, slopes, data.evidence, batch.offsets)
        add_choice_loss(work, values, slopes, choices, data.target_words, batch.length)
        self._backward(shard, batch, encoded)
        touched_targets = self.optimizer.touched[shard][self._rows["targets"]]
        mark_targets(touched_targets.reshape(-1, 3), choices, data.target_words)
        return work.tally.copy()
