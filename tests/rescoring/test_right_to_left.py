"""The right-to-left model against a plain version, and from training to explaining."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from neural.conftest import aligned
from neural.test_joint import system_with_links

from btgdecoder import Decoder
from btgdecoder.cli import main
from btgdecoder.errors import InputError
from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.explaining.verdict import forced_decoder
from btgdecoder.reordering.training import train_reordering
from btgdecoder.rescoring.hypothesis import Hypothesis
from btgdecoder.search.candidates import Rule
from btgdecoder.system.config import FeatureSettings, ReorderingSettings
from btgdecoder.system.system import System
from btgdecoder.text.source import Source
from oracles import btg, joint


def rescored(system, path, algorithm="btg"):
    config = replace(system.config, features={"back": FeatureSettings("right_to_left", path)})
    if algorithm == "stack":
        search = replace(config.search, algorithm="stack")
        reordering = (ReorderingSettings("distance"),)
        config = replace(config, search=search, reordering=reordering, weights={})
    return System(config)


@pytest.mark.parametrize("algorithm", ["btg", "stack"])
@pytest.mark.parametrize("seed", range(2))
def test_a_list_s_scores_equal_those_of_each_translation_alone(seed, algorithm, tmp_path):
    rng = np.random.default_rng(seed)
    _, system, _ = system_with_links(rng, tmp_path)
    model = joint.random_right_to_left(rng, btg.SOURCE_WORDS[1:], btg.TARGET_WORDS[1:])
    model.save(tmp_path / "back")
    system = rescored(system, tmp_path / "back", algorithm)
    columns = system.layout.keys["back"]
    for length in (1, 3, 5):
        words = btg.random_sentence(rng, length)
        found = system.search(Source(words), 70)
        for row, values in enumerate(found.values):
            links = Hypothesis.of(found, row, system.layout).alignment
            expected = joint.right_to_left_scores(model, words, found.words(row), links)
            assert values[columns] == pytest.approx(expected, abs=0.01)
        forced = forced_decoder(Phrasebook(system), Source(words), found.words(0)).largest_block()
        links = [link for rule in forced.rules for link in rule.alignment]
        expected = joint.right_to_left_scores(model, words, found.words(0), links)
        assert forced.features[columns] == pytest.approx(expected, abs=0.01)


def test_a_phrase_without_links_has_its_words_along_the_diagonal():
    assert Rule("table", (3, 5), (1, 5), (), np.empty(0), []).last_links() == [3, 3, 4, 4]
    assert Rule("table", (3, 5), (1, 1), (), np.empty(0), []).last_links() == []


def test_it_learns_to_agree_with_the_word_to_the_right(tmp_path):
    """The source does not say which of the two pairs of brackets it is."""

    def pair(opening, closing):
        return list("()a"), [opening, closing, "A"], [(i, i) for i in range(3)]

    corpus = aligned([pair(*"[]"), pair(*"{}")] * 100)
    model = train_reordering(corpus, tmp_path / "back", model="right_to_left", threads=1)
    right, wrong = (joint.right_to_left_scores(model, *pair("[", end))[0] for end in "]}")
    assert right > wrong + 2


def test_a_pack_keeps_it(demo, tmp_path):
    folder = shutil.copytree(demo, tmp_path / "demo")
    model = joint.random_right_to_left(np.random.default_rng(0), ["布什"], ["bush"])
    model.save(folder / "back")
    config, pack = folder / "flat.yaml", tmp_path / "flat.pack"
    with config.open("a") as file:
        file.write("features: {back: {kind: right_to_left, path: back}}\n")
    assert main(["pack", "-c", str(config), "-o", str(pack)]) == 0
    whole, packed = (Decoder(path).nbest("布什", 1)[0].features["back"] for path in (config, pack))
    assert any(whole) and packed == pytest.approx(whole, abs=0.1)


def test_a_model_in_the_wrong_place_is_refused(tmp_path):
    rng = np.random.default_rng(0)
    _, system, _ = system_with_links(rng, tmp_path)
    with pytest.raises(InputError, match="not a right-to-left model; make one with"):
        rescored(system, tmp_path / "joint")
    joint.random_right_to_left(rng, ["a"], ["b"]).save(tmp_path / "back")
    with pytest.raises(InputError, match="name it under features.*kind: right_to_left"):
        System(
            replace(system.config, reordering=(ReorderingSettings("neural", tmp_path / "back"),))
        )
