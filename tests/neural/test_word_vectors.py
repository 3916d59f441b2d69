import gzip
import struct

import numpy as np
import pytest
from sklearn.decomposition import PCA

from btgdecoder.errors import InputError
from btgdecoder.neural.supervision.word_vectors import read_word_vectors
from oracles.examples import write_vectors

BODY = "it's 7 1\nunused 9 9\n中文 1 1\n"
WORDS = ["中文", "absent", "it's"]


def read(tmp_path, content, encoding="utf-8"):
    path = tmp_path / "vectors"
    path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return read_word_vectors(path, encoding)


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        "3 2\n" + BODY,
        "\ufeff3 2\r\n" + BODY.replace("\n", " \r\n") + "\r\n",
        BODY.replace(" ", "\t").rstrip(),
        gzip.compress(BODY.encode(), mtime=0),
        BODY.replace("'", "&apos;"),
        "it&apos;s 5 5\n" + BODY + "it&apos;s 5 5\n中文 5 5\n",
        BODY + "absent . . 5 5\nabsent\u00a0 5 5\n",
        "中文字".encode()[:-1] + b" 5 5\n" + BODY.encode(),
    ],
    ids=["GloVe", "header", "Windows", "tabs", "gzip", "escaped", "repeats", "spaces", "cut word"],
)
def test_vectors_are_centred_scaled_and_padded(tmp_path, content):
    file = read(tmp_path, content)
    vectors, found = file.for_vocabulary(WORDS, 3)
    assert (file.dimension, vectors.dtype) == (2, np.float32)
    assert vectors.tolist() == [[0, 0, 0], [-1, 0, 0], [0, 0, 0], [1, 0, 0]]
    assert found.tolist() == [False, True, False, True]


def test_another_encoding(tmp_path):
    assert read(tmp_path, BODY, "gb18030").for_vocabulary(WORDS, 2)[1][1]


def test_one_word_alone_has_nothing_to_differ_from(tmp_path):
    assert read(tmp_path, BODY).for_vocabulary(["unused"], 1)[0].tolist() == [[0], [0]]


def test_wider_vectors_keep_their_principal_components(tmp_path):
    words = [f"w{index}" for index in range(50)]
    path = write_vectors(tmp_path / "vectors", words, 9)
    expected = PCA(4).fit_transform(np.loadtxt(path, skiprows=1, usecols=range(1, 10)))
    expected /= np.sqrt(np.sum(expected**2) / len(words))
    vectors = read_word_vectors(path).for_vocabulary(words, 4)[0][1:]
    np.testing.assert_allclose(vectors @ vectors.T, expected @ expected.T, atol=1e-4)


def test_a_file_cut_short_is_used_with_a_warning(tmp_path, caplog):
    read(tmp_path, "5 2\n" + BODY).for_vocabulary(WORDS, 2)
    assert "ends after 3 of its 5 words" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1 2\nthe " + struct.pack("2f", 0.5, -0.1) + b"\n", "binary word2vec"),
        (struct.pack("4i", 793712314, 12, 300, 5), "binary word2vec or fastText"),
        ("", "no word vectors"),
        ("0 2\n", "no word vectors"),
        ("word\n", ":1: expected a word and"),
        ("3 3\n" + BODY, ":2: expected a word and 3 numbers"),
        (BODY + "absent 1\n", ":4: expected a word and 2 numbers"),
        (BODY + "absent 1 2 3\n", ":4: expected a word and 2 numbers"),
        (BODY + "absent 0,5 1\n", ":4: expected a word and 2 numbers"),
        (BODY + "absent nan 1\n", ":4: a number is NaN"),
        ("other 1 2\n", "none of the model's words"),
    ],
)
def test_bad_files_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content).for_vocabulary(WORDS, 2)
