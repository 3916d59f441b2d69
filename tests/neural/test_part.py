"""The kernels that the search calls, against the plain network."""

import itertools

import numpy as np
import pytest

from btgdecoder.kernels.matmul import add_product, to_panels
from btgdecoder.neural import part as encoder
from btgdecoder.neural.spelling import Speller, spelling_rows
from btgdecoder.reordering.block_parts import Room
from oracles.encoder import Encoder, random_model

SOURCE, TARGET = ["的", "文件", "系统", "linux", "3", "，"], ["the", "file", "of"]


@pytest.fixture(scope="module")
def model():
    return random_model(np.random.default_rng(0), SOURCE, TARGET)


def read(part, weights, model, words):
    encoder.read_words(part, weights, model, words)
    encoder.read_sentence(part, model.source_ids(words))


def test_scores_match_the_plain_network_when_a_part_is_reused(model):
    rng, weights = np.random.default_rng(1), encoder.load(model)
    part = encoder.make_part(weights, Room(words=40, width=9, blocks=1, phrase_words=9))
    out = np.full((2, encoder.score_count(weights)), np.nan, np.float32)
    for length in (40, 1, 9, 2):
        words = rng.choice([*SOURCE, "文本", "unseen"], length).tolist()
        read(part, weights, model, words)
        plain = Encoder(model, words)
        for start, split, end in itertools.combinations(range(length + 1), 3):
            if start == 0 or end - start <= 9:
                encoder.merge_scores(part, start, split, end, out)
                np.testing.assert_allclose(out, plain.merge_scores(start, split, end), atol=1e-3)
        for start, end in itertools.combinations(range(min(length, 9) + 1), 2):
            target = rng.choice([*TARGET, "unseen"], rng.integers(4)).tolist()
            if end - start < 6 or end - start == 9:  # Enumerating trees is slow.
                encoder.phrase_scores(part, start, end, model.target_ids(target), out[0])
                expected = plain.phrase_scores(start, end, target)
                np.testing.assert_allclose(out[0], expected, atol=1e-3)


def test_a_thousand_words(model):
    weights, words = encoder.load(model), (SOURCE * 200)[:1000]
    part = encoder.make_part(weights, Room(words=1000, width=4, blocks=1, phrase_words=1))
    read(part, weights, model, words)
    out = np.empty((2, encoder.score_count(weights)), np.float32)
    encoder.merge_scores(part, 0, 997, 1000, out)
    np.testing.assert_allclose(out, Encoder(model, words).merge_scores(0, 997, 1000), atol=1e-3)


@pytest.mark.parametrize("name", ["words", "spellings", "targets", "upper_input", "lower_bias"])
def test_arrays_of_the_wrong_shape_are_refused(name):
    model = random_model(np.random.default_rng(0), SOURCE, TARGET)
    model.parts["encoder"][name] = model.parts["encoder"][name][:-1]
    with pytest.raises(ValueError, match="encoder"):
        encoder.load(model)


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


def test_spelling_tells_unknown_words_apart():
    words = ["文件", "文本", "件文", "ab", "12", "--", "abc", "😀" * 50, ""]
    rows = Speller(np.array([ord("文"), ord("件")]))(words)
    assert len(np.unique(rows, axis=0)) == len(words)
    assert rows[0, 1] == rows[1, 1] != rows[2, 2]
    assert rows.min() >= 0 and rows.max() < spelling_rows(2)
