import os

import pytest

from btgdecoder.cli.outputs import check_outputs
from btgdecoder.errors import BtgError, InputError
from btgdecoder.files import write_text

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
