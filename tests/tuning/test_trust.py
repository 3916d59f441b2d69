import pickle

import numpy as np
import pytest

from btgdecoder.tuning.folder import Round
from btgdecoder.tuning.mert.optimizer import Mert
from btgdecoder.tuning.mira import Mira
from oracles.tuning import random_pool

pytestmark = pytest.mark.parametrize("kind", [Mert, Mira])
FREE = np.ones(4, bool)


def telling_pool(seed=0):
    """Its first feature tells BLEU."""
    pool = random_pool(np.random.default_rng(seed), sentences=60, most=30)
    pool.features[:, 0] = np.log1p(pool.statistics[:, 2:6]).sum(axis=1)
    return pool


def decoded(pool, weights):
    sentences = np.repeat(np.arange(len(pool.starts) - 1), np.diff(pool.starts))
    rows = np.lexsort([-pool.scores(weights), sentences])
    return Round(weights, type(pool)(*(array[rows] for array in pool[:3]), pool.starts))


def step(optimizer, pool, weights):
    optimizer.observe(decoded(pool, weights))
    return optimizer.propose(pool, np.random.default_rng(1))


@pytest.mark.parametrize("seed", range(3))
def test_a_step_gains_and_is_the_same_on_threads_or_a_worker(kind, seed):
    pool, start, free = telling_pool(seed), np.ones(4), np.array([True, True, False, True])
    optimizer = kind(free, 1)
    one, three = step(optimizer, pool, start), step(kind(free, 3), pool, start)
    copy, random = pickle.loads(pickle.dumps((optimizer, np.random.default_rng(1))))
    assert one.tolist() == three.tolist() == copy.propose(pool, random).tolist()
    assert pool.bleu(one) > pool.bleu(start)
    assert one[2] == 1


def test_a_weight_that_matters_keeps_its_sign_for_a_round(kind):
    pool = telling_pool()
    start = np.array([-0.5, 1, 1, 1]) / pool.spreads()
    assert start[0] < step(kind(FREE, 1), pool, start)[0] < 0


def test_a_weight_stays_if_the_lists_cannot_tell_its_feature_from_another(kind):
    pool = telling_pool()
    pool.features[:, 3] = 0.05 * pool.features[:, 0]
    weights = step(kind(FREE, 1), pool, np.ones(4))
    assert weights[0] > weights[3] == 1


def test_a_step_that_would_let_one_feature_take_over_is_shortened(kind, monkeypatch):
    monkeypatch.setattr(kind, "search", lambda *_: np.array([5.0, 0, 0, 0]))
    pool = telling_pool()
    assert step(kind(FREE, 1), pool, np.ones(4)).tolist() == [3, 0.5, 0.5, 0.5]


def test_steps_lengthen_while_they_gain_and_two_idle_rounds_end_a_run(kind):
    pool, optimizer = telling_pool(), kind(FREE, 1)
    fair, good, bad = (decoded(pool, np.array([first, 1.0, 1, 1])) for first in (0, 5, -5))
    states = [(optimizer.observe(one), optimizer.radius) for one in (fair, good, bad, good, good)]
    assert states[:4] == [(None, pytest.approx(radius)) for radius in (0.6, 0.9, 0.45, 0.225)]
    assert states[4][0] == "BLEU has stopped rising."


def test_nothing_is_proposed_if_no_weight_is_free(kind):
    assert step(kind(~FREE, 1), telling_pool(), np.ones(4)) is None
