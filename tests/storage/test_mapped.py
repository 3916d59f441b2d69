from pathlib import Path

import numpy as np
import pytest

from btgdecoder.storage.mapped import map_array, release_pages

MAPS = Path("/proc/self/smaps")


def resident_kilobytes(path):
    return int(MAPS.read_text().partition(str(path))[2].partition("Rss:")[2].split()[0])


@pytest.mark.skipif(not MAPS.exists(), reason="needs Linux's account of a process' pages")
def test_pages_are_given_back_and_nothing_is_lost(tmp_path):
    np.zeros(1 << 18, np.int32).tofile(tmp_path / "array")
    array, in_memory = map_array(tmp_path / "array", np.int32), np.ones(5000)
    array += 3
    assert resident_kilobytes(tmp_path / "array") == 1024
    release_pages(array[8:].reshape(-1, 2), in_memory)
    assert resident_kilobytes(tmp_path / "array") == 0
    assert (array == 3).all() and in_memory.all()
