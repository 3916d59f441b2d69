import pytest

from btgdecoder import Decoder
from btgdecoder.errors import InputError
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.source import Forced, Zone
from oracles.word_for_word import WordForWord


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('我喜欢<x translation="Deepin OS">这个系统</x>。', "I like Deepin OS."),
        ("我喜欢<np translation='R&amp;D'>数据</np>", "I like R&D"),
        ('我喜欢<x translation="a||b" prob="0.2||0.8">软件</x>', "I like b"),
        ('我<x translation="">很</x>喜欢<b>你</b>', "I like <b>you</b>"),
        ('我喜欢<x translation="Hub">GitHub</x>', "I like Hub"),
        ('我喜欢<np english="Deepin OS">这个系统</np>', "I like Deepin OS"),
        ('我喜欢<x english="b" translation="a" prob="0.2||0.8">软件</x>', "I like b"),
        ('<a data-english="a">软件</a>', '<a data-english="a">Software</a>'),
        ('我<wall/>喜欢<zone><x translation="a">这个</x>软件</zone>。', "I like a software."),
        ("<zone></zone><wall/>", ""),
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
    ("line", "zones"),
    [
        ("a b<wall/>c d", [(0, 4, (2,))]),
        ("<wall/> a b c d <wall />", []),
        ("a <wall> b c </wall> d", [(0, 4, (1, 2, 3))]),
        ("a <zone> b c </zone> d", [(1, 3, ())]),
        ("a <zone> b <wall/> c </zone> d", [(1, 3, (2,))]),
        ("a <zone> <wall/> b c </zone> d", [(0, 4, (1,)), (1, 3, ())]),
        ("<zone> a <wall/> <zone> b <wall/> c </zone> </zone> d", [(0, 3, (1,)), (1, 3, (2,))]),
        ('<x translation="">x</x> <x translation="y">a b</x> <zone> c d </zone>', [(2, 4, ())]),
    ],
)
def test_a_wall_belongs_to_the_innermost_zone_that_has_words_on_both_sides(line, zones):
    [source] = WordForWord(None, None, markup=True).prepare(line)
    assert (source.words, source.zones) == (list("abcd"), zones)


@pytest.mark.parametrize(
    ("line", "zones"),
    [
        ("我喜欢数据<wall/>库", [[(0, 4, (3,))]]),  # A tag parts a word.
        ("我<zone>很好。你<wall/>说</zone>好。", [[(1, 4, ())], [(0, 2, (1,))]]),
        ("我好。<wall/>你好。", [[], []]),
        ("我（你<wall/>好）", [[(0, 5, (3,)), Zone.bracketed(1, 5)]]),
        # What is copied as a whole stays whole.
        ("我用 Red <wall/> Hat 好", [[(0, 5, (2, 4))]]),
        ("我用 Red <zone>Hat 好</zone>", [[(2, 5, ())]]),
    ],
)
def test_zones_and_walls_in_raw_text(line, zones):
    system = WordForWord(markup=True)
    system.dictionary = system.dictionary | {"用": "use"}
    assert [sentence.zones for sentence in system.prepare(line)] == zones


def test_escaped_tags_are_text():
    [source] = WordForWord(None, None, markup=True, escaped=True).prepare("a &lt;wall/&gt; b")
    assert (source.words, source.zones) == (["a", "<wall/>", "b"], [])


@pytest.mark.parametrize("algorithm", ["btg", "stack"])
@pytest.mark.parametrize(
    ("line", "orders"),
    [
        ("A <wall/> B C", {"A B C", "A C B"}),
        ("A <zone> B C </zone>", {"A B C", "A C B", "B C A", "C B A"}),
        ("A <zone> B <wall/> C </zone>", {"A B C", "B C A"}),
    ],
)
def test_both_searches_obey_zones_and_walls(demo, algorithm, line, orders):
    search = f"search={{algorithm: {algorithm}, threshold: 0}}"
    model = "reordering.model=" + {"btg": "flat", "stack": "distance"}[algorithm]
    decoder = Decoder(demo / "flat.yaml", [search, model, "weights={}", "text.markup=true"])
    assert {translation.text for translation in decoder.nbest(line, 10)} == orders


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('我<x translation="a">你', "character 2 is never closed"),
        ("<x translation=a>你</x>", "malformed"),
        ('<x translation="a"/>', "malformed"),
        ('<x translation="a"> </x>', "no source words"),
        ('<x translation="a"><y translation="b">你</y></x>', "holds more markup"),
        ('<x translation="a||b" prob="1">你</x>', "one number"),
        ('<x translation="a" span="1-2">你</x>', "span="),
        ('<x translation="a">我<wall/>你</x>', "holds more markup"),
        ("我<zone>你", "character 2 is never closed; write <zone>"),
        ("我<wall>你", "never closed; write <wall/>"),
        ("我</zone>", "closes a zone that is not the last one opened"),
        ("<zone><wall>我</zone></wall>", "closes a zone that is not the last one opened"),
        ("我<wall 你", "malformed; write <wall/>"),
    ],
)
def test_bad_markup_is_refused(line, problem):
    with pytest.raises(InputError, match=problem):
        WordForWord(markup=True)(line)


def test_tuning_reads_no_markup_as_words():
    text = TextProcessor(TextSettings(markup=True, escaped=True))
    line = '<zone> a </zone> <wall/> <x english="B">&lt;b&gt;</x>'
    assert text.source_words(line) == ["a", "<b>"]
