import gzip
import math
import pickle
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from phrases.aligned import extract, random_corpus, save, train, use_small_shards

from btgdecoder.errors import InputError
from btgdecoder.phrases import training
from btgdecoder.phrases.extraction.smoothing import count_counts, estimate_smoothing, summands
from btgdecoder.phrases.settings import SMOOTHINGS
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.resources import Resources
from btgdecoder.sorting.rows import sum_by_group
from btgdecoder.text.corpus import read_aligned
from btgdecoder.text.escaping import unescape
from oracles import phrases as oracle


def parse(table):
    entries = {}
    for line in table.splitlines():
        source, target, scores, links, counts = line.decode().split(" ||| ")
        pair = tuple(tuple(unescape(phrase).split(" ")) for phrase in (source, target))
        assert pair not in entries
        points = tuple(tuple(map(int, link.split("-"))) for link in links.split())
        entries[pair] = list(map(float, scores.split())), points, list(map(int, counts.split()))
    return entries


def reverse(counts):
    return Counter({pair[::-1]: count for pair, count in counts.items()})


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize(("seed", "max_length"), [(0, 7), (1, 1), (2, 2), (3, 3), (4, 20), (5, 4)])
def test_the_table_follows_the_definitions(tmp_path, monkeypatch, seed, max_length, smoothing):
    use_small_shards(monkeypatch)
    corpus = random_corpus(seed)
    entries = parse(train(corpus, tmp_path, max_length=max_length, smoothing=smoothing))

    alignments, words = oracle.count_pairs(corpus, max_length), oracle.word_counts(corpus)
    counts = {pair: seen.total() for pair, seen in alignments.items()}
    direct = oracle.phrase_probabilities(counts, smoothing)
    inverse = oracle.phrase_probabilities(reverse(counts), smoothing)
    sources, targets = (Counter(pair[i] for pair in Counter(counts).elements()) for i in (0, 1))
    assert entries.keys() == counts.keys()
    for (f, e), (scores, links, written_counts) in entries.items():
        assert alignments[f, e][links] == max(alignments[f, e].values())
        assert written_counts == [targets[e], sources[f], counts[f, e]]
        lex_inverse = oracle.lexical_weight(reverse(words), e, f, oracle.swapped(links))
        expected = [
            inverse[e, f],
            lex_inverse,
            direct[f, e],
            oracle.lexical_weight(words, f, e, links),
        ]
        assert scores == pytest.approx(expected, rel=1e-5, abs=0)


def test_the_table_is_sorted_and_the_same_for_any_shards_threads_or_order(tmp_path, monkeypatch):
    corpus = random_corpus(5)
    whole = train(corpus, tmp_path, threads=1)
    assert whole.splitlines() == sorted(whole.splitlines())
    use_small_shards(monkeypatch, 50)
    assert train(corpus[::-1], tmp_path, threads=3) == whole


class Retrying(Resources):
    """As on a cluster that loses every task once."""

    def map(self, function, shards, label):
        for shard in shards:
            function(shard)
            sent_function, sent_shard = pickle.loads(pickle.dumps((function, shard)))
            yield pickle.loads(pickle.dumps(sent_function(sent_shard)))


