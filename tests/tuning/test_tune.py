import json
import shutil

import pytest
from toy_language import write_toy_system

from btgdecoder.cli import main
from btgdecoder.errors import InputError
from btgdecoder.evaluation.comparison import compare
from btgdecoder.system.config import load_config
from btgdecoder.tuning.tune import OPTIMIZERS, tune

TUNE = ["tune", "-c", "flat.yaml", "--source", "dev.f", "--reference", "dev.e"]
START = ["weights.reordering=1"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return write_toy_system(tmp_path_factory.mktemp("toy"))


@pytest.fixture(autouse=True)
def here(built, tmp_path, monkeypatch):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_the_written_config_decodes_as_well_as_reported(here, optimizer):
    options = {"overrides": START, "runs": 2, "optimizer": optimizer}
    tuned = tune("flat.yaml", "dev.f", ["dev.e"], "new/tuned.yaml", **options)
    before, after = compare(["flat.yaml", "new/tuned.yaml"], "dev.e", source="dev.f").systems
    assert after.bleu == pytest.approx(tuned.bleu)
    assert after.bleu > before.bleu + 10
    assert [path.name for path in (here / "new").iterdir()] == ["tuned.yaml"]


def test_the_command_reports_each_round_and_holds_fixed_weights(capsys):
    held = ["--fix", "lm", "--fix", "translation.2", "--set", "weights.lm=0.123456789"]
    held += ["--set", "search.threshold=0"]  # Or, at that weight, no list would hold an inversion.
    assert main([*TUNE, *held, "--set", *START, "-o", "tuned.yaml"]) == 0
    weights = load_config("tuned.yaml").weights
    assert (weights["lm"], weights["translation"][2]) == (0.123456789, 0.25)
    assert weights["reordering"] != 1
    assert "seed 1 round 2: BLEU " in capsys.readouterr().err


def test_case_and_empty_lines_change_nothing(here):
    clean = tune("flat.yaml", "dev.f", "dev.e", "clean.yaml", overrides=START)
    (here / "gaps.f").write_text("\nv1\n" + (here / "dev.f").read_text())
    (here / "gaps.e").write_text("v1x\n\n" + (here / "dev.e").read_text().upper())
    (here / "few.e").write_text("\n" * 26 + (here / "dev.e").read_text().splitlines()[-1])
    gaps = tune("flat.yaml", "gaps.f", ["few.e", "gaps.e"], "gaps.yaml", overrides=START)
    assert gaps.weights.tolist() == clean.weights.tolist()


def test_a_kept_folder_is_reused_until_something_changes(here, capsys):
    def messages(*arguments):
        assert main([*TUNE, "--folder", "work", "-o", "tuned.yaml", *arguments]) == 0
        return capsys.readouterr().err

    assert "round 1" in messages()
    assert "already tuned" in messages("--optimizer", "mert")
    assert "starting afresh" in messages("--optimizer", "mira")
    assert "starting afresh" in messages()
    assert "starting afresh" in messages("--set", "search.beam=5")
    assert json.loads((here / "work/tuning.json").read_text())["version"] == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--reference train.e -o out", 2, "has 300 lines but dev.e has 25"),
        ("--source train.f -o out", 2, "has 25 lines but train.f has 300"),
        ("--source blank -o out", 2, "nothing to tune on"),
        ("--source long -o out", 2, "long:25: has 2,001 words"),
        ("--fix translation.4 -o out", 2, "no weight is called 'translation.4'"),
        ("--memory 500M -o out", 2, "give --memory 600M or more"),
        ("-o dev.e", 2, "is also an input"),
        ("-o .", 2, "is a folder"),
        ("-o dev.e/out", 2, "cannot be written"),
    ],
)
def test_bad_input_is_refused_before_any_round(here, capsys, arguments, status, message):
    (here / "blank").write_text("\n" * 25)
    (here / "long").write_text("\n" * 24 + "v1 " * 2001)
    command = TUNE.copy()
    if "--source" in arguments:
        del command[command.index("--source") : command.index("--source") + 2]
    assert main([*command, *arguments.split()]) == status
    messages = capsys.readouterr().err
    assert message in messages
    assert "round 1" not in messages


def test_an_unknown_optimizer_is_refused():
    with pytest.raises(InputError, match="use mert or mira"):
        tune("flat.yaml", "dev.f", "dev.e", "out", optimizer="pro")


def test_a_swapped_or_unsegmented_set_is_refused(demo, tmp_path):
    (tmp_path / "raw").write_text((demo / "dev.zh").read_text("utf-8").replace(" ", ""), "utf-8")
    for source, reference, message in [
        (demo / "dev.en", demo / "dev.zh", "swap the two"),
        (tmp_path / "raw", demo / "dev.en", "unsegmented Chinese"),
    ]:
        with pytest.raises(InputError, match=message):
            tune(
                config=demo / "flat.yaml",
                source=source,
                references=reference,
                output=tmp_path / "o",
                overrides=["text.segment=false"],
            )
