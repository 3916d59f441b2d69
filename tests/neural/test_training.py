"""Training from end to end, on small made-up languages."""

import logging

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.reordering.encoder_training import train_encoder
from btgdecoder.storage.model_file import ModelFile
from oracles.encoder import SCORES, Encoder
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


def test_learns_order_and_word_choice_from_distant_context(corpus, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "btgdecoder"):
        train_encoder(corpus, seed=1, threads=1).save(tmp_path / "model.npz")
    assert "source alone: 100.0% of straight gaps, 100.0% of inverted gaps" in caplog.text
    model = ModelFile.load(tmp_path / "model.npz")
    assert list(model.scores) == [*SCORES, "autoencoder"]
    assert len(models_of(model, [])) == 4
    for last, sign in (("swap", 1), ("keep", -1)):
        sentence = Encoder(model, ["w1", "w2", "and", "bank", last])
        assert sign * sentence.inversion_score(0, 1, 2) > 1
        assert sign * (sentence.block_score(1, 3) - np.log(0.5)) < 0
        shore, bank = (sentence.choice_logit(3, 4, [word]) for word in ("SHORE", "BANK"))
        assert sign * (shore - bank) > 1


def test_the_seed_decides_the_model_and_threads_do_not(make_corpus, noisy_pairs, tmp_path):
    def trained(seed, threads):
        train_encoder(make_corpus(noisy_pairs), seed=seed, threads=threads).save(tmp_path / "model")
        return (tmp_path / "model").read_bytes()

    assert trained(1, 1) == trained(1, 3) != trained(2, 1)


def test_max_examples_takes_whole_sentences(corpus, caplog):
    with caplog.at_level(logging.INFO, "btgdecoder"):
        train_encoder(corpus, seed=1, threads=1, max_examples=38)
    assert "Training on 10 sentences of 50 words." in caplog.text


def test_empty_unaligned_and_very_long_sentences(make_corpus):
    words = [f"w{index}" for index in range(161)]
    pairs = [
        ([], [], []),
        (["a", "b"], [], []),
        (["a"], ["x"], [(0, 0)]),
        (words, words, [(index, 160 - index) for index in range(161)]),
        (["a", "b"], words, [(0, 160), (1, 0)]),
    ]
    model = train_encoder(make_corpus(pairs), seed=1, threads=2)
    assert all(np.isfinite(x).all() for part in model.parts.values() for x in part.values())


def test_a_corpus_without_merges_is_refused(make_corpus):
    with pytest.raises(InputError, match="no two adjacent blocks"):
        train_encoder(
            make_corpus([(["a"], ["x"], [(0, 0)]), (["a", "b"], ["x"], [])]), seed=1, threads=1
        )
