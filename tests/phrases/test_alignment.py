import random
from collections import Counter

import numpy as np
import pytest

from btgdecoder.cli import main
from btgdecoder.errors import InputError
from btgdecoder.phrases import alignment
from btgdecoder.phrases.aligning import agreement, hmm, pair_counts
from btgdecoder.resources import Resources
from btgdecoder.text.corpus import Text
from oracles.hmm import expectations

WORDS = ["NULL", "UNKNOWN_WORD", "<s>", "|||", "0", "a\u00a0b", "#", "😀", "的", "x", "y", "z"]


def test_finds_planted_links_whatever_the_spelling_or_threads(tmp_path):
    chance = random.Random(1)
    sources, targets, expected = ["", "x " * 1001, "y"], ["x", "x", ""], ["", "", ""]
    for _ in range(60):
        a, b, c, d = chance.sample(WORDS, 4)
        swap = chance.random() < 0.3
        sources.append(f"{a} {b} {c} {d}")
        targets.append(f"{a} {c} {b} {d}" if swap else sources[-1])
        expected.append("0-0 1-2 2-1 3-3" if swap else "0-0 1-1 2-2 3-3")
    (tmp_path / "f").write_text("\n".join(sources), encoding="utf-8")
    (tmp_path / "e").write_text("\n".join(targets), encoding="utf-8")
    for threads in "12":
        files = [f"--source={tmp_path}/f", f"--target={tmp_path}/e", f"-o{tmp_path}/{threads}"]
        assert main(["align", *files, "--threads", threads]) == 0
        assert (tmp_path / threads).read_text().splitlines() == expected


def links(source, target, **options):
    return [x for part in alignment.align(source, target, **options) for x in part.values.tolist()]


def random_texts(pairs):
    chance = random.Random(1)
    return [[chance.choices(WORDS, k=5) for _ in range(pairs)] for _ in "fe"]


def test_a_large_corpus_is_aligned_in_equal_parts_whatever_the_memory(monkeypatch):
    sides = random_texts(20)
    texts = [Text.from_sentences(side) for side in sides]
    halves = [[Text.from_sentences(side[at : at + 10]) for side in sides] for at in (0, 10)]
    expected = links(*halves[0]) + links(*halves[1])
    (whole,) = alignment.cut_into_parts(*texts)
    monkeypatch.setattr(alignment, "PART_BYTES", whole.memory - 1)
    monkeypatch.setattr(alignment, "_PAIRS_AT_ONCE", 3)
    assert [part[:2] for part in alignment.cut_into_parts(*texts)] == [(0, 10), (10, 20)]
    assert links(*texts, resources=Resources(2, 400 << 20)) == expected


def test_too_little_memory_is_refused():
    text = Text.from_sentences([WORDS])
    with pytest.raises(InputError, match="give --memory 400M or more"):
        links(text, text, resources=Resources(2, 200 << 20))


@pytest.mark.parametrize("lines", ["", "\n\n"])
def test_a_corpus_without_words_gets_no_links(tmp_path, lines):
    (tmp_path / "text").write_text(lines)
    alignment.align_files(tmp_path / "text", tmp_path / "text", tmp_path / "new" / "points")
    assert [path.read_text() for path in (tmp_path / "new").iterdir()] == [lines]


def test_the_seed_decides_doubtful_links():
    text = [Text.from_sentences(side) for side in random_texts(20)]
    first, again, other = (links(*text, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_threads_that_share_a_batch_change_no_link():
    chance = random.Random(1)
    sides = [[chance.choices(WORDS, k=40) for _ in range(500)] for _ in "fe"]
    texts = [Text.from_sentences(side) for side in sides]
    assert links(*texts, resources=Resources(1)) == links(*texts, resources=Resources(3)) != []


def test_new_inflections_are_linked_by_their_stems():
    chance, stems = (
        random.Random(1),
        {"walk": "gehe", "talk": "rede", "look": "sehe", "hear": "höre"},
    )
    sources = [chance.sample(sorted(stems), 2) for _ in range(40)] + [["walked", "talked"]]
    targets = [[stems[word] for word in words] for words in sources[:-1]] + [["redete", "gehete"]]
    assert links(*map(Text.from_sentences, (sources, targets)))[-2:] == [[0, 1], [1, 0]]


def test_posteriors_and_jump_counts_equal_those_of_whole_matrices():
    rng, trellis = np.random.default_rng(0), hmm.make_trellis(70)
    for words, positions in (70, 70), (1, 1), (3, 30), (40, 31), (5, 2), (9, 63):
        emissions, unlinked = rng.random((words, positions)) ** 8, rng.random(words) / 10
        jumps = (rng.random(hmm.FAR + 1) + 0.01).astype(np.float32)
        columns = slice(hmm.FIRST, hmm.FIRST + positions)
        trellis.emissions[:words, columns], trellis.unlinked[:words] = emissions, unlinked
        trellis.jump_sums[:] = 0
        hmm.forward_backward(trellis, jumps, words, positions)
        posteriors, counts = expectations(emissions, unlinked, jumps, hmm.REACH)
        assert trellis.posteriors[:words, columns] == pytest.approx(posteriors, abs=1e-4)
        assert trellis.jump_sums.sum(axis=1) * jumps[:-1] == pytest.approx(counts, abs=1e-3)


def test_counts_are_the_sums_of_the_shares_left_in():
    source, target = map(Text.from_sentences, random_texts(12))
    model, rng = agreement.make_model(source, target), np.random.default_rng(0)
    model.shares[:] = rng.integers(3, size=len(model.shares))
    pairs, room = pair_counts.with_room(model.pairs, 2000, 1)
    model, expected = model._replace(pairs=pairs), Counter()
    assert agreement.count_links(model, np.arange(12), 1, room)[0] == 12
    agreement.count_links(model, np.arange(4), -1, 0)
    fs, es = (side.forms[side.words].reshape(12, 5, -1) for side in model.sides)
    for (pair, i, j), share in np.ndenumerate(model.shares.reshape(12, 5, 5)):
        for ids in zip(fs[pair, i], es[pair, j]) if pair >= 4 else ():
            expected[pair_counts.key_of(*ids)] += int(share)
    assert +Counter(dict(pairs.tolist())) == +expected
    assert [side.linked.sum() for side in model.sides] == [expected.total()] * 2


def test_a_full_table_forgets_its_rarest_pairs():
    table = np.zeros(64, pair_counts.PAIR)
    for number in range(1, 41):
        pair_counts.add(table, np.uint64(number), number)
    table, room = pair_counts.with_room(table, 10, 64)
    assert room >= 10 and sorted(filter(None, table["count"])) == list(range(32, 41))
