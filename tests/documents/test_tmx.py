import gzip

import pytest

from btgdecoder.documents import tmx as tmx_module
from btgdecoder.errors import InputError
from btgdecoder.text.pairs import open_parallel

HELLO = [("你好", "Hello")]


def tmx(*units, source="zh-CN", doctype='<!DOCTYPE tmx SYSTEM "tmx14.dtd">', encoding="UTF-8"):
    variant = '<tuv xml:lang="{}"><note>no</note><seg>{}</seg></tuv>'.format
    body = "\n".join(f"<tu>{''.join(variant(*item) for item in u.items())}</tu>" for u in units)
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n{doctype}\n'
        f'<tmx version="1.4"><header srclang="{source}"/><body>\n{body}</body></tmx>'
    )


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(open_parallel(corpus=tmp_path / name, **options))

    return read


def test_tmx_keeps_text_and_drops_native_code(read):
    english = "Press\n  <bpt i='1'>&lt;b&gt;<sub>alt</sub></bpt><hi>OK</hi><ept i='1'>&lt;/b></ept>"
    units = [{"EN-us": english + " &amp; go", "zh-CN": "按<ph>{1}</ph>确定"}, {"en_GB": "Alone"}]
    assert read("c.tmx", tmx(*units)) == [("按确定", "Press OK & go"), ("", "Alone")]
    assert read("c.tmx", tmx(*units), source_language="en")[1] == ("Alone", "")


def test_tmx_encodings(read):
    unit = {"zh": "你好", "en": "Hello"}
    assert read("c.TMX", tmx(unit, encoding="UTF-16").encode("utf-16")) == HELLO
    assert read("c.tmx.gz", gzip.compress(("\ufeff" + tmx(unit)).encode())) == HELLO
    national = tmx(unit, encoding="GB18030").encode("gb18030")
    assert read("c.tmx", national, encoding="gb18030") == HELLO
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


@pytest.mark.parametrize(
    ("segment", "expected"),
    [
        ("Close<ph>&lt;br/></ph>window", "Close window"),
        ("Name<ph x='1'/><ut>{2}</ut>Size", "Name Size"),
        ("<ph/>Open <ph>%s</ph> now (<ph/>or<ph/>)<ph/>.<ph/>Go<ph/>", "Open now (or). Go"),
        ("un<bpt i='1'>&lt;b><sub>a<ph/></sub></bpt>like<ept i='1'>&lt;/b></ept>ly", "unlikely"),
        ("<it pos='begin'>&lt;i></it>B<it pos='end'>&lt;/i></it>old", "Bold"),
        ("one<ept i='1'>&lt;/li></ept><bpt i='2'>&lt;li></bpt>two", "one two"),
        ("关闭<ph/>窗口，<ph/>按<ph/>OK 键", "关闭窗口，按OK 键"),
        ("one&#11;two&#x1F;three\x0bfour\0five&#0;&#x0007;", "one two three four five"),
        ("第一\x0b第二", "第一第二"),
        ("a&#xFFFE;b&#65535;c\ufffed\uffffe&#x110000;f", "a b c d e f"),
        ("&#xD83D;&#xDE00; &#60;&#55357;&#56832;&#xd840;&#xdc00;", "😀 <😀𠀀"),
        ("a&#xD83D;b&#xDE00;&#xD83D;c&#xD83D;&#xD83D;&#xDE00;", "a b c 😀"),
        ("<![CDATA[&#x41;]]>", "&#x41;"),
        ("&#33;&#x21;&#110; &amp;#11;", "!!n &#11;"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
def test_words_are_neither_glued_nor_broken(read, segment, expected, encoding):
    content = tmx({"zh-CN": "好", "en": segment}, encoding=encoding.removesuffix("-be"))
    assert read("c.tmx", content.encode(encoding)) == [("好", expected)]


def test_chunks_may_end_anywhere(read, monkeypatch):
    content = tmx({"zh-CN": "你&#x000B;\uffff好", "en": "Hello&#xD83D;&#xDE00;&#7;"})
    for size in range(2, 12):
        monkeypatch.setattr(tmx_module, "_CHUNK_BYTES", size)
        assert read("c.tmx", content) == [("你好", "Hello😀")]


def test_half_a_character_in_utf_16(read):
    content = tmx({"zh-CN": "你好", "en": "Hello\ud83d"}, encoding="UTF-16")
    assert read("c.tmx", content.encode("utf-16", "surrogatepass")) == HELLO


def test_a_declared_one_byte_encoding(read):
    content = tmx({"fr": "café\x07", "en": "coffee"}, source="fr", encoding="ISO-8859-1")
    assert read("c.tmx", content.encode("latin-1")) == [("café", "coffee")]


def test_one_region_never_stands_in_for_another(read):
    both = {"pt-PT": "autocarro", "pt-BR": "ônibus"}
    european = {"pt-PT": "comboio", "en": "train"}
    content = tmx(both | {"en": "bus"}, european, source="pt-BR")
    assert read("c.tmx", content) == [("ônibus", "bus"), ("", "train")]
    assert read("c.tmx", tmx(both, source="pt-BR")) == [("ônibus", "autocarro")]
    with pytest.raises(InputError, match="en, pt-pt; choose"):
        read("c.tmx", tmx(european, source="pt-BR"))
    with pytest.raises(InputError, match="en, pt-br, pt-pt; choose"):
        read("c.tmx", tmx(both | {"en": "bus"}, source="en"))


@pytest.mark.parametrize("start", ['<tmx version="', "<tmx><!--", "<tmx><a", "<tmx><?a "])
def test_an_endless_token_is_refused(read, start):
    megabyte = gzip.compress(b"a" * (1 << 20))
    with pytest.raises(InputError, match="c.tmx.gz:1: no unit ends within"):
        read("c.tmx.gz", gzip.compress(start.encode()) + megabyte * 3000)


def test_a_block_of_zeros_is_damage(read):
    with pytest.raises(InputError, match="c.tmx:4: not well-formed"):
        read("c.tmx", tmx({"zh": "好" + "\0" * 512, "en": "good"}))
