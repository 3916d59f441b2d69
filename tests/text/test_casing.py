import json

import pytest

from btgdecoder.errors import InputError
from btgdecoder.resources import INTERPRETER, Resources
from btgdecoder.text.output.casing import load_casing, train_casing
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.source import Output
from btgdecoder.text.tokenizing import tokenize
from oracles.word_for_word import WordForWord

ENGLISH = [
    "Now I use Red Hat on a red laptop, e.g. with Node.js.",
    "The red one is what I use with the .NET tools and a hat.",
    "A hat is red, and Linux is free.",
    "Ten Tools For The Laptop",
    "Ten Tools For Every Laptop Owner",
] * 3


def written(words, lines, language, path):
    train_casing(lines, language, path)
    text = TextProcessor(TextSettings(None, language, path))
    return text.finish("x", text.prepare("x", ()), [Output(words.split(), [], {}, {})])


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
        ({"version": 3}, "newer"),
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


@pytest.mark.parametrize(
    ("language", "line", "words"),
    [
        ("de", "Zeige „alle“ jetzt…", 'zeige " alle " jetzt . . .'),
        ("de", "Zeige »alle« jetzt...", 'zeige " alle " jetzt . . .'),
        ("de", "Garten-Breite fehlt", "garten-breite fehlt"),
        ("fr", "Voir «\xa0l’eau\xa0» ici\u202f?", 'voir " l\' eau " ici ?'),
        ("fr", "Voir l'eau\xa0: oui", "voir l' eau : oui"),
        ("en", "See “it”, and ‘don’t’", "see \" it \" , and ' don't '"),
        ("es", "¿Dónde está Ana?", "¿ dónde está ana ?"),
        ("hi", "यह किताब है। वह क्या है?", "यह किताब है । वह क्या है ?"),
        ("ar", "نعم، أين الملف؟", "نعم ، أين الملف ؟"),
        ("tr", "İptal Işık İzmir için", "iptal ışık izmir için"),
        ("ja", "「東京」(首都)です。", '" 東京 " ( 首都 ) です 。'),
        ("zh-Hant", "開啟「檔案」，謝謝。", '開啟 " 檔案 " , 謝謝 。'),
    ],
)
def test_a_line_is_written_as_its_corpus_has_it(tmp_path, language, line, words):
    assert tokenize(line, language) == words.split()
    assert written(words, [line] * 3, language, tmp_path / "casing") == line


def test_abbreviations_are_learnt_from_the_source(tmp_path):
    sources = ["Zie bijv. de tuin.", "Neem bijv. een boek. Het is mooi.", "Een boek is mooi."]
    train_casing([], "en", tmp_path / "casing", sources=sources)
    system = WordForWord("nl", "en", casing=tmp_path / "casing")
    assert len(system.prepare("Zie bijv. Amsterdam. Een boek. Het is mooi.")) == 3
