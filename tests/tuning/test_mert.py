import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from btgdecoder.tuning.mert import optimizer
from btgdecoder.tuning.mert.expected_bleu import expected_bleu, find_hill
from btgdecoder.tuning.mert.line_search import Lines, line_search
from btgdecoder.tuning.pool import weigh, winners
from btgdecoder.tuning.region import Region
from oracles.tuning import bleu_of_winners, expected_statistics, random_pool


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
    region = Region(random.normal(size=4), np.array([0.3, 0.5, 0.0, 0.2]), pool.spreads())
    scores = pool.scores(region.centre)
    rows = optimizer._contenders(pool, scores, winners(scores, pool.starts), region.axes)
    assert len(rows) < pool.size / 2
    for _ in range(200):
        weights = region.at(optimizer._random_direction(region, random))
        assert np.isin(winners(pool.scores(weights), pool.starts), rows).all()


def test_the_hill_does_not_depend_on_the_threads_of_blas():
    pool = random_pool(np.random.default_rng(0), sentences=60, width=8)
    region, hills = Region.around(np.ones(8), pool.spreads(), np.ones(8, bool), 0.6), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            hills.append(find_hill(pool, region).tolist())
    assert hills[0] == hills[1] != region.centre.tolist()
