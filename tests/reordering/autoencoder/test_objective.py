from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from btgdecoder.kernels import inner
from btgdecoder.kernels.lanes import LANES, load, padded, store
from btgdecoder.neural.supervision.word_vectors import read_word_vectors
from btgdecoder.neural.training.adam import SLOTS
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.network import tanh
from btgdecoder.reordering.autoencoder.paper_learner import PaperLearner
from btgdecoder.reordering.autoencoder.parameters import from_model, laid_out_like, named_views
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


def objective(learner):
    with ThreadPoolExecutor(2) as pool:
        return learner.objective(pool)


def learner_of(model, *shards):
    return PaperLearner(from_model(model), SETTINGS, [ExampleShard(*shard) for shard in shards])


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
    learner, starts = learner_of(model, (words, examples)), {}
    if pretrained:
        vocabularies = model.source_vocabulary, model.target_vocabulary
        files = [
            read_word_vectors(write_vectors(tmp_path / side, vocabulary[1:], 6))
            for side, vocabulary in zip("st", vocabularies)
        ]
        learner.initialize(vocabularies, files, np.random.default_rng(0))
        learner.network.rows[:] = from_model(model).rows
        starts = {
            name: file.for_vocabulary(vocabulary, arrays[name].shape[1])[0]
            for name, file, vocabulary in zip(("source_words", "target_words"), files, vocabularies)
        }
    objective(learner)  # Nothing of an earlier call may linger.
    learner.logits(ExampleShard(words, examples))
    value, rows = objective(learner)
    expected = twin.objective(arrays, plain, SETTINGS, starts)
    assert value == pytest.approx(expected, rel=1e-5)

    rng, step = np.random.default_rng(3), 1e-6
    gradients = named_views(laid_out_like(learner.network, rows))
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


def test_a_step_of_adam_follows_the_same_objective(case):
    model, _, words, examples, _ = case
    examples = examples[: len(examples) // SLOTS * SLOTS]
    learner = learner_of(model, (words, examples))
    _, gradient = objective(learner)
    for slot, batch in enumerate(np.split(examples, SLOTS)):
        learner.add_gradient(slot, ExampleShard(words, batch), np.random.default_rng(0))
    summed = learner.optimizer.gradients.sum(axis=0)
    np.testing.assert_allclose(summed / len(examples), gradient, atol=1e-5)


def test_chunks_and_shards_add_up_to_the_whole(case):
    model, corpus, words, examples, _ = case
    value, gradient = objective(learner_of(model, (words, examples)))
    shards = []
    for first, end in ((0, 3), (3, 12)):
        own = examples[(first <= examples["sentence"]) & (examples["sentence"] < end)]
        own["sentence"] -= first
        vocabularies = model.source_vocabulary, model.target_vocabulary
        shards.append((encode_words(corpus.part(first, end), *vocabularies), np.tile(own, 40)))
    found = objective(learner_of(model, *shards))
    assert found[0] == pytest.approx(value, rel=1e-5)
    np.testing.assert_allclose(found[1], gradient, atol=1e-5)


def test_predictions_use_greedy_trees(case):
    model, corpus, _, examples, plain = case
    arrays = model.parts["autoencoder"]
    sides = [twin.Autoencoder(arrays, side) for side in ("source", "target") * 2]
    expected = [
        twin.classify(arrays, [side.greedy_tree(ids)[0] for side, ids in zip(sides, four)])
        for _, four in plain
    ]
    np.testing.assert_allclose(predict(model, corpus, examples), expected, atol=1e-4)
