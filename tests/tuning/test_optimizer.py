import numpy as np
import pytest

from btgdecoder.tuning.mert import optimizer
from btgdecoder.tuning.mert.expected_bleu import expected_bleu
from btgdecoder.tuning.mert.line_search import Lines, line_search
from btgdecoder.tuning.pool import weigh, winners
from oracles.tuning import bleu_of_winners, expected_statistics, random_pool, sacrebleu_score


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_line_search_finds_what_a_dense_scan_finds(seed, whole):
    random = np.random.default_rng(seed)
    pool = random_pool(random, whole=whole)
    weights, direction = random.integers(-3, 4, (2, 4)) if whole else random.normal(size=(2, 4))
    lines = Lines(pool.scores(1.0 * weights), weigh(pool.features, 1.0 * direction))

    def bleu_at(step):
        return bleu_of_winners(pool, lines.heights + step * lines.slopes)

    step, best = line_search(pool, lines, -2.0, 3.0)
    scanned = max(map(bleu_at, np.linspace(-2, 3, 1500, endpoint=False) + np.pi / 2000))
    assert -2 < step < 3
    assert bleu_at(step) == pytest.approx(best)
    assert best >= scanned - 1e-9


def test_line_search_steps_to_the_middle_of_the_best_plateau():
    pool = random_pool(np.random.default_rng(0))._replace(
        statistics=np.array([[4, 4, m, m, m, 1, 4, 4, 4, 1] for m in (1, 4, 2)], np.int32),
        starts=np.array([0, 3]),
    )
    lines = Lines(np.array([0.0, -1.0, -3.0]), np.array([0.0, 1.0, 2.0]))
    assert line_search(pool, lines, -5.0, 5.0) == pytest.approx((1.5, 100))


@pytest.mark.parametrize("seed", range(5))
def test_expected_bleu_and_its_gradient(seed):
    random = np.random.default_rng(seed)
    pool, weights = random_pool(random, sentences=40), 0.5 * random.normal(size=4)
    value, gradient = expected_bleu(pool, weights)

    length, reference_length, *counts = expected_statistics(pool, weights)
    plain = np.log(np.divide(counts[:4], counts[4:])).mean() + min(0, 1 - reference_length / length)
    assert value == pytest.approx(plain, abs=3e-3)
    rises = [expected_bleu(pool, weights + step)[0] - value for step in 1e-7 * np.eye(4)]
    assert gradient == pytest.approx(np.array(rises) / 1e-7, abs=1e-5)


def test_only_contenders_win_within_a_region():
    random = np.random.default_rng(0)
    pool = random_pool(random, sentences=30, most=40)
    region = optimizer.Region(random.normal(size=4), np.array([0.3, 0.5, 0.0, 0.2]))
    scores = pool.scores(region.centre)
    rows = optimizer._contenders(pool, scores, winners(scores, pool.starts), region.axes)
    assert len(rows) < pool.size / 2
    for _ in range(200):
        weights = region.at(region.random_direction(random))
        assert np.isin(winners(pool.scores(weights), pool.starts), rows).all()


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


@pytest.mark.parametrize("seed", range(5))
def test_a_step_gains_stays_near_and_ignores_the_number_of_threads(seed):
    pool = random_pool(np.random.default_rng(seed), sentences=60)
    start, spreads, free = np.ones(4), pool.spreads(), np.array([True, True, False, True])
    one, three = (
        optimizer.optimize(pool, start, spreads, free, 0.3, np.random.default_rng(1), threads)
        for threads in (1, 3)
    )
    assert one.tolist() == three.tolist()
    assert pool.bleu(one) > pool.bleu(start)
    assert one[2] == 1
    assert np.linalg.norm((one - start) * spreads) <= 0.365 * np.linalg.norm(start * spreads)


def test_no_feature_takes_over():
    pool = random_pool(np.random.default_rng(0), sentences=60, most=30)
    pool.features[:, 0] = np.log1p(pool.statistics[:, 2:6]).sum(axis=1)  # It tells BLEU.
    weights, spreads, random = np.ones(4), pool.spreads(), np.random.default_rng(1)
    for _ in range(5):
        weights = optimizer.optimize(pool, weights, spreads, np.ones(4, bool), 0.9, random, 1)
    influence = np.abs(weights) * spreads
    assert 0.6 < influence[0] / influence.sum() <= optimizer.MAX_SHARE
