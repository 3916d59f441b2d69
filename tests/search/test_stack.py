"""The left-to-right search against enumeration, on seeded random systems."""

import numpy as np
import pytest

from btgdecoder.features.capacity import Capacity
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.search import search as worker
from btgdecoder.text.source import Forced, Source, Zone
from oracles.btg import TOLERANCE, assert_same_ranking, random_sentence
from oracles.stack import BruteForce, RandomSystem, derivation_of, jumps_of, within_limit

ALL = ("encoder msd", "hier-mslr-bidirectional-fe", "distance", "wbe-msd-forward-f")
KINDS = [
    ("distance",),
    *(
        (f"{unit}-{orientations}-bidirectional-fe",)
        for unit in ("wbe", "phrase", "hier")
        for orientations in ("msd", "leftright")
    ),
    ("hier-msd-backward-fe",),
    ("hier-monotonicity-forward-fe", "phrase-mslr-backward-f"),
    *(
        (f"{net} {orientations}",)
        for net in ("paper", "encoder")
        for orientations in ("msd", "leftright")
    ),
    ALL,
]


@pytest.mark.parametrize("kinds", KINDS, ids="+".join)
@pytest.mark.parametrize("seed", range(2))
def test_unpruned_search_equals_enumeration(kinds, seed, tmp_path):
    rng = np.random.default_rng(seed)
    made = RandomSystem.make(rng, kinds, tmp_path)
    for length in (1, 2, 3, 4, 5):
        words = random_sentence(rng, length)
        expected = BruteForce(made, words).ranking()
        for recombine in (False, True):
            system = made.system.with_search(recombine=recombine)
            for n in (1, 300):
                assert_same_ranking(system.search(Source(words), n), expected, n)


@pytest.mark.parametrize("limit", range(5))
def test_the_distortion_limit_removes_just_what_it_says(limit, tmp_path):
    rng = np.random.default_rng(7)
    made = RandomSystem.make(rng, ("distance", "hier-msd-bidirectional-fe"), tmp_path)
    words = random_sentence(rng, 6)
    expected = BruteForce(made, words).ranking(within_limit(limit))
    found = made.system.with_search(distortion_limit=limit).search(Source(words), 2000)
    assert_same_ranking(found, expected, 2000)


@pytest.mark.parametrize("zones", [[(1, 5)], [(0, 2), (2, 4)], [(0, 6), (2, 4)], [(3, 6)]])
def test_no_jump_enters_or_leaves_brackets(zones, tmp_path):
    def zones_around(gap):
        return [start < gap < end for start, end in zones]

    def allowed(derivation):
        return all(zones_around(a) == zones_around(b) for a, b in jumps_of(derivation))

    rng = np.random.default_rng(5)
    made = RandomSystem.make(rng, ("distance",), tmp_path)
    words = random_sentence(rng, 6)
    found = made.system.search(Source(words, zones=[Zone.bracketed(*z) for z in zones]), 2000)
    assert_same_ranking(found, BruteForce(made, words).ranking(allowed), 2000)


NARROW = [
    {"beam": 1, "threshold": 0.9, "table_limit": 1},
    {"beam": 10, "pop_limit": 40, "threshold": 0.3, "distortion_limit": 4},
]


@pytest.mark.parametrize("kinds", [KINDS[1], KINDS[5], ALL], ids="+".join)
@pytest.mark.parametrize("settings", NARROW)
def test_printed_features_are_those_of_the_derivation(kinds, settings, tmp_path):
    rng = np.random.default_rng(11)
    made = RandomSystem.make(rng, kinds, tmp_path)
    system = made.system.with_search(**settings)
    for length in (4, 9, 20):
        words = random_sentence(rng, length)
        found, oracle = system.search(Source(words), 30), BruteForce(made, words)
        for index, values in enumerate(found.values):
            expected = oracle.features(derivation_of(found, index))
            assert values == pytest.approx(expected, abs=TOLERANCE)
            assert sum(rule.features for rule in found.rules(index))[1:] == pytest.approx(
                values[1:]
            )
        assert found.texts[0] == system.search(Source(words)).texts[0]
        assert len(set(found.texts)) == len(found.texts)
        assert (np.diff(found.totals) <= 1e-9).all()


@pytest.mark.parametrize("limit", [6, 60, 1000, None])
def test_a_search_that_loves_to_jump_covers_a_long_sentence_within_the_limit(limit, tmp_path):
    rng = np.random.default_rng(1)
    system = RandomSystem.make(rng, ("distance",), tmp_path).system
    system = system.with_weights([*system.weights[:-1], -5])
    found = system.with_search(beam=3, pop_limit=3, distortion_limit=limit).search(
        Source(random_sentence(rng, 300))
    )
    derivation, longest = derivation_of(found, 0), min(limit or 60, 60)
    assert sorted(word for start, end, _ in derivation for word in range(start, end)) == [
        *range(300)
    ]
    assert within_limit(longest)(derivation)
    assert not within_limit(longest - 1)(derivation)


def test_forced_words_appear_exactly_once_whatever_the_zones(tmp_path):
    rng = np.random.default_rng(3)
    system = RandomSystem.make(rng, ("distance",), tmp_path).system
    system = system.with_weights([*system.weights[:-1], -5])
    for _ in range(200):
        start, zone_start = rng.integers(0, 6, 2).tolist()
        forced = [
            Forced(start, start + int(rng.integers(1, 5)), ("X", "Y")),
            Forced(10, 80, ("Z",)),
        ]
        zones = [Zone.bracketed(zone_start, zone_start + 3)]
        source = Source(random_sentence(rng, 82), forced, zones)
        found = system.with_search(beam=1, pop_limit=1, distortion_limit=5).search(source, 5)
        for text in found.texts:
            assert text.count("X Y") == text.count("X") == text.count("Z") == 1


def test_results_depend_on_neither_room_nor_threads_nor_history(tmp_path, monkeypatch):
    rng = np.random.default_rng(4)
    system = RandomSystem.make(rng, ALL, tmp_path).system.with_search(**NARROW[1])
    sources = [Source(random_sentence(rng, length)) for length in [0, *rng.integers(0, 25, 40)]]
    expected = [system.search(source, 20).texts for source in sources]

    monkeypatch.setattr(worker, "Capacity", lambda: Capacity(*[4] * len(Capacity._fields)))
    cramped = system.with_weights(system.weights)
    found = map_in_order(lambda source: cramped.search(source, 20).texts, sources[::-1], 3)
    assert list(found) == expected[::-1]
