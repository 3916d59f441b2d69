import csv
import datetime
import gzip
import io
import itertools
import logging
import random
import tracemalloc
import zipfile

import openpyxl
import pytest

from btgdecoder.documents import workbooks
from btgdecoder.errors import InputError
from btgdecoder.text.pairs import open_parallel

PAIRS = [
    ("你好，世界", "Hello, world"),
    ("他说“好”", '"Good," he said; twice'),
    ("甲\u2028乙", '"A & B"'),
    ("北京", "Beijing"),
]
HEADER = ("source", "target")
SHEET = "xl/worksheets/sheet1.xml"


def plain(rows, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in rows)


def saved(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def workbook(*sheets):
    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def edited(content, member, old, new):
    original, result = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    assert old in original.read(member)
    with zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in original.namelist():
            data = original.read(name)
            archive.writestr(name, data.replace(old, new, 1) if name == member else data)
    return result.getvalue()


def warnings(caplog):
    return " ".join(record.message for record in caplog.records if record.levelname == "WARNING")


@pytest.fixture
def read(tmp_path, caplog):
    """The pairs that have any text."""
    caplog.set_level(logging.INFO, "btgdecoder")

    def read(content, source=None, target=None, **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        corpus = open_parallel(
            corpus=path, source_language=source, target_language=target, **options
        )
        return [pair for pair in corpus if any(pair)]

    return read


FORMATS = {
    "plain": plain,
    "Windows": lambda rows: "\ufeff" + plain(rows).replace("\n", "\r\n").rstrip("\r\n"),
    "Mac": lambda rows: saved(rows, lineterminator="\r"),
    "compressed": lambda rows: gzip.compress(saved(rows).encode()),
    "tabs": lambda rows: saved(rows, "\t"),
    "tabs, all quoted": lambda rows: saved(rows, "\t", quoting=csv.QUOTE_ALL),
    "commas": saved,
    "semicolons": lambda rows: saved(rows, ";"),
    "semicolons, all quoted": lambda rows: saved(rows, ";", quoting=csv.QUOTE_ALL),
    "declared": lambda rows: "sep=|\n" + saved(rows, "|"),
    "bars": lambda rows: plain(rows, " ||| "),
    "workbook": workbook,
}
LAYOUTS = {
    "bare": PAIRS,
    "header": [HEADER, *PAIRS],
    "titles": [("Our corpus, 2024",), (), ("Draft", ""), HEADER, *PAIRS],
    "empty rows": [(), ("", ""), *PAIRS[:2], ("", ""), (), *PAIRS[2:], ()],
    "empty columns": [("", source, "", target, "") for source, target in PAIRS],
    "joined": [HEADER, *PAIRS[:2], HEADER, *PAIRS[2:]],
    "more columns": [
        ("Exported", "today"),
        ("ID", "Translation", "Notes", "Source text"),
        *(("7", target, "checked", source) for source, target in PAIRS),
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("form", FORMATS)
def test_every_layout_in_every_format(read, form, layout):
    assert read(FORMATS[form](LAYOUTS[layout])) == PAIRS


@pytest.mark.parametrize("form", ["tabs", "tabs, all quoted", "commas", "semicolons", "workbook"])
def test_cells_may_hold_line_breaks_and_tabs(read, form):
    rows = [("一\n二", 'one\r\n\r\n"two"'), ("三", "three\tfour"), ("五", "five\n six")]
    expected = [("一 二", 'one "two"'), ("三", "three four"), ("五", "five six")]
    assert read(FORMATS[form](rows)) == expected
    wide = [("id", *HEADER, "note"), *(("1", *row, "ok") for row in rows)]
    assert read(FORMATS[form](wide)) == expected


def test_quotation_marks_in_plain_tsv_are_text(read):
    cells = ['"open', 'close"', '"Hello," he said', '"whole"', '"a, b"', '"', "none"]
    rows = list(itertools.product(cells, repeat=2))
    random.seed(1)
    for _ in range(300):
        chosen = [*random.choices(rows, k=4), ("甲", "plain, too")]
        assert read(plain(chosen)) == chosen


def test_excel_quotes_tab_separated_cells_that_hold_commas(read):
    rows = [("一", '"a, b"'), ("二", '"c, d"'), ("三", '"e, f"'), ("四", "g")]
    assert [target for _, target in read(plain(rows))] == ["a, b", "c, d", "e, f", "g"]


@pytest.mark.parametrize(
    "header",
    [
        "Term\tTranslation",
        "原文\t译文",
        "源语言\t目標語言",
        "src_text\ttgt_text",
        "sourceText\ttargetText",
        "# Source (zh)\tTarget (en)",
        "zh_CN\ten-US",
        "zho_Hans\teng_Latn",
        "CN\tEN",
        "Chinese (Simplified)\tEnglish (UK)",
        "中文术语\t英文术语",
        "Chinesisch\tEnglisch",
        "术语\tEnglish",
        "Text\tEnglish translation",
        "input\toutput",
        "Input text\tOutput text",
        "input_zh\toutput_en",
        "From\tTo",
        "prompt\tcompletion",
        "src\tref",
        "src\tdst",
        "sentence1\tsentence2",
        "text_a\ttext_b",
        "L1\tL2",
        "输入\t输出",
        "Source language\tTarget language",
    ],
)
def test_headers_are_skipped_aloud(read, header, caplog):
    assert read(f"{header}\n{plain(PAIRS)}") == PAIRS
    assert "table:1: skipped the header" in caplog.text and not warnings(caplog)
    left, right = header.split("\t")
    assert read(plain([(right, left), *(pair[::-1] for pair in PAIRS)]), "zh", "en") == PAIRS


@pytest.mark.parametrize(
    "first",
    [
        ("中文", "Chinese"),
        ("原文", "source"),
        ("目标", "Target"),
        ("术语", "term"),
        ("英文翻译", "English translation"),
        ("English", "Englisch"),
        ("开源", "open source"),
        ("不", "no"),
        ("输入", "input"),
        ("TA", "he"),
        ("# 标题", "# Title"),
    ],
)
def test_a_first_pair_that_resembles_a_header_is_kept(read, first):
    assert read(plain([first, *PAIRS])) == [first, *PAIRS]


def test_doubts_are_told(read, caplog):
    assert read("My corpus\nStichwort\tEnglish\nTür\tdoor\n")[0] == ("Stichwort", "English")
    assert "table:1: skipped 'My corpus' as a title" in caplog.text
    assert "table:2: read 'Stichwort, English' as a pair" in caplog.text


def test_languages_choose_among_columns(read):
    content = "id,en,pt-PT,pt-BR\n1,bus,autocarro,ônibus\n"
    assert read(content, "pt-BR", "en") == [("ônibus", "bus")]
    for languages in [(), ("en",), ("en", "pt"), ("en", "de")]:
        with pytest.raises(InputError, match="table:1: cannot tell which .* --source-language"):
            read(content, *languages)
    assert read("no,en,id\n1,bus,bis\n", "id") == [("bis", "bus")]


@pytest.mark.parametrize("languages", [(), ("zh",), (None, "en"), ("zh", "en")])
@pytest.mark.parametrize(
    "content",
    [
        "source_lang,target_lang,zh,en\nzh,en,你好,hello",
        "Source,Target,Chinese,English\nzh,en,你好,hello",
        "Chinese,English,Source language,Target language\n你好,hello,Chinese,English",
        "Chinese,English,Source language,Target language\n你好,hello,,",
        "srcLang,source,tgtLang,target\nyue,你好,auto,hello",
        "源语言,目标语言,原文,译文\n中文,英文,你好,hello",
        "from,to,input,output\nzh,en,你好,hello",
        "source_id,target_id,zh,en\n1,2,你好,hello",
        "Chinese,English,Source\n你好,hello,wiki",
        "Term,Translation,Reference\n你好,hello,wiki",
        "id,Source language,Target language,notes\n1,你好,hello,ok",
        "Source (zh),Target,German\n你好,hello,hallo",
    ],
)
def test_columns_about_the_text_are_not_the_text(read, content, languages):
    assert read(content, *languages) == [("你好", "hello")]


def test_the_languages_asked_for_overrule_named_sides(read):
    content = "Source,Target,Chinese,English\nwiki,web,好,good\n"
    assert read(content, "zh") == read(content, "zh", "en") == [("好", "good")]
    assert read("Source,Translation,Chinese\nwiki,good,好\n", "zh", "en") == [("好", "good")]
    assert read("id,source,target\n1,bis,bus\n", "id", "en") == [("bis", "bus")]


@pytest.mark.parametrize("header", ["Chinese,English", "source,target", "zh,en"])
def test_names_of_languages_may_be_the_text(read, header):
    assert read(f"{header}\n德语,German\n法语,French\n") == [("德语", "German"), ("法语", "French")]


@pytest.mark.parametrize(
    ("rows", "languages", "is_told"),
    [
        ("house Haus/he er/it es", (), False),
        ("house Haus/he er/it es", ("en", "de"), False),
        ("go gehen/to zu/reference Quelle", (), True),
        ("Good Dobro/Yes Da/No Ne", ("en", "hr"), False),
        ("Yes Da/No Ne/Good Dobro", ("en", "hr"), False),
        ("No Ne/Good Dobro", (), False),
        ("No Ne/Good Dobro", ("en", "hr"), False),
        ("he er/house Haus", (), False),
        ("it es/house Haus", (), True),
        ("it es/house Haus", ("en", "de"), True),
        ("from de/house maison", (), True),
        ("en an/hus house", ("sv", "en"), True),
        ("Exported today/zh en/好 good", (), True),
    ],
)
def test_words_that_are_also_codes_are_kept(read, caplog, rows, languages, is_told):
    pairs = [tuple(row.split()) for row in rows.split("/")]
    assert read(plain(pairs), *languages) == pairs
    assert ("as a pair" in warnings(caplog)) == is_told


@pytest.mark.parametrize(
    ("content", "languages", "is_told"),
    [
        ("it,es\na,b", ("it", "es"), False),
        ("en,de\na,b", ("en", "de"), False),
        ("en,fr\na,b", (), False),
        ("EN,DE\na,b", (), False),
        ("ja,ko\n門,문", (), False),
        ("en,de\na,b", (), True),
        ("IT,ES\na,b", (), True),
        ("it,es,notes\na,b,c", (), True),
    ],
)
def test_codes_are_skipped_with_a_warning_unless_certain(read, caplog, content, languages, is_told):
    assert read(content, *languages) == [tuple(content.split()[1].split(",")[:2])]
    assert ("If it is a pair" in warnings(caplog)) == is_told


def test_a_certain_header_in_other_languages_is_refused(read):
    with pytest.raises(InputError, match="table:1: cannot tell .* the zh and en text"):
        read("zh,de\n山,Berg\n", "zh", "en")


def test_words_between_commas_do_not_choose_the_separator(read):
    pairs = [("Good", "Gut"), ("Hi, Ben, come in", "Hallo Ben"), ("Bad", "Schlecht")]
    assert read(plain(pairs, ";")) == pairs


def test_blank_lines_keep_their_place_for_an_alignment(tmp_path):
    (tmp_path / "c.tsv").write_text("\na\t\nb\tc\n\n")
    assert list(open_parallel(corpus=tmp_path / "c.tsv")) == [
        ("", ""),
        ("a", ""),
        ("b", "c"),
        ("", ""),
    ]


def test_another_encoding_must_be_named(read):
    content = saved([HEADER, *PAIRS], ";").encode("utf-16")
    assert read(content, encoding="utf-16") == PAIRS
    with pytest.raises(InputError, match="table:1: .*--encoding"):
        read(content)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("a\tb\nc\td\n\nno tab, here\n", ":4: .*no tab"),
        ("one language\nonly\n", ":1: .*no tab"),
        ("a\tb\n1\t好\tgood\n", ":2: .*column 3 has text"),
        ("zh,en\n好,good, fine\n", ":2: column 3 has text but no name"),
        ('"Good," he said,好\n', ":1: a quoted cell does not end"),
        ('a,b\nc,"never closed\ne,f\n', ":2: a quoted cell does not end"),
        ("北京,Beijing; Peking\n", ":1: cannot tell whether commas or semicolons"),
        ("a\tb\nsource\ttarget\n", ":2: 'source, target' looks like a header, but line 1 like"),
        ("source_lang,target_lang,a,b\nzh,en,好,good\n", ":1: cannot tell which of the columns"),
        ("zh,en,好,good\nzh,en,坏,bad\n", ":1: cannot tell which of the columns"),
        ("Source,Target,Chinese,English\nwiki,web,好,good\n", ":1: cannot tell which of the"),
        ("Term,Equivalent,Reference\n好,good,wiki\n", ":1: cannot tell which of the columns"),
        ("source,output,reference\n好,well,good\n", ":1: cannot tell which of the columns"),
        ("term,translation,source\na,b,c\n", ":1: cannot tell which of the columns"),
        ("source,target\n好,\n", ": has no row with both"),
        ("", ": has no row with both"),
    ],
)
def test_the_cause_is_named(read, content, problem):
    with pytest.raises(InputError, match=f"table{problem}"):
        read(content)


def test_a_table_is_not_held_in_memory(tmp_path):
    (tmp_path / "c.csv").write_text('"a, b",c\n' + f"{'d' * 500},{'e' * 500}\n" * 10_000)
    corpus = open_parallel(corpus=tmp_path / "c.csv")
    tracemalloc.start()
    count = sum(1 for _ in corpus)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 10_001 and peak < 2_000_000


def test_only_a_header_tells_pairs_from_notes(read, caplog):
    notes = [("Author", "Li")]
    assert read(workbook([("Cover",)], PAIRS, [])) == PAIRS
    assert read(workbook(notes, [HEADER, *PAIRS[:1]], [HEADER, *PAIRS[1:]])) == PAIRS
    assert "table[S1]: skipped the sheet" in caplog.text
    with pytest.raises(InputError, match="cannot tell which sheet"):
        read(workbook(notes, PAIRS))


def test_cells_that_are_not_text(read):
    values = [2020, 1.5, True, "a_x000D_b", "#N/A", datetime.date(2020, 5, 3)]
    pairs = read(workbook([("甲", value) for value in values]))
    assert [target for _, target in pairs] == ["2020", "1.5", "TRUE", "a b", "", ""]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (workbook(PAIRS)[:-50], "is damaged"),
        (edited(workbook(PAIRS), SHEET, b"</sheetData>", b""), "is damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "not an XLSX workbook; save the table as XLSX or CSV"),
        (edited(workbook(PAIRS), SHEET, b"</row>", b"<c/>" * 2_000_000 + b"</row>"), "too much"),
        (edited(workbook(PAIRS), SHEET, b'<row r="4"', b'<row r="9999999999"'), "too much"),
    ],
    ids=["cut short", "bad sheet", "XLS", "expands", "distant row"],
)
def test_unusable_workbooks(read, content, problem, monkeypatch):
    monkeypatch.setattr(workbooks, "_MAX_ROWS", 1000)
    with pytest.raises(InputError, match=problem):
        read(content)
