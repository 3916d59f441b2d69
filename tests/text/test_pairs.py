from pathlib import Path

import pytest

from btgdecoder.cli import main
from btgdecoder.errors import InputError
from btgdecoder.text.pairs import open_parallel

FILES = {
    "a.zh": "你好\n再见\n",
    "a.en": "hello\nbye",
    "b.zh": "红\r绿\r",
    "b.en": "red\n green\n",
    "plain.tsv": "门\tdoor\n",
    "swapped.tsv": "door\t门\n",
    "zh-en.csv": "zh,en\n山,hill\n",
    "en-zh.csv": "English,Chinese\nriver,河\n",
    "zh-de.csv": "zh,de\n山,Berg\n",
    "en-zh.tmx": '<tmx><header srclang="en"/><tu><tuv xml:lang="en"><seg>sea</seg></tuv>'
    '<tuv xml:lang="zh"><seg>海</seg></tuv></tu></tmx>',
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path(name).write_bytes(content.encode())


def test_two_files():
    corpus = open_parallel("a.zh", Path("a.en"))
    assert (list(corpus), corpus.languages) == ([("你好", "hello"), ("再见", "bye")], ("zh", "und"))


def test_files_add_up_in_the_direction_of_the_first():
    tables = ["plain.tsv", "zh-en.csv", "en-zh.csv", "en-zh.tmx"]
    corpus = open_parallel(["a.zh", "b.zh"], ["a.en", "b.en"], tables)
    assert corpus.paths == ("a.zh", "a.en", "b.zh", "b.en", *tables)
    assert " ".join(source for source, _ in corpus) == "你好 再见 红 绿 门 山 河 海"
    assert list(corpus)[-2:] == [("河", "river"), ("海", "sea")]


def test_a_header_names_the_languages():
    assert open_parallel(corpus=["plain.tsv", "zh-de.csv"]).languages == ("zh", "de")


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ((), "--source and --target, equally often"),
        ((["a.zh", "b.zh"], "a.en"), "--source and --target, equally often"),
        (("a.zh", None, "plain.tsv"), "--source and --target, equally often"),
        (("a.zh", "plain.tsv"), "has 1 lines but a.zh has 2"),
        ((None, None, ["zh-en.csv", "zh-de.csv"]), "zh-de.csv: is not in the same two languages"),
        (("a.zh", "a.en", "en-zh.tmx"), "a.zh: the corpus's target is Chinese, but here"),
        (("a.zh", "a.en", "swapped.tsv"), "swapped.tsv: the corpus's source is Chinese"),
        (("a.zh", "a.en", ["swapped.tsv"] * 2), "swapped.tsv: the corpus's source is Chinese"),
    ],
)
def test_files_that_do_not_belong_together(arguments, problem):
    with pytest.raises(InputError, match=problem):
        open_parallel(*arguments)


def test_sides_must_be_in_the_language_given():
    with pytest.raises(InputError, match="swapped.tsv: .*swap the sides"):
        open_parallel(corpus="swapped.tsv", source_language="zh")


def test_repeated_flags_add_up():
    flags = "--corpus en-zh.tmx --source a.zh --target a.en --corpus plain.tsv --source-language zh"
    assert main(["clean", *flags.split(), "-o", "f", "e"]) == 0
    assert Path("e").read_text().split() == ["hello", "bye", "sea", "door"]
    assert main(["clean", *flags.split(), "-o", "f", "en-zh.tmx"]) == 2
