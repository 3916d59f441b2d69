import copy
import gc
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from btgdecoder import Decoder, InputError
from btgdecoder.storage.lines import read_lines
from btgdecoder.storage.vocabulary import Vocabulary

METHODS = [name for name in ("fork", "spawn") if name in multiprocessing.get_all_start_methods()]


@pytest.fixture
def lines(demo):
    return list(read_lines(demo / "input.zh"))


@pytest.fixture
def folder(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "system")


def models_in_use(decoder, line):
    decoder.translate(line)
    return os.getpid(), decoder.system.models.__dict__.setdefault("mark", os.urandom(8))


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda d: pickle.loads(pickle.dumps(d))]
)
def test_a_copy_translates_its_own_input_and_outlives_the_original(clone, folder, lines):
    decoder = Decoder(folder / "neural.yaml", ["search.beam=2"])
    expected = [decoder.nbest(line, 3) for line in lines]
    twin = clone(decoder)
    assert twin.system.models is decoder.system.models
    del decoder
    gc.collect()
    shutil.rmtree(folder)
    assert [twin.nbest(line, 3) for line in lines] == expected


@pytest.mark.parametrize("method", METHODS)
def test_a_process_pool_gives_the_same_lines_and_loads_once(method, lines):
    decoder = Decoder(overrides=["text.unknown=mark"])
    lines = [*lines, "布什 zebra"]
    expected = list(map(decoder.translate, lines))
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        assert list(pool.map(decoder.translate, lines)) == expected
        used = set(pool.map(models_in_use, [decoder] * len(lines), lines))
    assert len(used) == len(dict(used))


def test_a_pickle_is_small_and_works_from_any_folder(folder, lines, monkeypatch):
    monkeypatch.chdir(folder)
    decoder = Decoder("maxent.yaml")
    expected, saved = decoder.translate(lines[1]), pickle.dumps(decoder)
    script = f"import pickle, sys; print(pickle.load(sys.stdin.buffer).translate({lines[1]!a}))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", script]
    printed = subprocess.check_output(command, input=saved, cwd=folder.parent, env=environment)
    assert printed.decode().strip() == expected and len(saved) < 10_000


def test_a_worker_refuses_other_models_without_hanging_its_pool(folder):
    decoder = Decoder(folder / "neural.yaml")
    os.replace(folder / "paper.npz", folder / "neural.npz")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        result = pool.map_async(decoder.translate, ["布什"])
        with pytest.raises(InputError, match="neural.npz: is gone or has changed"):
            result.get(120)


def test_no_address_survives_a_copy():
    words = Vocabulary("a\nb")
    twin = copy.deepcopy(words)
    words._index.slots[:] = -1
    assert np.array_equal(twin.ids(["b", "a"]), [1, 0])
