import gzip
import io
import math
import random
import struct
import sys
from collections import defaultdict

import numba
import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.phrases.compiling import storage
from btgdecoder.phrases.compiling import trie as compiling
from btgdecoder.phrases.table import NO_NODE, ROOT, PhraseTable, compile_table, next_node
from btgdecoder.resources import Resources
from btgdecoder.sorting.spilling import OnDisk
from btgdecoder.text.escaping import escape

TABLE = """\
书 ||| books ||| 0.5 0.25 0.125 1 ||| 0-0 ||| 2 8 1
我 的 书 ||| my book ||| 1 1 1 1e-05 ||| 0-0 2-1 ||| 1 1 1 ||| |||
书 ||| book ||| 0.5 0.25 0.875 0 ||| 0-0 ||| 14 8 7
"""


def load(folder, content):
    (folder / "table").write_bytes(content.encode() if isinstance(content, str) else content)
    return PhraseTable.load(folder / "table")


def translations(table, phrase):
    """(words, scores, alignment) for each entry of a phrase, in the table's order."""
    arrays, node = table.arrays, ROOT
    for word in phrase:
        node = next_node(arrays, node, table.source_ids.get(word, -1))
        if node == NO_NODE:
            return []
    found = []
    for entry in range(arrays.entry_starts[node], arrays.entry_starts[node + 1]):
        ids = arrays.target_words[arrays.target_starts[entry] : arrays.target_starts[entry + 1]]
        words = [table.target_vocabulary[word] for word in ids]
        found.append((words, arrays.scores[entry].tolist(), table.alignment(entry)))
    return found


def logs(*probabilities):
    return pytest.approx([math.log(p) if p else -100 for p in probabilities], rel=1e-6)


def assert_is_the_example(table):
    assert (table.score_count, table.max_source_length) == (4, 3)
    assert translations(table, ["书"]) == [
        (["book"], logs(0.5, 0.25, 0.875, 0), [(0, 0)]),
        (["books"], logs(0.5, 0.25, 0.125, 1), [(0, 0)]),
    ]
    assert translations(table, ["我", "的", "书"]) == [
        (["my", "book"], logs(1, 1, 1, 1e-5), [(0, 0), (2, 1)])
    ]
    for absent in (["我"], ["的"], ["书", "书"], ["猫"], ["我", "猫"]):
        assert translations(table, absent) == []


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE,
        TABLE.replace("\n", "\r\n"),
        TABLE.rstrip(),
        "\n" + TABLE.replace("\n", " \n\n"),
        TABLE.replace(" ", "\t "),
        gzip.compress(TABLE.encode()),
    ],
    ids=["plain", "bom", "crlf", "no-final-newline", "blank-lines", "tabs", "gzip"],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert_is_the_example(load(tmp_path, content))


@pytest.mark.parametrize("score_count", [1, 4, 5])
def test_a_random_table_equals_a_dictionary(tmp_path, monkeypatch, score_count):
    monkeypatch.setattr("btgdecoder.storage.scanning.MAX_LINE_BYTES", 1000)  # Many chunks.
    rng, words = random.Random(score_count), ["a", "的", "|", "<s>", "&", "x\u00a0y", "[X]"]
    lines, expected = [], defaultdict(list)
    for _ in range(600):
        source, target = (rng.choices(words, k=rng.randint(1, 4)) for _ in "fe")
        scores = [rng.uniform(0, 2.7) for _ in range(score_count)]
        links = [(i, rng.randrange(len(target))) for i in range(len(source)) if rng.random() < 0.5]
        fields = [source, target, map(repr, scores), [f"{i}-{j}" for i, j in links]]
        spelling = rng.choice([escape, str])
        lines.append(" ||| ".join(spelling(" ".join(field)) for field in fields))
        expected[tuple(source)].append((-scores[:3][-1], (target, logs(*scores), links)))
    table = load(tmp_path, "\n".join(lines))
    assert sorted(table.source_ids) == sorted(table.target_vocabulary) == sorted(words)
    for _ in range(200):
        expected.setdefault(tuple(rng.choices(words, k=rng.randint(1, 5))), [])
    for source, entries in expected.items():
        assert translations(table, source) == [entry for _, entry in sorted(entries)]


