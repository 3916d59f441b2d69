import random

import pytest
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from btgdecoder.storage.lines import read_lines
from btgdecoder.text.normalizing import fold
from btgdecoder.text.segmenting import locate
from btgdecoder.text.tokenizing import model_words, tokenize
from btgdecoder.text.writing import writing_of


@pytest.mark.parametrize(
    ("line", "language", "expected"),
    [
        ("Don’t run os.path, 3.11-dev!", "en", "don't run os . path , 3.11 - dev !"),
        ("我喜欢ＧｉｔＨｕｂ，“很好”。", "zh", '我 喜欢 github , " 很 好 " 。'),
        ("我喜歡這個軟件", "zh", "我 喜欢 这个 软件"),
        ("我喜歡這個軟件", "zh_TW", "我 喜歡 這個 軟件"),
        ("東京でﾊﾟｽﾜｰﾄﾞを", "ja", "東京 で パスワード を"),
        ("ผมชอบกินข้าว", "th", "ผม ชอบ กิน ข้าว"),
        ("ꆈꌠꉙ", "ii", "ꆈ ꌠ ꉙ"),
        ("བོད་སྐད་", "bo", "བོད་ སྐད་"),
        ("यह क्या है।", "hin", "यह क्या है ।"),
        ("10⁶ m² ½ ﬁn", "en", "10⁶ m² ½ fin"),
        ("L’eau qu'il a", "fr", "l' eau qu' il a"),
        ("ILIK İzin", "tr", "ılık izin"),
        ("Save _All to %(name)s", "en", "save all to %(name)s"),
        ("Cafe\u0301 «très» bon", "fr", 'café " très " bon'),
        ("a\tb\u3000c\xa0d\u2028e\x85f\x0cg\rh\u200bi", "en", "a b c d e f g hi"),
        ("&amp; <s> |||", "en", "&amp; <s> | | |"),
        ("", "zh", ""),
    ],
)
def test_tokenize(line, language, expected):
    assert tokenize(line, language) == expected.split()


def test_case_can_be_kept():
    assert tokenize("使用GitHub", "zh", lowercase=False) == ["使用", "GitHub"]


def test_agrees_with_13a():
    generator, thirteen_a = random.Random(1), Tokenizer13a()
    parts = ["a", "1", " ", "-", "a'a", "(", "/", "a.", "1.", "1,", "é"]
    for _ in range(2000):
        line = "".join(generator.choices(parts, k=8))
        assert tokenize(line, "en") == thirteen_a(line).split()


@pytest.mark.parametrize("language", ["zh", "en"])
def test_located_words_are_the_training_words_in_their_places(language):
    generator = random.Random(2)
    parts = ["我", "喜欢", "數據", "Ａ", "b", "1", ".", " ", "…", "“", "™", "\u200b", "e\u0301"]
    for _ in range(500):
        line = "".join(generator.choices(parts, k=10))
        tokens = locate(line, writing_of(language))
        assert " ".join(token.text.lower() for token in tokens).split() == tokenize(line, language)
        for token in tokens:
            if token.text.isascii() and token.text.isalnum():
                assert token.text == fold(line[token.start : token.end])


def test_no_word_reaches_across_a_cut():
    assert [token.text for token in locate("…abcd", writing_of("en"), [3])] == [". . .", "ab", "cd"]


@pytest.mark.parametrize(
    ("source", "line", "expected"),
    [
        ("", "%(a)s of {b} <i>x</i><br>", "{1} of {2} <1> x </1> <1/>"),
        ("%(a)s of %(b)s", "%(b)s von %(a)s", "{2} von {1}"),
        ("%s has %s", "%2$s in %1$s", "{2} in {1}"),
        ("<b>a</b> <i>b</i>", "<i>b</i> <b>a</b>", "<2> b </2> <1> a </1>"),
    ],
)
def test_a_code_has_one_number_in_both_languages(source, line, expected):
    assert model_words(line, "de", source) == expected.split()


@pytest.mark.parametrize("name", ["dev.zh", "dev.en", "news.zh", "news.en"])
def test_a_table_keeps_the_words_that_it_was_trained_on(shared, name):
    lines = read_lines(shared / "corpus" / "raw" / name)
    expected = [line.split() for line in read_lines(shared / "corpus" / name)]
    vocabulary = {word for words in expected for word in words}
    found = [model_words(line, name[-2:], "", vocabulary) for line in lines]
    # The rest have superscripts and the like, which that corpus has flattened.
    assert sum(map(list.__eq__, found, expected)) > 0.99 * len(expected)
