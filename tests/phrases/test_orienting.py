import itertools
import random

import pytest
from phrases.aligned import extract, random_corpus, save, train, use_small_shards

from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS
from btgdecoder.text.escaping import unescape
from oracles.lexicalized import reordering_table

UNITS = "wbe", "phrase", "hier"
BUSH = (
    ["布什", "与", "沙龙", "举行", "了", "会谈"],
    ["Bush", "held", "a", "talk", "with", "Sharon"],
    [(0, 0), (1, 4), (2, 5), (3, 1), (4, 1), (5, 3)],
)


def tables(corpus, folder, names, **settings):
    """The phrase table and each type's table, as {phrases: scores}."""
    train(corpus, folder, reordering_tables=[(name, folder / name) for name in names], **settings)
    return [parse(folder / name, 1 if name.endswith("-f") else 2) for name in ["table", *names]]


def parse(path, phrases):
    rows = [line.decode().split(" ||| ") for line in path.read_bytes().splitlines()]
    table = {
        tuple(tuple(unescape(phrase).split(" ")) for phrase in row[:phrases]): [
            float(score) for score in row[phrases].split()
        ]
        for row in rows
    }
    assert len(table) == len(rows)
    return table


def shuffled_corpus(seed):
    """Sentences whose blocks nest, with some links dropped and some added."""
    rng = random.Random(seed)

    def shuffled(words):
        if len(words) < 2:
            return words
        split = rng.randrange(1, len(words))
        left, right = shuffled(words[:split]), shuffled(words[split:])
        return rng.choice([left + right, right + left])

    corpus = []
    for length in rng.choices(range(1, 10), k=25):
        links = {link for link in enumerate(shuffled([*range(length)])) if rng.random() < 0.8}
        links |= {(rng.randrange(length), rng.randrange(length)) for _ in range(rng.randrange(3))}
        corpus.append((rng.choices("abc", k=length), rng.choices("xyz", k=length), sorted(links)))
    return corpus


def assert_follow_the_definitions(corpus, folder, names, max_length):
    pairs, *written = tables(corpus, folder, names, max_length=max_length)
    for name, table in zip(names, written, strict=True):
        expected = reordering_table(corpus, name, max_length)
        assert list(table) == list(dict.fromkeys(pair[: len(name.split("-")[3])] for pair in pairs))
        for key, scores in table.items():
            assert scores == pytest.approx(expected[key], rel=1e-5), (name, key)


@pytest.mark.parametrize(("seed", "max_length"), [(0, 1), (1, 2), (2, 3), (3, 4), (5, 7)])
def test_orientations_follow_the_definitions(tmp_path, monkeypatch, seed, max_length):
    use_small_shards(monkeypatch)
    corpus = shuffled_corpus(seed) + random_corpus(seed, 25)
    names = [f"{unit}-mslr-bidirectional-fe" for unit in UNITS]
    assert_follow_the_definitions(corpus, tmp_path, names, max_length)


def test_every_type_has_its_columns(tmp_path):
    choices = UNITS, ORIENTATION_SETS, ("backward", "forward", "bidirectional"), ("fe", "f")
    names = list(map("-".join, itertools.product(*choices)))
    assert_follow_the_definitions(shuffled_corpus(7)[:6], tmp_path, names, 2)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        # Backward and forward for wbe, phrase and hier. L and R are discontinuous.
        # Only the block of all the other five words touches "Bush".
        ("布什", "Bush", ["MR", "MR", "MM"]),
        # The unaligned "a" hides "talk" from a model of words.
        ("举行 了", "held", ["RR", "RM", "RM"]),
        ("会谈", "talk", ["RL", "ML", "ML"]),
        ("会谈", "a talk", ["ML", "ML", "ML"]),
        # "with Sharon" is one phrase, but "with" alone does not touch 举行.
        ("举行 了 会谈", "held a talk", ["RL", "RS", "RS"]),
        ("与 沙龙", "with Sharon", ["LR", "SR", "SR"]),
        ("与", "with", ["LM", "LM", "LM"]),
        ("沙龙", "Sharon", ["MR", "MR", "MR"]),
    ],
)
def test_bush_held_a_talk_with_sharon(tmp_path, source, target, expected):
    names = [f"{unit}-mslr-bidirectional-fe" for unit in UNITS]
    _, *written = tables([BUSH], tmp_path, names, max_length=3)
    for table, seen in zip(written, expected, strict=True):
        scores = [(1.5 if column == way else 0.5) / 3 for way in seen for column in "MSLR"]
        pair = tuple(source.split()), tuple(target.split())
        assert table[pair] == pytest.approx(scores, rel=1e-5)


def test_the_command_writes_each_table(tmp_path):
    corpus = [(["a", "b"], ["y", "<"], [(0, 1), (1, 0)]), (["a"], ["x"], [(0, 0)])]
    flags = ["--max-length", "1", "--reordering-table", "msd-bidirectional-fe", f"{tmp_path}/msd"]
    flags += ["--reordering-table", "hier-leftright-backward-f", f"{tmp_path}/sides"]
    assert extract(save(corpus, tmp_path), tmp_path / "table", *flags) == 0
    assert (tmp_path / "msd").read_text().splitlines() == [
        "a ||| &lt; ||| 0.2 0.6 0.2 0.2 0.2 0.6",
        "a ||| x ||| 0.6 0.2 0.2 0.6 0.2 0.2",
        "b ||| y ||| 0.2 0.2 0.6 0.2 0.6 0.2",
    ]
    assert (tmp_path / "sides").read_text() == "a ||| 0.5 0.5\nb ||| 0.75 0.25\n"


@pytest.mark.parametrize(
    ("name", "file", "message"),
    [("wbe-mds-fe", "msd", "such as wbe-msd"), ("msd-fe", "table", "named twice")],
)
def test_a_wrong_request_writes_nothing(tmp_path, capsys, name, file, message):
    paths = save([BUSH], tmp_path)
    assert extract(paths, tmp_path / "table", "--reordering-table", name, f"{tmp_path}/{file}") == 2
    assert message in capsys.readouterr().err
    assert sorted(tmp_path.iterdir()) == sorted(paths)
