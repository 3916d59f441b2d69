"""Forced decoding from left to right, and its verdicts, against enumeration."""

from collections import Counter

import numpy as np
import pytest
from explaining.questions import (
    check_limits_and_constraints,
    force,
    sample,
    shuffled,
    verdict_on,
    write_letters,
)

from btgdecoder.explaining import prefixes
from btgdecoder.system.config import Config, ReorderingSettings
from btgdecoder.system.system import System
from btgdecoder.text.source import Forced, Source, Zone
from oracles.btg import TOLERANCE, Phrase, random_sentence
from oracles.stack import BruteForce, RandomSystem, within_limit

ALL = ("encoder msd", "hier-mslr-bidirectional-fe", "distance", "wbe-msd-forward-f")
KINDS = [
    ("distance",),
    ("wbe-msd-bidirectional-fe",),
    ("hier-leftright-bidirectional-fe",),
    ("paper leftright",),
    ALL,
]


def as_phrases(derivation):
    words = derivation.words
    return [Phrase(*rule.source, tuple(words[slice(*rule.target)])) for rule in derivation.phrases]


@pytest.mark.parametrize("kinds", KINDS, ids="+".join)
def test_forced_decoding_equals_enumeration(kinds, tmp_path):
    rng = np.random.default_rng(len(kinds[0]))
    made, reachable = RandomSystem.make(rng, kinds, tmp_path), Counter()
    for length in (1, 2, 3, 4, 4, 5):
        words = random_sentence(rng, length)
        oracle = BruteForce(made, words)
        expected = oracle.ranking()
        texts = sample(rng, expected, 12)
        for text in texts + shuffled(rng, texts):
            forced = force(made.system, Source(words), text)
            reachable[text in expected] += 1
            assert (forced and forced.total) == pytest.approx(expected.get(text), abs=TOLERANCE)
            if forced:
                phrases = as_phrases(forced)
                assert [word for phrase in phrases for word in phrase.target] == text.split()
                assert forced.features == pytest.approx(oracle.features(phrases), abs=TOLERANCE)
    assert min(reachable[True], reachable[False]) > 10


@pytest.mark.parametrize(
    ("settings", "constraints"),
    [
        ({"table_limit": 1}, {}),
        ({"table_limit": 1, "table_ranking": "estimate"}, {}),
        *(({"distortion_limit": limit}, {}) for limit in (0, 2, 3)),
        ({}, {"zones": [Zone.bracketed(1, 5)]}),
        ({}, {"zones": [Zone(0, 5, (1,)), Zone(2, 5, (4,))]}),
        ({"distortion_limit": 3}, {"zones": [Zone(0, 2), Zone(2, 4)]}),
        ({}, {"forced": [Forced(1, 3, ("a",)), Forced(4, 5, ("X", "Y"))]}),
        ({"table_limit": 1}, {"forced": [Forced(0, 1, ()), Forced(2, 3, ())]}),
    ],
)
def test_limits_and_constraints_are_the_searchs(settings, constraints, tmp_path):
    rng = np.random.default_rng(5)
    check_limits_and_constraints(RandomSystem.make(rng, ALL, tmp_path), settings, constraints, rng)


