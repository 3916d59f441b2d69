import pytest

from btgdecoder.errors import InputError
from btgdecoder.text.identifying import identify_language
from btgdecoder.text.pairs import open_parallel
from btgdecoder.text.writing import writing_of

ENGLISH = ["The file could not be opened.", "Please choose another folder and try again."]
GERMAN = ["Die Datei konnte nicht geöffnet werden.", "Bitte wählen Sie einen anderen Ordner."]


@pytest.mark.parametrize(
    ("lines", "language"),
    [
        (ENGLISH, "en"),
        (GERMAN, "de"),
        (["运行 git pull", "", "", "ls -l", "很好"], "zh"),
        (["名前を変更", "設定", "削除", "印刷"], "ja"),
        (["w1 w2", "%s"], "und"),
        ([], "und"),
    ],
)
def test_a_language_is_identified_or_left_open(lines, language):
    assert identify_language(lines) == language


@pytest.mark.parametrize(
    ("code", "tag"),
    [
        *((code, "zh") for code in ("zh-CN", "zho", "ZH_hans", "zh-Hans-TW", "cmn", "ｚｈ")),
        *((code, "zh-Hant") for code in ("zh_Hant", "zh-TW", "zh-hk", "zh-CHT")),
        ("pt_BR", "pt"),
        *((code, "de") for code in ("ger", "German", "de_DE.UTF-8")),
        ("qqq", "qqq"),
    ],
)
def test_codes_as_people_write_them(code, tag):
    assert writing_of(code).tag == tag


@pytest.mark.parametrize(
    ("language", "word", "capitalized", "upper"),
    [
        ("tr", "iptal", "İptal", "İPTAL"),
        ("en", "item", "Item", "ITEM"),
        ("nl", "ijs", "IJs", "IJS"),
        ("el", "άνοιγμα", "Άνοιγμα", "ΑΝΟΙΓΜΑ"),
        ("ka", "ფაილი", "ფაილი", "ᲤᲐᲘᲚᲘ"),
    ],
)
def test_capitals(language, word, capitalized, upper):
    writing = writing_of(language)
    assert (writing.capitalize(word), writing.upper(word)) == (capitalized, upper)


def corpus(tmp_path, sources, targets, **languages):
    for name, lines in ("source", sources), ("target", targets):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
    return open_parallel(tmp_path / "source", tmp_path / "target", **languages)


def test_traditional_chinese_is_a_target_of_its_own(tmp_path):
    traditional = ["無法開啟檔案。", "請選擇其他資料夾。"]
    assert corpus(tmp_path, ENGLISH, traditional).languages == ("en", "zh-Hant")
    assert corpus(tmp_path, traditional, ENGLISH).languages == ("zh", "en")


def test_sides_that_are_named_the_wrong_way_round_are_refused(tmp_path):
    with pytest.raises(InputError, match="is from en to de"):
        corpus(tmp_path, ENGLISH, GERMAN, source_language="deu", target_language="en-GB")
