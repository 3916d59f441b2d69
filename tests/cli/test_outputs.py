import os
import shutil
import subprocess
import sys

import pytest

from btgdecoder.cli import main

FILES = {"f": "a\n", "e": "b\n", "a": "0-0\n"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("decode -i f -o ./f", "is also an input"),
        ("decode -i f -c e -o e", "is also an input"),
        ("decode -i f -o e --nbest-file e", "is named twice"),
        ("decode -i f -o new --unknown-file ./new", "is named twice"),
        ("decode -i f -o .", "is a folder"),
        ("explain -i f --html f", "is not a page"),
        ("tokenize -i f -o f", "is also an input"),
        ("align --source f --target e -o e", "is also an input"),
        ("train-reordering --model maxent --source f --target e --alignment a -o a", "an input"),
        ("train-reordering --model maxent --source f --target e --alignment a -o .", "a folder"),
    ],
)
def test_an_output_never_replaces_another_file(command, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert main(command.split()) == 2
    assert message in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == FILES


def test_a_device_may_be_both_input_and_output():
    assert main(["tokenize", "-i", os.devnull, "-o", os.devnull]) == 0


@pytest.mark.parametrize(
    "command",
    [
        "decode -c maxent.yaml -i input.zh -o phrase-table.btg",
        "decode -c maxent.yaml -i input.zh -o link",
        "decode -c maxent.yaml -i input.zh --nbest-file maxent.npz",
        "decode -c flat.yaml -i input.zh --set text.glossary=g.html --unknown-file g.html",
        "explain -c flat.yaml 布什 --set text.glossary=g.html --html g.html",
        "decode -c flat.yaml -i input.zh --set language_model=lm.arpa.gz -o lm.binary",
        "explain -i g.html --html g.html",
        "compare --reference g.html g.html --html g.html",
        "tune -c flat.yaml --source dev.zh --reference dev.en -o lm.binary",
        "tune -c flat.yaml --source dev.zh --reference dev.en -o flat.yaml",
        "vectors neural.npz --phrases g.svg --plot g.svg",
        "lm --text train.en -o train.en",
    ],
)
def test_nothing_that_a_config_reads_is_replaced(command, demo, tmp_path, monkeypatch, capsys):
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in ("g.html", "g.svg"):
        (tmp_path / name).write_text("布什\tBush\n", "utf-8")
    os.symlink("lm.binary", "link")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(command.split()) == 2
    assert "is also an input" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("command", ["decode", "tokenize"])
def test_redirected_input_is_an_input(command, tmp_path, demo):
    (path := tmp_path / "text").write_text("a\n")
    with open(path) as text:
        arguments = [sys.executable, "-m", "btgdecoder", command, "-o", path]
        assert subprocess.run(arguments, stdin=text, cwd=demo.parents[1]).returncode == 2
    with open(path, "a") as text:
        arguments = [sys.executable, "-m", "btgdecoder", command, "-i", path]
        assert subprocess.run(arguments, stdout=text, cwd=demo.parents[1]).returncode == 2
