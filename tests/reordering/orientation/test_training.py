"""Training on a language in which an adjective follows its noun only in the target."""

import logging
import re
from functools import partial

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.neural.supervision.word_vectors import read_word_vectors
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.orientation.evaluation import accuracy_by_gap
from btgdecoder.reordering.training import train_reordering
from btgdecoder.resources import Resources
from btgdecoder.text import corpus_shards as shards
from oracles.orientation import START, Twin, random_model


def sentence(rng):
    source, order = [], []
    for _ in range(3):
        kinds = "an" if rng.random() < 0.4 else "v"
        order += reversed(range(len(source), len(source) + len(kinds)))
        source += [f"{kind}{rng.integers(3)}" for kind in kinds]
    return source, [source[i].upper() for i in order], [(i, j) for j, i in enumerate(order)]


@pytest.fixture(scope="module")
def corpus(make_corpus):
    rng = np.random.default_rng(0)
    return make_corpus([sentence(rng) for _ in range(120)])


@pytest.fixture
def train(tmp_path):
    return partial(train_reordering, output=tmp_path / "model", model="neural", orientations="msd")


def saved(model, path):
    model.save(path)
    return path.read_bytes()


def test_the_default_model_learns_the_order_whatever_the_threads(corpus, train, caplog):
    with caplog.at_level(logging.INFO, "btgdecoder"):
        model = train(corpus, resources=Resources(1))
    assert re.search(r"held-out orientation loss .*% of \d+ swap", caplog.text)
    assert re.search(r"held-out jump loss .*% of \d+ other jumps", caplog.text)
    assert list(model.scores) == ["monotone", "swap", "discontinuous", "jump"]
    twin = Twin(model, ["v0", "a1", "n2", "v1"])
    ranked = [np.argsort([-twin.jump_score(end, start) for start in range(5)]) for end in range(5)]
    assert [ranked[end][0] for end in (0, 2, 4)] == [0, 3, 4]
    # Before and after the two words, it depends on whether they make one phrase.
    assert set(ranked[1][:2]) == {1, 2} and set(ranked[3][:2]) == {1, 3}
    assert twin.span_score(1, 3) > twin.span_score(0, 2) + 1
    noun, adjective = (["n2"], ["N2"]), (["a1"], ["A1"])
    assert twin.log_probabilities(noun, adjective).argmax() == 1
    assert twin.log_probabilities(START, noun).argmax() == 2

    other = train(corpus, orientations="leftright", resources=Resources(3))
    for name, array in model.parts["orientation"].items():
        if name.startswith("jump_"):
            np.testing.assert_array_equal(other.parts["orientation"][name], array)


def test_the_papers_model_is_the_same_for_any_threads_in_several_shards(
    corpus, train, tmp_path, monkeypatch
):
    monkeypatch.setattr(shards, "SHARD_WORDS", 400)
    one, three = (
        train(corpus, orientations="leftright", architecture="paper", resources=Resources(threads))
        for threads in (1, 3)
    )
    assert list(one.scores) == ["right", "left"]
    assert saved(one, tmp_path / "one") == saved(three, tmp_path / "three")
    examples, correct = accuracy_by_gap(one, corpus)
    assert correct[0] > 0.99 * examples[0] > 1000
    assert 0 < accuracy_by_gap(one, corpus, held_out=True).examples[0] < examples[0] / 10


def test_the_regulariser_pulls_toward_the_given_vectors(corpus, train, tmp_path):
    (tmp_path / "vectors").write_text("V0 1 2 0\nN1 -1 0 1\nA2 0 1 -2\n")
    vectors = read_word_vectors(tmp_path / "vectors")
    settings = Hyperparameters(dimension=3, lambda_words=10)
    model = train(corpus, architecture="paper", hyperparameters=settings, target_vectors=vectors)
    anchors, _ = vectors.for_vocabulary(model.target_vocabulary, 3)
    np.testing.assert_allclose(model.parts["orientation"]["target_words"], anchors, atol=0.03)


def test_accuracy_is_counted_by_the_unaligned_words_between(make_corpus):
    model = random_model(np.random.default_rng(0), ["a"], ["A"], "leftright", "paper")
    model.parts["orientation"]["classifier_bias"][:] = 50, 0  # It always says "right".
    # Two phrases, seven unaligned words apart: one goes right from the start, and one goes left.
    corpus = make_corpus([(["a"] * 9, ["A", "A"], [(0, 1), (8, 0)])] * 100)
    examples, correct = accuracy_by_gap(model, corpus)
    assert examples.sum() == 2 * correct.sum() == 1000
    # Going left, the phrases have taken in all seven words or none.
    assert (correct > 0).all() and examples[0] - correct[0] > 400 and examples[1] == correct[1]
    assert examples[3] > correct[3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hyperparameters": Hyperparameters(passes=0)}, "--passes 1"),
        ({"resources": Resources(1, 100 << 20)}, "--memory"),
    ],
)
def test_unworkable_settings_are_refused(corpus, train, arguments, message):
    with pytest.raises(InputError, match=message):
        train(corpus, architecture="paper", **arguments)


def test_long_and_tangled_sentences_are_trained_on(make_corpus, train):
    tangle = (["a"] * 9, ["A"] * 9, [(i, j) for i in range(9) for j in range(9)])
    long = (["b"] * 170, ["B"] * 900, [(3, 800), (165, 2), (166, 30)])
    model = train(make_corpus([tangle, long, ([], [], [])]))
    assert all(np.isfinite(array).all() for array in model.parts["orientation"].values())