def test_compressed_tables_are_the_same_from_shards_that_travel(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_BLOCK_BYTES", 5000)
    corpus = read_aligned(*save(random_corpus(1), tmp_path), folder=tmp_path)
    names = ["hier-msd-bidirectional-f", "wbe-mslr-forward-fe"]

    def tables(folder, resources):
        training.train_phrase_table(
            corpus,
            folder / "table.gz",
            smoothing="kneser-ney",
            significance=0.1,
            reordering_tables=[(name, folder / f"{name}.gz") for name in names],
            resources=resources,
        )
        return {file.name: file.read_bytes() for file in folder.iterdir()}

    whole = tables(tmp_path / "whole", Resources())
    use_small_shards(monkeypatch, 30)
    assert len(whole) == 3 and tables(tmp_path / "shards", Retrying()) == whole


def test_a_part_with_very_many_pairs_is_taken_in_batches(tmp_path, monkeypatch):
    corpus = [([*"abcdefghi"], [*"rstuvwxyz"], [(4, 4)])]
    use_small_shards(monkeypatch, 1)  # Room for some 30 of the 361 pairs.
    assert parse(train(corpus, tmp_path)).keys() == oracle.count_pairs(corpus, 7).keys()


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files")
def test_a_corpus_may_lie_past_32_bits(tmp_path):
    far = 2**32 + 5

    def moved(values, name):
        shape = far + len(values), *values.shape[1:]
        array = np.memmap(tmp_path / name, values.dtype, "w+", shape=shape)
        array[far:] = values
        return np.asarray(array)

    near = read_aligned(*save(random_corpus(2), tmp_path))
    source, target = (
        replace(text, words=moved(text.words, name), starts=text.starts + far)
        for text, name in [(near.source, "f"), (near.target, "e")]
    )
    links = {"links": moved(near.links, "a"), "link_starts": near.link_starts + far}
    training.train_phrase_table(
        replace(near, source=source, target=target, **links), tmp_path / "far"
    )
    assert (tmp_path / "far").read_bytes() == train(random_corpus(2), tmp_path)


def test_kneser_ney_sums_to_one_over_all_phrases():
    counts = np.random.default_rng(1).zipf(2, (30, 40)) - 1
    sources, targets = np.nonzero(counts)
    seen = counts[sources, targets]
    smoothing = estimate_smoothing("kneser-ney", count_counts(seen))
    every_source, every_target = np.indices(counts.shape).reshape(2, -1)
    given = sum_by_group(summands(seen), sources.copy())[every_source]
    phrase = sum_by_group(summands(seen), targets.copy())[every_target]
    probabilities = smoothing.probabilities(counts.ravel(), phrase, given)
    assert probabilities.reshape(counts.shape).sum(axis=1) == pytest.approx(1)


def test_the_command_writes_a_table_that_loads(tmp_path):
    corpus = [(["我", "的", "书"], ["my", "book"], [(0, 0), (2, 1)]), (["书"], ["<b>"], [(0, 0)])]
    assert extract(save(corpus, tmp_path), tmp_path / "table.gz", "--max-length", "2") == 0
    assert gzip.decompress((tmp_path / "table.gz").read_bytes()).decode().splitlines() == [
        "书 ||| &lt;b&gt; ||| 1 1 0.5 0.5 ||| 0-0 ||| 1 2 1",
        "书 ||| book ||| 0.5 1 0.5 0.5 ||| 0-0 ||| 2 2 1",
        "我 ||| my ||| 0.5 1 1 1 ||| 0-0 ||| 2 1 1",
        "我 的 ||| my ||| 0.5 1 1 1 ||| 0-0 ||| 2 1 1",
        "的 书 ||| book ||| 0.5 1 1 0.5 ||| 1-0 ||| 2 1 1",
    ]
    table = PhraseTable.load(tmp_path / "table.gz")
    assert table.target_vocabulary == ["<b>", "book", "my"]
    assert table.arrays.scores.min() == pytest.approx(math.log(0.5))


@pytest.mark.parametrize(
    ("corpus", "flags", "message"),
    [
        ([], [], "has no points"),
        ([(["a"], ["b"], [])], [], "has no points"),
        ([(["a"], ["b"], [(0, 0)]), (["a"], ["b"], [(0, 1)])], [], "alignment:2: point 0-1"),
        ([(["a"], ["b", "c"], [(0, 0), (0, 1)])], ["--max-length", "1"], "no phrase pair"),
        ([(["a"], ["b"], [(0, 0)])], ["--max-length", "21"], "from 1 to 20"),
        ([(["a"], ["b"], [(0, 0)])], ["--min-count", "2"], "pruning leaves no"),
        ([(["a"], ["b"], [(0, 0)])], ["--significance", "a+e"], "give alpha+epsilon"),
        ([(["a"], ["b"], [(0, 0)])], ["--significance", "nan"], "a number above 0"),
        ([(["a"], ["b"], [(0, 0)])], ["--memory", "100M"], "give --memory 400M"),
    ],
)
def test_unusable_input_leaves_the_old_table(tmp_path, capsys, corpus, flags, message):
    (tmp_path / "table").write_text("old")
    assert extract(save(corpus, tmp_path), tmp_path / "table", *flags) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "table").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 4


def test_an_input_is_never_overwritten(tmp_path):
    paths = save([(["a"], ["b"], [(0, 0)])], tmp_path)
    assert extract(paths, paths[0]) == 2
    assert paths[0].read_text() == "a\n"


def test_an_unknown_smoothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="kneser-ney"):
        train(random_corpus(0), tmp_path, smoothing="kneser_ney")
