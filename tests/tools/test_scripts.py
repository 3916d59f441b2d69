"""Each script runs on the demo, or on a toy system."""

import re
import sys

import pytest

from btgdecoder import Decoder
from btgdecoder.cli import main
from btgdecoder.storage.lines import read_lines
from tools import (
    benchmark,
    build_demo,
    check_phrase_table,
    losses,
    memory_benchmark,
    raw_text_bleu,
    search_errors,
)


@pytest.fixture
def run(demo, monkeypatch, capsys):
    """Gives a script's status and output. It runs in the demo's folder."""

    def run(script, *arguments):
        monkeypatch.chdir(demo)
        monkeypatch.setattr(sys, "argv", [script.__file__, *map(str, arguments)])
        return script.main() or 0, capsys.readouterr().out

    return run


TEXTS = "--source", "input.zh", "--reference", "reference.en"


def test_reranking_never_lowers_the_score(run):
    status, output = run(search_errors, "-c", "maxent.yaml", *TEXTS, "--rerank", "{beam: 2}")
    first, reranked = map(float, re.findall(r"mean score (\S+),", output))
    assert status == 0 and reranked >= first


def test_a_narrow_table_limit_shows_among_the_losses(run):
    def past_the_limit(limit):
        flags = "--set", f"search.table_limit={limit}"
        _, output = run(losses, "-c", "maxent.yaml", *TEXTS, *flags)
        oracles = list(map(float, re.findall(r"best of \d+: (\S+)", output)))
        assert oracles[-1] > oracles[0] > 10
        return float(re.search(r"(\S+)% past the table limit", output)[1])

    assert past_the_limit(1) > past_the_limit(0) == 0


def test_raw_text_is_scored_three_ways(run):
    languages = "--set", "text={source_language: zh, target_language: en}"
    status, output = run(raw_text_bleu, "-c", "maxent.yaml", *TEXTS, *languages)
    scores = [float(score) for score in re.findall(r"BLEU = (\S+)", output)]
    assert status == 0 and len(scores) == 3 and min(scores) > 10


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")
def test_every_section_of_the_benchmark_runs(run, demo, tmp_path, monkeypatch):
    # Compiling from nothing takes a minute, and the timings of so little text are noise.
    def run_once(job, lines):
        arguments = tuple(job.command[job.command.index(sys.executable) :])
        if (arguments, len(lines)) not in runs:
            done = really_run(benchmark.Job(list(arguments)), lines)
            runs[arguments, len(lines)] = done._replace(cpu=len(lines), wall=len(lines))
        return runs[arguments, len(lines)]

    runs, really_run = {}, benchmark.run_once
    monkeypatch.setattr(benchmark, "run_once", run_once)
    for name in "input.zh", "reference.en":  # Run together, so that some have about 20 words.
        lines = list(read_lines(demo / name))
        pairs = map(" ".join, zip(lines[::2], lines[1::2]))
        (tmp_path / name).write_text("\n".join(pairs), "utf-8")
    flags = ["--source", tmp_path / "input.zh", "--reference", tmp_path / "reference.en"]
    flags += ["--presets", "default", "--beams", 2, "--repeats", 1, "--memory-lines", 20]
    status, output = run(benchmark, *flags, "--system", "maxent=maxent.yaml", "-o", tmp_path)
    assert status == 0 and re.findall(r"^## (\w+)", output, re.MULTILINE) == benchmark.SECTIONS
    assert "with the same output" in output and "after 20 lines" in output
    assert (tmp_path / "speed.png").exists()


def test_tables_are_told_apart(run, demo, tmp_path):
    corpus = {"source": "zh", "target": "en", "alignment": "align"}
    flags = [f"--{flag}={demo}/train.{suffix}" for flag, suffix in corpus.items()]
    table, msd = tmp_path / "table.gz", tmp_path / "msd.gz"
    flags += ["--reordering-table", "wbe-msd-bidirectional-fe", str(msd)]
    assert main(["extract", *flags, "--max-length", "4", "-o", str(table)]) == 0
    assert run(check_phrase_table, table, table)[0] == 0
    assert run(check_phrase_table, "--reordering", msd, msd)[0] == 0
    status, output = run(check_phrase_table, table, "phrase-table.gz")  # Which is smoothed.
    assert status == 1 and "of which we lack 0\n" in output


def test_a_rebuilt_demo_has_its_files_and_translates(demo, tmp_path):
    assert build_demo.main(["-o", str(tmp_path), "--runs", "1"]) == 0
    made = {path.name for path in demo.glob("*.*") if path.suffix not in (".md", ".zh", ".en")}
    assert {path.name for path in tmp_path.iterdir()} == made
    decoder = Decoder(tmp_path / "neural.yaml")
    assert decoder.translate("总理 访问 了 法国 。").startswith("the premier visited")


def test_the_memory_benchmark_runs(run):
    flags = ["--text", "dev.zh", "dev.en", "--unrelated", "input.zh", "reference.en"]
    _, output = run(memory_benchmark, "-c", "flat.yaml", *flags, "--large", "train.zh", "train.en")
    assert re.search(r"come back: (\d+) of \1\n", output) and "Learning a pair" in output
