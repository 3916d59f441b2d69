import pytest
from phrases.aligned import extract, random_corpus, save, train, use_small_shards

from btgdecoder.phrases.extraction.significance import fisher
from btgdecoder.phrases.training import train_phrase_table
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.corpus import read_aligned
from btgdecoder.text.escaping import unescape
from oracles import phrases as oracle


def pair_of(line):
    return [tuple(unescape(phrase).split(" ")) for phrase in line.decode().split(" ||| ")[:2]]


@pytest.mark.parametrize(
    "counts",
    [
        (1, 1, 1, 1),
        (1, 1, 1, 10**8),
        (2, 3, 40, 10**8),
        (1, 900, 800, 2000),  # Far below what chance would give.
        (370, 900, 800, 2000),
        (800, 900, 800, 2000),  # Too unlikely for a float.
        (7, 10, 7, 10),
    ],
)
def test_fishers_test_is_exact(counts):
    assert fisher(*counts) == pytest.approx(oracle.fisher(*counts), abs=1e-5)


@pytest.mark.parametrize(
    ("seed", "min_count", "significance"), [(0, 2, None), (1, 1, 0.9), (3, 1, 2.5), (0, 2, 0.3)]
)
def test_pruning_only_drops_lines(tmp_path, monkeypatch, seed, min_count, significance):
    corpus, files = random_corpus(seed), [tmp_path / name for name in ("table", "fe", "f")]
    settings = {
        "max_length": 3,
        "smoothing": "kneser-ney",
        "reordering_tables": [("msd-fe", files[1]), ("msd-f", files[2])],
    }
    train(corpus, tmp_path, **settings)
    table, by_pair, by_source = (file.read_bytes().splitlines() for file in files)
    kept = [
        number
        for number, line in enumerate(table)
        if int(line.split()[-1]) >= min_count
        and (significance is None or oracle.significance(corpus, *pair_of(line)) > significance)
    ]
    sources = {pair_of(table[number])[0] for number in kept}
    assert 5 < len(kept) < len(table)

    use_small_shards(monkeypatch, 30)
    train(corpus, tmp_path, min_count=min_count, significance=significance, **settings)
    assert [file.read_bytes().splitlines() for file in files] == [
        [table[number] for number in kept],
        [by_pair[number] for number in kept],
        [line for line in by_source if pair_of(line)[0] in sources],
    ]


@pytest.mark.parametrize(("level", "kept"), [("alpha-epsilon", "ab"), ("alpha+epsilon", "b")])
def test_alpha_is_the_level_of_a_pair_seen_once(tmp_path, level, kept):
    # Of six sentences, a-x has p = 1/6, b-y 1/15, and c-z and d-z 1/3.
    corpus = [([f], [e], [(0, 0)]) for f, e in ["ax", "by", "by", "cz", "dz"]]
    corpus.append((["e"], ["w"], []))
    assert extract(save(corpus, tmp_path), tmp_path / "table", "--significance", level) == 0
    assert "".join(line[0] for line in (tmp_path / "table").read_text().splitlines()) == kept


def test_a_table_for_some_sentences_has_just_their_phrases(demo, tmp_path):
    corpus = read_aligned(*(demo / f"train.{side}" for side in ("zh", "en", "align")))
    sentences = [["zebra", *line.split()] for line in read_lines(demo / "dev.zh")][:9]
    train_phrase_table(corpus, tmp_path / "all", smoothing="kneser-ney")
    train_phrase_table(corpus, tmp_path / "some", smoothing="kneser-ney", only_for=sentences)
    text = "\n".join(f" {' '.join(words)} " for words in sentences)
    wanted = [line for line in read_lines(tmp_path / "all") if f" {line.split('|||')[0]}" in text]
    assert list(read_lines(tmp_path / "some")) == wanted


def test_trimming_drops_long_singletons_from_large_tables_only(tmp_path, monkeypatch):
    def lines(**settings):
        train(random_corpus(0), tmp_path, **settings)
        return (tmp_path / "table").read_bytes().splitlines()

    whole = lines()
    assert lines(trim=True) == whole
    monkeypatch.setattr("btgdecoder.phrases.training.MOST_UNTRIMMED_PAIRS", len(whole) - 1)
    kept = [x for x in whole if not x.endswith(b" 1") or sum(map(len, pair_of(x))) <= 9]
    assert lines(trim=True) == kept != whole
    assert lines() == whole
