import numpy as np
import pytest

from btgdecoder.kernels import inner
from btgdecoder.kernels.lanes import LANES, load, padded, store
from btgdecoder.neural.supervision.word_vectors import read_word_vectors
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.network import tanh
from btgdecoder.reordering.autoencoder.objective import Objective, count_terms
from btgdecoder.reordering.autoencoder.parameters import from_model, named_views
from btgdecoder.reordering.autoencoder.pretraining import start_words
from btgdecoder.reordering.dataset import ExampleShard, encode_words
from btgdecoder.reordering.examples import extract_examples
from btgdecoder.reordering.training import predict
from oracles import autoencoder as twin
from oracles.examples import aligned_corpus, postposition_language, write_vectors

SETTINGS = Hyperparameters(alpha=0.4, lambda_words=0.03, lambda_rec=0.02, lambda_reo=0.01)


@inner
def apply_tanh(rows):
    for row in range(len(rows)):
        store(rows, row, 0, tanh(load(rows, row, 0)))


def test_tanh_is_right_to_six_places():
    x = np.concatenate([np.linspace(-12, 12, 1000 * LANES - 3), [0, -np.inf, 1e30]])
    rows = padded(x.reshape(-1, LANES))
    apply_tanh(rows)
    assert np.abs(rows.ravel() - np.tanh(x)).max() < 1e-6


def strings(words, example):
    sentence, _, start, split, end, left_low, left_high, right_low, right_high = example
    source = words.source[words.source_starts[sentence] :]
    target = words.target[words.target_starts[sentence] :]
    return (
        source[start:split],
        target[left_low:left_high],
        source[split:end],
        target[right_low:right_high],
    )


@pytest.fixture(params=[3, 35], ids=["narrow", "wider than the SIMD value"])
def case(request):
    rng = np.random.default_rng(2)
    corpus = aligned_corpus(postposition_language(rng, 12))
    vocabularies = corpus.source.vocabulary[1:], corpus.target.vocabulary[1:]
    model = twin.random_model(rng, *vocabularies, dimension=request.param)
    words, examples = encode_words(corpus, *vocabularies), extract_examples(corpus)
    examples = examples[np.argsort(examples["start"] - examples["end"], kind="stable")[::4]]
    assert len(set(examples["order"])) == 2
    assert (examples["split"] - examples["start"]).max() >= 4
    return model, corpus, words, examples, [(e[1], strings(words, e)) for e in examples.tolist()]


@pytest.mark.parametrize("pretrained", [False, True])
def test_the_gradient_of_every_group_agrees_with_finite_differences(case, pretrained, tmp_path):
    model, _, words, examples, plain = case
    arrays = {name: array.astype(np.float64) for name, array in model.parts["autoencoder"].items()}
    anchors, starts = None, {}
    if pretrained:
        vocabularies = model.source_vocabulary, model.target_vocabulary
        files = [
            read_word_vectors(write_vectors(tmp_path / side, vocabulary[1:], 6))
            for side, vocabulary in zip("st", vocabularies)
        ]
        anchors = start_words(from_model(model), vocabularies, files)
        starts = {
            name: file.for_vocabulary(vocabulary, arrays[name].shape[1])[0]
            for name, file, vocabulary in zip(("source_words", "target_words"), files, vocabularies)
        }
    objective = Objective(from_model(model), words, SETTINGS, anchors=anchors)
    objective(examples[:3])  # Nothing of an earlier call may linger.
    expected = twin.objective(arrays, plain, SETTINGS, starts)
    assert objective(examples) == pytest.approx(expected, rel=1e-5)

    rng, step = np.random.default_rng(3), 1e-6
    gradients = named_views(objective.gradient)
    assert gradients.keys() == arrays.keys()
    for name, gradient in gradients.items():
        for direction in rng.normal(size=(3, *gradient.shape)):
            above, below = (
                twin.objective(
                    {**arrays, name: arrays[name] + shift * direction}, plain, SETTINGS, starts
                )
                for shift in (step, -step)
            )
            slope = (above - below) / (2 * step)
            assert np.sum(gradient * direction) == pytest.approx(slope, rel=1e-3, abs=1e-5), name


def test_chunks_add_up_to_the_whole(case):
    model, _, words, examples, _ = case
    objective = Objective(from_model(model), words, SETTINGS)
    value, gradient = objective(examples), objective.gradient.rows.copy()
    assert objective(np.tile(examples, 40)) == pytest.approx(value, rel=1e-5)
    np.testing.assert_allclose(objective.gradient.rows, gradient, atol=1e-5)


def test_shards_add_up_to_the_whole(case):
    model, corpus, words, examples, _ = case
    objective = Objective(from_model(model), words, SETTINGS)
    value, gradient = objective(examples), objective.gradient.rows.copy()
    shards = []
    for first, end in ((0, 3), (3, 12)):
        own = examples[(first <= examples["sentence"]) & (examples["sentence"] < end)]
        own["sentence"] -= first
        vocabularies = model.source_vocabulary, model.target_vocabulary
        shards.append(ExampleShard(encode_words(corpus.part(first, end), *vocabularies), own))
    assert objective.over(shards, count_terms(examples)) == pytest.approx(value, rel=1e-5)
    np.testing.assert_allclose(objective.gradient.rows, gradient, atol=1e-5)


def test_predictions_use_greedy_trees(case):
    model, corpus, _, examples, plain = case
    arrays = model.parts["autoencoder"]
    sides = [twin.Autoencoder(arrays, side) for side in ("source", "target") * 2]
    expected = [
        twin.classify(arrays, [side.greedy_tree(ids)[0] for side, ids in zip(sides, four)])
        for _, four in plain
    ]
    np.testing.assert_allclose(predict(model, corpus, examples), expected, atol=1e-4)
