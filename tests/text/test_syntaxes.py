import re

import pytest
import regex

from btgdecoder.text.input.covering import find_protected
from btgdecoder.text.literals import find_literals
from btgdecoder.text.syntaxes import SYNTAXES
from btgdecoder.text.writing import writing_of


def protected(line, language="zh", target="en"):
    return [span.text for span in find_protected(line, writing_of(language), writing_of(target))]


@pytest.mark.parametrize(
    "literal",
    [
        "https://example.com/a_(b)?c=1&d=%20#top",
        "www.example.org",
        "<https://example.org/a>",
        "me@example.com",
        "/usr/local/bin/python3.11",
        "/home/me/文档/a.txt",
        "../src/*.py",
        "~/.bashrc",
        "src/main.rs",
        r"C:\Users\me\a.txt",
        "v2.0.1-rc1",
        "1,234.56",
        "-5",
        "98%",
        "$4.99",
        "￥100",
        "25℃",
        "2020-01-01",
        "12:30",
        "`rm  -rf 文件，ｘ`",
        "<code>a 和 b</code>",
        "<!-- 注释 -->",
        '<img src="a.png" alt="图"/>',
        "%s",
        "%1$s",
        "%(name)d",
        "%.2f",
        "%H:%M:%S",
        "%dx%d",
        "%1",
        "%name%",
        "%@",
        "%<name>s",
        "<%= name %>",
        "{ $name }",
        "{n, number, ::percent}",
        "$(VAR)",
        ":smile:",
        ":ref:`a <b>`",
        "|version|",
        '<b translate="no">a <b>b</b> c</b>',
        "[code]open it[/code]",
        "{name}",
        "{0:>8}",
        "{{ user.name }}",
        "${HOME}",
        "$PATH",
        "--dry-run",
        "os.path.join()",
        "std::vector",
        "__init__",
        "a[0]",
        "C++",
        "C#",
        ".NET",
        "GitHub",
        "iOS",
        "|||",
        "[x]",
        "&amp;",
        "<s>",
        "👨\u200d👩\u200d👧",
    ],
)
def test_is_found_whole(literal):
    assert protected(f"使用{literal}，很好。") == [literal]
    assert protected(f"使用 {literal} 很好。") == [literal]
    assert protected(f"Please use {literal}, then stop.", "en", "zh") == [literal]
    assert protected(f"Please use {literal}.", "en", "zh") == [literal]


def test_english_prose_is_left_to_the_models():
    line = "Well-known and/or isn't, e.g. the U.S. file(s) of the 1990s & the 2nd user's."
    assert protected(line, "en", "zh") == []


def test_chinese_is_part_of_an_address_only_when_that_is_set_off():
    assert protected("见 https://a.org/wiki/翻译 。") == ["https://a.org/wiki/翻译"]
    assert protected("访问https://a.org/获取更多") == ["https://a.org/"]
    assert protected("输入/输出") == []


def test_dates_are_written_as_english_writes_them():
    line = "2020 年 5 月 3 日，12月25号，1999年1月，3 个月"
    assert protected(line) == ["May 3, 2020", "December 25", "January 1999", "3"]


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("3万", "30,000"),
        ("2.5 萬", "25,000"),
        ("1.2亿", "120 million"),
        ("3万亿", "3 trillion"),
        ("1,000万", "10 million"),
        ("1,234.5亿", "123.45 billion"),
        ("$5万", "$50,000"),
        ("3万5000", "35,000"),
        ("3万5千", "35,000"),
        ("2万5", "25,000"),
        ("1万50", "10,050"),
        ("1亿2000万", "120 million"),
        ("3到5万", "30,000 to 50,000"),
        ("3-5万", "30,000 to 50,000"),
        ("5000到3万", "5,000 to 30,000"),
    ],
)
def test_ten_thousands_are_counted_in_english_thousands(number, expected):
    assert protected(f"有{number}人") == [expected]


def test_quantities_follow_the_target_language():
    line = "2020年5月3日有3万人和1.2亿元"
    assert protected(line, target="de") == ["3. Mai 2020", "30.000", "120 Millionen"]
    assert (
        protected(line, target="ja")
        == protected(line, target="und")
        == ["2020", "5", "3", "3", "1.2"]
    )
    assert protected("2月30日，1.234567亿") == ["2", "30", "123,456,700"]


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda syntax: syntax.example)
def test_each_row_finds_its_example(syntax):
    before, found, after = re.split("[«»]", syntax.example)
    spans = {span.start: span for span in find_literals(before + found + after)}
    assert spans[len(before)].text == found
    assert spans[len(before)].kind is syntax.role["kind"]
    assert regex.compile(syntax.pattern, regex.V1).match(before + found + after, len(before))
