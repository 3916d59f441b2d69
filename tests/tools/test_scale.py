import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from toy_language import write_toy_system

from btgdecoder.storage.lines import read_lines

TOOLS = Path(__file__).parents[2] / "tools"


def run(tool, *arguments):
    command = [sys.executable, TOOLS / tool, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_an_enlarged_corpus_is_new_text_with_a_true_alignment(tmp_path):
    files = [write_toy_system(tmp_path) / f"train.{suffix}" for suffix in ("f", "e", "align")]
    assert run("scale_corpus.py", *files, "-o", tmp_path / "x4", "--times", "4").returncode == 0
    sources, targets, points = (list(read_lines(tmp_path / "x4" / file.name)) for file in files)
    assert sources[:300] == list(read_lines(files[0])) and len(set(sources)) > 1100
    assert len(Counter(" ".join(sources).split())) > 1.4 * len(set(files[0].read_text().split()))
    for source, target, links in zip(sources, targets, points, strict=True):
        source, target = (
            [word.split("q")[0] for word in side.split()] for side in (source, target)
        )
        links = [tuple(map(int, link.split("-"))) for link in links.split()]
        assert [i for i, _ in links] == sorted(j for _, j in links) == list(range(len(source)))
        assert all(target[j] == source[i] + "x" for i, j in links)


def test_a_childs_memory_and_a_deleted_file_are_measured(tmp_path):
    child = "import time; held = b'x' * (80 << 20); time.sleep(1)"
    program = f"""
import pathlib, subprocess, sys
held, spill = b'x' * (80 << 20), pathlib.Path({str(tmp_path / "x1" / "spill")!r})
spill.write_bytes(held[: 3 << 20])
subprocess.run([sys.executable, '-c', {child!r}])
spill.unlink()
"""
    log = tmp_path / "log"
    flags = ["--stage", "hold", "-o", tmp_path / "x1", "--log", log, "--memory", "150M"]
    measured = run("scale.py", "measure", *flags, "--", sys.executable, "-c", program)
    assert measured.returncode == 1 and "over --memory 150M: hold" in measured.stderr
    row = json.loads(log.read_text())
    assert row["peak_rss"] > 160 << 20 and row["peak_disk"] > 0
    assert "| hold | x1 | 150M |" in run("scale.py", "table", "--log", log).stdout


def test_the_stages_without_a_command_run(demo, tmp_path):
    corpus = [demo / f"train.{suffix}" for suffix in ("zh", "en", "align")]
    stages = ["corpus", "casing", "lm", "compile-lm", "extract", "compile-table", "maxent", "start"]
    done = run(
        "scale.py", "run", "--corpus", *corpus, "-o", tmp_path, "--log", tmp_path / "log", *stages
    )
    assert done.returncode == 0, done.stderr
    assert all(f"| {stage} |" in done.stdout for stage in stages)
    assert (tmp_path / "lm.bin").exists() and (tmp_path / "casing.json.gz").exists()
