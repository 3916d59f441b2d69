import argparse
import threading

import pytest

from btgdecoder.cli.arguments import byte_size
from btgdecoder.errors import InputError
from btgdecoder.resources import INTERPRETER, Resources

M, G = 1 << 20, 1 << 30


def test_sizes_are_read_as_people_write_them():
    texts = ["4G", "500M", "1.5GB", "2 GiB", "800m", ".5g", "1T", "64k"]
    sizes = [4 * G, 500 * M, 1536 * M, 2 * G, 800 * M, 512 * M, 1024 * G, 65536]
    assert list(map(byte_size, texts)) == sizes


@pytest.mark.parametrize("text", ["", "4000", "0G", "-1G", "G", "1,5G", "infG", "4GG", "４G"])
def test_other_sizes_are_refused(text):
    with pytest.raises(argparse.ArgumentTypeError, match="such as 4G"):
        byte_size(text)


def test_only_the_threads_that_fit_are_used():
    resources = Resources(8, INTERPRETER + 350 * M)
    assert resources.fitting(100 * M, 50 * M, "work").threads == 3
    assert resources.fitting(M, 0, "work").threads == 8
    with pytest.raises(InputError, match="work needs more memory; give --memory 700M or more"):
        resources.fitting(301 * M, 50 * M, "work")
    with pytest.raises(InputError, match="give --memory 700M or more"):
        resources.without(300 * M).fitting(100 * M, 0, "work")


@pytest.mark.parametrize("count", [0, 1, 20])
def test_results_come_in_order(count):
    assert list(Resources(3).map(str, range(count), "work")) == list(map(str, range(count)))


def test_a_failure_stops_the_other_shards_and_waits_for_them():
    started, stopped, ended = threading.Event(), threading.Event(), []

    def work(shard):
        if shard == 0:
            started.wait(30)
            raise InputError("bad")
        started.set()
        ended.append(stopped.wait(30))

    with pytest.raises(InputError):
        list(Resources(2).map(work, range(100), None, stopped.set))
    assert 1 <= len(ended) <= 2 and all(ended)


def test_scratch_lies_beside_the_output_and_goes_whatever_happens(tmp_path):
    with pytest.raises(KeyboardInterrupt), Resources().scratch(tmp_path / "new" / "out") as folder:
        assert folder.parent == tmp_path / "new"
        (folder / "spill").write_text("x")
        raise KeyboardInterrupt
    assert not list((tmp_path / "new").iterdir())


@pytest.mark.parametrize("stream", ["/dev/stdout", "/dev/null", "/dev/fd/1", "/proc/self/fd/1"])
def test_a_stream_gets_scratch_in_the_temporary_folder(stream, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with Resources().scratch(stream) as folder:
        assert folder.parent == tmp_path
