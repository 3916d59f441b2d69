import json
import os
import subprocess
import sys

import pytest

from btgdecoder.errors import BtgError, InputError
from btgdecoder.pipeline.folder import MANIFEST, Stage, open_folder


class Shout:
    """Two stages in a row: upper-case a file, then repeat it."""

    def __init__(self, root):
        self.input, self.folder = root / "input", root / "system"
        self.input.write_text("a")

    def run(self, times=2, editable=False):
        upper, repeated, ran = self.folder / "upper", self.folder / "repeated.txt", []

        def stage(source, output, change, **options):
            def make():
                ran.append(output.stem)
                return output.write_text(change(source.read_text()))

            return Stage(output.stem, make, [source], [output], **options)

        stages = [
            stage(self.input, upper, str.upper),
            stage(upper, repeated, lambda s: s * times, settings={"n": times}, editable=editable),
        ]
        with open_folder(self.folder, stages) as folder:
            assert [folder.run(stage) for stage in stages] == [1, times]
        return ran


@pytest.fixture
def shout(tmp_path):
    shout = Shout(tmp_path)
    assert shout.run() == ["upper", "repeated"]
    return shout


def test_only_contents_and_settings_count(shout, tmp_path):
    shout.input = shout.input.rename(tmp_path / "renamed")
    shout.folder = shout.folder.rename(tmp_path / "moved [1]")
    os.utime(shout.input, (0, 0))
    assert shout.run() == []
    assert shout.run(times=3) == ["repeated"]
    shout.input.write_text("A")
    assert shout.run(times=3) == ["upper"]
    shout.input.write_text("b")
    os.utime(shout.input, (0, 0))
    assert shout.run(times=3) == ["upper", "repeated"]


def test_damaged_and_missing_files_are_made_again(shout):
    (shout.folder / "upper").write_text("")
    assert shout.run() == ["upper"]
    (shout.folder / "repeated.txt").unlink()
    assert shout.run(editable=True) == ["repeated"]
    (shout.folder / MANIFEST).write_text("{")
    assert shout.run() == ["upper", "repeated"]


def test_a_newer_or_foreign_folder_is_refused(shout):
    (shout.folder / MANIFEST).write_text(json.dumps({"version": 2}))
    with pytest.raises(InputError, match="version 2, newer than 1"):
        shout.run()
    (shout.folder / MANIFEST).unlink()
    with pytest.raises(InputError, match="upper: would be overwritten"):
        shout.run()


def test_a_second_run_is_refused_until_the_first_is_killed(shout):
    program = """
import sys, pathlib
from btgdecoder.storage.files import write_text
from btgdecoder.pipeline.folder import Stage, open_folder
root = pathlib.Path(sys.argv[1])
def make():
    with write_text(root / "upper"):
        print(flush=True)
        input()
with open_folder(root, []) as folder:
    folder.run(Stage("upper", make, [], [root / "upper"]))
"""
    command, pipe = [sys.executable, "-c", program, shout.folder], subprocess.PIPE
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as first:
        assert first.stdout.readline()
        with pytest.raises(BtgError, match="another btg train"):
            shout.run()
        first.kill()
    assert (shout.folder / "upper").read_text() == "A" and list(shout.folder.glob(".partial-*"))
    assert shout.run() == ["upper"]
    assert not list(shout.folder.glob(".partial-*"))
