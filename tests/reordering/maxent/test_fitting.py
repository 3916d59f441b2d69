from collections import Counter

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from btgdecoder.reordering.examples import extract_examples
from btgdecoder.reordering.maxent import counting
from btgdecoder.reordering.maxent.features import SLOTS, feature_key
from btgdecoder.reordering.maxent.training import fit_weights
from btgdecoder.reordering.training import predict
from btgdecoder.text.corpus_shards import ArrayStore
from oracles import maxent as twin
from oracles.examples import aligned_corpus, postposition_language


@pytest.mark.parametrize("shards", [1, 3])
def test_the_weights_are_those_of_regularised_logistic_regression(shards, tmp_path):
    rng = np.random.default_rng(1)
    features = (rng.integers(0, 10, (500, 4)) + 10 * np.arange(4)).astype(np.int32)
    features[rng.random(features.shape) < 0.2] = -1
    dense = np.array([[*np.isin(np.arange(40), row), True] for row in features], float)
    orders = rng.random(500) < 1 / (1 + np.exp(-dense @ rng.normal(size=41)))
    expected = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(dense, orders).coef_[0]
    store = ArrayStore(tmp_path)
    for shard, rows in enumerate(np.array_split(np.arange(500), shards)):
        store.put("features", shard, features[rows])
        store.put("labels", shard, orders[rows].astype(np.int8))
    weights, bias = fit_weights(store, shards, 40, variance=0.5, passes=40 * shards, seed=1)
    np.testing.assert_allclose([*weights, bias], expected, atol=1e-3)


@pytest.mark.parametrize("most", [10_000, 60, 0])
@pytest.mark.parametrize("cuts", [[], [2, 150, 151], [100, 200]])
def test_features_are_counted_across_shards(cuts, most, tmp_path):
    slots = np.random.default_rng(1).geometric(0.2, (300, SLOTS)).astype(np.int32) - 2
    templates = np.array([[0, 0], [0, 7], [3, 11]], np.int32)
    found = [
        [feature_key(t, row[i], row[j]) for t, (i, j) in enumerate(templates.tolist())]
        for row in slots.tolist()
    ]
    counts = Counter(key for row in found for key in row)
    least = next(n for n in range(2, 302) if sum(c >= n for c in counts.values()) <= most)
    expected = sorted(key for key, count in counts.items() if count >= least)
    assert (least > 2) == (most < 10_000)

    store, parts = ArrayStore(tmp_path), np.split(slots, cuts)
    for shard, part in enumerate(parts):
        counting.count_shard(store, shard, templates, part, 2)
    keys = counting.choose_features(store, len(parts), 3, most)
    assert keys.tolist() == expected
    features = [counting.index_shard(store, i, len(part), 3, keys) for i, part in enumerate(parts)]
    assert np.concatenate(features).tolist() == [
        [expected.index(key) if key in expected else counting.DROPPED for key in row]
        for row in found
    ]
    assert not list(tmp_path.iterdir())


def test_training_sees_the_features_that_the_search_does():
    rng = np.random.default_rng(1)
    triples = list(postposition_language(rng, 10))
    corpus = aligned_corpus(triples)
    model = twin.random_model(rng, corpus.source.vocabulary[1:], corpus.target.vocabulary[1:])
    examples, expected = extract_examples(corpus), []
    for sentence, _, start, split, end, *bounds in examples.tolist():
        source, target, _ = triples[sentence]
        scorer = twin.Twin(model, source)
        left = scorer.phrase(start, split, target[bounds[0] : bounds[1]])
        right = scorer.phrase(split, end, target[bounds[2] : bounds[3]])
        expected.append(scorer.logit(left, right))
    np.testing.assert_allclose(predict(model, corpus, examples), expected, atol=1e-5)
