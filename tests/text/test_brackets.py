import pytest

from oracles.word_for_word import WordForWord


def zones(line, source="zh", target="en", **settings):
    return [
        " ".join(sentence.words[start:end])
        for sentence in WordForWord(source, target, **settings).prepare(line)
        for start, end, _ in sentence.zones
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("我（你“好”）我", ['( 你 " 好 " )', '" 好 "']),
        ("我(你）和《好》", ["( 你 )", "《 好 》"]),
        ("我）你（好", []),
        ("（我“你）好”", ['( 我 " 你 )']),
        ("我<b>你</b><i>好", ["< b > 你 < / b >"]),
        ("我**你**[好](a)", ["* * 你 * *", "[ 好 ] ( a )"]),
        ("我`(`你)", []),
    ],
)
def test_pairs_become_zones(line, expected):
    assert zones(line) == expected


def test_a_pair_around_several_sentences_pins_its_two_ends():
    sentence = "我 " * 20 + "。"
    first, last = zones(f"你（{sentence} {sentence}）")
    assert (first, last) == (f"( {sentence}", f"{sentence} )")


def test_keep_brackets_is_for_raw_text_unless_set():
    assert zones("我 ( 你 )", None, None) == []
    assert zones("我 ( 你 )", None, None, keep_brackets=True) == ["( 你 )"]
    assert zones("我（你）<b>好</b>", keep_brackets=False) == ["< b > 好 < / b >"]
