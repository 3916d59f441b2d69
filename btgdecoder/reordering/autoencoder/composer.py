"""The autoencoders while they learn along sampled derivations, composing as the search does."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.orders import INVERTED
from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.neural.supervision.alignment_index import AlignmentIndex
from btgdecoder.neural.supervision.data import LONGEST_SENTENCE, Batch, TrainingData
from btgdecoder.neural.supervision.derivations import (
    LONGEST_PHRASE,
    MOST_UNALIGNED,
    PHRASE,
    STEP,
    sample_derivation,
    share_unaligned,
)
from btgdecoder.neural.supervision.word_vectors import WordVectors
from btgdecoder.neural.training.adam import SHARDS, Adam
from btgdecoder.neural.training.tally import ORDER, RECONSTRUCTION, classify, count, make_tally
from btgdecoder.reordering.autoencoder.backpropagation import (
    Learner,
    backpropagate_tree,
    make_deltas,
    transpose,
)
from btgdecoder.reordering.autoencoder.network import (
    VectorTrees,
    add_row,
    clear_row,
    dot,
    grow_greedy_tree,
    join,
    make_forest,
    reconstruct,
)
from btgdecoder.reordering.autoencoder.parameters import (
    BIAS,
    LEFT_SOURCE,
    LEFT_TARGET,
    RIGHT_SOURCE,
    RIGHT_TARGET,
    named_views,
    zero_network,
    zeros_like,
)
from btgdecoder.reordering.autoencoder.pretraining import start_words

DIMENSION = 32
_RECONSTRUCTION_WEIGHT = 0.1
_WEIGHT_DECAY = 0.02


class _Side(NamedTuple):
    """One language's trees for the sentence in hand. Step i has nodes `nodes[i]:nodes[i + 1]`."""

    learner: Learner
    words: np.ndarray  # Of the corpus.
    forest: VectorTrees
    deltas: np.ndarray
    nodes: np.ndarray
    spans: np.ndarray  # By step: a phrase's words. Empty for a merge.


class _DerivationJob(NamedTuple):
    source: _Side
    target: _Side
    classifier: np.ndarray
    classifier_gradient: np.ndarray
    evidence: AlignmentIndex
    target_starts: np.ndarray
    steps: np.ndarray
    roots: np.ndarray
    tally: np.ndarray


