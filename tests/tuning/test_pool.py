import numpy as np
import pytest

from oracles.tuning import random_pool, sacrebleu_score


def test_union_keeps_each_distinct_candidate_once():
    pool = random_pool(np.random.default_rng(0), most=30)
    firsts = pool.select(pool.starts[:-1])
    for ours, expected in zip(firsts.union(pool).union(pool), pool):
        np.testing.assert_array_equal(ours, expected)
    assert pool.union(pool._replace(statistics=pool.statistics + 1)).size == 2 * pool.size


def test_a_calibrated_pool_agrees_with_the_decoder():
    pool, weights = random_pool(np.random.default_rng(0)), np.ones(4)
    actual = pool.statistics[pool.starts[:-1]].sum(axis=0)
    assert pool.bleu(weights) != pytest.approx(sacrebleu_score(actual))
    assert pool.calibrated(weights, actual).bleu(weights) == pytest.approx(sacrebleu_score(actual))


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_rounding_error_is_told_from_a_difference_at_any_scale(scale):
    pool = random_pool(np.random.default_rng(0), whole=True)
    pool.features[:, 0] = 3
    pool = pool._replace(features=(pool.features + 3) * np.float32(scale))
    rounded = pool._replace(features=pool.features.copy())
    rounded.features[::2] = np.nextafter(rounded.features[::2], np.float32(0))
    assert (rounded.spreads() > 0).tolist() == [False, True, True, True]
    assert pool.union(rounded).size == pool.size
    assert (
        pool.union(pool._replace(features=pool.features * np.float32(1.01))).size == 2 * pool.size
    )


def test_spreads_are_deviations_within_a_sentence():
    pool = random_pool(np.random.default_rng(0))
    variances = [rows.var(axis=0) for rows in np.split(pool.features, pool.starts[1:-1])]
    assert pool.spreads() == pytest.approx(np.sqrt(np.mean(variances, axis=0)))


def test_a_sum_of_earlier_features_is_not_independent():
    pool, everything = random_pool(np.random.default_rng(0), sentences=100), np.ones(4, bool)
    by_sentence = np.repeat(np.arange(100), np.diff(pool.starts))
    pool.features[:, 2] = 3 * pool.features[:, 0] - 0.1 * pool.features[:, 1] + by_sentence
    assert pool.independent(everything).tolist() == [True, True, False, True]
    assert pool.independent(np.arange(4) > 0).tolist() == [False, True, True, True]
    pool.features[5, 2] += 1
    assert pool.independent(everything).all()
