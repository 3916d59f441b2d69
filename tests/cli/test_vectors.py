import dataclasses
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest

from btgdecoder.cli import main
from btgdecoder.reordering.autoencoder import plot
from btgdecoder.reordering.autoencoder.vectors import VectorSpace
from btgdecoder.text.corpus import Text
from oracles import autoencoder, maxent

SOURCE, TARGET = ["的", "书", "<b>", "$x^$"], list("abcdef")
MODEL = autoencoder.random_model(np.random.default_rng(1), SOURCE, TARGET)


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MODEL.save("model.npz")
    return "model.npz"


def rows(capsys):
    return [line.split("\t") for line in capsys.readouterr().out.splitlines()]


def test_neighbours_are_ranked_by_the_distance_between_greedy_trees(model, tmp_path, capsys):
    phrases = ["a b", "c", "d e f a", "b b c", "f e", "a c e"]
    (tmp_path / "phrases").write_bytes("\r\n".join([*phrases, "", "c"]).encode("utf-8-sig"))
    assert main(["vectors", model, "--phrases", "phrases", "--near", "b b c", "--show", "4"]) == 0

    twin = autoencoder.Autoencoder(MODEL.parts["autoencoder"], "target")
    vectors = {text: twin.greedy_tree(MODEL.target_ids(text.split()))[0] for text in phrases}
    expected = sorted((np.linalg.norm(v - vectors["b b c"]), text) for text, v in vectors.items())
    found = rows(capsys)
    assert [row[:2] for row in found] == [["b b c", text] for _, text in expected[1:5]]
    np.testing.assert_allclose(
        [float(r[2]) for r in found], [d for d, _ in expected[1:5]], atol=1e-3
    )


def test_clusters_are_the_groups_of_close_vectors(model, capsys):
    words = MODEL.parts["autoencoder"]["target_words"].copy()
    words[[2, 5]] += 100
    parts = {"autoencoder": MODEL.parts["autoencoder"] | {"target_words": words}}
    dataclasses.replace(MODEL, parts=parts).save(model)
    assert main(["vectors", model, "--clusters", "2"]) == 0
    assert rows(capsys) == [["cluster 1", "4", *"acdf"], ["cluster 2", "2", *"be"]]


def test_common_phrases_stay_within_sentences_and_known_words(model):
    rng = np.random.default_rng(1)
    sentences = [rng.choice([*"abc", "?"], rng.integers(0, 7)).tolist() for _ in range(60)]
    strings = (
        tuple(s[i : i + n]) for s in sentences for n in (1, 2, 3) for i in range(len(s) - n + 1)
    )
    counts = Counter(string for string in strings if "?" not in string)
    found = VectorSpace(model, "target").common_phrases(Text.from_sentences(sentences), 3, 20)
    assert len(set(found)) == 20
    assert [counts[phrase] for phrase in found] == [count for _, count in counts.most_common(20)]


def test_an_svg_plot_keeps_its_labels_as_text_even_without_fonts(model, monkeypatch, capsys):
    monkeypatch.setattr(plot, "_CHINESE_FONTS", ())
    assert main(["vectors", model, "--side", "source", "--plot", "map.svg"]) == 0
    texts = ElementTree.parse("map.svg").iter("{http://www.w3.org/2000/svg}text")
    assert [text.text for text in texts] == SOURCE

    assert main(["vectors", model, "--side", "source", "--plot", "map.png"]) == 2
    assert "write an .svg file instead" in capsys.readouterr().err


def test_an_unknown_word_is_pointed_out(model, capsys):
    assert main(["vectors", model, "--near", "a 书"]) == 0
    assert "so all alike: 书." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model.npz"], "nothing to show"),
        (["model.npz", "--clusters", "7"], "6 phrases cannot fill 7 clusters"),
        (["model.npz", "--near", " "], "1 to 200 words, not 0"),
        (["model.npz", "--plot", "map.txt"], "must end in .svg or .png"),
        (["maxent.npz", "--near", "a"], "maxent.npz: has no phrase vectors"),
    ],
)
def test_what_cannot_be_shown_is_refused(model, capsys, arguments, message):
    maxent.random_model(np.random.default_rng(1), SOURCE, TARGET).save("maxent.npz")
    assert main(["vectors", *arguments]) == 2
    assert message in capsys.readouterr().err
