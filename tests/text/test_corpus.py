import pytest

from btgdecoder.errors import InputError
from btgdecoder.text.corpus import read_aligned


@pytest.fixture
def read(tmp_path):
    def read(*texts):
        for name, text in zip("fea", texts):
            (tmp_path / name).write_bytes(text.encode())
        return read_aligned(*(tmp_path / name for name in "fea"))

    return read


def test_links_are_sorted_and_words_split_on_ascii_space_only(read):
    corpus = read("\ufeffa\xa0b c\r\n\r\nc", "x\u2028y z\n\nz\n", "1-0 0-1 1-0\n\n0-0 \n")
    assert corpus.source.vocabulary == ["a\xa0b", "c"]
    assert corpus.target.lengths.tolist() == [2, 0, 1]
    assert corpus.links.tolist() == [[0, 1], [1, 0], [0, 0]]
    assert corpus.link_starts.tolist() == [0, 2, 2, 3]


@pytest.mark.parametrize(
    ("target", "alignment", "message"),
    [
        ("x\n", "0-0\n0-0\n", "e: has 1 lines but .*f has 2"),
        ("x\ny\n", "0-0\n", "a: has 1 lines but .*f has 2"),
        ("x\ny\n", "0-0\n0-1\n", "a:2: point 0-1 lies outside"),
        ("x\ny\n", "0-0\n0:0\n", "a:2: expected alignment points"),
    ],
)
def test_misfits_are_refused(read, target, alignment, message):
    with pytest.raises(InputError, match=message):
        read("a\nb\n", target, alignment)
