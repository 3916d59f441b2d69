import gzip
import random
from pathlib import Path

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.phrases.table import PhraseTable, compile_table
from btgdecoder.reordering.lexicalized import joining
from btgdecoder.reordering.lexicalized.table import load_orientation_scores
from btgdecoder.storage import scanning
from btgdecoder.storage.mapped import release_models
from oracles.orientation_table import join

MAPS = Path("/proc/self/smaps")
TABLE = "a ||| x ||| 0.9\na ||| x &amp; ||| 0.1\na b c ||| y ||| 1\n"
ORIENTATIONS = "a b c ||| y ||| 1 0\na ||| x & ||| 0.25 0.75\n"
EXPECTED = [[0, 0], np.log([0.25, 0.75]), [0, -100]]


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("BTG_CACHE", str(tmp_path / "cache"))

    def load(text, kind="leftright-fe", table=TABLE, name="orientations"):
        (tmp_path / "table").write_text(table, "utf-8")
        if text is not None:
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        compiled, kind = PhraseTable.load(tmp_path / "table"), LexicalizedType.parse(kind)
        return load_orientation_scores(tmp_path / name, kind, compiled, tmp_path / "table")

    return load


def test_scores_are_floored_logs_and_a_missing_pair_has_zeros(load):
    scores = load(ORIENTATIONS)
    np.testing.assert_allclose(scores, EXPECTED, rtol=1e-6)
    assert (type(scores), scores.dtype) == (np.ndarray, np.float32)
    assert scores.flags.c_contiguous and not scores.flags.writeable


@pytest.mark.skipif(not MAPS.exists(), reason="needs Linux's account of a process' pages")
def test_pages_can_be_given_back_during_the_join_and_after(load, tmp_path, monkeypatch):
    def resident():
        release_models()
        own = MAPS.read_text().split(str(tmp_path))[1:]
        return {int(text.partition("Rss:")[2].split()[0]) for text in own}

    def releasing(*arguments):
        matched = join_lines(*arguments)
        assert resident() == {0}
        return matched

    join_lines = joining._join_lines
    monkeypatch.setattr(joining, "_join_lines", releasing)
    scores = load(ORIENTATIONS)
    np.testing.assert_allclose(scores, EXPECTED, rtol=1e-6)
    assert resident() == {0}


@pytest.mark.parametrize("name", ["msd-bidirectional-fe", "hier-mslr-f"])
@pytest.mark.parametrize("seed", range(3))
def test_the_join_equals_a_dictionary(load, tmp_path, monkeypatch, name, seed):
    monkeypatch.setattr(scanning, "MAX_LINE_BYTES", 500)  # For many chunks.
    rng, kind = random.Random(seed), LexicalizedType.parse(name)

    def phrase(words):
        return " ".join(rng.choices(words, k=rng.randint(1, 3)))

    def line(sides, width, words):
        scores = " ".join(str(rng.choice([0, 1e-60, rng.random()])) for _ in range(width))
        return " ||| ".join([*(phrase(words) for _ in range(sides)), scores])

    words = ["a", "书", "&", "&amp;"]
    table = "\n".join(line(2, 1, words) for _ in range(400))
    lines = [line(len(kind.conditioning), kind.width, [*words, "new"]) for _ in range(600)]
    scores = load("\n".join(lines), name, table)
    expected = join(lines, kind, PhraseTable.load(tmp_path / "table"))
    assert np.count_nonzero(expected.any(axis=1)) > 100
    np.testing.assert_allclose(scores, expected, rtol=1e-6)


def test_the_file_as_saved(load):
    saved = ("\ufeff" + ORIENTATIONS.replace("\n", " |||\r\n\r\n").rstrip()).encode()
    for text in saved, gzip.compress(saved):
        np.testing.assert_allclose(load(text), EXPECTED, rtol=1e-6)


def test_the_join_is_kept_until_either_file_changes(load, caplog):
    caplog.set_level("INFO", "btgdecoder")
    load(ORIENTATIONS)
    assert "orientations, on first use" in caplog.text
    caplog.clear()
    load(ORIENTATIONS)
    assert not caplog.text
    swapped = TABLE.replace("0.9", "0.01")
    np.testing.assert_allclose(load(ORIENTATIONS, table=swapped)[0], EXPECTED[1], rtol=1e-6)
    assert load(ORIENTATIONS.replace("1 0", "0 1"), table=swapped)[2].tolist() == [-100, 0]


def test_a_compiled_phrase_table_serves_too(load, tmp_path):
    expected, kind = load(ORIENTATIONS), LexicalizedType.parse("leftright-fe")
    compile_table(tmp_path / "table", compiled := tmp_path / "table.btg")
    table = PhraseTable.load(compiled)
    scores = load_orientation_scores(tmp_path / "orientations", kind, table, compiled)
    assert np.array_equal(scores, expected)


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        (ORIENTATIONS, "msd-fe", ":1: has 2 scores, but wbe-msd-backward-fe has 3"),
        (ORIENTATIONS + "a ||| x ||| 1", "leftright-fe", ":3: has 1 scores"),
        (ORIENTATIONS, "leftright-f", r":1: expected source \|\|\| scores"),
        ("a ||| 0.5 0.5", "leftright-fe", r":1: expected source \|\|\| target"),
        ("a ||| x ||| 0.5 0.5 ||| 0-0", "leftright-fe", r":1: expected source \|\|\| target"),
        ("\na ||| x ||| -0.7 -0.7", "leftright-fe", ":2: a score is negative"),
        ("a ||| x ||| nan 0,5", "leftright-fe", ":1: a score is negative or not a number"),
        ("x ||| a ||| 0.5 0.5\na b ||| y ||| 1 1", "leftright-fe", "has none of the phrases in"),
        ("a b ||| 1 1", "leftright-f", "has none of the phrases in"),
        ("\n", "leftright-fe", "has no phrase pairs"),
        (None, "leftright-fe", "cannot be read"),
    ],
)
def test_refusals_name_the_cause(load, tmp_path, text, kind, message):
    with pytest.raises(InputError, match=message):
        load(text, kind)
    assert not list((tmp_path / "cache").glob("*reordering*"))


def test_a_kept_join_is_checked_too(load, tmp_path):
    load(ORIENTATIONS)
    with pytest.raises(InputError, match="has 2 scores, but wbe-msd-backward-fe has 3"):
        load(ORIENTATIONS, "msd-fe")
    (joined,) = (tmp_path / "cache").glob("reordering*.btg")
    joined.write_bytes(joined.read_bytes()[:-4])
    with pytest.raises(InputError, match="damaged or cut short; run btg cache --clear"):
        load(ORIENTATIONS)


@pytest.mark.parametrize(("ending", "form"), [(".minlexr", "compact"), (".binlexr.idx", "binary")])
def test_binarised_tables_are_refused_by_name(load, tmp_path, ending, form):
    (tmp_path / f"orientations{ending}").write_bytes(b"\0\1")
    for name in "orientations", f"orientations{ending}":
        with pytest.raises(InputError, match=f"Moses' {form} "):
            load(None, name=name)
    assert load(ORIENTATIONS).shape == (3, 2)  # With the text beside it.
