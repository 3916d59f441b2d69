import pytest

from btgdecoder.text.normalizing import compose, narrow, simplify


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("這個軟件很著名", "这个软件很著名"),
        ("他看著螢幕裡的字", "他看着萤幕里的字"),
        ("然後", "然后"),
        ("这个效果很显著，为什么這樣", "这个效果很显著，为什么这样"),
    ],
)
def test_traditional_becomes_simplified(line, expected):
    assert simplify(line) == expected


@pytest.mark.parametrize("line", ["效果显著", "什么", "反覆", "乾县", "哪吒", "著作", "plain"])
def test_simplified_text_is_left_alone(line):
    assert simplify(line) == line


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("用ＧｉｔＨｕｂ，ｉＯＳ（ｖ２）。", "用GitHub，iOS（v2）。"),
        ("见：ｈｔｔｐ：／／ａ．ｂ／？ｃ！", "见：http://a.b/?c！"),
        ("ｆ（）和１，０００", "f()和1,000"),
        ("你好，（世界）：", "你好，（世界）："),
    ],
)
def test_narrowing_spares_the_punctuation_of_prose(line, expected):
    assert narrow(line) == expected


def test_compose():
    assert compose("cafe\u0301 中文") == "café 中文"
