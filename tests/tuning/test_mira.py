import numpy as np
import pytest

from btgdecoder.tuning.mira import DECAY, MAX_STEP, MiraState, run_epoch
from btgdecoder.tuning.region import Region
from oracles.tuning import mira_offsets, random_pool


@pytest.mark.parametrize("length", [0.1, 5, 100])  # Only short axes meet the cap on a step.
@pytest.mark.parametrize("seed", range(4))
def test_epochs_equal_the_plain_algorithm(seed, length):
    random = np.random.default_rng(seed)
    pool = random_pool(random, sentences=30)
    edge, axes = np.full(4, 0.5), length * np.array([1, 0.5, 0, 2])
    region = Region(random.normal(size=4) - axes * edge, axes, pool.spreads())
    epochs = [random.permutation(30) for _ in range(3)]
    state = MiraState(edge.copy(), np.zeros(4), np.ones(10))
    for sentences in epochs:
        run_epoch(pool, region, sentences, state)

    visits = np.concatenate(epochs)
    offsets, background = mira_offsets(pool, region, visits, edge, np.ones(10), MAX_STEP, DECAY)
    assert state.offset == pytest.approx(offsets[-1])
    assert state.offset != pytest.approx(edge)
    assert state.offset_sum == pytest.approx(sum(offsets))
    assert state.background == pytest.approx(background)
