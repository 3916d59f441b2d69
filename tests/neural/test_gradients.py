"""Hand-written backpropagation against finite differences."""

import numpy as np
import pytest

from btgdecoder.neural import heads
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.neural.training import adam, tally
from btgdecoder.neural.training.learner import EncoderLearner
from btgdecoder.reordering.autoencoder.composer import AutoencoderLearner
from btgdecoder.reordering.autoencoder.parameters import named_views
from oracles.slopes import check_slopes


@pytest.fixture(scope="module")
def data(make_corpus, noisy_pairs):
    return TrainingData(make_corpus(noisy_pairs), np.arange(len(noisy_pairs)), np.arange(0))


def check_gradient(learner, gradient, data, step):
    source = data.corpus.source
    batch = Batch(source.starts[:-1][source.lengths == 6], 6)

    def loss():
        learner.refresh()
        learner.optimizer.discard(0)
        return learner.add_gradient(0, batch, np.random.default_rng(2))[..., tally.LOSS].sum()

    loss()
    assert not learner.optimizer.gradients[0][~learner.optimizer.touched[0]].any()
    gradient = {name: array.copy() for name, array in gradient.items()}
    check_slopes(loss, learner.parameters, gradient, step, least=0.01)


def test_encoder_gradient(data):
    rng = np.random.default_rng(1)
    learner = EncoderLearner(data, rng, width=16)
    for array in learner.parameters.values():
        array[:] = rng.normal(0, 0.2, array.shape)
    check_gradient(learner, learner.gradients[0], data, 3e-3)


def test_autoencoder_gradient(data):
    learner = AutoencoderLearner(data, np.random.default_rng(1))
    check_gradient(learner, named_views(learner.gradients[0]), data, 3e-4)


@pytest.mark.parametrize("anchored", [0, 120])
def test_adam_follows_the_textbook_on_the_rows_that_have_a_gradient(anchored):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 8)).astype(np.float32)
    expected, mean, square = rows.astype(float), np.zeros(rows.shape), np.zeros(rows.shape)
    optimizer = adam.Adam(rows, [np.zeros_like(rows) for _ in range(adam.SHARDS)], 0.1)
    anchors = np.zeros_like(rows)
    if anchored:
        anchors[:anchored] = rng.normal(size=(anchored, 8))
        optimizer.decay_toward(anchors[:anchored])
    for step in range(3):
        optimizer.touched[:] = rng.random(optimizer.touched.shape) < 0.3
        for gradient, touched in zip(optimizer.gradients, optimizer.touched):
            gradient[touched] = rng.normal(size=(touched.sum(), 8))
        used, total = optimizer.touched.any(axis=0), sum(optimizer.gradients)
        mean[used] = (0.9 * mean + 0.1 * total)[used]
        square[used] = (0.995 * square + 0.005 * total**2)[used]
        unbiased = np.sqrt(1 - 0.995 ** (step + 1)) / (1 - 0.9 ** (step + 1))
        change = 0.1 * (expected - anchors) + unbiased * mean / (np.sqrt(square) + 1e-3)
        expected[used] -= 0.01 * change[used]
        for share in range(3):
            optimizer.update(step, 0.01, 3, share)
        assert not np.any(optimizer.gradients) and not optimizer.touched.any()
    np.testing.assert_allclose(rows, expected, atol=1e-5)


def test_a_very_unlikely_sentence_leaves_the_gradient_finite(make_corpus):
    words, rng = ["a"] * 80, np.random.default_rng(0)
    corpus = make_corpus([(words, words, [(index, 79 - index) for index in range(80)])])
    learner = EncoderLearner(TrainingData(corpus, np.arange(1), np.arange(0)), rng, width=16)
    learner.parameters["outputs"][:] = 0
    # The right trees' probability passes through the smallest floats.
    for score in np.arange(-12, -6, 0.2):
        learner.parameters["output_bias"][heads.INVERSION] = score
        learner.add_gradient(0, Batch(np.zeros(1, np.int64), 80), rng)
        assert np.isfinite(learner.optimizer.gradients[0]).all()
