import itertools
import random
import subprocess
import sys

import pytest

from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.source import Output, Source
from oracles.word_for_word import WordForWord


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("我喜欢GitHub和iOS。你使用软件？", "I like GitHub and iOS. You use software?"),
        ("我喜歡ＧｉｔＨｕｂ（ｖ２．０）", "I like GitHub (v2.0)"),
        ("iOS很好。", "iOS very good."),
        ("我说：“你喜欢。很好。”", 'I say: "You like. Very good."'),
        ("我喜欢《机器翻译》、「系统」……", 'I like "machine translation", "system"...'),
        ("使用<b>这个软件</b>和<i> 系统 </i>。", "Use <b>this software</b> and <i> system </i>."),
        ("<p>很好。</p><p>我喜欢。</p>", "<p>Very good.</p><p>I like.</p>"),
        ("## 使用软件", "## Use software"),
        ("  - 打开**文件**和[系统](a.md)", "  - Open **files** and [system](a.md)"),
        ("| 文件 | 系统 |", "| Files | System |"),
        ("    if x:  return  y", "    if x:  return  y"),
        ("打开*.py和Linux™", "Open *.py and Linux™"),
        ("我 ||| [x] <s> &amp; <script> 😀", "I ||| [x] <s> &amp; <script> 😀"),
        ("很好。”", 'Very good."'),
        ("## 1、打开文件", "## 1. Open files"),
        ("- [x] 打开文件", "- [x] Open files"),
        ("[x] 很好", "[x] very good"),
        ("", ""),
        (" \t\u3000\u200b", " \t\u3000\u200b"),
        ("\t我 喜欢\u3000软件。\n很好。 ", "\tI like software.\nVery good. "),
    ],
)
def test_chinese_to_english(line, expected):
    assert WordForWord()(line) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("I like GitHub's software. You say (very good)!", "我喜欢GitHub软件。你说（很好）！"),
        ('You say: "run foo_bar(a, b)", I like 3.11.', "你说：“运行foo_bar(a, b)”，我喜欢3.11。"),
        ("- Use 'the well-used system'?", "- 使用‘好使用系统’？"),
    ],
)
def test_english_to_chinese(line, expected):
    assert WordForWord("en", "zh")(line) == expected


@pytest.mark.parametrize("space", ["\t", "  ", "\u3000", "\xa0", "\u2028", "\x85", "\f", "\r"])
def test_every_kind_of_space_parts_tokenised_words(space):
    system, line = WordForWord(None, None), " 我 喜欢 Red Hat 3.1 。 "
    assert system(line.replace(" ", space)) == system(line)


@pytest.mark.parametrize(
    ("unknown", "raw", "tokenised"),
    [
        ("copy", "I like 龘 and Foo.", "i 龘"),
        ("mark", "I like ⟦龘⟧ and Foo.", "i ⟦龘⟧"),
        ("drop", "I like and Foo.", "i"),
    ],
)
def test_unknown_words(unknown, raw, tokenised):
    assert WordForWord(unknown=unknown)("我喜欢龘和Foo。") == raw
    assert WordForWord(None, None, unknown=unknown)("我 龘") == tokenised


def test_an_unknown_word_is_retried_in_parts():
    assert WordForWord().text.source_words("文件系统") == ["文件系统"]
    assert WordForWord()("文件系统") == "Files system"


def test_a_reordered_literal_keeps_its_spelling():
    text = TextProcessor(TextSettings("zh", "en"))
    [source] = text.prepare("os.Path 的文件", {"的", "文件"})
    assert source.words == ["os", ".", "path", "的", "文件"]
    output = Output(["files", "of", "os", ".", "path"], [(4, 0), (3, 1)], {}, {0: 2})
    assert text.finish("", [source], [output]) == "Files of os.Path"


def test_latin_words_in_a_row_are_one_name():
    [source] = WordForWord().prepare("Red Hat 9 和 git pull，Vim")
    assert [span.target for span in source.forced] == [
        ("red", "hat", "9"),
        ("git", "pull"),
        ("vim",),
    ]


def test_a_literal_of_any_length_is_short_for_the_search():
    system, code = WordForWord(), "`" + "a.b " * 5000 + "`"
    assert sum(len(source.words) for source in system.prepare(f"运行{code}")) < 20
    assert system(f"运行{code}") == f"Run {code}"


def test_the_default_only_splits():
    text = TextProcessor(TextSettings())
    assert text.is_plain
    assert text.prepare("A.b  ( &amp; ) 。 c", set()) == [
        Source(["A.b", "(", "&amp;", ")", "。", "c"])
    ]
    assert text.prepare(" ", set()) == []


def test_escaped_input():
    text = TextProcessor(TextSettings(escaped=True))
    assert text.prepare("&quot; &#124; &amp;lt;", set()) == [Source(['"', "|", "&lt;"])]


def test_tokenised_input_loads_no_chinese_dictionary():
    program = "import sys, btgdecoder.text.processing; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert not {b"rjieba", b"opencc", b"sacrebleu"} & set(loaded.stdout.split())


@pytest.mark.parametrize("languages", [("zh", "en"), ("en", "zh"), ("zh", None), (None, "en")])
def test_any_line_gives_the_search_what_it_was_promised(languages):
    generator, system = random.Random(3), WordForWord(*languages, keep_brackets=True)
    parts = [*"我龘。，（）“”\"'[]{}<>*_`|/\\%$&;.-…™½\u200b\u0301😀İ aB1", "<b>", "</b>", "<p>"]
    for _ in range(1500):
        line = "".join(generator.choices(parts, k=generator.randrange(25)))
        for source in system.prepare(line):
            assert source.words and all(word.split() == [word] for word in source.words)
            for left, right in itertools.pairwise(source.forced):
                assert left.start < left.end <= right.start
            assert all(span.target for span in source.forced)
            for (a, b, _), (c, d, _) in itertools.permutations(source.zones, 2):
                assert not a < c < b < d
        assert "\n" not in system(line)
