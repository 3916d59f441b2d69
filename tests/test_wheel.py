import os
import shutil
import subprocess
import sys
import zipfile

from btgdecoder import Decoder
from btgdecoder.storage.lines import read_lines


def test_the_wheel_holds_every_file_and_translates_the_demo(demo, tmp_path):
    root, source, installed = demo.parents[1], tmp_path / "source", tmp_path / "installed"
    for folder in ("btgdecoder", "models"):
        shutil.copytree(
            root / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(root / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed)
    for path in (source / "btgdecoder").rglob("*.*"):
        assert (installed / path.relative_to(source)).exists(), path

    translated = subprocess.run(
        [sys.executable, "-m", "btgdecoder", "decode", "-i", demo / "input.zh"],
        cwd=installed,  # Which puts it first on the path.
        env=os.environ | {"PYTHONPATH": ""},
        capture_output=True,
        check=True,
    )
    expected = Decoder().translate_stream(read_lines(demo / "input.zh"))
    assert translated.stdout.decode().splitlines() == list(expected)
    assert b"Compiling to machine code" in translated.stderr
