import contextvars
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import loopback_cluster
import pytest
from loopback_cluster import LoopbackCluster, wait_until
from toy_language import write_toy_system

from btgdecoder.cli import main
from btgdecoder.errors import BtgError
from btgdecoder.resources import open_resources

DECODE = "decode -c flat.yaml -i train.f"
TUNE = "tune -c flat.yaml --set weights.reordering=1 --source dev.f --reference dev.e"


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    cluster = LoopbackCluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(started):
    started.fill(2)
    started.client.run(loopback_cluster.watch)
    return started


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return write_toy_system(tmp_path_factory.mktemp("toy"))


@pytest.fixture
def btg(toy, tmp_path, monkeypatch, capfd):
    """Runs a command beside a copy of the toy system. Gives its status, output and messages."""
    shutil.copytree(toy, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(command, cluster=None):
        flags = [] if cluster is None else ["--scheduler", getattr(cluster, "address", cluster)]
        return main([*command.split(), *flags]), *capfd.readouterr()

    return run


def tasks(cluster, name):
    return sum(cluster.client.run(loopback_cluster.tasks_mentioning, name).values())


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    # A tuning's fingerprint holds the dates of its models.
    return {
        path.relative_to(folder): path.read_bytes()
        for path in files
        if "tuning" not in path.relative_to(folder).parts
    }


@pytest.mark.parametrize(
    "flags", ["", "--nbest 5 --nbest-file - --unknown-file -", "--format jsonl --nbest 3"]
)
def test_translations_are_the_local_ones_in_every_format(btg, cluster, flags):
    Path("input").write_text("\nv1 unheard\n" + Path("train.f").read_text())
    command = f"decode -c flat.yaml -i input {flags}"
    local = btg(command)
    assert btg(command, cluster)[:2] == local[:2]
    assert local[0] == 0 and "unheard" in local[1]
    assert tasks(cluster, b"cli.decode") >= 10


def test_raw_text_is_prepared_and_finished_on_the_workers(btg, cluster, demo):
    Path("input").write_text("布什与沙龙举行了会谈。我朋友买的电脑很贵。\n", encoding="utf-8")
    Path("glossary").write_text("沙龙\tAriel\n", encoding="utf-8")
    text = ["source_language=zh", "target_language=en", "glossary=glossary"]
    command = "decode -i input" + "".join(f" --set text.{setting}" for setting in text)
    status, output, _ = btg(command, cluster)
    assert (status, output) == btg(command)[:2] and "Ariel." in output


def test_a_killed_worker_changes_no_translation(btg, cluster, tmp_path):
    cluster.client.run(loopback_cluster.watch, b"cli.decode", tmp_path / "killed")
    assert btg(DECODE, cluster)[:2] == btg(DECODE)[:2]
    assert cluster.deaths() == 1


def test_training_gives_the_local_files_though_a_worker_is_killed(btg, cluster, tmp_path):
    train = "train --source train.f --target train.e --tokenized --models maxent"
    train += " --dev-source dev.f --dev-target dev.e --test-source test.f --test-reference test.e"
    assert btg(f"{train} -o local")[0] == 0
    cluster.client.run(loopback_cluster.watch, b"extract_part", tmp_path / "killed")
    assert btg(f"{train} -o shared --memory 1G", cluster)[0] == 0
    assert cluster.deaths() == 1
    assert contents("shared") == contents("local")
    assert not list(Path("shared").rglob(".partial-*"))
    for stage in (b"extract_part", b"write_lines", b"tuning.tune", b"btgdecoder.decoder"):
        assert tasks(cluster, stage), stage

    for command, where in [
        (f"{train} -o local --memory 2G", cluster),
        (f"{train} -o shared", None),
    ]:
        status, _, messages = btg(command, where)
        assert status == 0 and "up to date" in messages and "started" not in messages


def test_alignment_and_counting_go_to_the_workers(btg, cluster):
    train = "train --source dev.f --target dev.e --tokenized --models flat -o system"
    assert btg(train, cluster)[0] == 0
    assert tasks(cluster, b"phrases.alignment") == 1 and tasks(cluster, b"lm.counting")


@pytest.mark.parametrize("optimizer", ["mert", "mira"])
def test_tuning_runs_go_side_by_side_and_load_the_models_once(btg, cluster, optimizer):
    tune = f"{TUNE} --optimizer {optimizer} --runs 3"
    assert btg(f"{tune} -o local.yaml")[0] == 0
    status, _, messages = btg(f"{tune} -o shared.yaml", cluster)
    assert status == 0 and "seed 3 round 2" in messages
    assert Path("shared.yaml").read_text() == Path("local.yaml").read_text()
    assert tasks(cluster, b"_optimize_saved") >= 3 and tasks(cluster, b"tuning.tune") >= 5
    assert btg(DECODE, cluster)[0] == 0
    assert max(cluster.client.run(loopback_cluster.tables_loaded).values()) == 1


def test_workers_need_not_see_the_cache_of_tuning_within_a_limit(btg, cluster, monkeypatch):
    monkeypatch.setenv("BTG_CACHE", "own-cache")
    assert btg(f"{TUNE} --memory 1G -o tuned.yaml", cluster)[0] == 0
    assert list(Path("own-cache").iterdir()) and not tasks(cluster, b"own-cache")


def test_a_changed_model_is_loaded_again(btg, cluster):
    before = btg(DECODE, cluster)[1]
    assert btg("extract --source dev.f --target dev.e --alignment dev.align -o table.gz")[0] == 0
    assert before != btg(DECODE, cluster)[1] == btg(DECODE)[1]


@pytest.mark.parametrize("bad", [b"v" * 100_001, b"\xff"], ids=["on a worker", "in reading"])
def test_a_bad_line_is_reported_as_it_is_locally(btg, cluster, bad):
    Path("input").write_bytes(b"v1 m2 de n3\n" * 40 + bad + b"\nv1\n")
    command = "decode -c flat.yaml -i input --quiet"
    status, output, messages = btg(command, cluster)
    assert (status, output, messages) == btg(command)
    assert (status, output.count("\n")) == (2, 40) and messages.startswith("btg: input:41: ")


def test_a_result_does_not_wait_for_the_next_item(cluster):
    answered = threading.Semaphore(0)

    def prompt():
        for number in range(3):
            yield number
            assert answered.acquire(timeout=60)

    with open_resources(1, 1 << 30, cluster.address) as resources:
        results = resources.cluster.map(str, prompt(), batch=32)
        assert [answered.release() or result for result in results] == ["0", "1", "2"]


def test_an_abandoned_shard_leaves_no_scratch(cluster, tmp_path):
    with open_resources(1, 1 << 30, cluster.address) as resources:
        with resources.scratch(tmp_path / "output") as folder:
            shards = resources.map(loopback_cluster.write_once_abandoned, [folder], None)
            waiting = threading.Thread(target=contextvars.copy_context().run, args=[list, shards])
            waiting.start()
            wait_until((tmp_path / "started").exists)
        waiting.join()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["started", "written"]


def test_shards_outlive_another_threads_scratch(cluster, tmp_path):
    with open_resources(1, 1 << 30, cluster.address) as resources, ThreadPoolExecutor(1) as other:
        scratch = resources.scratch(tmp_path / "output")
        other.submit(scratch.__enter__).result()
        results = resources.map(time.sleep, [0.05] * 16, None)
        next(results)
        other.submit(scratch.__exit__, None, None, None).result()
        assert len(list(results)) == 15


_UNFIT = {
    "has no btgdecoder": "mock.patch.dict(sys.modules, btgdecoder=None)",
    "has another version": "mock.patch('btgdecoder.parallel.remote.code_digest', lambda: 'other')",
    "cannot see": "mock.patch('os.path.exists', lambda path: False)",
}


@pytest.fixture
def spoil(cluster):
    """Applies one of those patches in every worker, for the rest of the test."""
    start = "import sys; from unittest import mock; sys.spoilt = {}; sys.spoilt.start()"
    yield lambda problem: cluster.client.run(exec, start.format(_UNFIT[problem]), {})
    cluster.client.run(exec, "import sys; sys.spoilt.stop()", {})


@pytest.mark.parametrize("problem", _UNFIT)
def test_an_unfit_worker_is_named_before_any_stage(btg, cluster, spoil, problem):
    spoil(problem)
    for command in (DECODE, "train --source train.f --target train.e --tokenized -o system"):
        status, output, messages = btg(command, cluster)
        assert (status, output) == (1, "") and "started" not in messages
        assert re.match(rf"btg: the worker at tcp://127\S+ {problem}", messages.splitlines()[-1])


def test_a_worker_is_checked_again_by_each_task(cluster, spoil):
    with open_resources(1, 1 << 30, cluster.address) as resources:
        spoil("has another version")
        with pytest.raises(BtgError, match="worker at tcp://127.* has another version"):
            list(resources.map(str, [1], None))


def test_work_waits_for_a_worker_and_stops_with_the_scheduler(tmp_path, monkeypatch, caplog):
    def start_a_worker_when_asked():
        wait_until(lambda: f"dask worker {empty.address}" in caplog.text)
        empty.fill(1)

    monkeypatch.setattr("btgdecoder.parallel.cluster.PATIENCE_SECONDS", 0)
    empty = LoopbackCluster(tmp_path)
    try:
        with open_resources(1, 1 << 30, empty.address) as resources:
            starter = threading.Thread(target=start_a_worker_when_asked)
            starter.start()
            results = resources.map(str, range(1000), None)
            assert next(results) == "0"
            starter.join()
            empty.client.close()
            empty.scheduler.kill()
            with pytest.raises(BtgError, match="lost the scheduler"):
                list(results)
    finally:
        empty.close()


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler_is_one_line(btg, monkeypatch, listening):
    monkeypatch.setattr("btgdecoder.parallel.cluster.CONNECTION_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listening:
            ours.listen()
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        status, output, messages = btg(DECODE, address)
    assert (status, output, messages.count("\n")) == (1, "", 1)
    assert messages.startswith(f"btg: no Dask scheduler answers at {address}; ")


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1:port", "pigeon://loft"])
def test_a_malformed_address_is_wrong_usage(btg, address):
    status, _, messages = btg(DECODE, address)
    assert status == 2 and messages.endswith("write it as in tls://HOST:8786\n")


def test_without_dask_the_remedy_is_named(btg, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, messages = btg(DECODE, "pigeon://loft")
    assert status == 2 and "pip install '.[cluster]'" in messages


def test_without_the_flag_nothing_imports_dask(btg):
    train = (
        "train --source train.f --target train.e --alignment train.align --models flat -o system"
    )
    program = f"""
import sys
from btgdecoder.cli import main
for command in {[DECODE, f"{TUNE} -o tuned.yaml", train]!r}:
    assert main(command.split()) == 0
assert not {{"dask", "distributed", "btgdecoder.parallel.cluster"}} & set(sys.modules)
"""
    environment = os.environ | {"PYTHONPATH": str(loopback_cluster.TESTS.parent)}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_the_manuals_cluster_is_closed_to_those_without_its_key(btg, tmp_path, monkeypatch):
    import dask

    manual = (Path(__file__).parents[2] / "docs" / "scale.md").read_text("utf-8")
    script = re.search(r"^\$ umask.*?^END$", manual, re.DOTALL | re.MULTILINE)[0]
    script, homes = re.sub(r"(?m)^\$ ", "", script), [tmp_path / "ours", tmp_path / "stranger"]
    for home in homes:
        subprocess.run(["sh", "-ec", script], env=os.environ | {"HOME": str(home)}, check=True)
    ours, strangers = (dask.config.collect([home / ".config/dask"], {}) for home in homes)
    strangers["distributed"]["comm"]["tls"]["ca-file"] = str(homes[0] / ".config/dask/btg.pem")

    def using(config):
        return dask.config.set(
            config=dask.config.config, **dask.config.merge(dask.config.config, config)
        )

    monkeypatch.setenv("DASK_CONFIG", str(homes[0] / ".config/dask"))
    monkeypatch.setattr("btgdecoder.parallel.cluster.CONNECTION_SECONDS", 2)
    with using(ours), closing(loopback_cluster.LoopbackCluster(tmp_path, "tls")) as closed:
        closed.fill(1)
        assert btg(DECODE, closed)[:2] == btg(DECODE)[:2]
        with using(strangers):
            status, output, messages = btg(DECODE, closed)
        assert (status, output) == (1, "") and "no Dask scheduler answers" in messages
