import gzip
import io
import os
import threading

import openpyxl
import pytest

from btgdecoder.errors import InputError
from btgdecoder.text.input.glossary import Glossary
from btgdecoder.text.source import Forced
from btgdecoder.text.spans import Span
from oracles.word_for_word import WordForWord

TERMS = "# term\ttranslation\n\n数据\tData\n数据库系统\tDBMS\nGit\tGIT\n深度 os ||| deepin\n"


@pytest.fixture
def glossary(tmp_path):
    path = tmp_path / "terms.tsv"
    path.write_text(TERMS, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("我喜欢数据库系统和数据。", "I like DBMS and Data."),
        ("我喜歡數據庫 系統", "I like DBMS"),
        ("我喜欢深度OS", "I like deepin"),
        ("使用Git和git和GitHub", "Use GIT and git and GitHub"),
        ("运行`Git 数据`和/a/Git", "Run `Git 数据` and /a/Git"),
    ],
)
def test_terms_are_forced(glossary, line, expected):
    assert WordForWord(glossary=glossary)(line) == expected


def test_markup_overrules_the_glossary(glossary):
    system = WordForWord(glossary=glossary, markup=True)
    assert system('<x translation="Facts">数据</x>和数据') == "Facts and Data"


def test_tokenised_input_is_matched_word_for_word(glossary):
    [source] = WordForWord(None, None, glossary=glossary).prepare("数据库 深度 os 深度 OS 数据")
    assert source.forced == [Forced(1, 3, ("deepin",)), Forced(5, 6, ("Data",))]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff数据\tData\r\n".encode(),
        "数据\tData".encode(),
        '"数据"\t"Data"\n'.encode(),
        "数据 \tData\t\n数据\tData\n".encode(),
        '# a,"b\n#c\n"# d, e",\n数据,Data\n'.encode(),
        "Our terms\n\nEnglish;中文;Note\nData;数据;Use\n;使用;not yet translated\n".encode(),
        "Chinese,English,Source language,Target language\n数据,Data,zh,en\n".encode(),
        "#\tterm\ttranslation\n1\t数据\tData\n".encode(),
        gzip.compress("数据\tData\n".encode(), mtime=0),
    ],
)
def test_files_as_users_save_them(glossary, content):
    glossary.write_bytes(content)
    assert WordForWord(glossary=glossary)("使用数据") == "Use Data"


def as_workbook(text):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(text.decode().split())
    book.save(content)
    return content.getvalue()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("save", [bytes, gzip.compress, as_workbook])
def test_a_named_pipe_is_opened_once(tmp_path, save):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    content = save("数据\tData\n".encode())
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
    assert WordForWord(glossary=pipe)("使用数据") == "Use Data"


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_a_shells_pipe_is_obeyed_and_a_spent_one_is_told(caplog):
    reading, writing = os.pipe()
    with open(reading, "rb"):
        with open(writing, "wb") as pipe:
            pipe.write(TERMS.encode())
        assert list(Glossary(f"/dev/fd/{reading}", "zh").find("数据", [])) == [
            Span.forced(0, 2, "Data")
        ]
        assert not caplog.text
        Glossary(f"/dev/fd/{reading}", "zh")
    assert "the glossary has no terms" in caplog.text


def test_a_workbook_gives_terms_but_not_headers_or_notes(glossary, caplog):
    book = openpyxl.Workbook()
    rows = [("term", "translation", "note"), ("#if", "IF"), ("door", None, "ask"), ("half", 0.5)]
    for row in rows:
        book.active.append(row)
    book.active["B4"].number_format = "0%"
    book.save(glossary)
    line = "term door half #if"
    assert [line[span.start : span.end] for span in Glossary(glossary, "en").find(line, [])] == [
        "#if"
    ]
    assert "terms.tsv[Sheet]:3: skipped the row" in caplog.text and "(2 such" in caplog.text


@pytest.mark.parametrize(
    ("content", "languages"),
    [("fr,en,de\nporte,door,Tür\n", ("de", "en")), ("de,en\nTür,door\n", ("en", "en"))],
)
def test_the_systems_languages_choose_columns_if_they_differ(glossary, content, languages):
    glossary.write_text(content, encoding="utf-8")
    terms = Glossary(glossary, languages[0], target_language=languages[1])
    assert list(terms.find("Tür door porte", [])) == [Span.forced(0, 3, "door")]


@pytest.mark.parametrize("languages", [(None, None), ("en", "en"), ("en", "de")])
@pytest.mark.parametrize("content", ["house\tHaus\nhe\ter\nit\tes\n", "it\tes\nhe\ter\n"])
def test_terms_that_are_also_language_codes(glossary, content, languages):
    glossary.write_text(content, encoding="utf-8")
    terms = Glossary(glossary, languages[0], target_language=languages[1])
    assert list(terms.find("he it", [])) == [Span.forced(0, 2, "er"), Span.forced(3, 5, "es")]


def test_another_encoding_must_be_named(glossary):
    glossary.write_text(TERMS, encoding="gb18030")
    with pytest.raises(InputError, match=r"terms.tsv:3: .*glossary_encoding"):
        WordForWord(glossary=glossary)
    assert WordForWord(glossary=glossary, glossary_encoding="gb18030")("数据") == "Data"


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("a\tb\n数据 Data\n", ":2: expected a term, a tab"),
        ("a\tb\tc\n", ":1: .*column 3 has text"),
        ("北京\t\ta note\n", ":1: .*column 3 has text"),
        ("数据\tData\n北京\t\ta note\n", ":2: .*column 3 has text"),
        ("DE\tEN\nTür\tdoor\n", ":1: cannot tell which .* the zh and "),
        ("a\tb\na\tc\n", ":2: 'a' is already translated as 'b'"),
        ("Data\t数据\n", "swap the columns"),
        ("a" * 201 + "\tb\n", ":1: the term is longer"),
    ],
)
def test_bad_entries_are_refused(glossary, content, problem):
    glossary.write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=problem):
        WordForWord(glossary=glossary)


@pytest.mark.parametrize(
    ("line", "matches"),
    [("总统和服务员", False), ("她穿和服", True), ("发展中国家", False), ("中国人", True)],
)
def test_a_term_does_not_reach_across_chinese_words(glossary, line, matches):
    glossary.write_text("和服\tkimono\n中国\tChina\n", encoding="utf-8")
    assert bool(list(Glossary(glossary, "zh").find(line, []))) == matches