class AutoencoderLearner:
    batch_words = 1280
    learning_rate = 0.01

    def __init__(self, data: TrainingData, rng: np.random.Generator) -> None:
        self._data = data
        sizes = len(data.source_vocabulary) + 1, len(data.target_vocabulary) + 1
        self._network = network = zero_network(DIMENSION, *sizes)
        self.parameters = named_views(network)
        for name, view in self.parameters.items():
            if not name.endswith("_bias"):
                view[:] = rng.normal(0, 0.05 if name.endswith("_words") else 0.12, view.shape)
        self.gradients = [zeros_like(network) for _ in range(SHARDS)]
        self.optimizer = Adam(network.rows, [x.rows for x in self.gradients], _WEIGHT_DECAY)
        most_words = LONGEST_SENTENCE * (LONGEST_PHRASE + 2 * MOST_UNALIGNED)
        forests = [make_forest(most_words, DIMENSION) for _ in range(2 * SHARDS)]
        self._trees = [(forest, make_deltas(forest)) for forest in forests]
        self.refresh()

    def start_from(self, source: WordVectors | None, target: WordVectors | None) -> None:
        if source or target:
            vocabularies = self._data.source_vocabulary, self._data.target_vocabulary
            anchors = start_words(self._network, vocabularies, (source, target))
            self.optimizer.decay_toward(anchors.rows)

    def refresh(self) -> None:
        self._transposed = transpose(self._network.source), transpose(self._network.target)

    def add_gradient(self, shard: int, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        data, network, gradient = self._data, self._network, self.gradients[shard]
        # The rows are the layers', then the source words', then the target words'.
        words = len(network.source.words), len(network.target.words)
        layers, *touched = np.split(self.optimizer.touched[shard], [-sum(words), -words[1]])
        layers[:] = True
        learners = (
            Learner(network.source, self._transposed[0], gradient.source, touched[0]),
            Learner(network.target, self._transposed[1], gradient.target, touched[1]),
        )
        steps = np.zeros(2 * batch.length, STEP)
        source, target = (
            _Side(
                learners[side],
                text,
                *self._trees[2 * shard + side],
                np.zeros(len(steps) + 1, np.int64),
                np.zeros((len(steps), 2), np.int64),
            )
            for side, text in enumerate((data.source_words, data.target_words))
        )
        job = _DerivationJob(
            source,
            target,
            network.classifier,
            gradient.classifier,
            data.evidence,
            data.corpus.target.starts,
            steps,
            np.zeros(batch.length, np.int64),
            make_tally(),
        )
        sentences = np.searchsorted(data.corpus.source.starts, batch.offsets, "right") - 1
        _learn(job, sentences, batch.offsets, rng.random((len(sentences), batch.length, 3)))
        return job.tally

    def evaluate(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        tally = self.add_gradient(0, batch, rng)
        self.optimizer.discard(0)
        return tally


@inner
def _learn(
    whole_job: _DerivationJob, sentences: np.ndarray, offsets: np.ndarray, draws: np.ndarray
) -> None:
    job = by_reference(whole_job)
    for index in range(len(offsets)):
        steps = sample_derivation(job.evidence, offsets[index], draws[index], job.steps, job.roots)
        low, high = job.target_starts[sentences[index]], job.target_starts[sentences[index] + 1]
        for number in range(steps):
            step = job.steps[number]
            if step["order"] == PHRASE:
                start = share_unaligned(job.evidence, step["target_start"], low, high, draws[index])
                end = share_unaligned(job.evidence, step["target_end"], low, high, draws[index])
                _add_phrase(job.source, number, step["start"], step["end"])
                _add_phrase(job.target, number, start, end)
            else:
                left, right, inverted = step["left"], step["right"], step["order"] == INVERTED
                _add_merge(job.source, number, left, right)
                first, second = (right, left) if inverted else (left, right)
                _add_merge(job.target, number, first, second)
                _add_order_loss(job, left, right, inverted)
        _backpropagate(job.source, steps, job.tally)
        _backpropagate(job.target, steps, job.tally)


@inner
def _add_phrase(side: _Side, step: int, start: int, end: int) -> None:
    autoencoder = side.learner.autoencoder
    root = grow_greedy_tree(autoencoder, side.forest, side.words[start:end], side.nodes[step])
    if end - start > 1:
        reconstruct(autoencoder, side.forest, root)
    side.nodes[step + 1], side.spans[step, 0], side.spans[step, 1] = root + 1, start, end
    clear_row(side.deltas, root)


@inner
def _add_merge(side: _Side, step: int, first: int, second: int) -> None:
    autoencoder, root = side.learner.autoencoder, side.nodes[step]
    join(autoencoder, side.forest, side.nodes[first + 1] - 1, side.nodes[second + 1] - 1, root)
    reconstruct(autoencoder, side.forest, root)
    side.forest.nodes[root]["chosen"] = True
    side.nodes[step + 1], side.spans[step, 0], side.spans[step, 1] = root + 1, 0, 0
    clear_row(side.deltas, root)


@inner
def _add_order_loss(job: _DerivationJob, left: int, right: int, inverted: bool) -> None:
    inputs = (
        (LEFT_SOURCE, job.source, left),
        (LEFT_TARGET, job.target, left),
        (RIGHT_SOURCE, job.source, right),
        (RIGHT_TARGET, job.target, right),
    )
    logit = job.classifier[BIAS, 0]
    for row, side, step in inputs:
        logit += dot(job.classifier, row, side.forest.vectors, side.nodes[step + 1] - 1)
    slope = float(classify(job.tally[ORDER], logit, inverted, 1.0))
    job.classifier_gradient[BIAS, 0] += slope
    for row, side, step in inputs:
        add_row(side.forest.vectors, side.nodes[step + 1] - 1, slope, job.classifier_gradient, row)
        add_row(job.classifier, row, slope, side.deltas, side.nodes[step + 1] - 1)


@inner
def _backpropagate(side: _Side, steps: int, tally: np.ndarray) -> None:
    """Parents first, so that each step's root has all its error when its turn comes."""
    for step in range(steps - 1, -1, -1):
        words = side.words[side.spans[step, 0] : side.spans[step, 1]]
        first, root = side.nodes[step], side.nodes[step + 1] - 1
        for node in side.forest.nodes[first + len(words) : root + 1]:
            if node["chosen"]:
                count(tally[RECONSTRUCTION], _RECONSTRUCTION_WEIGHT * node["error"], 1)
        backpropagate_tree(
            side.learner, side.forest, side.deltas, words, first, root, _RECONSTRUCTION_WEIGHT
        )
