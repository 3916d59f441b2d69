import pytest

from btgdecoder.text.input.unknown import split_unknown

KNOWN = {"数据", "数据库", "库", "系统", "数", "据", "well", "used", "user", "'"}


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("数据库系统", ["数据库", "系统"]),
        ("数据龘", ["数据龘"]),
        ("Well-used", ["Well", "used"]),
        ("well-oiled", ["well-oiled"]),
        ("'used'", ["'", "used", "'"]),
        ("user's", ["user"]),
        ("used—well", ["used", "—", "well"]),
        ("——", ["——"]),
    ],
)
def test_split_unknown(word, parts):
    assert split_unknown(word, KNOWN) == parts
