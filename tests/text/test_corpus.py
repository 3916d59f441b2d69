import dataclasses
import pickle
from random import Random

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.storage.lines import split_ascii
from btgdecoder.text import numbering
from btgdecoder.text.corpus import Text, read_aligned, read_text
from oracles.corpus import links_of


@pytest.fixture(params=["in memory", "in files"])
def read(tmp_path, request, monkeypatch):
    folder = None
    if request.param == "in files":
        folder = tmp_path / "arrays"
        monkeypatch.setattr(numbering, "_CHUNK_CHARACTERS", 4)

    def read(*texts):
        for name, text in zip("fea", texts):
            (tmp_path / name).write_bytes(text.encode())
        return read_aligned(*(tmp_path / name for name in "fea"), folder=folder)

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
        ("x\ny\n", "0-1\n0-0\n0-0\n", "a: has 3 lines"),
        ("x\ny\n", "0-1\n0:0\n", "a:2: expected alignment points"),
        ("x\ny\n", "0:0\n\0\n", "a:1: expected alignment points"),
        ("x\ny\n", "\n0-0 1-0 2-0\n", "a:2: point 1-0 lies outside a pair of 1 and 1 "),
    ],
)
def test_misfits_are_refused(read, target, alignment, message):
    with pytest.raises(InputError, match=message):
        read("a\nb\n", target, alignment)


def sentences_of(text):
    return [[text.vocabulary[w] for w in row] for row in np.split(text.words, text.starts[1:-1])]


def test_words_are_numbered_in_order_of_appearance(read):
    random = Random(1)
    lines = ["".join(random.choices("ab猫 \t\r\v\x1c\x85", k=k % 20)) for k in range(200)]
    expected = Text.from_sentences(map(split_ascii, lines))
    found = read(*["\n".join(lines) + "\n"] * 2, "\n" * 200).source
    assert found.vocabulary == expected.vocabulary
    for name in "words", "starts":
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), strict=True)


def test_points_are_read_as_a_regular_expression_reads_them(read):
    random, words = Random(1), "w " * 200
    pieces = ["0-1 ", "12-3 ", "2-0", " ", "\t", "-", "000000000", "٣", "+"]
    for _ in range(150):
        line = "".join(random.choices(pieces, [8, 8, 2, 2, 1, 1, 1, 0.3, 0.3], k=4))
        if (expected := links_of(line)) is None:
            with pytest.raises(InputError, match="a:1: expected alignment points"):
                read(words, words, line)
        else:
            assert list(map(tuple, read(words, words, line).links.tolist())) == expected


def test_empty_files_are_an_empty_corpus(read):
    corpus = pickle.loads(pickle.dumps(read("", "", "")))
    assert (len(corpus), corpus.source.vocabulary, corpus.links.shape) == (0, [], (0, 2))


def test_a_part_is_a_corpus_of_its_own(read):
    corpus = read("a\nb c\nd\n", "x y\nz\ny\n", "0-1\n1-0 0-0\n\n")
    part = pickle.loads(pickle.dumps(corpus)).part(1, 9)
    assert sentences_of(part.source) == [["b", "c"], ["d"]]
    assert part.target.words.tolist() == [2, 1]
    assert (part.links.tolist(), part.link_starts.tolist()) == ([[0, 0], [1, 0]], [0, 2, 2])


def test_a_corpus_in_files_pickles_as_paths_and_is_opened_once(tmp_path):
    (tmp_path / "f").write_text("".join(f"w{i} a\u2028b\n" for i in range(1000)), "utf-8")
    (tmp_path / "a").write_text("0-1\n" * 1000)
    corpus = read_aligned(tmp_path / "f", tmp_path / "f", tmp_path / "a", folder=tmp_path)
    sent = pickle.dumps(corpus)
    assert len(sent) < 1000
    assert pickle.loads(sent) is pickle.loads(sent)
    assert sentences_of(pickle.loads(sent).target) == sentences_of(corpus.target)
    changed = dataclasses.replace(corpus, links=corpus.links[:, ::-1])
    assert pickle.loads(pickle.dumps(changed)).links[0].tolist() == [1, 0]


def test_offsets_past_two_to_the_31_work(tmp_path):
    """The file has a hole where its first sentence would be."""
    far = 2**31 + 5
    (tmp_path / "f").write_text("a\nb a\n")
    sent = pickle.dumps(read_text(tmp_path / "f", folder=tmp_path))
    (home,) = tmp_path.glob("corpus-*")
    np.array([0, far, far + 2]).tofile(home / "starts")
    with open(home / "values", "r+b") as file:
        file.seek(4 * far)
        file.write(np.array([1, 0], np.int32).tobytes())
    assert sentences_of(pickle.loads(sent).part(1, 2)) == [["b", "a"]]
