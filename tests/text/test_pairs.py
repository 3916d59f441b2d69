import gzip

import pytest

from btgdecoder.errors import InputError
from btgdecoder.text.pairs import open_parallel

PAIRS = [("你好", "Hello"), ("他说“好”", 'He said "good"'), ("甲\u2028乙", '"A & B"')]
TSV = "".join(f"{source}\t{target}\n" for source, target in PAIRS)


def tmx(*units, doctype='<!DOCTYPE tmx SYSTEM "tmx14.dtd">', encoding="UTF-8"):
    variant = '<tuv xml:lang="{}"><note>no</note><seg>{}</seg></tuv>'.format
    body = "\n".join(f"<tu>{''.join(variant(*item) for item in u.items())}</tu>" for u in units)
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n{doctype}\n'
        f'<tmx version="1.4"><header srclang="zh-CN"/><body>\n{body}</body></tmx>'
    )


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(open_parallel(corpus=tmp_path / name, **options))

    return read


def test_two_files_must_match(tmp_path):
    (tmp_path / "f").write_text("你好\n再见\n", encoding="utf-8")
    (tmp_path / "e").write_text("hello\nbye")
    corpus = open_parallel(tmp_path / "f", tmp_path / "e")
    assert (list(corpus), corpus.languages) == ([("你好", "hello"), ("再见", "bye")], ("zh", "en"))
    (tmp_path / "e").write_text("hello\n")
    with pytest.raises(InputError, match="has 1 lines but .* has 2"):
        open_parallel(tmp_path / "f", tmp_path / "e")
    with pytest.raises(InputError, match="either --source and --target"):
        open_parallel(tmp_path / "f", corpus=tmp_path / "e")


@pytest.mark.parametrize(
    "content",
    [
        TSV,
        "\ufeff" + TSV.replace("\n", "\r\n").rstrip(),
        TSV.replace("\n", "\t\t\n"),
        TSV.replace('He said "good"', '"He said ""good"""'),
        "\n".join("\t".join('"' + s.replace('"', '""') + '"' for s in pair) for pair in PAIRS),
        gzip.compress(TSV.encode(), mtime=0),
    ],
)
def test_tsv_as_saved(read, content):
    assert read("c.tsv", content) == PAIRS


@pytest.mark.parametrize("line, found", [("no tab here", "no tab"), ("1\t好\tgood", "3 columns")])
def test_tsv_needs_two_columns(read, line, found):
    with pytest.raises(InputError, match=f"c.tsv:5: .*{found}"):
        read("c.tsv", f"{TSV}\n{line}\n")


def test_tmx_keeps_text_and_drops_native_code(read):
    english = "Press\n  <bpt i='1'>&lt;b&gt;<sub>alt</sub></bpt><hi>OK</hi><ept i='1'>&lt;/b></ept>"
    units = [{"EN-us": english + " &amp; go", "zh-CN": "按<ph>{1}</ph>确定"}, {"en_GB": "Alone"}]
    assert read("c.tmx", tmx(*units)) == [("按确定", "Press OK & go"), ("", "Alone")]
    assert read("c.tmx", tmx(*units), source_language="en")[1] == ("Alone", "")


def test_tmx_encodings(read):
    unit = {"zh": "你好", "en": "Hello"}
    assert read("c.TMX", tmx(unit, encoding="UTF-16").encode("utf-16")) == PAIRS[:1]
    assert read("c.tmx.gz", gzip.compress(("\ufeff" + tmx(unit)).encode())) == PAIRS[:1]
    national = tmx(unit, encoding="GB18030").encode("gb18030")
    assert read("c.tmx", national, encoding="gb18030") == PAIRS[:1]
    with pytest.raises(InputError, match="--encoding"):
        read("c.tmx", national)


def test_tmx_with_several_languages_asks_which(read):
    content = tmx({"zh-TW": "軟體", "zh-CN": "软件", "en": "software", "fr": "logiciel"})
    for wrong in ({}, {"source_language": "zh", "target_language": "de"}):
        with pytest.raises(InputError, match="en, fr, zh-cn, zh-tw; choose"):
            read("c.tmx", content, **wrong)
    chosen = read("c.tmx", content, source_language="zh-CN", target_language="fr")
    assert chosen == [("软件", "logiciel")]


@pytest.mark.parametrize(
    "content, message",
    [
        (tmx({"zh": "&a;"}, doctype='<!DOCTYPE tmx [<!ENTITY a "b">]>'), "2: uses the entity 'a'"),
        (tmx({"zh": "&nbsp;"}), "4: uses the entity 'nbsp'"),
        (tmx({"zh": "好", "en": "good"})[:-9], "4: not well-formed"),
        (tmx({"zh": "<hi>" * 200}), "4: elements are nested"),
        ("<xliff/>", "1: is XML but not TMX"),
    ],
    ids=["declared entity", "undeclared entity", "cut short", "deep", "other XML"],
)
def test_unusable_tmx_names_the_line(read, content, message):
    with pytest.raises(InputError, match=f"c.tmx:{message}"):
        read("c.tmx", content)
