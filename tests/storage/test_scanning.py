import gzip
import math
import random

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.storage import scanning


def as_array(text):
    return np.frombuffer(text.encode() + b"\n", np.uint8)


def parse(text):
    return scanning.parse_float(as_array(text), 0, len(text))


def read_all(path):
    return b"".join(chunk.data.tobytes() for chunk in scanning.read_chunks(path, "Reading"))


def test_numbers_are_read_as_python_reads_them():
    rng = random.Random(1)
    texts = ["0", "-0", "+1", ".5", "5.", "1E3", "1e+03", "0e999", "1e999", "1e-999", "9" * 40]
    for _ in range(2000):
        value = rng.uniform(-1, 1) * 10 ** rng.randint(-30, 30)
        texts.append(format(value, rng.choice(["g", ".20e", ".40f"])))
    for text in texts:
        assert parse(text) == pytest.approx(float(text), rel=1e-15, abs=0), text


@pytest.mark.parametrize("text", ["", "-", ".", "e5", "1e", "1e-", "1.2.3", "0,5", "nan", "1x"])
def test_other_fields_are_not_numbers(text):
    assert math.isnan(parse(text))


def test_fields_split_on_ascii_space_and_stop_at_the_newline():
    data, fields = as_array(" a\t\tb\u3000c \x1fd\r\nnext"), []
    start, end = scanning.next_field(data, 0)
    while start < end:
        fields.append(data[start:end].tobytes().decode())
        start, end = scanning.next_field(data, end)
    assert fields == ["a", "b\u3000c", "\x1fd"]
    assert data[scanning.next_line(data, end) :].tobytes() == b"next\n"


def test_words_are_numbered_as_a_dictionary_would_while_the_index_grows():
    rng = random.Random(1)
    index, expected = scanning.new_word_index(), {}
    for _ in range(3000):
        word = "".join(rng.choices("ab的", k=rng.randint(1, 7)))
        data = as_array(word)
        index = scanning.make_room(index, len(data))
        number = scanning.intern(index, data, 0, len(data) - 1)
        assert number == expected.setdefault(word, len(expected))
    assert scanning.indexed_words(index) == list(expected)


def test_chunks_hold_whole_numbered_lines(tmp_path):
    path = tmp_path / "numbers.gz"
    path.write_bytes(gzip.compress("".join(f"{n} 词\n" for n in range(1, 300_001)).encode(), 1))
    chunks = list(scanning.read_chunks(path, "Reading"))
    assert len(chunks) > 2
    assert sum(chunk.line_count for chunk in chunks) == 300_000
    for chunk in chunks:
        assert chunk.data.tobytes().startswith(b"%d " % chunk.first_line)


def test_byte_order_marks_go_and_a_final_newline_comes(tmp_path):
    (tmp_path / "joined").write_bytes("\ufeffa\n\ufeffb".encode())
    assert read_all(tmp_path / "joined") == b"a\nb\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\n中文\n".encode("gb18030"), ":2: not UTF-8"),
        ("a\nb\n".encode("utf-16-le"), ":1: not UTF-8"),
        (b"a\nb\n" + "长".encode() * 1_000_000, ":3: line is longer"),
        (gzip.compress(b"a b c\n" * 1000)[:-12], ":1: at or after .* cut short"),
    ],
    ids=["gb18030", "utf-16", "long", "truncated"],
)
def test_unreadable_files_are_refused(tmp_path, content, message):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_all(tmp_path / "model")
