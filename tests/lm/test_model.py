import gzip
import lzma
import math
import struct
from random import Random

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.lm import arpa, compiler
from btgdecoder.lm.model import LanguageModel
from btgdecoder.lm.state import STATE, begin_sentence, join, score_words
from btgdecoder.storage import scanning
from oracles.ngrams import format_arpa, random_model, sentence_score

ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-0.75\t猫\t-0.25
-1.5\tsat\t0.125

\\2-grams:
-0.5\t<s> 猫\t-0.125
-0.25\t猫 sat
-0.375\tsat </s>

\\3-grams:
-0.0625\t<s> 猫 sat

\\end\\
"""
CLEAN = ARPA.encode()


@pytest.fixture
def load(tmp_path):
    def write_and_load(content):
        path = tmp_path / f"model{len(list(tmp_path.iterdir()))}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return LanguageModel.load(path)

    return write_and_load


def log10_score(model, words):
    begin, body, whole = np.zeros(3, STATE)
    ids = np.append(model.word_ids(words), np.int32(model.end_id))
    begin_sentence(model.tables, begin)
    score = score_words(model.tables, ids, len(ids), body) + join(model.tables, begin, body, whole)
    return score / math.log(10)


def with_words(*words):
    return format_arpa({(word,): (-1, 0) for word in ("<unk>", "<s>", "</s>", *words)}, 2)


def test_scores_worked_by_hand(load):
    model = load(ARPA)
    assert model.order == 3
    assert log10_score(model, ["猫", "sat"]) == pytest.approx(-0.5 - 0.0625 - 0.375)
    assert log10_score(model, ["sat", "dog"]) == pytest.approx(-0.5 - 1.5 + 0.125 - 2 - 1)


VARIANTS = {
    "byte-order mark": b"\xef\xbb\xbf" + CLEAN,
    "CRLF": CLEAN.replace(b"\n", b"\r\n"),
    "no final newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN),
    "xz": lzma.compress(CLEAN),
    "spaces": CLEAN.replace(b"\t", b"  ").replace(b"\n", b" \n ").replace(b"=", b"= "),
    "no blank lines": CLEAN.replace(b"\n\n", b"\n"),
    "more blank lines": CLEAN.replace(b"\n", b"\n\n"),
    "remarks": b"# Made by some toolkit\n\nfrom some text\n" + CLEAN,
    "other numerals": CLEAN.replace(b"-0.75", b"-7.5E-01").replace(b"\t0.125", b"\t+.125"),
    "minus infinity": CLEAN.replace(b"-99", b"-inf"),
    "capital unknown": CLEAN.replace(b"<unk>", b"<UNK>"),
    "zero back-offs": CLEAN.replace(b"sat\n", b"sat\t0\n"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_files_as_people_save_them_compile_alike(load, variant):
    assert load(VARIANTS[variant]).path.read_bytes() == load(CLEAN).path.read_bytes()


def test_blocks_and_batches_may_end_anywhere(load, monkeypatch):
    expected = load(ARPA).path.read_bytes()
    monkeypatch.setattr(arpa, "_BATCH_LINES", 2)
    for size in range(24, 40):
        monkeypatch.setattr(scanning, "MAX_LINE_BYTES", size)
        assert load(ARPA).path.read_bytes() == expected
        with pytest.raises(InputError, match=":19: "):
            load(ARPA.replace("-0.0625", "x"))


def test_a_model_without_unk_scores_it_as_kenlm_does(load, caplog):
    model = load(ARPA.replace("-2\t<unk>\n", "").replace("1=5", "1=4"))
    assert log10_score(model, ["dog"]) == pytest.approx(-0.5 - 100 - 1)
    assert "no <unk>" in caplog.text


def test_a_model_of_only_top_order_ngrams_has_its_parts_restored(load):
    random = Random(1)
    sentences = [random.choices("abcdefgh", k=9) for _ in range(30)]
    ngrams = random_model(random, sentences, 5, lambda ngram: len(ngram) == 5)
    model = load(format_arpa(ngrams, 5))
    for words in sentences:
        expected = sentence_score(ngrams, words) / math.log(10)
        assert log10_score(model, words) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "line", "problem"),
    [
        ("-0.25\t猫 sat", "nan\t猫 sat", 15, "expected a log probability, 2 words"),
        ("-0.25\t猫 sat", "-0,25\t猫 sat", 15, "expected a log probability"),
        ("-0.25\t猫 sat", "-1e999\t猫 sat", 15, "expected a log probability"),
        ("-0.25\t猫 sat", "-0.25\t猫", 15, "2 words"),
        ("-0.25\t猫 sat", "-0.25\t猫 sat sat", 15, "2 words"),
        ("-0.25\t猫 sat", "-0.25\t猫 sat\t-1\t-1", 15, "2 words"),
        ("-0.25\t猫 sat", "0.25\t猫 sat", 15, "above 0"),
        ("-0.25\t猫 sat", "-0.25\t猫 dog", 15, "not among the 1-grams"),
        ("-0.25\t猫 sat", "-0.25\t<s> 猫", 15, "listed twice"),
        ("-1.5\tsat", "-1.5\t猫", 11, "listed twice"),
        ("2=3", "2=2", 16, "more 2-grams than the 2"),
        ("2=3", "2=4", 18, "only 3 of the 4 2-grams"),
        ("2=3", "2=three", 3, "expected `ngram 2=COUNT`"),
        ("\\2-grams", "\\3-grams", 13, "expected \\2-grams:"),
        ("\\end\\\n", "\\end\\\n\\data\\\n", 22, "text after"),
        ("\\data\\", "data", None, "expected an ARPA file"),
        ("ngram 2=3\nngram 3=1\n", "", None, "order 1"),
        ("3=1\n", "3=1\nngram 4=0\nngram 5=0\nngram 6=0\nngram 7=0\n", None, "order 7"),
        ("</s>", "end", None, "has no </s>"),
        ("<s>", "start", None, "has no <s>"),
    ],
)
def test_a_fault_is_named_with_its_line(load, tmp_path, old, new, line, problem):
    with pytest.raises(InputError) as caught:
        load(ARPA.replace(old, new))
    assert (caught.value.path, caught.value.line) == (tmp_path / "model0", line)
    assert problem in caught.value.problem


def test_other_encodings_are_refused_by_line(load):
    with pytest.raises(InputError, match=":10: not UTF-8"):
        load(ARPA.replace("猫", "狗").encode("gb18030"))


def unsealed(model):
    """As KenLM would write it."""
    return bytearray(model.path.read_bytes()[: model.file.size])


def test_a_file_cut_anywhere_is_refused(load):
    for content in (CLEAN.rstrip(), gzip.compress(CLEAN), unsealed(load(CLEAN))):
        for size in range(0, len(content), 3):
            with pytest.raises(InputError):
                load(content[:size])


def test_words_are_found_in_either_spelling(load):
    words = ["it's", "[x]", "a|b", "&", "long-enough-for-three-blocks", "no\xa0break"]
    escaped = ["it&apos;s", "&#91;x&#93;", "a&#124;b", "&amp;", *words[4:]]
    for model in load(with_words(*words)), load(with_words(*escaped)):
        assert model.word_ids([*words, "absent", "", "&amp;"]).tolist() == [*range(3, 9), 0, 0, 0]
        assert model.word_ids([]).dtype == model.word_ids(words).dtype == np.int32


def test_words_spelt_like_markers_are_ordinary(load):
    model = load(with_words("&lt;s&gt;", "&lt;unk&gt;"))
    assert (model.begin_id, model.end_id) == (1, 2)
    assert model.word_ids(["<s>", "</s>", "<unk>"]).tolist() == [3, 0, 4]


def test_a_binary_opens_in_place_whatever_its_multiplier(load, tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "_BUCKETS_PER_ENTRY", 1.5)
    binary = load(ARPA).path.read_bytes()
    monkeypatch.undo()
    model = load(binary)
    assert model.path == tmp_path / "model1"
    assert log10_score(model, ["猫", "sat"]) == pytest.approx(-0.9375)
    assert load(gzip.compress(binary)).path.read_bytes() == binary


def test_a_binary_with_spellings_must_have_them_all(load):
    binary = unsealed(load(ARPA))
    binary[100] = 1
    binary += "<unk>\0<s>\0</s>\0猫\0sat\0".encode()
    assert load(binary).word_ids(["sat"]).tolist() == [4]
    with pytest.raises(InputError, match="truncated"):
        load(binary[:-2])


@pytest.mark.parametrize(
    ("offset", "patch", "problem"),
    [
        (96, b"\1", "rest costs"),
        (96, b"\2", "trie binary"),
        (96, b"\3", "quantised trie"),
        (49, b"6", "'format version 6', not version 5"),
        (34, b"incomplete\n", "never finished"),
        (60, struct.pack(">f", 1), "another kind of machine"),
        (88, b"\7", "order 7"),
        (92, struct.pack("<f", math.nan), "damaged"),
        (108, b"\xff" * 8, "damaged"),
        (152, b"\xff" * 4, "damaged"),  # A word id past the unigrams.
        (-24, b"\xff" * 24, "damaged"),  # No empty bucket to end a search.
    ],
)
def test_other_binaries_are_refused_by_name(load, offset, patch, problem):
    binary = unsealed(load(ARPA))
    offset %= len(binary)
    binary[offset : offset + len(patch)] = patch
    with pytest.raises(InputError, match=problem):
        load(binary)


@pytest.mark.parametrize("piece", [1, 2, 7])
def test_utf8_is_checked_across_pieces(load, monkeypatch, piece):
    monkeypatch.setattr(scanning, "_DECODED_BYTES", piece)
    assert load(ARPA).word_ids(["猫"]).tolist() == [3]
    with pytest.raises(InputError, match=":15: not UTF-8"):
        load(CLEAN.replace(b"\xab sat\n-0.375", b" sat\n-0.375"))
