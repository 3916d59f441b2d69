import os

import pytest

from btgdecoder.errors import BtgError, InputError
from btgdecoder.storage.cache import cached
from btgdecoder.storage.files import write_binary, write_text
from btgdecoder.storage.lines import read_lines
from btgdecoder.storage.outputs import check_outputs

needs_devices = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's devices")


@needs_devices
def test_a_log_behind_a_descriptor_is_added_to(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with open(tmp_path / "log", "a") as log, write_text(f"/dev/fd/{log.fileno()}") as file:
        file.write("later\n")
    assert (tmp_path / "log").read_text() == "earlier\nlater\n"


@needs_devices
def test_a_full_disk_is_named_and_spoils_no_other_file(tmp_path):
    (tmp_path / "other").write_text("earlier")
    failure = pytest.raises(BtgError, match="^/dev/full: cannot be written")
    with failure, write_text(tmp_path / "other"), write_text("/dev/full") as full:
        full.write("text")
    assert os.listdir(tmp_path) == ["other"] and (tmp_path / "other").read_text() == "earlier"


def test_an_impossible_place_is_refused_before_any_work(tmp_path):
    (tmp_path / "file").touch()
    check_outputs([str(tmp_path / "new" / "model")], [])
    with pytest.raises(InputError, match="cannot be written in"):
        check_outputs([str(tmp_path / "file" / "model")], [])


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o755, 0o400])
def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(tmp_path, mode):
    (tmp_path / "file").touch()
    (tmp_path / "file").chmod(mode)
    with write_text(tmp_path / "file") as file:
        file.write("secret")
        assert [path.stat().st_mode & 0o077 for path in tmp_path.glob(".partial-*")] == [0]
    assert (tmp_path / "file").stat().st_mode & 0o777 == mode


def test_a_cached_copy_is_as_private_as_its_sources(tmp_path):
    def copy_mode():
        entry = cached(tmp_path / "a", "copy", 1, lambda file: file.touch(), [tmp_path / "b"])
        return entry.stat().st_mode & 0o777

    for name in "ab":
        (tmp_path / name).touch()
        (tmp_path / name).chmod(0o644)
    assert copy_mode() == 0o644
    (tmp_path / "b").chmod(0o600)
    assert copy_mode() == 0o600


def test_a_file_is_synced_before_its_rename_and_its_folder_after(tmp_path, monkeypatch):
    events = []
    monkeypatch.setattr(os, "fsync", lambda file: events.append(os.fstat(file).st_ino))
    monkeypatch.setattr(os, "replace", lambda *names: events.append(os.rename(*names)))
    with write_text(tmp_path / "file"):
        pass
    assert events == [(tmp_path / "file").stat().st_ino, None, tmp_path.stat().st_ino]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:9] + b"\xff" * 99])
def test_a_damaged_compressed_file_is_named(tmp_path, suffix, damage):
    path = tmp_path / f"text.{suffix}"
    with write_binary(path) as file:
        file.write(b"".join(b"%d\n" % number for number in range(5000)))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"text.{suffix}: is damaged"):
        list(read_lines(path))
