"""Training from end to end, on small made-up languages."""

import logging
import re

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.kernels.matmul import is_quantized
from btgdecoder.neural import joint
from btgdecoder.neural.encoder import MATRICES, parameter_shapes
from btgdecoder.reordering import encoder_training
from btgdecoder.reordering.autoencoder.parameters import from_model
from btgdecoder.reordering.training import train_reordering
from btgdecoder.storage.model_file import ModelFile
from oracles.encoder import Encoder
from oracles.hooks import models_of


def context_pair(rng):
    """The last word alone says whether the first two swap, and how `bank` is translated."""
    swap = bool(rng.integers(2))
    first, second = (f"w{word}" for word in rng.integers(8, size=2))
    source = [first, second, "and", "bank", "swap" if swap else "keep"]
    places = [1, 0, 2, 3, 4] if swap else [0, 1, 2, 3, 4]
    target = [source[place].upper() for place in places]
    target[3] = "SHORE" if swap else "BANK"
    return source, target, list(enumerate(places))


@pytest.fixture(scope="module")
def corpus(make_corpus):
    rng = np.random.default_rng(0)
    return make_corpus([context_pair(rng) for _ in range(400)])


@pytest.fixture
def train(tmp_path, caplog):
    def trained(corpus, model="neural", threads=1, **choices):
        with caplog.at_level(logging.INFO, "btgdecoder"):
            train_reordering(corpus, tmp_path / "model", model=model, threads=threads, **choices)
        return ModelFile.load(tmp_path / "model")

    return trained


@pytest.mark.parametrize(
    ("choices", "scores"),
    [
        ({}, ["tree", "inversions", "word_choice", "joint", "step", "fertility", "autoencoder"]),
        ({"word_choice": False}, ["tree", "inversions", "autoencoder"]),
        ({"model": "word_choice"}, ["word_choice"]),
    ],
    ids=["default", "reordering only", "word choice only"],
)
def test_learns_its_scores_from_distant_context(corpus, train, caplog, choices, scores):
    model = train(corpus, **choices)
    assert (model.model, model.architecture, list(model.scores)) == ("neural", "encoder", scores)
    assert list(model.parts) == ["encoder", "autoencoder"][: 1 + ("tree" in scores)]
    if "tree" in scores:  # Word choice alone is loaded as a feature, not as a reordering model.
        assert [name for each in models_of(model, []) for name in each.feature.scores] == scores
    arrays = dict(model.parts["encoder"])
    sizes = map(len, (model.source_vocabulary, model.target_vocabulary, arrays.pop("characters")))
    shapes = parameter_shapes(*sizes, arrays["lower_recurrent"].shape[1])
    shapes |= {} if "word_choice" in scores else {"targets": (0, 3, 64)}
    if "joint" in scores:
        width, units = arrays["lower_recurrent"].shape[1], arrays["classes"].shape[1]
        shapes |= joint.parameter_shapes(len(model.target_vocabulary), width, units)
    assert {name: array.shape for name, array in arrays.items()} == shapes
    assert all(is_quantized(arrays[name]) for name in MATRICES)
    assert ("held-out word choice loss" in caplog.text) == ("word_choice" in scores)
    if "tree" in scores:
        assert re.search(r"100.0% of \d+ straight gaps, 100.0% of \d+ inverted gaps", caplog.text)
        assert from_model(model).classifier.any()
    for last, sign in (("swap", 1), ("keep", -1)):
        sentence = Encoder(model, ["w1", "w2", "and", "bank", last])
        if "tree" in scores:
            assert sign * sentence.inversion_score(0, 1, 2) > 1
            assert sign * (sentence.block_score(1, 3) - np.log(0.5)) < 0
        if "word_choice" in scores:
            shore, bank = (sentence.choice_logit(3, 4, [word]) for word in ("SHORE", "BANK"))
            assert sign * (shore - bank) > 1


@pytest.mark.parametrize("model", ["neural", "word_choice"])
def test_the_seed_decides_the_model_and_threads_do_not(
    make_corpus, noisy_pairs, train, tmp_path, model
):
    def trained(seed, threads):
        train(make_corpus(noisy_pairs), model, threads, seed=seed)
        return (tmp_path / "model").read_bytes()

    assert trained(1, 1) == trained(1, 3) != trained(2, 1)


@pytest.mark.parametrize(
    ("many_words", "size", "width", "passes"),
    [(10**6, "base", 96, 8), (100, "base", 160, 6), (100, "large", 256, 12), (100, "small", 64, 4)],
)
def test_a_large_corpus_gets_a_wider_encoder_that_still_runs_in_integers(
    corpus, train, caplog, monkeypatch, many_words, size, width, passes
):
    monkeypatch.setattr(encoder_training, "_MANY_WORDS", many_words)
    monkeypatch.setattr("btgdecoder.neural.training.trainer._FEWEST_STEPS", 1)
    arrays = train(corpus, size=size, max_examples=200).parts["encoder"]
    assert arrays["lower_recurrent"].shape[1] == width
    assert f"Encoder: {passes} passes" in caplog.text
    assert all(is_quantized(arrays[name]) for name in MATRICES)


def test_max_examples_takes_whole_sentences(corpus, train, caplog):
    train(corpus, max_examples=38)
    assert "Training on 10 sentences of 50 words." in caplog.text


def test_empty_unaligned_and_very_long_sentences(make_corpus, train):
    words = [f"w{index}" for index in range(161)]
    pairs = [
        ([], [], []),
        (["a", "b"], [], []),
        (["a"], ["x"], [(0, 0)]),
        (words, words, [(index, 160 - index) for index in range(161)]),
        (["a", "b"], words, [(0, 160), (1, 0)]),
    ]
    model = train(make_corpus(pairs), threads=2)
    assert all(np.isfinite(x).all() for part in model.parts.values() for x in part.values())


def test_a_corpus_without_merges_is_refused(make_corpus, train):
    with pytest.raises(InputError, match="no two adjacent blocks"):
        train(make_corpus([(["a"], ["x"], [(0, 0)]), (["a", "b"], ["x"], [])]))
