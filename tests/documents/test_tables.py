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
    ],
)
def test_headers_are_skipped_aloud(read, header, caplog):
    assert read(f"{header}\n{plain(PAIRS)}") == PAIRS
    assert "table:1: skipped the header" in caplog.text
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
        ("go\tgehen\nto\tzu\n", ":2: 'to, zu' looks like a header, but line 1 like a pair"),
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
