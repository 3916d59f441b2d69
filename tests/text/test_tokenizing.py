import random
import unicodedata

import pytest
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from btgdecoder.storage.lines import read_lines
from btgdecoder.text.normalizing import compose
from btgdecoder.text.tokenizing import guess_language, locate, tokenize


@pytest.mark.parametrize(
    ("line", "language", "expected"),
    [
        ("Don’t run os.path, 3.11-dev!", "en", "don't run os . path , 3.11 - dev !"),
        ("我喜欢ＧｉｔＨｕｂ，“很好”。", "zh", '我 喜欢 github , " 很 好 " 。'),
        ("我喜歡這個軟件", "zh-TW", "我 喜欢 这个 软件"),
        ("Cafe\u0301 «très» bon", "fr", "café «très» bon"),
        ("a\tb\u3000c\xa0d\u2028e\x85f\x0cg\rh\u200bi", "en", "a b c d e f g hi"),
        ("&amp; <s> |||", "en", "& amp ; < s > | | |"),
        ("", "zh", ""),
    ],
)
def test_tokenize(line, language, expected):
    assert tokenize(line, language) == expected.split()


def test_case_can_be_kept():
    assert tokenize("使用GitHub", "zh", lowercase=False) == ["使用", "GitHub"]


def test_agrees_with_13a():
    generator, thirteen_a = random.Random(1), Tokenizer13a()
    parts = ["a", "1", " ", "-", "'", "(", "/", "_", "a.", "1.", "1,", "%", "é"]
    for _ in range(2000):
        line = "".join(generator.choices(parts, k=8))
        assert tokenize(line, "en") == thirteen_a(line).split()


@pytest.mark.parametrize("language", ["zh", "en"])
def test_located_words_are_the_training_words_in_their_places(language):
    generator = random.Random(2)
    parts = ["我", "喜欢", "數據", "Ａ", "b", "1", ".", " ", "…", "“", "™", "\u200b", "e\u0301"]
    for _ in range(500):
        line = compose("".join(generator.choices(parts, k=10)))
        tokens = list(locate(line, language))
        assert [token.text.lower() for token in tokens] == tokenize(line, language)
        for token in tokens:
            written = unicodedata.normalize("NFKC", line[token.start : token.end])
            if token.text.isascii() and token.text != '"':
                assert token.text in written.replace("\u200b", "")


def test_no_word_reaches_across_a_cut():
    assert [token.text for token in locate("…abcd", "en", [3])] == [".", ".", ".", "ab", "cd"]


def test_guess_language():
    assert guess_language(["运行 git pull", "", "", "ls -l", "很好"]) == "zh"
    assert guess_language(["The sign 好 means good.", "Hello", "World"]) == "en"
    assert guess_language([]) == "en"


@pytest.mark.parametrize("name", ["dev.zh", "dev.en", "news.zh", "news.en"])
def test_reproduces_the_tokenised_corpus(shared, name):
    lines = read_lines(shared / "corpus" / "raw" / name)
    expected = list(read_lines(shared / "corpus" / name))
    assert [" ".join(tokenize(line, name[-2:])) for line in lines] == expected
