import hashlib
from random import Random

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.lm import compiler, insertion
from btgdecoder.lm.binary import lay_out
from btgdecoder.lm.probing import UNKNOWN, Tables, extend_key, find, probability_at
from btgdecoder.resources import Resources
from btgdecoder.storage.integrity import SEAL
from btgdecoder.storage.mapped import map_array
from oracles.ngrams import format_arpa, random_model

ONE_BY_ONE = compiler._Steps(batch_rows=1, stretch_cells=None, irregular_rows=1)
SWEEPS = [compiler._Steps(*steps) for steps in [(10**6, 4, 3), (50, 64, 1), (10**6, 10**6, 9)]]


def pruned_arpa(seed, order, share_kept):
    """Its n-grams are pruned at random, so that many lack their shorter parts."""
    random = Random(seed)
    sentences = [random.choices(["<unk>", *"abcdefghijk"], k=8) for _ in range(25)]
    model = random_model(random, sentences, order, lambda ngram: random.random() < share_kept)
    return format_arpa(model, order)


@pytest.fixture
def compile_in(tmp_path, monkeypatch):
    def compile_in(steps, text):
        monkeypatch.setattr(compiler, "_choose_steps", lambda *_: steps)
        (tmp_path / "arpa").write_text(text)
        compiler.compile_arpa(tmp_path / "arpa", tmp_path / "binary")
        return (tmp_path / "binary").read_bytes()

    return compile_in


@pytest.mark.parametrize("share_kept", [1, 0.8, 0.2])
@pytest.mark.parametrize("order", [2, 3, 4, 6])
def test_sweeps_give_the_bytes_of_entering_ngrams_one_by_one(compile_in, order, share_kept):
    text = pruned_arpa(order, order, share_kept)
    expected = compile_in(ONE_BY_ONE, text)
    assert all(compile_in(steps, text) == expected for steps in SWEEPS)


def test_the_bytes_are_those_of_version_1_and_a_seal(compile_in):
    binary = compile_in(SWEEPS[0], pruned_arpa(1, 5, 0.6))
    assert hashlib.sha256(binary[: -SEAL.size]).hexdigest()[:16] == "53391d79f65fd1c9"


@pytest.mark.parametrize("steps", [ONE_BY_ONE, *SWEEPS])
@pytest.mark.parametrize("later_fault", ["-1 a b", "-1 a z", "nan"])
def test_the_first_fault_is_reported(compile_in, monkeypatch, steps, later_fault):
    monkeypatch.setattr("btgdecoder.lm.arpa._BATCH_LINES", 2)
    lines = ["\\data\\", "ngram 1=3", "ngram 2=7", "\\1-grams:", "-1 <unk>", "-1 a", "-1 b"]
    lines += ["\\2-grams:", "-1 a <unk>", "-2 a <UNK>", "-1 a b", "-1 b b", "-1 b a", "-1 b b"]
    with pytest.raises(InputError, match=":14: this n-gram is listed twice"):
        compile_in(steps, "\n".join([*lines, later_fault, "\\end\\"]))


@pytest.mark.parametrize(
    ("count", "memory", "message"),
    [(10**8, 300 << 20, "give --memory 500M"), (10**12 - 1, 4 << 30, "GB of free disk; check")],
)
def test_what_cannot_fit_is_refused_at_once(tmp_path, count, memory, message):
    (tmp_path / "arpa").write_text(f"\\data\\\nngram 1=3\nngram 2={count}\n\\1-grams:\n")
    with pytest.raises(InputError, match=message):
        compiler.compile_arpa(tmp_path / "arpa", tmp_path / "binary", Resources(1, memory))


def test_cells_past_two_to_the_32_are_reached(tmp_path):
    """The file is mostly holes."""
    levels, size = lay_out([9, 2**29, 2**28], 2.0)
    with open(tmp_path / "binary", "wb") as file:
        file.truncate(4 * size)
    tables = Tables(map_array(tmp_path / "binary", np.uint32), levels, 3, UNKNOWN)
    ids, numbers, rows = np.array([[3, 4, 5]], np.int32), np.float32([-1.5]), np.arange(1)
    ngrams = insertion.NgramBatch(ids, numbers, numbers, rows, np.zeros(1, np.uint8))
    insertion.claim_buckets(tables, ngrams, rows)
    insertion.store_numbers(tables, ngrams, rows)
    value = find(tables, 3, np.uint64(extend_key(np.uint64(extend_key(np.uint64(5), 4)), 3)))
    assert value > 2**32 and probability_at(tables, value) == -1.5
