"""The example of Li and others (COLING 2014), with its orientations worked out by hand.

    source    布什 | 与 沙龙 | 举行 了 会谈
    target    Bush | held a talk | with Sharon

"held a talk" jumps over two words, and "with Sharon" jumps five back, to end where it began.
"""

import json
import math

import pytest

from btgdecoder import Decoder
from btgdecoder.cli import main
from btgdecoder.lm.estimation import estimate_language_model

SOURCE, TARGET = "布什 与 沙龙 举行 了 会谈", "Bush held a talk with Sharon"
# Monotone, swap and discontinuous: to the phrase before, then of the phrase after.
PAIRS = {
    "布什 ||| Bush": [0.7, 0.2, 0.1, 0.5, 0.15, 0.35],
    "举行 了 会谈 ||| held a talk": [0.1, 0.1, 0.8, 0.3, 0.45, 0.25],
    "与 沙龙 ||| with Sharon": [0.65, 0.15, 0.2, 0.6, 0.05, 0.35],
}


@pytest.fixture
def config(tmp_path):
    def write(kind, columns):
        files = {
            "text": TARGET,
            "table": "\n".join(f"{pair} ||| 1 1 1 1" for pair in PAIRS),
            "reordering": "\n".join(
                f"{pair} ||| {' '.join(str(scores[i]) for i in columns)}"
                for pair, scores in PAIRS.items()
            ),
            "config.yaml": "phrase_table: table\nlanguage_model: lm\nsearch: {algorithm: stack}\n"
            "reordering:\n- {model: distance}\n"
            f"- {{model: lexicalized, path: reordering, type: {kind}}}\n"
            "weights: {lm: 2}",
        }
        for name, text in files.items():
            (tmp_path / name).write_text(text + "\n", "utf-8")
        estimate_language_model([tmp_path / "text"], tmp_path / "lm", order=2)
        return tmp_path / "config.yaml"

    return write


@pytest.mark.parametrize(
    ("kind", "columns", "probabilities"),
    [
        # Monotone, discontinuous, swap. Nothing follows the last phrase.
        ("wbe-msd-bidirectional-fe", range(6), [0.7, 0.15, 0.8, 1, 0.45, 0.35]),
        # The block after Bush is all the rest, so that step is monotone.
        ("hier-msd-bidirectional-fe", range(6), [0.7, 0.15, 0.8, 0.5, 0.45, 1]),
        # Right, right, left.
        ("phrase-leftright-bidirectional-fe", [0, 1, 3, 4], [0.7 * 0.1, 0.15, 0.5, 0.45]),
    ],
)
def test_the_orientations(config, kind, columns, probabilities):
    best = Decoder(config(kind, columns)).nbest(SOURCE, 1)[0]
    assert best.text == TARGET
    assert best.features["reordering"] == pytest.approx([-7, *map(math.log, probabilities)])


def test_a_limit_under_five_forbids_the_jump_back(config):
    path = config("wbe-msd-backward-fe", range(3))
    assert Decoder(path, ["search.distortion_limit=5"]).translate(SOURCE) == TARGET
    assert Decoder(path, ["search.distortion_limit=4"]).translate(SOURCE) != TARGET


def test_json_gives_each_phrase_its_step(config, tmp_path, capsys):
    (tmp_path / "input").write_text(SOURCE + "\n\n", "utf-8")
    flags = "-c", config("wbe-msd-backward-fe", range(3)), "-i", tmp_path / "input"
    assert main(["decode", "--format", "jsonl", *map(str, flags)]) == 0
    line, empty = map(json.loads, capsys.readouterr().out.splitlines())
    root, *phrases = line["sentences"][0]["tree"]
    assert (root["kind"], root["children"], empty["text"]) == ("sequence", [1, 2, 3], "")
    assert [
        (phrase["source"], phrase["target"], phrase["reordering"][0]) for phrase in phrases
    ] == [
        ([0, 1], [0, 1], 0),
        ([3, 6], [1, 4], -2),
        ([1, 3], [4, 6], -5),
    ]
