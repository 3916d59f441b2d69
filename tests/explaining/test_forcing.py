"""Forced decoding and its verdicts against enumeration, on seeded random systems."""

from collections import Counter
from dataclasses import replace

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

from btgdecoder.explaining import bitext
from btgdecoder.explaining.derivation import Derivation
from btgdecoder.explaining.forcing import MAX_WORDS
from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.explaining.verdict import judge
from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.system.config import Config
from btgdecoder.system.system import System
from btgdecoder.text.source import Forced, Source, Zone
from oracles.btg import UNPRUNED, BruteForce, Phrase, RandomSystem, merge, random_sentence

EXACT = ("encoder", "maxent", "flat")
KINDS = [("flat",), ("maxent",), ("encoder",), EXACT, ("autoencoder", *EXACT)]
TOLERANCE = 2e-3


def as_tree(derivation, place=0):
    rule = derivation.rules[place]
    if not rule.children:
        return Phrase(*rule.source, tuple(derivation.words[slice(*rule.target)]))
    left, right = (as_tree(derivation, child) for child in rule.children)
    return merge(left, right, INVERTED if rule.kind == "inverted" else STRAIGHT)


@pytest.mark.parametrize("kinds", KINDS, ids="+".join)
def test_forced_decoding_equals_enumeration(kinds, tmp_path):
    rng = np.random.default_rng(len(kinds))
    made, reachable = RandomSystem.make(rng, kinds, tmp_path), Counter()
    for length in (1, 2, 3, 4, 5):
        words = random_sentence(rng, length)
        oracle = BruteForce(made, words)
        expected = oracle.ranking()
        texts = sample(rng, expected, 12)
        for text in texts + shuffled(rng, texts):
            forced = force(made.system, Source(words), text)
            reachable[text in expected] += 1
            assert (forced is not None) == (text in expected)
            if forced:
                tree = as_tree(forced)
                assert " ".join(tree.target) == text
                assert forced.features == pytest.approx(oracle.features(tree), abs=TOLERANCE)
                if "autoencoder" not in kinds:
                    assert forced.total == pytest.approx(expected[text], abs=TOLERANCE)
    assert min(reachable[True], reachable[False]) > 10


@pytest.mark.parametrize(
    ("settings", "constraints"),
    [
        ({"table_limit": 1}, {}),
        ({"table_limit": 1, "table_ranking": "estimate"}, {}),
        ({"max_inversion": 2}, {}),
        ({"max_span": 2}, {}),
        ({"max_span": 3, "left_branching": True}, {}),
        ({}, {"zones": [Zone.bracketed(1, 5)]}),
        ({}, {"zones": [Zone(0, 5, (1,)), Zone(2, 5, (4,))]}),
        ({}, {"forced": [Forced(1, 3, ("a",)), Forced(4, 5, ("X", "Y"))]}),
        ({"table_limit": 1}, {"forced": [Forced(0, 1, ("b",)), Forced(2, 3, ())]}),
    ],
)
def test_limits_and_constraints_are_the_searchs(settings, constraints, tmp_path):
    rng = np.random.default_rng(5)
    check_limits_and_constraints(
        RandomSystem.make(rng, EXACT, tmp_path), settings, constraints, rng
    )


def test_verdicts_agree_with_enumeration(tmp_path):
    rng = np.random.default_rng(1)
    made, seen = RandomSystem.make(rng, ("maxent",), tmp_path), Counter()
    narrow = made.system.with_search(beam=1, pop_limit=1)
    for _ in range(12):
        source = Source(random_sentence(rng, 4))
        totals, output = BruteForce(made, source.words).ranking(), narrow.search(source)
        for text in [*list(totals)[:4], *shuffled(rng, output.texts)]:
            if text not in totals:
                expected = "unreachable"
            elif text == output.texts[0]:
                expected = "chosen"
            else:
                expected = "pruned" if totals[text] > output.totals[0] + 0.005 else "scores lower"
            assert verdict_on(narrow, source, text).outcome == expected
            seen[expected] += 1
    assert len(seen) == 4


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    files = write_letters(tmp_path_factory.mktemp("letters"))
    system = System(Config(*files, search=UNPRUNED))
    return system.with_weights([0, 1, 0, 0, 1])


@pytest.mark.parametrize(
    ("settings", "text", "outcome", "reason"),
    [
        ({}, "x b c d", "scores lower", "4.61 lower"),
        ({}, "b a c d", "scores lower", "2.94 lower"),
        ({}, "a b y z d", "unreachable", "offers “y z”. It holds none of the translations of “C”"),
        ({}, "b d a c", "unreachable", "no BTG derivation"),
        ({}, "a b b c d", "unreachable", "no BTG derivation"),
        ({}, "", "unreachable", "translations of “A B C D”"),
        ({"table_limit": 1}, "x b c d", "pruned", "“x” is translation 2 of “A”"),
        ({"max_inversion": 2}, "b c a d", "pruned", "max_inversion is 2, which forbids"),
        ({"max_span": 2}, "b c a d", "pruned", "would not be enough: it scores 2.94 lower"),
        ({}, "a " * (MAX_WORDS + 1), "not checked", f"at most {MAX_WORDS} words"),
    ],
)
def test_verdicts_give_the_reason(letters, settings, text, outcome, reason):
    verdict = verdict_on(letters.with_search(**settings), Source(list("ABCD")), text)
    assert verdict.outcome == outcome
    assert reason in " ".join(verdict.reasons)


def test_a_better_derivation_beyond_a_limit_blames_that_limit(letters):
    system = letters.with_weights([0, 1, 0, 0, -1]).with_search(max_inversion=0)
    verdict = verdict_on(system, Source(["A", "B"]), "b a")
    assert verdict.outcome == "pruned"
    assert "2.94 higher" in verdict.reasons[0] and "max_inversion is 0" in verdict.reasons[1]


def test_a_verdict_says_when_the_output_also_lost_its_best_derivation(letters):
    source = Source(["A", "B"])
    output = replace(Derivation.of(letters.search(source), 0), total=-10.0)
    verdict = judge(Phrasebook(letters), source, [output], ["b", "a"])
    assert verdict.outcome == "pruned"
    assert "7.00 higher" in verdict.reasons[0] and "2.94 higher still" in verdict.reasons[1]


def test_constraints_are_named_when_they_are_in_the_way(letters):
    forced = Source(list("AB"), [Forced(0, 1, ("y",))])
    assert "lacks “y”, which is forced for “A”" in verdict_on(letters, forced, "a b").reasons[0]
    zoned = Source(list("ABCD"), zones=[Zone.bracketed(1, 4)])
    assert "across brackets" in verdict_on(letters, zoned, "b a c d").reasons[0]


def test_an_unreachable_reference_comes_with_its_largest_block(letters):
    verdict = verdict_on(letters, Source(list("ABCD")), "y d c b")
    assert (verdict.bare_source, verdict.bare_target) == ([0], [0])
    root = verdict.derivation.rules[0]
    assert (root.kind, root.source, root.target) == ("inverted", (1, 4), (1, 4))


@pytest.mark.parametrize("budget", ["MAX_ITEMS", "MAX_MERGES"])
def test_a_parse_that_outgrows_its_chart_gives_no_verdict(letters, monkeypatch, budget):
    source, text = Source(["A"] * 12), "x " * 12
    assert verdict_on(letters.with_search(beam=5, pop_limit=5), source, text).derivation
    monkeypatch.setattr(bitext, budget, 200)
    verdict = verdict_on(letters.with_search(beam=5, pop_limit=5), source, text)
    assert verdict.outcome == "not checked"
