"""A real Dask scheduler and workers, as processes on loopback, and what tests run inside them."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class LoopbackCluster:
    """The processes start in `folder`, so a relative path of the client's means nothing to them."""

    def __init__(self, folder, protocol="tcp"):
        from distributed import Client

        self.folder, self.workers = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", "--protocol", protocol, "--port", "0", "--scheduler-file", file
        )
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def fill(self, count):
        """Start workers until `count` are alive."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        options = ["--no-nanny", "--nthreads", "2", "--memory-limit", "0"]
        for _ in range(count - len(self.workers)):
            self.workers.append(self._start("worker", self.address, *options))
        wait_until(lambda: len(self.client.nthreads()) == count)

    def deaths(self):
        return sum(worker.poll() == -signal.SIGKILL for worker in self.workers)

    def close(self):
        self.client.close()
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()

    def _start(self, *arguments):
        path = os.pathsep.join(map(str, [TESTS.parent, TESTS]))
        settings = {"PYTHONPATH": path, "DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        with open(self.folder / "log", "ab") as log:
            command = [sys.executable, "-m", "dask", *arguments, *_LOOPBACK]
            return subprocess.Popen(
                command, cwd=self.folder, env=os.environ | settings, stdout=log, stderr=log
            )


served, loaded = [], []  # In a worker: each task's pickled function, and each model opened.


def watch(fatal=None, token=None):
    """Record what this worker does from now on.

    The first worker to finish a task whose function mentions `fatal` is killed before it answers.
    With `fatal`, each task of another kind is also done twice, as after any such death.
    """
    from btgdecoder.parallel import remote as worker
    from btgdecoder.phrases.table import PhraseTable

    serve, load = _originals.setdefault("functions", (worker.serve, PhraseTable.load))

    def serve_and_record(folders, work, shards):
        served.append(work)
        outcome = serve(folders, work, shards)
        if fatal is not None and fatal in work and _is_first(token):
            os.kill(os.getpid(), signal.SIGKILL)
        return outcome if fatal is None or fatal in work else serve(folders, work, shards)

    served.clear()
    loaded.clear()
    worker.serve = serve_and_record
    PhraseTable.load = staticmethod(lambda path, *rest: loaded.append(path) or load(path, *rest))


_originals = {}


def _is_first(token):
    try:
        token.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def tasks_mentioning(name):
    return sum(name in work for work in served)


def tables_loaded():
    return len(loaded)


def write_once_abandoned(folder):
    """A shard that outlives its client's interest."""
    (folder.parent / "started").touch()
    wait_until(lambda: not folder.exists())
    folder.mkdir()
    (folder / "spill").touch()
    (folder.parent / "written").touch()
