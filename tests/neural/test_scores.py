"""The kernels that the search calls, against the plain network."""

import itertools

import numpy as np
import pytest

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.inversions import inversion_place, inversion_places
from btgdecoder.features.sentence import Scratch, Sentence
from btgdecoder.kernels.matmul import (
    add_product,
    is_quantized,
    quantized,
    to_byte_panels,
    to_panels,
)
from btgdecoder.neural.encoder import MATRICES
from btgdecoder.neural.spelling import Speller, spelling_rows
from btgdecoder.text.source import Source
from oracles.encoder import Encoder, random_model
from oracles.hooks import models_of, phrase_scores

SOURCE, TARGET = ["的", "文件", "系统", "linux", "3", "，"], ["the", "file", "of"]


@pytest.fixture(scope="module", params=["floats", "bytes"])
def model(request):
    model = random_model(np.random.default_rng(0), SOURCE, TARGET)
    if request.param == "bytes":
        arrays = model.parts["encoder"]
        arrays |= {name: quantized(arrays[name]) for name in MATRICES}
    return model


def inversion_scores(tree, sentence, width):
    out = np.full((1, inversion_places(len(sentence.words), width)), np.nan, np.float32)
    tree.score_inversions(sentence, width, out)
    return lambda *merge: out[0, inversion_place(len(sentence.words), *merge)]


def test_scores_match_the_plain_network_when_scratch_is_reused(model):
    rng, table_words = np.random.default_rng(1), [*TARGET, "unseen"]
    (tree, _, choice), scratch = models_of(model, table_words), Scratch(Capacity(words=40))
    for length in (40, 1, 9, 2):
        words = rng.choice([*SOURCE, "文本", "unseen"], length).tolist()
        sentence, plain = Sentence(Source(words), [], scratch), Encoder(model, words)
        score = inversion_scores(tree, sentence, 9)
        for merge in itertools.combinations(range(length + 1), 3):
            if merge[2] - merge[0] <= 9:
                assert score(*merge) == pytest.approx(plain.inversion_score(*merge), abs=1e-3)
        phrases = [
            (start, end, rng.integers(4, size=rng.integers(4)).tolist())
            for start, end in itertools.combinations(range(min(length, 9) + 1), 2)
            if end - start < 6 or end - start == 9  # Enumerating trees is slow.
        ]
        expected = [plain.phrase_scores(*at, [table_words[i] for i in ids]) for *at, ids in phrases]
        found = [phrase_scores(scorer, sentence, phrases) for scorer in (tree, choice)]
        np.testing.assert_allclose(found, np.transpose(expected)[::2], atol=1e-3)


def test_only_a_quantized_model_is_read_in_bytes(model, request):
    (tree, *_), scratch = models_of(model, TARGET), Scratch(Capacity())
    network = tree.reader.read(Sentence(Source(SOURCE), [], scratch)).fields.network
    assert (network.projection.dtype == np.int8) == (request.node.callspec.id == "bytes")


def test_a_thousand_words(model):
    (tree, *_), words = models_of(model, TARGET), (SOURCE * 200)[:1000]
    score = inversion_scores(tree, Sentence(Source(words), [], Scratch(Capacity(words=1000))), 4)
    expected = Encoder(model, words).inversion_score(996, 997, 1000)
    assert score(996, 997, 1000) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ["words", "spellings", "targets", "upper_input", "lower_bias"])
def test_arrays_of_the_wrong_shape_are_refused(name):
    model = random_model(np.random.default_rng(0), SOURCE, TARGET)
    model.parts["encoder"][name] = model.parts["encoder"][name][:-1]
    with pytest.raises(ValueError, match="encoder"):
        models_of(model, TARGET)


@pytest.mark.parametrize(("rows", "columns"), [(1, 16), (1, 96), (4, 32), (7, 80), (0, 16)])
def test_products(rows, columns):
    rng = np.random.default_rng(rows)
    out, left, right = (
        rng.normal(size=shape).astype(np.float32)
        for shape in ((rows, columns), (rows, 13), (13, columns))
    )
    expected = out + left @ right
    add_product(out, left, to_panels(right))
    np.testing.assert_allclose(out, expected, atol=1e-5)


@pytest.mark.parametrize(("rows", "columns"), [(1, 16), (1, 96), (7, 80), (69, 64), (0, 16)])
@pytest.mark.parametrize("size", [0, 1, 1000])
def test_products_in_bytes(rows, columns, size):
    rng = np.random.default_rng(rows)
    out, left, right = (
        rng.normal(size=shape).astype(np.float32)
        for shape in ((rows, columns), (rows, 14), (14, columns))
    )
    right[:, 3], left = 0, size * left
    assert not is_quantized(right) and is_quantized(rounded := quantized(right))
    assert np.abs(rounded - right).max() < np.abs(right).max() / 250
    expected = out + left @ rounded
    add_product(out, left, to_byte_panels(rounded))
    np.testing.assert_allclose(out, expected, atol=1e-3 * size)


def test_the_deepest_product_in_bytes_does_not_overflow():
    right, out = np.ones((512, 16), np.float32), np.zeros((2, 16), np.float32)
    assert is_quantized(right) and not is_quantized(np.ones((514, 16), np.float32))
    add_product(out, np.float32([[3] * 512, [-3] * 512]), to_byte_panels(right))
    np.testing.assert_allclose(out, [[1536] * 16, [-1536] * 16], rtol=1e-5)


def test_spelling_tells_unknown_words_apart():
    words = ["文件", "文本", "件文", "ab", "12", "--", "abc", "😀" * 50, ""]
    rows = Speller(np.array([ord("文"), ord("件")]))(words)
    assert len(np.unique(rows, axis=0)) == len(words)
    assert rows[0, 1] == rows[1, 1] != rows[2, 2]
    assert rows.min() >= 0 and rows.max() < spelling_rows(2)
