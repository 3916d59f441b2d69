import gzip
import math
from collections import Counter

import numpy as np
import pytest
from phrases.aligned import extract, random_corpus, save, train

from btgdecoder.errors import InputError
from btgdecoder.phrases import training
from btgdecoder.phrases.settings import SMOOTHINGS
from btgdecoder.phrases.smoothing import estimate_smoothing
from btgdecoder.phrases.table import PhraseTable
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
    monkeypatch.setattr(training, "_SHARD_POSITIONS", 10)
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
    monkeypatch.setattr(training, "_SHARD_POSITIONS", 3)
    assert train(corpus[::-1], tmp_path, threads=3) == whole


def test_kneser_ney_sums_to_one_over_all_phrases():
    counts = np.random.default_rng(1).zipf(2, (30, 40)) - 1
    sources, targets = np.nonzero(counts)
    seen = counts[sources, targets]
    smoothing = estimate_smoothing("kneser-ney", seen)
    every_source, every_target = np.indices(counts.shape)
    given = smoothing.totals(sources, seen).take(every_source)
    phrase = smoothing.totals(targets, seen).take(every_target)
    assert smoothing.probabilities(counts, phrase, given).sum(axis=1) == pytest.approx(1)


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
    ],
)
def test_unusable_input_leaves_the_old_table(tmp_path, capsys, corpus, flags, message):
    (tmp_path / "table").write_text("old")
    assert extract(save(corpus, tmp_path), tmp_path / "table", *flags) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "table").read_text() == "old"


def test_an_input_is_never_overwritten(tmp_path):
    paths = save([(["a"], ["b"], [(0, 0)])], tmp_path)
    assert extract(paths, paths[0]) == 2
    assert paths[0].read_text() == "a\n"


def test_an_unknown_smoothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="kneser-ney"):
        train(random_corpus(0), tmp_path, smoothing="kneser_ney")
