import logging
from random import Random

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.lm.counting import count_ngrams
from btgdecoder.lm.estimation import estimate_language_model
from btgdecoder.lm.model import LanguageModel
from oracles.ngrams import kneser_ney, log10_probability, read_arpa


def zipf_sentences(seed, count=300):
    random, ranks = Random(seed), range(1, 300)
    words, weights = [f"w{rank}" for rank in ranks], [rank**-1.3 for rank in ranks]
    return [random.choices(words, weights, k=random.randint(0, 9)) for _ in range(count)]


def estimate(folder, sentences, **options):
    (folder / "text").write_text("".join(" ".join(words) + "\n" for words in sentences))
    estimate_language_model([folder / "text"], folder / "lm.arpa", **options)
    return read_arpa((folder / "lm.arpa").read_text())


def assert_sums_to_one(model):
    words = [ngram for ngram in model if len(ngram) == 1 and ngram != ("<s>",)]
    for context in [(), *Random(1).choices(list(model), k=40)]:
        total = sum(10 ** log10_probability(model, context + word) for word in words)
        assert total == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize(
    "thresholds", [[0, 0], [0, 0, 0], [0, 0, 1, 1], [1, 1, 2], [0, 1, 1, 2, 2], [0] * 6]
)
def test_the_model_is_kneser_ney_and_sums_to_one(tmp_path, thresholds):
    order = len(thresholds)
    sentences = zipf_sentences(order)
    model = estimate(tmp_path, sentences, order=order, prune=thresholds)
    expected = kneser_ney(filter(None, sentences), order, thresholds)
    assert model.keys() == expected.keys()
    np.testing.assert_allclose([model[g] for g in expected], list(expected.values()), atol=1e-7)
    assert_sums_to_one(model)


def test_the_last_threshold_serves_higher_orders(tmp_path):
    sentences = zipf_sentences(1)
    short = estimate(tmp_path, sentences, order=4, prune=[0, 1])
    assert short == estimate(tmp_path, sentences, order=4, prune=[0, 1, 1, 1])


@pytest.mark.parametrize("sentences", [[["a"]], [["a", "b"]] * 50, [[], ["a"] * 30, []]])
@pytest.mark.parametrize("prune", [[0], [1000]])
def test_tiny_or_repetitive_text_gives_a_usable_model(tmp_path, caplog, sentences, prune):
    with caplog.at_level(logging.INFO, "btgdecoder"):
        model = estimate(tmp_path, sentences, order=5, prune=prune)
    assert "using 0.5, 1, 1.5" in caplog.text
    assert_sums_to_one(model)
    assert LanguageModel.load(tmp_path / "lm.arpa").order == 5


def test_kenlm_reads_the_model(tmp_path):
    kenlm = pytest.importorskip("kenlm")
    model = estimate(tmp_path, zipf_sentences(1), order=3, prune=[0, 0, 1])
    ngram = ("w1", "w2", "w3")
    expected = sum(log10_probability(model, ngram[:stop]) for stop in (1, 2, 3))
    oracle = kenlm.Model(str(tmp_path / "lm.arpa"))
    assert oracle.score(" ".join(ngram), bos=False, eos=False) == pytest.approx(expected)


def test_reserved_spellings_are_ordinary_words(tmp_path):
    words = ["<s>", "</s>", "<unk>", "|||", "&amp;", "&", "\\end\\", "a\u2028b"]
    (tmp_path / "text").write_text(" ".join(words), encoding="utf-8")
    estimate_language_model([tmp_path / "text"], tmp_path / "lm.arpa", order=2)
    assert b"\t<s> &lt;s&gt;\n" in (tmp_path / "lm.arpa").read_bytes()
    assert LanguageModel.load(tmp_path / "lm.arpa").word_ids(words).tolist() == [*range(3, 11)]


@pytest.mark.parametrize("shard_words", [1, 40, 500])
def test_shards_merge_to_the_counts_of_the_whole(shard_words):
    sentences = zipf_sentences(2, 150)
    whole, merged = count_ngrams(sentences, 4), count_ngrams(sentences, 4, shard_words)
    assert merged.vocabulary == whole.vocabulary
    for found, expected in zip(merged.orders, whole.orders, strict=True):
        np.testing.assert_array_equal(found.keys, expected.keys)
        np.testing.assert_array_equal(found.counts, expected.counts)


@pytest.mark.parametrize("sentences", [[], [[], []]])
def test_text_without_words_is_refused(tmp_path, sentences):
    with pytest.raises(InputError, match="text: no words"):
        estimate(tmp_path, sentences)
    assert [path.name for path in tmp_path.iterdir()] == ["text"]