@pytest.mark.parametrize("shard_size", [1500, 10_000])
def test_a_table_compiles_alike_in_shards_and_ties_keep_their_order(
    tmp_path, monkeypatch, shard_size
):
    monkeypatch.setattr("btgdecoder.storage.scanning.MAX_LINE_BYTES", 1000)
    rng = random.Random(0)
    entries = [
        ("".join(rng.choices("abc", k=rng.choice([1, 3, 6]))), str(n), rng.choice([0, 0.5, 1, 2]))
        for n in range(400)
    ]
    text = tmp_path / "text"
    text.write_text("".join(f"{' '.join(f)} ||| {e} ||| {p} ||| 0-0\n" for f, e, p in entries))
    compile_table(text, tmp_path / "whole")
    monkeypatch.setattr(compiling, "plan_shards", lambda resources, *_: (resources, shard_size))
    compile_table(text, tmp_path / "shards", resources=Resources(3))
    assert (tmp_path / "shards").read_bytes() == (tmp_path / "whole").read_bytes()
    assert len(list(tmp_path.iterdir())) == 3
    expected = [[e] for f, e, _ in sorted(entries, key=lambda entry: -entry[2]) if f == "a"]
    table = PhraseTable.load(tmp_path / "shards")
    assert [words for words, _, _ in translations(table, "a")] == expected


def test_the_longest_phrases_compile(tmp_path):
    table = load(tmp_path, f"{'a ' * 255}||| {'b ' * 255}||| 1 ||| 254-254")
    assert translations(table, "a" * 255) == [(["b"] * 255, [0], [(254, 254)])]


def test_compiling_in_too_little_memory_is_refused(tmp_path):
    (tmp_path / "text").write_bytes(TABLE.encode())
    with pytest.raises(InputError, match="give --memory"):
        compile_table(tmp_path / "text", tmp_path / "compiled", resources=Resources(1, 1 << 20))


@pytest.mark.parametrize("rest", ["", " |||", " ||| ||| 3 2 1", " ||| 3 2.5"])
def test_the_alignment_is_optional(tmp_path, rest):
    table = load(tmp_path, f"a ||| b ||| 0.5{rest}\n")
    assert translations(table, "a") == [(["b"], logs(0.5), [])]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a b", "expected source"),
        ("a ||| b ||| 1 1 1 1 ||| 0-0 ||| 1 1 1\r" * 2, "more than 8 fields"),
        ("|||", "expected source"),
        ("a ||| b", "expected source"),
        ("a ||| b |||", "expected source"),
        ("a|||b|||1 1 1 1", "expected source"),
        ("||| b ||| 1 1 1 1", "a phrase is empty"),
        ("a ||| ||| 1 1 1 1", "a phrase is empty"),
        ("a " * 256 + "||| b ||| 1 1 1 1", "a phrase has more than 255"),
        ("a ||| b ||| 1 nan 1 1", "a score is not a finite"),
        ("a ||| b ||| 1 1e999 1 1", "a score is not a finite"),
        ("a ||| b ||| 1 0,5 1 1", "a score is not a finite"),
        ("a ||| b ||| 1 -0.5 1 1", "a score is negative"),
        ("a ||| b ||| 1 1 1", "expected 4 scores"),
        ("a ||| b ||| 1 1 1 1 2.718", "expected 4 scores"),
        ("a ||| b ||| 1 1 1 1 ||| 0-", "expected alignment"),
        ("a ||| b ||| 1 1 1 1 ||| 0-1", "expected alignment"),
        ("a b ||| c ||| 1 1 1 1 ||| 0-256", "expected alignment"),
    ],
)
def test_the_first_wrong_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=f"table:5: {message}"):
        load(tmp_path, f"{TABLE}\n{line}\nalso wrong\n")


