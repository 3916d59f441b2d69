import shlex
import shutil

import numpy as np
import pytest
from toy_language import write_toy_system

from btgdecoder.evaluation.comparison import compare
from btgdecoder.system.config import load_config
from tools.experiments.__main__ import main

COMMAND = shlex.split(
    "-o results --phrase-table table.gz --language-model lm.arpa --limits 2 4 --sizes 30 "
    "--corpus train.f train.e train.align --dev dev.f dev.e --test held test.f test.e"
)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = write_toy_system(tmp_path_factory.mktemp("toy"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        systems = ["maxent*", "neural*", "monotone", "flat"]
        assert main([*COMMAND, "--seeds", "1", "--systems", *systems]) == 0
        assert main([*COMMAND, "--seeds", "2", "--run", "main", "--systems", "maxent"]) == 0
    return folder


@pytest.fixture
def results(finished, tmp_path, monkeypatch):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "results"


def cells(results, label):
    """The first table row with this label."""
    lines = (results / "results.md").read_text("utf-8").splitlines()
    return next(line for line in lines if line.startswith(f"| {label} |"))[2:-2].split(" | ")


def test_reported_bleu_is_that_of_the_written_configs(results):
    configs = [results / f"systems/{name}.yaml" for name in ("maxent/seed-1", "monotone/seed-1")]
    maxent, monotone = compare(configs, "test.e", source="test.f").systems
    gain = f"{monotone.bleu - maxent.bleu:+.2f}, p = {monotone.p_value:.4f}"
    assert cells(results, "Monotone")[3:] == [f"{monotone.bleu:.2f}", gain]
    assert maxent.bleu > monotone.bleu + 10
    assert cells(results, "MaxEnt")[1] == "2"


def test_every_experiment_is_reported(results):
    assert (results / "results.md").read_text("utf-8").count("\n## ") == 6
    assert {path.name for path in results.glob("*.svg")} == {"accuracy.svg", "sizes.svg"}
    assert load_config(results / "systems/maxent-limit/seed-1.yaml").search.max_inversion == 4
    ablations = list(results.glob("systems/neural-without-*/seed-1.yaml"))
    assert ablations
    assert all(0 in np.atleast_1d(load_config(path).weights["reordering"]) for path in ablations)


def test_only_what_is_missing_is_done_again(results):
    output = results / "systems/flat/seed-1.held.out"
    expected = output.read_text()
    output.unlink()
    times = {path: path.stat().st_mtime_ns for path in results.rglob("seed-*")}
    assert main([*COMMAND, "--seeds", "1", "--run", "main", "--systems", "flat", "maxent"]) == 0
    assert output.read_text() == expected
    assert times == {path: path.stat().st_mtime_ns for path in times}


def test_results_of_other_settings_are_not_mixed_in(results, capsys):
    assert main([*COMMAND, "--set", "search.beam=3"]) == 2
    assert "another search.beam" in capsys.readouterr().err
