import gc
import shutil
import sys
import weakref

import numpy as np
import pytest
from loopback_cluster import wait_until

from btgdecoder import Decoder
from btgdecoder.cli import main
from btgdecoder.resources import Resident, Resources
from btgdecoder.storage.integrity import MappedFile
from btgdecoder.system.loading import load_models
from btgdecoder.text.source import Source
from btgdecoder.translating.batches import decode_each

M = 1 << 20
CORPUS = "--source dev.zh --target dev.en --test-source input.zh --test-reference reference.en"
TRAIN = f"train -o system --models flat --tokenized {CORPUS}"  # It tunes, and then compares.
TUNE = "tune -c flat.yaml --source dev.zh --reference dev.en -o tuned.yaml"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which pages are mapped")
@pytest.mark.parametrize("command", [TRAIN, TUNE], ids=["train", "tune"])
def test_a_models_pages_are_given_back_even_before_decoding(command, demo, tmp_path, monkeypatch):
    def load_and_sweep(config):
        before = Resident.now().mapped
        sweeps.append(np.frombuffer(model.data, np.uint8)[::4096].sum())
        wait_until(lambda: Resident.now().mapped < before + 400 * M, 20)
        return load_models(config)

    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "demo"))
    with open("model", "wb") as file:
        file.truncate(700 * M)  # It takes no disk.
    model, sweeps = MappedFile("model"), []
    monkeypatch.setattr("btgdecoder.system.system.load_models", load_and_sweep)
    assert main(f"{command} --memory 700M".split()) == 0
    assert sweeps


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