def test_verdicts_agree_with_enumeration(tmp_path):
    rng = np.random.default_rng(1)
    made, seen = RandomSystem.make(rng, KINDS[1], tmp_path), Counter()
    narrow = made.system.with_search(beam=1, pop_limit=1, distortion_limit=3)
    for _ in range(12):
        source = Source(random_sentence(rng, 4))
        oracle, output = BruteForce(made, source.words), narrow.search(source)
        totals, searchable = oracle.ranking(), oracle.ranking(within_limit(3))
        lead = output.totals[0] + 0.005
        for text in [*list(totals)[:4], *sample(rng, totals, 2), *shuffled(rng, output.texts)]:
            if text not in totals:
                expected = "unreachable", ""
            elif text == output.texts[0]:
                expected = "chosen", ""
            elif searchable.get(text, -np.inf) > lead:
                expected = "pruned", "the search lost it"
            elif text not in searchable or totals[text] > lead:
                expected = "pruned", "search.distortion_limit is 3, and this derivation needs 4"
            else:
                expected = "scores lower", ""
            verdict = verdict_on(narrow, source, text)
            assert verdict.outcome == expected[0] and expected[1] in " ".join(verdict.reasons)
            seen[expected] += 1
    assert len(seen) == 5


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    files = write_letters(tmp_path_factory.mktemp("letters"))
    system = System(Config(*files, (ReorderingSettings("distance"),), RandomSystem.search))
    return system.with_weights([0, 1, 0, 0, 1])


@pytest.mark.parametrize(
    ("settings", "text", "outcome", "reason"),
    [
        ({}, "b d a c", "scores lower", "7.00 lower"),  # No BTG derivation has this order.
        ({}, "a b y z d", "unreachable", "offers “y z”. It holds none of the translations of “C”"),
        ({}, "a b b c d", "unreachable", "no left-to-right derivation"),
        ({}, "", "unreachable", "translations of “A B C D”"),
        ({"table_limit": 1}, "x b c d", "pruned", "“x” is translation 2 of “A”"),
        ({"distortion_limit": 0}, "b a c d", "pruned", "needs 2 to come back from “B”"),
        ({"distortion_limit": 2}, "a d c b", "pruned", "needs 3 to come back from “D”"),
    ],
)
def test_verdicts_give_the_reason(letters, settings, text, outcome, reason):
    verdict = verdict_on(letters.with_search(**settings), Source(list("ABCD")), text)
    assert verdict.outcome == outcome
    assert reason in " ".join(verdict.reasons)


def test_a_jump_forward_can_be_what_breaks_the_limit(letters):
    source = Source(list("ABBCCD"))
    verdict = verdict_on(letters.with_search(distortion_limit=3), source, "b b a d c c")
    assert "needs 4 to jump to “D”" in verdict.reasons[1]


def test_a_zone_is_named_when_it_is_in_the_way(letters):
    zoned = Source(list("ABCD"), zones=[Zone.bracketed(1, 4)])
    assert "across brackets" in verdict_on(letters, zoned, "b a c d").reasons[0]


def test_an_unreachable_reference_comes_with_its_longest_beginning(letters):
    verdict = verdict_on(letters, Source(list("ABCD")), "d c y a")
    steps = [(step.phrase.source, *step[1:]) for step in verdict.derivation.steps]
    assert steps == [((3, 4), 3, "discontinuous"), ((2, 3), -2, "swap")]


def test_a_sentence_may_be_longer_than_a_coverage_has_bits(letters):
    system = letters.with_search(beam=5, pop_limit=5)
    source = Source([*map(str, range(90)), "A"])
    assert verdict_on(system, source, " ".join([*source.words[:-1], "x"])).outcome == "scores lower"
    assert verdict_on(system, source, " ".join(["a", *source.words[:-1]])).outcome == "unreachable"


def test_a_parse_that_prunes_says_so_and_claims_no_more_than_it_knows(letters, monkeypatch):
    source = Source(["A"] * 6)
    assert len(verdict_on(letters, source, "x " * 6).reasons) == 1
    assert verdict_on(letters, source, "x " * 7).outcome == "unreachable"
    monkeypatch.setattr(prefixes, "BEAM", 3)
    assert "may have a better derivation" in verdict_on(letters, source, "x " * 6).reasons[-1]
    assert verdict_on(letters, source, "x " * 7).outcome == "not checked"
    assert verdict_on(letters, source, "x " * 6 + "y").outcome == "unreachable"
    monkeypatch.setattr(prefixes, "MAX_ITEMS", 5)
    assert verdict_on(letters, source, "x " * 6).outcome == "not checked"
