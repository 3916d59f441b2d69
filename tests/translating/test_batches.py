import gc
import pkgutil
import shutil
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from loopback_cluster import wait_until

from btgdecoder import Decoder
from btgdecoder.cli import main
from btgdecoder.resources import Resident, Resources
from btgdecoder.storage.integrity import MappedFile
from btgdecoder.text.source import Source
from btgdecoder.translating.batches import decode_each

M = 1 << 20
CORPUS = "--source train.zh --target train.en --alignment train.align"
SETS = (
    "--dev-source dev.zh --dev-target dev.en --test-source input.zh --test-reference reference.en"
)
COMMANDS = {
    "train": f"train -o system --models flat {CORPUS} {SETS}",
    "tune": "tune -c flat.yaml --source input.zh --reference reference.en -o tuned.yaml",
}
on_linux = pytest.mark.skipif(
    sys.platform != "linux", reason="only it tells which pages are mapped"
)


@on_linux
@pytest.mark.parametrize(
    ("command", "step"),
    [
        ("train", "system.system.load_models"),
        ("train", "tuning.post_editing.replayed"),
        ("train", "evaluation.comparison._both_ways"),
        ("tune", "system.system.load_models"),
        ("tune", "tuning.tune._list"),
    ],
)
def test_a_models_pages_are_given_back_at_any_step(command, step, demo, tmp_path, monkeypatch):
    def sweeping(*arguments):
        if unswept:
            before = Resident.now().mapped
            assert not np.frombuffer(unswept.pop().data, np.uint8)[::4096].any()
            wait_until(lambda: Resident.now().mapped < before + 400 * M, 20)
        return real(*arguments)

    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "demo"))
    with open("model", "wb") as file:
        file.truncate(700 * M)  # It takes no disk.
    model = MappedFile("model")
    unswept, real = [model], pkgutil.resolve_name(f"btgdecoder.{step}")
    monkeypatch.setattr(f"btgdecoder.{step}", sweeping)
    monkeypatch.setattr("btgdecoder.tuning.post_editing.FEWEST_LINES", 3)
    assert main(f"{COMMANDS[command]} --memory 700M --threads 1".split()) == 0
    assert not unswept


@pytest.mark.parametrize(
    "command", [COMMANDS["tune"], f"{COMMANDS['train']} --lm lm.arpa.gz"], ids=["tune", "train"]
)
def test_text_models_are_compiled_within_the_limit(command, demo, tmp_path, monkeypatch):
    def noting(real):
        def compile_model(source, output, resources):
            compiled.append(real.__name__)
            limits.append(resources.memory)
            real(source, output, resources)

        return compile_model

    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "demo"))
    Path("flat.yaml").write_text("phrase_table: phrase-table.gz\nlanguage_model: lm.arpa.gz\n")
    compiled, limits = [], []
    for name in "btgdecoder.lm.compiler.compile_arpa", "btgdecoder.phrases.table._compile":
        monkeypatch.setattr(name, noting(pkgutil.resolve_name(name)))
    assert main(f"{command} --memory 900M".split()) == 0
    assert compiled == ["compile_arpa", "_compile"] and max(limits) <= 900 * M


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
