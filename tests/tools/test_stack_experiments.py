import shlex
import shutil

import pytest
from toy_language import write_toy_system

from btgdecoder import Decoder
from btgdecoder.evaluation.comparison import compare
from btgdecoder.storage.lines import read_lines
from btgdecoder.system.config import load_config
from tools.experiments.__main__ import main

COMMAND = shlex.split(
    "-o results --phrase-table table.gz --language-model lm.arpa --set search.preset=fast "
    "--corpus train.f train.e train.align --dev dev.f dev.e --test held test.f test.e "
    "--seeds 1 --distortion-limits 0 6 --run stack distortion vectors gaps "
    "--systems distance wbe-msd hier-leftright paper-msd*"
)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = write_toy_system(tmp_path_factory.mktemp("toy"))
    words = sorted(set((folder / "train.f").read_text("utf-8").split()))
    vectors = (
        f"{word} {' '.join(str(n % k) for k in range(2, 27))}" for n, word in enumerate(words)
    )
    (folder / "vectors").write_text("\n".join([f"{len(words)} 25", *vectors]), "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main([*COMMAND, "--source-vectors", "vectors"]) == 0
    return folder


@pytest.fixture
def results(finished, tmp_path, monkeypatch):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "results"


def table(results, title):
    """The rows of a section's first table, by label."""
    section = (results / "results.md").read_text("utf-8").split(f"## {title}")[1].split("\n## ")[0]
    rows = [line[2:-2].split(" | ") for line in section.splitlines() if line.startswith("|")]
    return {label: cells for label, *cells in rows}


def bleu(config, *overrides):
    with open("output", "w", encoding="utf-8") as file:
        lines = Decoder(config, overrides).translate_stream(read_lines("test.f"))
        file.writelines(f"{line}\n" for line in lines)
    return f"{compare(['output'], 'test.e').systems[0].bleu:.2f}"


def test_reported_bleu_is_that_of_the_written_configs(results):
    config = results / "systems/hier-leftright/seed-1.yaml"
    distance, lexicalized = load_config(config).reordering
    assert (distance.model, lexicalized.type) == ("distance", "hier-leftright-bidirectional-fe")
    assert table(results, "The stack search: BLEU")["Hierarchical, left/right"][2] == bleu(config)

    config = results / "systems/paper-msd/seed-1.yaml"
    curve = table(results, "BLEU by the distortion limit")["The paper's network, MSD"]
    assert curve == [bleu(config, "search.distortion_limit=0"), bleu(config)]
    assert float(curve[0]) < float(curve[1])


def test_every_experiment_is_reported(results):
    assert (results / "results.md").read_text("utf-8").count("\n## ") == 5
    assert {path.name for path in results.glob("*.svg")} == {"distortion.svg", "gaps.svg"}
    assert "The paper's network, MSD, pretrained" in table(results, "Random and pretrained")
    random, pretrained = sorted(results.glob("classifiers/*.npz"))
    assert random.read_bytes() != pretrained.read_bytes()


@pytest.mark.parametrize(
    ("name", "label"),
    [("wbe-msd", "Word-based, MSD"), ("hier-leftright", "Hierarchical, left/right")],
)
def test_the_baseline_is_chosen_on_the_development_set(results, name, label):
    for system in results.glob("systems/*"):
        chosen = system.name == name
        shutil.copy("dev.e" if chosen else "dev.f", system / "seed-1.dev.out")
        shutil.copy("test.f" if chosen else "test.e", system / "seed-1.held.out")
    assert main([*COMMAND, "--run"]) == 0
    assert table(results, "The stack search: BLEU")["System"][-1] == f"Against {label} on `held`"
    assert table(results, "The stack search: decoding time")[label][-1] == "1.00"


def test_what_the_folder_holds_is_used_without_the_corpus(results):
    expected = (results / "systems/wbe-msd/seed-1.held.out").read_text()
    shutil.rmtree(results / "systems/wbe-msd")
    (results.parent / "train.align").unlink()
    kept = [*results.glob("systems/*/seed-*"), *results.glob("systems/*/distortion.json")]
    times = {path: path.stat().st_mtime_ns for path in kept}
    assert main(COMMAND) == 0
    assert (results / "systems/wbe-msd/seed-1.held.out").read_text() == expected
    assert times == {path: path.stat().st_mtime_ns for path in kept}


def test_results_of_another_table_are_not_mixed_in(results, capsys):
    table = results / "tables/wbe-msd-bidirectional-fe.gz"
    table.write_text(next(read_lines(table)), "utf-8")
    assert main(COMMAND) == 2
    assert "another reordering table" in capsys.readouterr().err
