import pytest

from btgdecoder.text.input.sentences import MAX_PIECE_WORDS
from btgdecoder.text.source import MAX_SENTENCE_WORDS
from oracles.word_for_word import WordForWord


def sentences(line, language, **settings):
    sources = WordForWord(language, **settings).prepare(line)
    return [line[source.spans[0].start : source.spans[-1].end] for source in sources]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("zh", ["很好。", "你喜欢？！", "我喜欢"]),
        ("zh", ["我说：“很好。你喜欢。”", "你说很好。"]),
        ("zh", ["“你喜欢？”我说。"]),
        ("zh", ["使用 os.path 和 3.11 和 `a。b`……很好。"]),
        ("zh", ["<li>", "很好", "</li>"]),
        ("en", ["Mr. J. Smith, e.g. Ann, left.", 'He said "Go."', "Why?", "iOS won."]),
        ("en", ["Use etc. and so on...", "Click OK.", "<b>Save</b> it."]),
        ("de", ["Der 2. Ordner bzw. evtl. Dateien, z. B. Bilder.", "Im Jahr 2020.", "Gut."]),
        ("hi", ["यह किताब है।", "वह क्या है?", "पानी"]),
        ("ja", ["「はい。」と言った。", "東京です！"]),
    ],
)
def test_sentences(language, expected):
    assert sentences(("" if language in ("zh", "ja") else " ").join(expected), language) == expected


def test_splitting_can_be_switched_off():
    assert sentences("很好。很好。", "zh", split_sentences=False) == ["很好。很好。"]


def test_a_long_sentence_is_cut_at_a_pause():
    clause = "我 " * 69 + "我，"
    assert sentences(clause * 3, "zh") == [clause] * 3


def test_a_long_line_without_punctuation_loses_nothing_and_gains_no_capitals():
    system, line = WordForWord(), "你喜欢软件 " * 500
    assert max(len(source.words) for source in system.prepare(line)) <= MAX_PIECE_WORDS
    assert system(line) == " ".join(["you like software"] * 500).capitalize() + " "


def test_tokenised_input_is_cut_only_past_the_limit_of_the_search():
    system = WordForWord(None, None)
    assert len(system.prepare("好 。 " * (MAX_SENTENCE_WORDS // 2))) == 1
    sources = system.prepare("好 " * (MAX_SENTENCE_WORDS + 1))
    assert len(sources) > 1
    assert sum(len(source.words) for source in sources) == MAX_SENTENCE_WORDS + 1
