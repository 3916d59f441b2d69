"""The search against enumeration, on seeded random systems."""

import numpy as np
import pytest

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.search import search as worker
from btgdecoder.text.source import Forced, Source, Zone
from oracles import stack
from oracles.btg import (
    TOLERANCE,
    BruteForce,
    Merge,
    RandomSystem,
    assert_same_ranking,
    derivation_of,
    merges_of,
    random_sentence,
)

ALL = ("encoder", "autoencoder", "maxent", "flat")
KINDS = [("flat",), ("maxent",), ("autoencoder",), ("encoder",), ALL]


@pytest.mark.parametrize("kinds", KINDS, ids="+".join)
@pytest.mark.parametrize("seed", range(3))
def test_unpruned_search_equals_enumeration(kinds, seed, tmp_path):
    rng = np.random.default_rng(seed)
    made = RandomSystem.make(rng, kinds, tmp_path)
    for length in (1, 2, 3, 4, 5 if seed else 6):
        words = random_sentence(rng, length)
        expected = BruteForce(made, words).ranking()
        for recombine in [False] if "autoencoder" in kinds else [False, True]:
            system = made.system.with_search(recombine=recombine)
            for n in (1, 300):
                assert_same_ranking(system.search(Source(words), n), expected, n)


def inversions_within(limit):
    return lambda merge: merge.order == STRAIGHT or merge.end - merge.start <= limit


def branches_left(merge):
    right_is_straight = isinstance(merge.right, Merge) and merge.right.order == STRAIGHT
    return merge.order == INVERTED or not right_is_straight


def within_span_of_two(merge):
    extends_prefix = merge.start == 0 and merge.order == STRAIGHT
    return merge.end - merge.start <= 2 or extends_prefix


def respects_zone_1_to_5(merge):
    inside = {1 < gap < 5 for gap in (merge.start, merge.left.end, merge.end)}
    return merge.order == STRAIGHT or len(inside) == 1


@pytest.mark.parametrize(
    ("settings", "zones", "allowed"),
    [
        ({"max_inversion": 0}, [], inversions_within(0)),
        ({"max_inversion": 3}, [], inversions_within(3)),
        ({"left_branching": True}, [], branches_left),
        ({"max_span": 2}, [], within_span_of_two),
        ({}, [Zone.bracketed(1, 5)], respects_zone_1_to_5),
    ],
)
def test_limits_remove_just_what_they_say(settings, zones, allowed, tmp_path):
    rng = np.random.default_rng(7)
    made = RandomSystem.make(rng, ("maxent",), tmp_path)
    for _ in range(2):
        words = random_sentence(rng, 5)
        expected = BruteForce(made, words).ranking(lambda d: all(map(allowed, merges_of(d))))
        found = made.system.with_search(**settings).search(Source(words, zones=zones), 100)
        assert_same_ranking(found, expected, 100)


NARROW = [
    {"beam": 1, "threshold": 0.9, "table_limit": 1},
    {"beam": 6, "pop_limit": 15, "threshold": 0.3, "max_span": 4},
    {"beam": 8, "pop_limit": 8, "left_branching": True, "merge_threshold": 0.9},
]


@pytest.mark.parametrize("kinds", KINDS, ids="+".join)
@pytest.mark.parametrize("settings", NARROW)
def test_printed_features_are_those_of_the_derivation(kinds, settings, tmp_path):
    rng = np.random.default_rng(11)
    made = RandomSystem.make(rng, kinds, tmp_path)
    system = made.system.with_search(**settings)
    for length in (4, 9, 14):
        words = random_sentence(rng, length)
        found, oracle = system.search(Source(words), 30), BruteForce(made, words)
        for index in range(len(found.texts)):
            features = np.append(found.features[index], found.fixed_scores[index])
            expected = oracle.features(derivation_of(found, index))
            assert features == pytest.approx(expected, abs=TOLERANCE)
        assert found.totals == pytest.approx(found.features @ system.weights + found.fixed_scores)
        assert found.texts[0] == system.search(Source(words)).texts[0]
        assert len(set(found.texts)) == len(found.texts)
        assert (np.diff(found.totals[1:]) <= 0).all()


def test_scaling_all_weights_changes_nothing(tmp_path):
    rng = np.random.default_rng(2)
    system = RandomSystem.make(rng, ALL, tmp_path).system.with_search(**NARROW[2], threshold=0.7)
    scaled = system.with_weights(system.weights / 8)
    for _ in range(10):
        source = Source([str(word) for word in rng.choice(list("甲乙丙丁"), 10)])
        assert scaled.search(source, 20).texts == system.search(source, 20).texts


def test_table_limit_ranks_by_the_current_weights(tmp_path):
    made = RandomSystem.make(np.random.default_rng(0), ("flat",), tmp_path)
    source, entries = next((s, e) for s, e in made.table.items() if len(s) == 1 and len(e) == 2)
    for sign in (1, -1):
        system = made.system.with_weights([0, sign, 0, 0, 0, 0, 0, 1]).with_search(table_limit=1)
        best = max(entries, key=lambda target: sign * entries[target][0])  # noqa: B023
        assert system.search(Source(source), 5).texts == [" ".join(best)]


def test_forced_words_appear_exactly_once(tmp_path):
    rng = np.random.default_rng(3)
    system = RandomSystem.make(rng, ALL, tmp_path).system.with_search(
        beam=20, pop_limit=20, max_span=2
    )
    forced = [Forced(1, 5, ("X", "Y")), Forced(6, 7, ("Z",))]
    found = system.search(Source(random_sentence(rng, 8), forced), 50)
    assert len(found.texts) > 1
    for index, text in enumerate(found.texts):
        assert text.count("X Y") == text.count("X") == text.count("Z") == 1
        output = found.output(index)
        assert [output.words[output.forced[number]] for number in (0, 1)] == ["X", "Z"]


def test_results_depend_on_neither_room_nor_threads_nor_history(tmp_path, monkeypatch):
    rng = np.random.default_rng(4)
    system = RandomSystem.make(rng, ALL, tmp_path).system.with_search(**NARROW[1])
    sources = [Source(random_sentence(rng, length)) for length in rng.integers(0, 25, 40)]
    expected = [system.search(source, 20).texts for source in sources]

    monkeypatch.setattr(worker, "Capacity", lambda: Capacity(*[4] * len(Capacity._fields)))
    cramped = system.with_search()
    found = map_in_order(lambda source: cramped.search(source, 20).texts, sources[::-1], 3)
    assert list(found) == expected[::-1]


@pytest.mark.parametrize("algorithm", ["btg", "stack"])
def test_ordered_words_lose_only_the_translations_that_swap_them(algorithm, tmp_path):
    rng = np.random.default_rng(6)
    made = (
        RandomSystem.make(rng, ("flat",), tmp_path)
        if algorithm == "btg"
        else stack.RandomSystem.make(rng, ("distance",), tmp_path)
    )
    forced = [Forced(0, 1, ("X",)), Forced(2, 3, ("Y",)), Forced(4, 5, ("Z",))]
    words = random_sentence(rng, 5)
    free = made.system.search(Source(words, forced), 10_000).texts
    found = made.system.search(Source(words, forced, ordered=[0, 4]), 10_000).texts
    assert set(found) == {text for text in free if text.index("X") < text.index("Z")} != set(free)
