"""Zones and walls in both searches, against enumeration."""

import itertools
from functools import partial

import numpy as np
import pytest

from btgdecoder.search.stack.coverage import cover, may_follow
from btgdecoder.text.source import Source
from oracles import btg, stack
from oracles.zones import is_entered_first, keeps, keeps_within, random_zones


@pytest.mark.parametrize("seed", range(12))
def test_the_btg_search_finds_just_the_orders_that_keep_them(seed, tmp_path):
    rng = np.random.default_rng(seed)
    made = btg.RandomSystem.make(rng, ("flat",), tmp_path)  # Which scores all bracketings alike.
    words, zones = btg.random_sentence(rng, 5), random_zones(rng, 5, seed % 2)

    def allowed(tree):
        phrases = btg.phrases_of(tree)
        return all(keeps(zone, phrases) and is_entered_first(zone, phrases) for zone in zones)

    expected = btg.BruteForce(made, words).ranking(allowed)
    for left_branching in (False, True):
        system = made.system.with_search(left_branching=left_branching)
        btg.assert_same_ranking(system.search(Source(words, zones=zones), 5000), expected, 5000)


@pytest.mark.parametrize("seed", range(12))
def test_the_stack_search_finds_just_the_orders_that_keep_them(seed, tmp_path):
    rng = np.random.default_rng(seed)
    made, limit = stack.RandomSystem.make(rng, ("distance",), tmp_path), 3 + seed % 3
    words, zones = btg.random_sentence(rng, 5), random_zones(rng, 5, 0)
    allowed = partial(keeps_within, limit, zones)
    found = made.system.with_search(distortion_limit=limit).search(Source(words, zones=zones), 5000)
    btg.assert_same_ranking(found, stack.BruteForce(made, words).ranking(allowed), 5000)


@pytest.mark.parametrize("brackets", [0, 1])
def test_moves_lead_to_every_order_that_keeps_them_and_to_no_dead_end(brackets, tmp_path):
    """With a phrase for every span, as no random table has."""
    rng, length = np.random.default_rng(0), 6
    lexicon = stack.RandomSystem.make(rng, ("distance",), tmp_path).system.models.word_ids
    spans = [btg.Phrase(*span, ()) for span in itertools.combinations(range(length + 1), 2)]
    orders = [
        order
        for count in range(length)
        for cuts in itertools.combinations(range(1, length), count)
        for order in itertools.permutations(
            btg.Phrase(*span, ()) for span in itertools.pairwise([0, *cuts, length])
        )
    ]

    def finish(sentence, limit, gap=0, bits=0, last_end=0):
        endings = [()] * (gap == length) + [
            (span, *rest)
            for span in spans
            if may_follow(sentence, limit, gap, bits, last_end, span.start, span.end)
            for rest in finish(sentence, limit, *cover(gap, bits, span.start, span.end), span.end)
        ]
        assert endings
        return endings

    for _ in range(40):
        zones, limit = random_zones(rng, length, brackets), int(rng.integers(2, 7))
        sentence, _ = lexicon.encode(Source(["a"] * length, zones=zones))
        found = set(finish(sentence, limit))
        expected = set(filter(partial(keeps_within, limit, zones), orders))
        assert found <= expected
        for lost in expected - found:  # Where brackets cross a zone, BTG's stricter rule may hold.
            assert brackets and not all(is_entered_first(zone, lost) for zone in zones)
