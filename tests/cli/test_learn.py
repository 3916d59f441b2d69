"""`btg learn`, `btg memory`, and the flags that use a memory."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from btgdecoder.cli import main

SOURCES = ["总统 访问 了 火星 。", "老师 访问 了 火星 。", "总统 访问 了 火星 。"]
CORRECTIONS = ["the president visited mars .", "the teacher went to mars .", "he saw mars ."]


@pytest.fixture
def btg(tmp_path, monkeypatch, capsys):
    def run(command, status=0):
        assert main(command.split()) == status
        out, err = capsys.readouterr()
        return err if status else out.splitlines()

    monkeypatch.chdir(tmp_path)
    for name, lines in ("in", SOURCES), ("edits", CORRECTIONS), ("short", CORRECTIONS[:2]):
        Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return run


def test_no_line_sees_its_own_correction(btg):
    first, second, third = btg("decode -i in --tm m.tm --post-edits edits")
    assert (first, second) == (btg("decode -i in")[0], "the teacher visited mars .")
    assert third == CORRECTIONS[0]
    lines = list(map(json.loads, btg("decode -i in --tm m.tm --format jsonl --threads 2")))
    assert [line["text"] for line in lines] == [CORRECTIONS[2], *CORRECTIONS[1:]]
    assert {line["origin"] for line in lines} == {"memory"}


def test_entries_are_listed_exported_and_forgotten(btg):
    btg("learn --tm m.tm --source in --target edits")
    rows = [line.split("\t") for line in btg("memory --tm m.tm")]
    assert [tuple(map(json.loads, row[3:])) for row in rows] == list(zip(SOURCES, CORRECTIONS))
    assert [line[0] for line in btg("memory --tm m.tm --find WENT")] == ["2"]
    btg("memory --tm m.tm --export m.tmx")
    btg("memory --tm m.tm --forget 3")
    assert btg("decode -i in --tm m.tm")[0] == CORRECTIONS[0]
    btg("learn --tm copy.tm --corpus m.tmx")
    assert btg("decode -i in --tm copy.tm")[0] == CORRECTIONS[2]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("decode -i in --tm m.tm", "m.tm: is no file"),
        ("decode -i in --post-edits edits", "needs --tm"),
        ("decode -i in --tm m.tm --post-edits short", "short"),
        ("decode -i in --tm edits --post-edits edits", "edits"),
        ("decode -i in --tm m.tm --post-edits in", "is the input itself"),
        ("learn --tm m.tm --source in --target short", "short"),
        ("learn --tm short --source in --target edits", "short: is not a translation memory"),
        ("memory --tm m.tm", "m.tm: is no file"),
    ],
)
def test_a_mistake_changes_nothing(btg, command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in btg(command, 2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_output_cannot_replace_the_memory(btg):
    btg("learn --tm m.tm --source in --target edits")
    for command in "decode -i in -o", "explain -i in --html", "memory --export":
        assert "m.tm" in btg(f"{command} m.tm --tm m.tm", 2)
    assert "end it in .tmx" in btg("memory --tm m.tm --export other.tm", 2)
    assert len(btg("memory --tm m.tm")) == 3


def test_a_redirected_input_is_counted_before_anything_is_learnt(btg):
    command = [sys.executable, "-m", "btgdecoder", "decode", "--tm=m.tm", "--post-edits=short"]
    with open("in", "rb") as file:
        done = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert "short: has 2 lines" in done.stderr
    assert not Path("m.tm").exists()


def test_a_pair_learnt_twice_is_forgotten_once(btg):
    for _ in range(2):
        btg("learn --tm m.tm --source in --target edits")
    btg(f"memory --tm m.tm --forget {btg('memory --tm m.tm')[-1].split()[0]}")
    assert not btg("memory --tm m.tm --find saw")


def test_explain_shows_what_the_memory_gave(btg):
    btg("learn --tm m.tm --source in --target edits")
    Path("new").write_text("部长 访问 了 火星 。\n", "utf-8")
    report = "\n".join(btg("explain -i new --tm m.tm --html page.html"))
    assert "(proposed)" in report and "memory: agreement" in report
    assert "known from your memory" in "\n".join(btg("explain -i in --tm m.tm --html page.html"))
    assert "known from your memory" in Path("page.html").read_text("utf-8")
