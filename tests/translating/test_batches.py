import gc
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from loopback_cluster import wait_until

from btgdecoder import Decoder
from btgdecoder.resources import Resident, Resources
from btgdecoder.storage.mapped import map_array
from btgdecoder.text.source import Source
from btgdecoder.translating.batches import decode_each

M = 1 << 20


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which pages are mapped")
def test_a_models_pages_are_given_back_when_memory_is_short(tmp_path):
    def touch_all(_):
        total = scores.sum()
        wait_until(lambda: Resident.now().mapped < before.mapped + 32 * M, 20)
        return total

    np.ones(64 * M, np.uint8).tofile(tmp_path / "model")
    scores = map_array(tmp_path / "model", np.uint8)
    system = SimpleNamespace(
        models=SimpleNamespace(mapped_arrays=lambda: [scores], steadily=lambda f, x: f(x))
    )
    before = Resident.now()
    resources = Resources(1, 32 * M)  # Short, however much garbage earlier tests give up meanwhile.
    assert list(decode_each(touch_all, system, [None], resources)) == [64 * M]


def test_a_system_is_freed_as_soon_as_its_decoding_ends(demo):
    decoder = Decoder(demo / "flat.yaml")
    system = decoder.system.with_weights(decoder.system.weights)
    alive = weakref.ref(system)
    gc.disable()
    try:
        found = decode_each(system.search, system, [Source(["布什"])], Resources(2))
        assert [candidates.texts for candidates in found] == [["bush"]]
        del system, found
        wait_until(lambda: alive() is None, 20)
    finally:
        gc.enable()
