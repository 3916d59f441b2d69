import random
import subprocess
import time

import pytest

from btgdecoder.cli import main
from btgdecoder.errors import BtgError, InputError
from btgdecoder.phrases import alignment
from btgdecoder.resources import Resources
from btgdecoder.text.corpus import Text

WORDS = ["NULL", "UNKNOWN_WORD", "<s>", "|||", "0", "a\u00a0b", "#", "😀", "的", "x", "y", "z"]


@pytest.fixture
def children(monkeypatch):
    started, start = [], subprocess.Popen

    def record(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", record)
    return started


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
    return [
        link for run in alignment.align(source, target, **options) for link in run.links.tolist()
    ]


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
    assert [part[:3] for part in alignment.cut_into_parts(*texts)] == [(0, 10, 10), (10, 20, 10)]
    assert links(*texts, resources=Resources(2, 400 << 20)) == expected


def test_too_little_memory_is_refused_before_any_aligner_starts(children):
    text = Text.from_sentences([WORDS])
    with pytest.raises(InputError, match="give --memory 400M or more"):
        links(text, text, resources=Resources(2, 300 << 20))
    assert not children


@pytest.mark.parametrize("lines", ["", "\n\n"])
def test_a_corpus_without_words_gets_no_links(tmp_path, lines):
    (tmp_path / "text").write_text(lines)
    alignment.align_files(tmp_path / "text", tmp_path / "text", tmp_path / "new" / "points")
    assert [path.read_text() for path in (tmp_path / "new").iterdir()] == [lines]


def test_the_seed_decides_doubtful_links():
    text = [Text.from_sentences(side) for side in random_texts(20)]
    first, again, other = (links(*text, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_an_interrupt_leaves_no_process(monkeypatch, children):
    def interrupt(self):
        while len(children) < 2:
            time.sleep(0.01)
        raise KeyboardInterrupt

    monkeypatch.setattr("concurrent.futures.Future.result", interrupt)
    text = Text.from_sentences([WORDS * 20] * 500)
    with pytest.raises(KeyboardInterrupt):
        links(text, text, resources=Resources(2))
    assert len(children) == 2 and all(child.returncode for child in children)


def test_a_killed_aligner_is_reported(monkeypatch):
    start = alignment.Aligner.__init__
    monkeypatch.setattr(alignment.Aligner, "__init__", lambda self: start(self) or self.kill())
    text = Text.from_sentences([WORDS])
    with pytest.raises(BtgError, match="aligner stopped .*memory"):
        links(text, text)
