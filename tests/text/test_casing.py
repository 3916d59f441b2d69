import json

import pytest

from btgdecoder.errors import InputError
from btgdecoder.resources import INTERPRETER, Resources
from btgdecoder.text.output.casing import load_casing, train_casing
from btgdecoder.text.output.detokenizing import Piece, detokenize

ENGLISH = [
    "Now I use Red Hat on a red laptop, e.g. with Node.js.",
    "The red one is what I use with the .NET tools and a hat.",
    "A hat is red, and Linux is free.",
    "Ten Tools For The Laptop",
    "Ten Tools For Every Laptop Owner",
] * 3


def written(words, lines, language, path):
    train_casing(lines, language, path)
    pieces = [Piece(word, word) for word in words.split()]
    pieces[0].starts_sentence = True
    return detokenize(pieces, load_casing(path), language == "zh")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("the tools i use are linux tools .", "The tools I use are Linux tools."),
        ("a red laptop runs red hat", "A red laptop runs Red Hat"),
        ("use node . js , e . g . with the . net tools", "Use Node.js, e.g. with the .NET tools"),
        ('" don\'t " ( now ) , use the .', '"Don\'t" (now), use the.'),
    ],
)
def test_case_and_spacing_are_learnt(tmp_path, words, expected):
    assert written(words, ENGLISH, "en", tmp_path / "casing.json.gz") == expected


def test_another_language_has_its_own_spacing(tmp_path):
    lines = ["Tu viens ?", "Il part ?", "Elle dort ?"]
    assert written("on y va ?", lines, "fr", tmp_path / "casing") == "On y va ?"


@pytest.mark.parametrize("line", ["我用 Linux 和 Git 工作，很好。", "我用Linux和Git工作，很好。"])
def test_chinese_spaces_latin_words_as_its_corpus_does(tmp_path, line):
    assert written("我 用 linux 和 git 工作 , 很 好 。", [line], "zh", tmp_path / "casing") == line


def test_no_text_gives_the_basic_rules(tmp_path):
    assert written("a ( b ) , c .", [], "en", tmp_path / "casing") == "A (b), c."


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"version": 2}, "newer"),
        ({"format": "other"}, "not a casing model"),
        ({"rules": {"forms": {"a": 1}}}, "not a casing model"),
        ({"rules": []}, "not a casing model"),
    ],
)
def test_other_files_are_refused(tmp_path, change, problem):
    path = tmp_path / "casing"
    train_casing(ENGLISH, "en", path)
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | change))
    with pytest.raises(InputError, match=problem):
        load_casing(path)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ('单击 " 按钮 , , 很 好 , 。', "单击按钮，很好。"),
        ("在 u . s . 等待 . . . git", "在 u.s. 等待……Git"),
    ],
)
def test_chinese_punctuation_is_tidied(tmp_path, words, expected):
    lines = ["用 a.b. 和 c.d. 或 Git 及 Vim 吧。"]
    assert written(words, lines, "zh", tmp_path / "casing") == expected


def test_counts_that_outgrow_the_memory_are_refused(tmp_path):
    lines = (f"word{number} Word{number}" for number in range(1000))
    with pytest.raises(InputError, match="case of words needs more memory; give --memory"):
        train_casing(lines, "en", tmp_path / "casing", Resources(1, INTERPRETER + 10_000))
