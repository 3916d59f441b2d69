"""Hand-written backpropagation against finite differences."""

import numpy as np
import pytest
from neural.conftest import noisy_pair

from btgdecoder.neural import heads
from btgdecoder.neural.heads import GAP_WIDTH, UNITS
from btgdecoder.neural.joint import JointNetwork, history_shapes
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.neural.training import adam
from btgdecoder.neural.training.encoder_learner import EncoderLearner, EncoderSize
from btgdecoder.neural.training.head import Head
from btgdecoder.neural.training.heads.block import BlockHead
from btgdecoder.neural.training.heads.joint import JointHead
from btgdecoder.neural.training.heads.jumps import JumpHead
from btgdecoder.neural.training.heads.right_to_left import RightToLeftHead
from btgdecoder.neural.training.heads.tree import TreeHead
from btgdecoder.neural.training.heads.word_choice import WordChoiceHead
from btgdecoder.neural.training.tally import LOSS, Loss
from btgdecoder.reordering.autoencoder.derivation_learner import DerivationLearner
from oracles.slopes import check_slopes

ENCODER = [
    *("words", "spellings", "projection", "projection_bias"),
    *(f"{x}_{y}" for x in ("lower", "upper") for y in ("input", "recurrent", "bias")),
]
HIDDEN_LAYER = ["lengths", "outputs", "output_bias"]


class UnalignedHead(Head):
    """A new head with columns and a table of its own: is the word after a gap unaligned?"""

    columns, tables = range(GAP_WIDTH, GAP_WIDTH + UNITS), ("probes",)

    def shapes(self):
        return {"probes": (len(self.data.source_vocabulary) + 1, UNITS)}

    def initialize(self, parameters, speeds, rng):
        speeds["probes"][:] = 2

    def examples(self, batch, rng):
        positions = batch.offsets[:, None] + np.arange(batch.length)
        return self.data.source_words[positions], self.data.evidence.last[positions] < 0

    def add_gradient(self, examples, encoded):
        (words, truth), loss = examples, Loss("unaligned")
        gaps, probes = encoded.gaps[:, :-1, self.columns], encoded.parameters["probes"][words]
        misses = np.sum(gaps * probes, axis=2) - truth
        encoded.gap_gradient[:, :-1, self.columns] += misses[..., None] * probes
        np.add.at(encoded.gradient["probes"], words, misses[..., None] * gaps)
        encoded.touched["probes"][words] = True
        tally = loss.new_tally()
        tally[0, LOSS] = np.sum(misses**2) / 2
        return {loss: tally}


@pytest.fixture(scope="module")
def data(make_corpus, noisy_pairs):
    pairs = [*noisy_pairs, *(noisy_pair(np.random.default_rng(seed), 20) for seed in range(3))]
    return TrainingData(make_corpus(pairs), np.arange(len(pairs)), np.arange(0))


def check_gradient(learner, gradient, names, data, length, step):
    """The loss depends on the arrays in `names`, and on no others."""
    source = data.corpus.source
    batch = Batch(source.starts[:-1][source.lengths == length], length)

    def loss():
        learner.refresh()
        learner.optimizer.discard(0)
        tallies = learner.add_gradient(0, batch, np.random.default_rng(2))
        return sum(tally[:, LOSS].sum() for tally in tallies.values())

    loss()
    assert not learner.optimizer.gradients[0][~learner.optimizer.touched[0]].any()
    gradient = {name: array.copy() for name, array in gradient.items() if array.any()}
    assert set(gradient) == set(names)
    check_slopes(loss, {x: learner.parameters[x] for x in names}, gradient, step, least=0.001)


@pytest.mark.parametrize(
    ("chosen", "names", "word_width", "length"),
    [
        ([TreeHead], HIDDEN_LAYER, 64, 6),
        ([BlockHead], HIDDEN_LAYER, 64, 6),
        ([WordChoiceHead], ["lengths", "targets"], 24, 6),
        ([JumpHead], HIDDEN_LAYER, 64, 20),  # Long enough to jump out of reach.
        ([JointHead], list(JointNetwork._fields), 64, 6),
        ([JointHead], list(JointNetwork._fields), 64, 20),
        ([RightToLeftHead], [*JointNetwork._fields, *history_shapes(0)], 64, 6),
        ([UnalignedHead], ["probes"], 128, 6),
        ([TreeHead, BlockHead, WordChoiceHead], [*HIDDEN_LAYER, "targets"], 64, 6),
    ],
    ids=[
        "tree",
        "block",
        "word choice",
        "jumps",
        "joint",
        "joint far",
        "right to left",
        "a new head",
        "together",
    ],
)
def test_encoder_gradient(data, chosen, names, word_width, length):
    rng, size = np.random.default_rng(1), EncoderSize(16, word_width, 1)
    learner = EncoderLearner(data, chosen, size, rng)
    for array in learner.parameters.values():
        array[:] = rng.normal(0, 0.2, array.shape)
    check_gradient(learner, learner.gradients[0], ENCODER + names, data, length, 3e-3)


def test_autoencoder_gradient(data):
    learner = DerivationLearner(data, np.random.default_rng(1), (None, None))
    check_gradient(learner, learner.views(learner.gradients[0]), learner.parameters, data, 6, 3e-4)


@pytest.mark.parametrize("anchored", [0, 120])
def test_adam_follows_the_textbook_on_the_rows_that_have_a_gradient(anchored):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 8)).astype(np.float32)
    expected, mean, square = rows.astype(float), np.zeros(rows.shape), np.zeros(rows.shape)
    optimizer = adam.Adam(rows, 0.1)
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
    data = TrainingData(corpus, np.arange(1), np.arange(0))
    learner = EncoderLearner(data, [TreeHead], EncoderSize(16, 64, 1), rng)
    learner.parameters["outputs"][:] = 0
    # The right trees' probability passes through the smallest floats.
    for score in np.arange(-12, -6, 0.2):
        learner.parameters["output_bias"][heads.INVERSION] = score
        learner.add_gradient(0, Batch(np.zeros(1, np.int64), 80), rng)
        assert np.isfinite(learner.optimizer.gradients[0]).all()
