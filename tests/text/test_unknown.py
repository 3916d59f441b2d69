import pytest

from btgdecoder import Decoder
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.settings import TextSettings


@pytest.mark.parametrize(
    ("language", "word", "known", "words"),
    [
        ("zh", "数据库系统", "数据 数据库 库 系统 数 据", "数据库 系统"),
        ("zh", "文件系统", "文件", "文件系统"),
        ("en", "Well-used", "well used", "well used"),
        ("en", "well-oiled", "well", "well-oiled"),
        ("en", "user's", "user", "user"),
        ("en", "user's", "user 's", "user 's"),
        ("en", "used—well", "used well", "used — well"),
        ("ar", "الملفُ", "الملف", "الملف"),
        ("fa", "فایل‌های", "فایل", "فایل‌های"),
        ("tr", "İzin", "izin", "izin"),
        ("tr", "İzin", "i\u0307zin", "i\u0307zin"),
        ("fr", "l’image", "l' image", "l' image"),
        ("fr", "l’image", "l image", "l image"),
        ("fr", "l’image", "l'image l' image", "l'image"),
        ("hi", "है।", "है", "है ।"),
        ("hi", "है।", "है है।", "है।"),
        ("en", "%(name)s", "% ( s", "% ( name ) s"),
        ("en", "%(name)s", "{1} % ( s", "{1}"),
    ],
)
def test_the_table_decides_between_a_word_and_its_pieces(language, word, known, words):
    [source] = TextProcessor(TextSettings(language, "de")).prepare(word, set(known.split()))
    assert source.words == words.split()


def test_the_demo_takes_chinese_with_or_without_spaces(demo):
    decoder = Decoder()
    for line in read_lines(demo / "input.zh"):
        typed = line.replace(" ", "").replace(",", "，")
        assert decoder.translate(typed) == decoder.translate(line)
    assert decoder.translate("布什與Foo舉行了會談。").count("Foo") == 1
    assert decoder.translate("书架") == "书架"
