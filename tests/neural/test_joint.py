"""The joint model in the chart, and its examples, against plain versions."""

from dataclasses import replace

import numpy as np
import pytest

from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.explaining.verdict import forced_decoder
from btgdecoder.features.layout import Feature, Layout
from btgdecoder.neural.joint import COPY, NO_JUMP, NO_WORD, REACH, START, TABLE_WEIGHTS
from btgdecoder.neural.supervision.affiliations import Affiliations
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.phrases.union import table_features
from btgdecoder.system.config import ReorderingSettings
from btgdecoder.system.system import System
from btgdecoder.text.source import Source
from oracles import btg, joint


def system_with_links(rng, folder):
    """A random system, the same with a joint model, and the links of each entry."""
    made, links = btg.RandomSystem.make(rng, ("encoder",), folder), {}
    with open(folder / "linked", "w", encoding="utf-8") as file:
        for source, entries in made.table.items():
            for target, scores in entries.items():
                points = rng.integers(0, [len(source), len(target)], (rng.integers(1, 4), 2))
                links[source, target] = sorted(set(map(tuple, points.tolist())))
                written = (f"{i}-{j}" for i, j in links[source, target])
                print(*source, "|||", *target, "|||", *scores, "|||", *written, file=file)
    made.models["encoder"] = joint.random_model(rng, btg.SOURCE_WORDS[1:], btg.TARGET_WORDS[1:])
    made.models["encoder"].save(folder / "joint")
    reordering = (ReorderingSettings("neural", folder / "joint"),)
    config = replace(made.system.config, phrase_table=(folder / "linked",), reordering=reordering)
    weights = np.append(made.system.weights, rng.uniform(0.2, 1, 3))
    return made, System(replace(config, weights={})).with_weights(weights), links


def test_it_changes_the_default_weights_of_a_table():
    def defaults(score_counts, *others):
        return Layout([*table_features(score_counts), *others]).vector({}, ValueError).tolist()

    own = Feature("reordering", "Reordering0", {"joint": 2.0}, beside=TABLE_WEIGHTS)
    assert defaults([4], own) == [0.42, 0.06, 0.8, 0.31, 2]
    assert defaults([5], own) == [0.42, 0.06, 0.8, 0.31, 0, 2]
    assert defaults([2, 2], own) == [*defaults([2, 2]), 2]


def test_a_system_with_it_has_those_defaults(tmp_path):
    made, system, _ = system_with_links(np.random.default_rng(0), tmp_path)
    lines = (tmp_path / "linked").read_text("utf-8").splitlines()
    pairs = (" ||| ".join([*line.split(" ||| ")[:2], "1 1 1 1\n"]) for line in lines)
    (tmp_path / "four").write_text("".join(pairs), "utf-8")
    for config, first in (made.system.config, 0.28), (system.config, 0.42):
        loaded = System(replace(config, phrase_table=(tmp_path / "four",), weights={}))
        assert loaded.layout.named(loaded.weights)["translation"][0] == first


@pytest.mark.parametrize("seed", range(3))
def test_the_search_and_forced_decoding_equal_enumeration(seed, tmp_path):
    rng = np.random.default_rng(seed)
    made, system, links = system_with_links(rng, tmp_path)
    for length in (1, 3, 4):
        words = btg.random_sentence(rng, length)
        oracle, expected = btg.BruteForce(made, words), {}

        def features(derivation, words=words, oracle=oracle):
            phrases = [
                (start, end, target, links.get((words[start:end], target), [(0, 0)]))
                for start, end, target in btg.phrases_of(derivation)
            ]
            own = joint.scores(made.models["encoder"], words, phrases)
            return np.insert(oracle.features(derivation), -1, own)

        for derivation in oracle.derivations(0, length):
            total, text = features(derivation) @ [*system.weights, 1], " ".join(derivation.target)
            expected[text] = max(total, expected.get(text, -np.inf))
        expected = dict(sorted(expected.items(), key=lambda item: -item[1]))
        for recombine in (False, True):
            found = system.with_search(recombine=recombine).search(Source(words), 300)
            btg.assert_same_ranking(found, expected, 300)
        forced = forced_decoder(Phrasebook(system), Source(words), found.words(0)).largest_block()
        assert forced.features == pytest.approx(found.values[0], abs=btg.TOLERANCE)


def test_each_example_is_a_word_in_its_place(make_corpus, noisy_pairs):
    pairs = [*noisy_pairs, (list("ab"), list("ba"), [(0, 1), (1, 0)])]
    data = TrainingData(make_corpus(pairs), np.arange(len(pairs)), np.arange(0))
    affiliations, rng, size = (
        Affiliations(data),
        np.random.default_rng(0),
        len(data.target_vocabulary),
    )
    for number, (source, target, links) in enumerate(pairs):
        drawn = affiliations.draw(Batch(data.corpus.source.starts[[number]], len(source)), rng)
        if not links:
            assert len(drawn.positions) == 0
            continue
        mirrored = [(i, len(target) - 1 - j) for i, j in links]
        places = drawn.positions.tolist()
        assert places in (
            joint.affiliations(len(target), links),
            joint.affiliations(len(target), mirrored)[::-1],
        )
        ids = data.target_words[slice(*data.corpus.target.starts[number : number + 2])].tolist()
        classes = [size + COPY if source[i] == w else own for i, w, own in zip(places, target, ids)]
        assert drawn.classes[drawn.truths].tolist() == classes
        for word, (last, _) in enumerate(drawn.history.tolist()):
            before = places[word - 1] if word else -1
            seen = before, np.clip(places[word] - before, -REACH, REACH) + REACH
            unseen = last == size + NO_WORD
            assert (drawn.previous[word], drawn.jumps[word]) == ((-1, NO_JUMP) if unseen else seen)
            assert unseen or last in (0, ids[word - 1] if word else size + START)
        assert drawn.fertilities.tolist() == [
            min(sum(i == place for i, _ in set(links)), 3) for place in range(len(source))
        ]
