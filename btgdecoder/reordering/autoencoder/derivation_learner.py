"""The autoencoders while they learn along sampled derivations, composing as the search does."""

from __future__ import annotations

import numpy as np

from btgdecoder.features.orders import INVERTED
from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.neural.supervision.alignment_index import AlignmentIndex
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.neural.supervision.derivations import (
    MOST_TARGET_WORDS,
    PHRASE,
    STEP,
    sample_derivation,
    share_unaligned,
)
from btgdecoder.neural.supervision.word_vectors import Pretrained
from btgdecoder.neural.training.tally import Tallies
from btgdecoder.reordering.autoencoder.backpropagation import add_merge, add_phrase, backpropagate
from btgdecoder.reordering.autoencoder.learner import AutoencoderLearner
from btgdecoder.reordering.autoencoder.order_loss import ORDER, OrderJob, add_order_loss
from btgdecoder.reordering.autoencoder.parameters import SOURCE, TARGET, zero_network

_DIMENSION = 32
_RECONSTRUCTION_WEIGHT = 0.1
_WEIGHT_DECAY = 0.02


class DerivationLearner(AutoencoderLearner):
    name = "Autoencoders"

    def __init__(self, data: TrainingData, rng: np.random.Generator, vectors: Pretrained) -> None:
        self._data = data
        network = zero_network(_DIMENSION, *(len(words) + 1 for words in data.vocabularies))
        super().__init__(network, _WEIGHT_DECAY)
        self.initialize(data.vocabularies, vectors, rng, (0.05, 0.12))

    def add_gradient(self, slot: int, batch: Batch, rng: np.random.Generator) -> Tallies:
        data, length, weight = self._data, batch.length, _RECONSTRUCTION_WEIGHT
        job = OrderJob(
            self.side(slot, SOURCE, data.source_words, length, weight),
            self.side(slot, TARGET, data.target_words, length * MOST_TARGET_WORDS, weight),
            self.network.classifier,
            self.gradients[slot].classifier,
            ORDER.new_tally(),
        )
        draws = rng.random((len(batch.offsets), length, 3))
        scratch = np.zeros(2 * length, STEP), np.zeros(length, np.int64)
        _learn(job, data.evidence, batch.offsets, batch.targets(data.corpus), draws, *scratch)
        return job.tallies()


@inner
def _learn(
    whole_job: OrderJob,
    evidence: AlignmentIndex,
    offsets: np.ndarray,
    targets: np.ndarray,
    draws: np.ndarray,
    steps: np.ndarray,
    roots: np.ndarray,
) -> None:
    job = by_reference(whole_job)
    for index in range(len(offsets)):
        count = sample_derivation(evidence, offsets[index], draws[index], steps, roots)
        low, high = targets[index]
        for tree, step in enumerate(steps[:count]):
            if step["order"] == PHRASE:
                start = share_unaligned(evidence, step["target_start"], low, high, draws[index])
                end = share_unaligned(evidence, step["target_end"], low, high, draws[index])
                add_phrase(job.source, tree, step["start"], step["end"])
                add_phrase(job.target, tree, start, end)
            else:
                left, right, inverted = step["left"], step["right"], step["order"] == INVERTED
                add_merge(job.source, tree, left, right)
                first, second = (right, left) if inverted else (left, right)
                add_merge(job.target, tree, first, second)
                add_order_loss(job, left, right, inverted, 1.0)
        # Parents first, so that each root has all its error when its turn comes.
        for tree in range(count - 1, -1, -1):
            backpropagate(job.source, tree)
            backpropagate(job.target, tree)
