import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from btgdecoder.cli import main
from btgdecoder.errors import InputError
from btgdecoder.storage.cache import cached


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BTG_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "model").write_bytes(b"one")
    return tmp_path / "model"


def shout(source, version=1, kind="loud-copy"):
    return cached(source, kind, version, lambda file: file.write_bytes(source.read_bytes().upper()))


def never(file):
    pytest.fail("compiled again")


def test_a_source_is_compiled_once_by_whatever_name(source, monkeypatch):
    entry = shout(source)
    assert entry.read_bytes() == b"ONE"
    monkeypatch.chdir(source.parent)
    assert cached("./model", "loud-copy", 1, never) == entry


@pytest.mark.parametrize("padding", [b"", b"-" * 1_000_000], ids=["small", "large"])
def test_a_change_is_seen_despite_the_same_size_and_time(source, folder, padding):
    source.write_bytes(padding + b"one" + padding)
    before = source.stat()
    shout(source)
    time.sleep(0.02)  # The file system's clock moves in ticks.
    source.write_bytes(padding + b"two" + padding)
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert shout(source).read_bytes().strip(b"-") == b"TWO"
    assert len(list(folder.glob("*.btg"))) == 1


def test_a_new_version_replaces_only_its_own_kind(source):
    old, other = shout(source), shout(source, kind="loud")
    assert shout(source, version=2) != old
    assert other.exists() and not old.exists()


def test_an_entry_made_from_two_files_follows_both(source, tmp_path, folder):
    def join(other):
        def build(file):
            file.write_bytes(source.read_bytes() + other.read_bytes())

        return cached(source, "joined", 1, build, [other]).read_bytes()

    first, second = tmp_path / "first", tmp_path / "second"
    first.write_bytes(b"A")
    second.write_bytes(b"B")
    assert (join(first), join(second)) == (b"oneA", b"oneB")
    first.write_bytes(b"C")
    assert join(first) == b"oneC"
    source.write_bytes(b"two")
    assert join(first) == b"twoC"
    assert len(list(folder.glob("*.btg"))) == 2


def test_a_source_that_changes_meanwhile_is_not_kept(source, folder):
    def build(file):
        file.write_bytes(b"ONE")
        source.write_bytes(b"two")

    with pytest.raises(InputError, match="changed while"):
        cached(source, "loud-copy", 1, build)
    assert list(folder.iterdir()) == []


def test_what_is_not_a_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="missing: cannot be read"):
        shout(tmp_path / "missing")
    with pytest.raises(InputError, match="is a folder"):
        shout(tmp_path)


def test_a_cache_that_cannot_be_written_is_done_without(source, monkeypatch, caplog):
    monkeypatch.setenv("BTG_CACHE", str(source / "beneath a file"))
    entry = shout(source)
    assert entry.read_bytes() == b"ONE"
    assert cached(source, "loud-copy", 1, never) == entry
    assert "set BTG_CACHE" in caplog.text


def test_two_processes_compiling_at_once_both_succeed(source):
    script = (
        "import sys; from btgdecoder.storage.cache import cached\n"
        "def build(file): file.write_text('whole'); print('building', flush=True); input()\n"
        "print(cached(sys.argv[1], 'kind', 1, build).read_text())"
    )
    command, root = [sys.executable, "-c", script, source], Path(__file__).parents[2]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, cwd=root, **pipes) for _ in range(2)]
    assert [process.stdout.readline() for process in processes] == ["building\n"] * 2
    assert [process.communicate("\n")[0] for process in processes] == ["whole\n"] * 2


def test_the_command_lists_and_clears_only_our_files(source, folder, capsys):
    assert main(["cache"]) == main(["cache", "--clear"]) == 0
    entry = shout(source)
    entry.with_name(f".partial-0123abcd-{entry.name}").write_text("left by a killed run")
    spills = entry.with_name(f".partial-x_3zq9k0-.partial-0123abcd-{entry.name}")
    spills.mkdir()
    (spills / "entries-0").write_text("spilt")
    for name in ("notes.btg", "corpus.source"):
        (folder / name).write_text("the user's")
    assert main(["cache"]) == 0
    assert capsys.readouterr().out.split() == ["0.0", "MB", "loud-copy", *str(source).split()]
    assert main(["cache", "--clear"]) == 0
    assert sorted(path.name for path in folder.iterdir()) == ["corpus.source", "notes.btg"]
