import errno
import hashlib
import logging
import pickle
from functools import partial
from random import Random

import numpy as np
import pytest

from btgdecoder.errors import BtgError, InputError
from btgdecoder.lm import estimation, smoothing
from btgdecoder.lm.counting import count_ngrams, write_tokens
from btgdecoder.lm.estimation import estimate_language_model
from btgdecoder.lm.model import LanguageModel
from btgdecoder.resources import Resources
from btgdecoder.text import numbering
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


class TwiceOverPickles(Resources):
    """Treats shards as a cluster may."""

    def map(self, function, shards, label):
        for shard in shards:
            function(shard)
            yield pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(shard)))


@pytest.mark.parametrize(
    ("order", "prune", "shard_rows", "resources"),
    [
        (2, [0], 20, Resources(1)),
        (3, [1, 1, 2], 60, TwiceOverPickles()),
        (4, [0], 40, Resources(3)),
        (6, [0, 0, 1], 500, Resources(2)),
    ],
)
def test_shards_give_the_bytes_of_the_whole(
    tmp_path, monkeypatch, order, prune, shard_rows, resources
):
    (tmp_path / "text").write_text("\n".join(map(" ".join, zipf_sentences(2, 150))))
    estimate = partial(estimate_language_model, [tmp_path / "text"], order=order, prune=prune)
    estimate(tmp_path / "whole.gz")
    monkeypatch.setattr(estimation, "_MAX_SHARD_ROWS", shard_rows)
    monkeypatch.setattr(numbering, "_CHUNK_CHARACTERS", 100)
    estimate(tmp_path / "shards.gz", resources=resources)
    assert (tmp_path / "shards.gz").read_bytes() == (tmp_path / "whole.gz").read_bytes()
    assert len(list(tmp_path.iterdir())) == 3


def test_the_text_is_that_of_version_1(tmp_path):
    estimate(tmp_path, zipf_sentences(1), order=4, prune=[0, 0, 1])
    assert (
        hashlib.sha256((tmp_path / "lm.arpa").read_bytes()).hexdigest()[:16] == "ab89a39c6d26786e"
    )


def test_a_frequent_word_is_spread_over_shards(tmp_path):
    words = np.zeros(4000, np.int32)
    words[1::2] = np.random.default_rng(1).integers(1, 500, 2000)
    tokens = write_tokens([(words, np.full(100, 40))], 4, tmp_path / "tokens")
    for ngrams in count_ngrams(tokens, [0] * 4, 300, Resources(1)):
        assert max(shard.places.size for shard in ngrams.shards) <= 300 + len(ngrams.cuts)


def test_too_little_memory_is_refused_with_an_amount_that_works(tmp_path):
    with pytest.raises(InputError, match="give --memory 300M"):
        estimate(tmp_path, [["a"]], resources=Resources(2, 200 << 20))
    assert ("a",) in estimate(tmp_path, [["a"]], resources=Resources(2, 300 << 20))


def test_a_vocabulary_too_large_for_the_memory_is_refused(tmp_path):
    sentences = [[f"w{i}"] for i in range(30_000)]
    with pytest.raises(InputError, match="30,000 words or more needs more memory"):
        estimate(tmp_path, sentences, resources=Resources(2, 300 << 20))
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


def test_a_full_disk_leaves_nothing_behind(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(smoothing, "write_run", fail)
    with pytest.raises(BtgError, match="lm.arpa: cannot be written .No space"):
        estimate(tmp_path, zipf_sentences(1))
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


@pytest.mark.parametrize("sentences", [[], [[], []]])
def test_text_without_words_is_refused(tmp_path, sentences):
    with pytest.raises(InputError, match="text: no words"):
        estimate(tmp_path, sentences)
    assert [path.name for path in tmp_path.iterdir()] == ["text"]
