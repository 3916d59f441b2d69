"""The classifier and its autoencoders while they learn."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels.lanes import zero_rows
from btgdecoder.neural.supervision import left_to_right
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.neural.supervision.derivations import MOST_TARGET_WORDS
from btgdecoder.neural.supervision.word_vectors import Pretrained
from btgdecoder.neural.training.tally import Loss, Tallies
from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS
from btgdecoder.reordering.autoencoder.backpropagation import RECONSTRUCTION
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.learner import AutoencoderLearner
from btgdecoder.reordering.autoencoder.parameters import SOURCE, TARGET, Network
from btgdecoder.reordering.orientation import network, objective


class OrientationLearner(AutoencoderLearner):
    """Follows the gradient of J = α E_rec + (1 - α) E_reo + R, times the examples in a step."""

    name = "Classifier"

    def __init__(
        self,
        data: TrainingData,
        orientations: str,
        linear: bool,
        settings: Hyperparameters,
        rng: np.random.Generator,
        vectors: Pretrained,
    ) -> None:
        self._data, self._orientations, self._linear = data, orientations, linear
        self._loss, self._alpha = (
            Loss("orientation", ORIENTATION_SETS[orientations]),
            settings.alpha,
        )
        ids = (len(words) + 1 for words in data.vocabularies)
        super().__init__(network.zero_network(settings.dimension, *ids))
        self.initialize(data.vocabularies, vectors, rng)
        self.set_penalties(settings)
        if linear:
            network.make_linear(self.network, len(self._loss.classes))
            self.optimizer.speeds[network.OUTPUT_BIAS : network.INPUT] = 0

    def views(self, parameters: Network) -> dict[str, np.ndarray]:
        return network.named_views(parameters, len(self._loss.classes), self._linear)

    def add_gradient(self, slot: int, batch: Batch, rng: np.random.Generator) -> Tallies:
        data, length = self._data, batch.length
        pairs = left_to_right.sample_derivations(
            data.corpus, data.evidence, batch, left_to_right.LEFT_BETWEEN, rng
        )
        classes = left_to_right.classes_of(pairs, self._orientations)
        phrases = pairs[classes >= 0]
        # E_reo is a mean by example, and each language's E_rec a mean by inner node.
        nodes = (np.sum(phrases[f"{x}end"] - phrases[f"{x}start"] - 1) for x in ("", "target_"))
        weights = [self._alpha * len(phrases) / max(int(count), 1) for count in nodes]
        job = objective.OrientationJob(
            self.side(slot, SOURCE, data.source_words, length, weights[SOURCE]),
            self.side(slot, TARGET, data.target_words, length * MOST_TARGET_WORDS, weights[TARGET]),
            self.network.classifier,
            self.gradients[slot].classifier,
            network.hidden_floor(self._linear),
            1.0 - self._alpha,
            zero_rows(2 * (length + 1), network.HIDDEN),
            zero_rows(2 * (length + 1), network.HIDDEN),
            zero_rows(1, network.HIDDEN),
            np.zeros(len(self._loss.classes)),
            self._loss.new_tally(),
        )
        objective.learn(job, pairs, classes)
        self.add_penalty(slot, len(phrases))
        return {self._loss: job.tally, RECONSTRUCTION: job.source.tally + job.target.tally}
