import os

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
