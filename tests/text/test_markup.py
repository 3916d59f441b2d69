import pytest

from btgdecoder.errors import InputError
from btgdecoder.text.source import Forced
from oracles.word_for_word import WordForWord


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('我喜欢<x translation="Deepin OS">这个系统</x>。', "I like Deepin OS."),
        ("我喜欢<np translation='R&amp;D'>数据</np>", "I like R&D"),
        ('我喜欢<x translation="a||b" prob="0.2||0.8">软件</x>', "I like b"),
        ('我<x translation="">很</x>喜欢<b>你</b>', "I like <b>you</b>"),
        ('我喜欢<x translation="Hub">GitHub</x>', "I like Hub"),
    ],
)
def test_markup_forces_a_translation(line, expected):
    assert WordForWord(markup=True)(line) == expected


def test_markup_is_text_unless_switched_on():
    line = '<x translation="a">软件</x>'
    assert WordForWord()(line) == '<x translation="a">Software</x>'


def test_markup_in_tokenised_and_escaped_input():
    system = WordForWord(None, None, markup=True, escaped=True)
    [source] = system.prepare('&lt; 我 <x translation="A &amp; B">这个 &quot;</x> &amp;lt;')
    assert source.words == ["<", "我", "这个", '"', "&lt;"]
    assert source.forced == [Forced(2, 4, ("A", "&", "B"))]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('我<x translation="a">你', "character 2 is never closed"),
        ("<x translation=a>你</x>", "malformed"),
        ('<x translation="a"/>', "malformed"),
        ('<x translation="a"> </x>', "no source words"),
        ('<x translation="a"><y translation="b">你</y></x>', "holds more markup"),
        ('<x translation="a||b" prob="1">你</x>', "one number"),
    ],
)
def test_bad_markup_is_refused(line, problem):
    with pytest.raises(InputError, match=problem):
        WordForWord(markup=True)(line)
