"""The classifier and its autoencoders while they learn."""

from __future__ import annotations

import math

import numpy as np

from btgdecoder.kernels.lanes import zero_rows
from btgdecoder.neural.supervision.data import LONGEST_SENTENCE, Batch, TrainingData
from btgdecoder.neural.supervision.derivations import LONGEST_PHRASE, MOST_UNALIGNED
from btgdecoder.neural.supervision.word_vectors import WordVectors
from btgdecoder.neural.training.adam import SHARDS, Adam
from btgdecoder.neural.training.tally import make_tally
from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS
from btgdecoder.reordering.autoencoder.backpropagation import Learner, make_deltas, transpose
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.network import make_forest
from btgdecoder.reordering.autoencoder.parameters import Network
from btgdecoder.reordering.orientation import examples, network, objective

_MOST_WORDS = LONGEST_SENTENCE * (LONGEST_PHRASE + 2 * MOST_UNALIGNED)  # In one derivation.


class ClassifierLearner:
    """Follows the gradient of J = α E_rec + (1 - α) E_reo + R, times the examples in a step."""

    batch_words = 1280
    learning_rate = 0.01

    def __init__(
        self,
        data: TrainingData,
        orientations: str,
        linear: bool,
        settings: Hyperparameters,
        rng: np.random.Generator,
    ) -> None:
        self._data, self._orientations, self._linear = data, orientations, linear
        self._settings, self._classes = settings, len(ORIENTATION_SETS[orientations])
        self._network, self._anchors = self._zeros(), self._zeros()
        self.parameters = self.views(self._network)
        self._initialize(rng)
        self._penalties = self._make_penalties()
        self.gradients = [self._zeros() for _ in range(SHARDS)]
        self.optimizer = Adam(self._network.rows, [x.rows for x in self.gradients], 0.0)
        if linear:
            network.make_linear(self._network, self._classes)
            self.optimizer.speeds[network.OUTPUT_BIAS : network.INPUT] = 0
        forests = [make_forest(_MOST_WORDS, settings.dimension) for _ in range(2 * SHARDS)]
        self._trees = [(forest, make_deltas(forest)) for forest in forests]
        self.refresh()

    def views(self, parameters: Network) -> dict[str, np.ndarray]:
        return network.named_views(parameters, self._classes, self._linear)

    def start_from(self, source: WordVectors | None, target: WordVectors | None) -> None:
        """The vectors given become θ_L0, which the regulariser pulls toward."""
        for name, given, vocabulary in (
            ("source_words", source, self._data.source_vocabulary),
            ("target_words", target, self._data.target_vocabulary),
        ):
            if given is not None:
                anchors = given.copy_into(self.parameters[name], vocabulary)
                self.views(self._anchors)[name][:] = anchors

    def refresh(self) -> None:
        self._transposed = transpose(self._network.source), transpose(self._network.target)

    def add_gradient(self, shard: int, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        data = self._data
        pairs = examples.sample_derivations(
            data.corpus, data.evidence, batch, examples.LEFT_BETWEEN, rng
        )
        classes = examples.classes_of(pairs, self._orientations)
        job = self._make_job(shard, pairs[classes >= 0])
        objective.learn(job, pairs, classes)
        if shard == 0:  # R reads every word's vector, so one shard adds it for all.
            times = SHARDS * int(np.sum(classes >= 0))
            rows = self._network.rows, self._anchors.rows
            objective.add_penalty(*rows, self._penalties, times, self.gradients[0].rows)
            self.optimizer.touched[0] = True
        return job.tally

    def _make_job(self, shard: int, pairs: np.ndarray) -> objective.Job:
        own, gradient, alpha = self._network, self.gradients[shard], self._settings.alpha
        # The rows are the layers', then the source words', then the target words'.
        ids = len(own.source.words), len(own.target.words)
        layers, *touched = np.split(self.optimizer.touched[shard], [-sum(ids), -ids[1]])
        layers[:] = True

        def side(
            index: int, name: str, words: np.ndarray, lengths: np.ndarray
        ) -> objective.PairSide:
            autoencoders = getattr(own, name), self._transposed[index], getattr(gradient, name)
            return objective.PairSide(
                Learner(*autoencoders, touched[index]),
                words,
                *self._trees[2 * shard + index],
                np.zeros(LONGEST_SENTENCE + 1, np.int64),
                alpha * len(pairs) / max(int(np.sum(lengths - 1)), 1),  # E_rec is a mean by node.
            )

        return objective.Job(
            side(0, "source", self._data.source_words, pairs["end"] - pairs["start"]),
            side(1, "target", self._data.target_words, pairs["target_end"] - pairs["target_start"]),
            own.classifier,
            gradient.classifier,
            network.hidden_floor(self._linear),
            1.0 - alpha,
            zero_rows(2 * (LONGEST_SENTENCE + 1), network.HIDDEN),
            zero_rows(2 * (LONGEST_SENTENCE + 1), network.HIDDEN),
            zero_rows(1, network.HIDDEN),
            np.zeros(self._classes),
            make_tally(),
        )

    def _zeros(self) -> Network:
        sizes = len(self._data.source_vocabulary) + 1, len(self._data.target_vocabulary) + 1
        return network.zero_network(self._settings.dimension, *sizes)

    def _initialize(self, rng: np.random.Generator) -> None:
        for name, view in self.parameters.items():
            if not name.endswith(("_bias", "start")):
                spread = 0.3 if name.endswith("_words") else 0.7
                view[:] = rng.normal(0, spread / math.sqrt(self._settings.dimension), view.shape)

    def _make_penalties(self) -> np.ndarray:
        """Each row's λ. Biases go free, and `start` is one."""
        table, settings = self._zeros(), self._settings
        for name, view in self.views(table).items():
            if name.endswith("_words"):
                view[:] = settings.lambda_words
            elif name.endswith("coder"):
                view[:] = settings.lambda_rec
            elif name in ("classifier", "output"):
                view[:] = settings.lambda_reo
        return table.rows[:, 0].copy()
