import numpy as np
from sklearn.linear_model import LogisticRegression

from btgdecoder.reordering.examples import extract_examples
from btgdecoder.reordering.maxent.training import fit_weights
from btgdecoder.reordering.training import predict
from oracles import maxent as twin
from oracles.examples import aligned_corpus, postposition_language


def test_the_weights_are_those_of_regularised_logistic_regression():
    rng = np.random.default_rng(1)
    features = (rng.integers(0, 10, (500, 4)) + 10 * np.arange(4)).astype(np.int32)
    features[rng.random(features.shape) < 0.2] = -1
    dense = np.array([[*np.isin(np.arange(40), row), True] for row in features], float)
    orders = rng.random(500) < 1 / (1 + np.exp(-dense @ rng.normal(size=41)))
    expected = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(dense, orders).coef_[0]
    weights, bias = fit_weights(features, orders, 40, variance=0.5, passes=40, seed=1)
    np.testing.assert_allclose([*weights, bias], expected, atol=1e-3)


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