def test_lines_are_counted_across_chunks(tmp_path):
    with pytest.raises(InputError, match="table:30001: expected 4 scores"):
        load(tmp_path, TABLE * 10_000 + "a ||| b ||| 1")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no phrase pairs"),
        (b"\n \n", "no phrase pairs"),
        (gzip.compress(TABLE.encode())[:-9], "cut short"),
    ],
    ids=["empty", "blank", "truncated"],
)
def test_a_file_without_a_whole_table_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, content)


def test_a_changed_table_is_compiled_again(tmp_path):
    for word in "bc":
        assert load(tmp_path, f"a ||| {word} ||| 1").target_vocabulary == [word]


@pytest.fixture
def compiled(tmp_path):
    (tmp_path / "text").write_bytes(TABLE.encode())
    compile_table(tmp_path / "text", tmp_path / "compiled")
    return (tmp_path / "compiled").read_bytes()


def test_a_compiled_table_opens_without_the_cache(tmp_path, compiled, monkeypatch):
    monkeypatch.setenv("BTG_CACHE", str(tmp_path / "cache"))
    compile_table(tmp_path / "compiled", tmp_path / "copy")
    assert_is_the_example(PhraseTable.load(tmp_path / "copy"))
    assert not (tmp_path / "cache").exists()


def test_a_compiled_table_cut_anywhere_is_refused(tmp_path, compiled):
    for size in range(len(storage._MAGIC) + 1, len(compiled), 7):
        for content in (compiled[:size], compiled[:size].ljust(len(compiled), b"\0")):
            with pytest.raises(InputError, match="damaged or cut short"):
                load(tmp_path, content)


def test_a_newer_format_is_refused(tmp_path, compiled):
    newer = bytearray(compiled)
    struct.pack_into("<I", newer, len(storage._MAGIC), storage.VERSION + 1)
    with pytest.raises(InputError, match="upgrade"):
        load(tmp_path, newer)


def test_every_table_has_one_type_and_works_by_reference(tmp_path, compiled):
    @numba.njit
    def child_of_root(arrays, word):
        return next_node(by_reference(arrays), ROOT, word)

    small, example = load(tmp_path, "a ||| b ||| 1"), PhraseTable.load(tmp_path / "compiled")
    assert numba.typeof(small.arrays) == numba.typeof(example.arrays)
    assert [child_of_root(small.arrays, word) for word in (-1, 0, 1)] == [NO_NODE, 1, NO_NODE]


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files")
def test_offsets_past_32_bits(tmp_path, monkeypatch):
    class SparseFile(io.FileIO):
        def write(self, data):
            if memoryview(data).nbytes > 2**32:
                self.seek(data.nbytes - 8, io.SEEK_CUR)
                data = data.cast("B")[-8:]
            return super().write(data)

    far = 2**31 + 5
    arrays = load(tmp_path, "a ||| b c ||| 1 ||| 0-1").arrays
    words = np.memmap(tmp_path / "words", np.int32, "w+", shape=far + 2)
    words[far:] = arrays.target_words
    arrays = arrays._replace(target_starts=arrays.target_starts + far, target_words=words)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "open", SparseFile, raising=False)
        sections = [*arrays, *map(storage.vocabulary_section, ["a", "bc"])]
        storage.write_table(tmp_path / "large", [[section] for section in sections], 1, 1)
    assert translations(PhraseTable.load(tmp_path / "large"), "a") == [(["b", "c"], [0], [(0, 1)])]


def test_the_starts_of_joined_ranges_pass_32_bits(tmp_path):
    far = 2**31 + 5
    (tmp_path / "zero").write_bytes(bytes(8))
    zero = OnDisk(tmp_path / "zero", 0, np.dtype(np.int64), (1,))
    stretch = compiling._Stretch(*[zero] * 8)._replace(target_words=zero._replace(shape=(far,)))
    sections = storage.TableArrays(*compiling._join([[stretch, stretch]], 1))
    assert np.concatenate(list(sections.target_starts)).tolist() == [0, far, 2 * far]
