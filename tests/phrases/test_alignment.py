import random
import subprocess

import pytest

from btgdecoder.cli import main
from btgdecoder.errors import BtgError
from btgdecoder.phrases import alignment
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


def test_the_seed_decides_doubtful_links():
    chance = random.Random(1)
    text = [Text.from_sentences(chance.choices(WORDS, k=5) for _ in range(20)) for _ in "fe"]
    first, again, other = (alignment.align(*text, seed=seed).links.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_an_interrupt_leaves_no_process(monkeypatch, children):
    def interrupt(self):
        raise KeyboardInterrupt

    monkeypatch.setattr("concurrent.futures.Future.result", interrupt)
    text = Text.from_sentences([WORDS * 20] * 500)
    with pytest.raises(KeyboardInterrupt):
        alignment.align(text, text)
    assert len(children) == 2 and all(child.returncode for child in children)


def test_a_killed_aligner_is_reported(monkeypatch):
    start = alignment.Aligner.__init__
    monkeypatch.setattr(alignment.Aligner, "__init__", lambda self: start(self) or self.kill())
    text = Text.from_sentences([WORDS])
    with pytest.raises(BtgError, match="aligner stopped .*memory"):
        alignment.align(text, text)
