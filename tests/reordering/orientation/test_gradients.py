"""Hand-written backpropagation against finite differences of the plain objectives."""

import numpy as np
import pytest

from btgdecoder.neural.supervision import left_to_right
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.neural.supervision.word_vectors import read_word_vectors
from btgdecoder.neural.training.adam import SLOTS
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.orientation.learner import OrientationLearner
from oracles.orientation import classify
from oracles.slopes import check_slopes


@pytest.fixture(scope="module")
def data(noisy_corpus):
    return TrainingData(noisy_corpus, np.arange(len(noisy_corpus)), np.arange(0))


def batch_of(data, length, size):
    source = data.corpus.source
    return Batch(source.starts[:-1][source.lengths == length][:size], length)


@pytest.mark.parametrize(
    ("orientations", "linear", "dimension"),
    [("msd", True, 5), ("leftright", True, 5), ("msd", False, 34), ("leftright", False, 5)],
)
def test_classifier_gradient(data, orientations, linear, dimension, tmp_path):
    settings, rng = Hyperparameters(dimension, 0.3, 0.01, 0.02, 0.03), np.random.default_rng(1)
    (tmp_path / "vectors").write_text("s0 1 2 0\ns1 -1 0 1\ns3 0 1 -2\n")
    vectors = read_word_vectors(tmp_path / "vectors")
    learner = OrientationLearner(data, orientations, linear, settings, rng, (vectors, None))
    anchors = {"source_words": vectors.for_vocabulary(data.source_vocabulary, dimension)[0]}
    for array in learner.parameters.values():
        array += rng.normal(0, 0.2, array.shape)
    learner.refresh()
    batch = batch_of(data, 6, 4)
    learner.add_gradient(0, batch, np.random.default_rng(2))

    pairs = left_to_right.sample_derivations(
        data.corpus, data.evidence, batch, left_to_right.LEFT_BETWEEN, np.random.default_rng(2)
    )
    classes = left_to_right.classes_of(pairs, orientations)
    ids = [(data.source_words[a:b], data.target_words[c:d]) for a, b, c, d, _ in pairs.tolist()]
    arrays = {name: array.astype(float) for name, array in learner.parameters.items()}
    penalties = {
        "words": 0.01,
        "encoder": 0.02,
        "decoder": 0.02,
        "classifier": 0.03,
        "output": 0.03,
    }

    def objective():
        order, nodes = [], ([], [])
        for k in np.flatnonzero(classes >= 0):
            log_probabilities, errors = classify(arrays, ids[k - 1], ids[k])
            order.append(-log_probabilities[classes[k]])
            for side, more in zip(nodes, errors):
                side += more
        penalty = sum(
            penalties.get(name.split("_")[-1], 0) * np.sum((array - anchors.get(name, 0)) ** 2) / 2
            for name, array in arrays.items()
        )
        # The first slot carries every slot's penalty.
        value = 0.3 * sum(map(np.mean, nodes)) + 0.7 * np.mean(order) + SLOTS * penalty
        return len(order) * value

    check_slopes(objective, arrays, learner.views(learner.gradients[0]), 1e-6, least=1e-3)
