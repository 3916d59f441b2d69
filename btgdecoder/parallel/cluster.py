"""Running shards on a Dask cluster that shares our file system. Only this module imports Dask.

Dask keeps a task's arguments, and runs it again elsewhere if its worker dies. Our functions and
results cross as bytes, so the scheduler needs no btgdecoder.
"""

from __future__ import annotations

import logging
import pickle
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from btgdecoder.errors import BtgError, InputError
from btgdecoder.parallel.remote import MARKER, Outcome, Unfit, code_digest
from btgdecoder.progress import log

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECTION_SECONDS = 5
PATIENCE_SECONDS = 2.0  # Before saying that there is no worker.
_POLL_SECONDS = 0.2
_TASKS_A_THREAD = 4  # Enough that a slow one at the head leaves no worker idle.


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        remedy = "in btgdecoder's folder, run pip install '.[cluster]'"
        raise InputError(f"--scheduler needs Dask; {remedy}") from None

    with _silenced("distributed"), _silenced("distributed.client"):
        try:
            if not address.strip():
                raise ValueError("it is empty")
            start = partial(Client, address, timeout=CONNECTION_SECONDS, set_as_default=False)
            # Dask's own timeout misses a port that accepts and then says nothing.
            client = _within(CONNECTION_SECONDS + 1, start)
        except (ValueError, TypeError) as error:
            problem = f"cannot use --scheduler {address!r} ({error})"
            raise InputError(f"{problem}; write it as in tls://HOST:8786") from None
        except (OSError, futures.TimeoutError):
            remedy = "start one with dask scheduler, and give the address that it prints"
            raise BtgError(f"no Dask scheduler answers at {address}; {remedy}") from None
        try:
            cluster = Cluster(client, address)
            cluster.check_workers()
            yield cluster
        finally:
            with suppress(OSError):
                client.close(timeout=CONNECTION_SECONDS)


# Each thread has its own: one tuning run's shards do not need another's scratch.
_shared_folders: ContextVar[tuple[Path, ...]] = ContextVar("shared folders", default=())


class Cluster:
    """Several threads may use one at once. Workers may come and go."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._attempt = _self_contained_attempt(code_digest())
        self._threads, self._counted_at = 0, -_POLL_SECONDS
        self._warning_due: float | None = time.monotonic() + PATIENCE_SECONDS

    @contextmanager
    def sharing(self, folder: Path) -> Iterator[None]:
        """Meanwhile, a worker must see this scratch folder to be given this thread's shards."""
        (folder / MARKER).touch()
        _shared_folders.set((*_shared_folders.get(), folder))
        try:
            self.check_workers()
            yield
        finally:
            _shared_folders.set(tuple(other for other in _shared_folders.get() if other != folder))
            (folder / MARKER).unlink(missing_ok=True)

    def check_workers(self) -> None:
        """Refuse now a worker that would fail later. One that joins is checked by each task."""
        no_work = _shared_folders.get(), pickle.dumps(None), pickle.dumps([])
        with self._explaining_failures():
            answers = self._client.run(self._attempt, *no_work, on_error="ignore")
        for worker, answer in sorted(answers.items()):
            if error := _outcome(worker, answer[1]).error:
                raise error

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        batch: int = 1,
    ) -> Generator[Result, None, None]:
        """Each item's result, in order, as soon as it is ready.

        A task takes up to `batch` items, but never waits for one: they may come from a prompt.
        """
        work, arrivals = pickle.dumps(function), _Arrivals(items, 64 * batch)
        pending: deque[tuple[Any, threading.Event]] = deque()
        try:
            while pending or not arrivals.ended:
                with self._explaining_failures():
                    room = _TASKS_A_THREAD * (self._count_threads() + 1)
                    while len(pending) < room and (shards := arrivals.take(batch, not pending)):
                        pending.append(self._submit(work, shards))
                    if not pending or not pending[0][1].wait(_POLL_SECONDS):
                        continue
                    outcome = _outcome(*pending[0][0].result())
                    pending.popleft()[0].release()
                yield from outcome.results
                if outcome.error:
                    raise outcome.error
            if arrivals.error:
                raise arrivals.error
        finally:
            arrivals.close()
            for future, _ in pending:
                future.release()  # Dask forgets a task that nobody wants.

    def _submit(self, work: bytes, shards: list[Any]) -> tuple[Any, threading.Event]:
        arguments = _shared_folders.get(), work, pickle.dumps(shards)
        # Dask would otherwise start with the newest task, and we wait for the oldest.
        priority = -time.time()
        future = self._client.submit(self._attempt, *arguments, pure=False, priority=priority)
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        return future, done

    def _count_threads(self) -> int:
        """How many tasks the workers can run at once. Says so if that stays at none."""
        now = time.monotonic()
        if now - self._counted_at >= _POLL_SECONDS:
            if self._client.status != "running":
                raise ConnectionError
            self._threads, self._counted_at = sum(self._client.nthreads().values()), now
            if self._threads:
                self._warning_due = now + PATIENCE_SECONDS
            elif self._warning_due is not None and now >= self._warning_due:
                self._warning_due = None
                log.warning(f"Waiting for a worker; start one with dask worker {self._address}")
        return self._threads

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            problem = f"{error.allowed_failures + 1} workers died while running the same shard"
            raise BtgError(f"{problem}; see their logs, and give each more memory") from None
        except Exception as error:
            if self._client.status == "running" and not isinstance(
                error, OSError | futures.CancelledError
            ):
                raise
            raise BtgError(f"lost the scheduler at {self._address}; start it again") from None


def _self_contained_attempt(digest: str) -> Callable[..., tuple[str, bytes | str]]:
    """A nested function is pickled by value, so even a worker without our code can run it."""

    def btg(folders: Any, work: bytes, shards: bytes) -> tuple[str, bytes | str]:
        """The worker's address, and a pickled Outcome or else what the worker lacks."""
        from importlib.util import find_spec

        from distributed import get_worker

        try:
            address = get_worker().address
        except ValueError:  # Outside a task, where the client knows whom it asked.
            address = ""
        if find_spec("btgdecoder") is None:
            return address, "has no btgdecoder"
        if find_spec("btgdecoder.parallel") is not None:
            from btgdecoder.parallel import remote

            if remote.code_digest() == digest:
                return address, remote.serve(folders, work, shards)
        return address, "has another version of btgdecoder"

    return btg


def _outcome(worker: str, answer: bytes | str) -> Outcome:
    outcome: Outcome
    if isinstance(answer, str):
        outcome = Outcome([], Unfit(f"{answer}; install this one there, and start it again"))
    else:
        outcome = pickle.loads(answer)
    if isinstance(outcome.error, Unfit):
        return outcome._replace(error=BtgError(f"the worker at {worker} {outcome.error}"))
    return outcome


class _Arrivals(Generic[Item]):
    """Reads a little ahead on a thread, so that waiting for an item holds back no result."""

    def __init__(self, items: Iterable[Item], ahead: int) -> None:
        self.ended = False
        self.error: BaseException | None = None  # What ended the reading early.
        self._queue: queue.SimpleQueue[tuple[Item] | None] = queue.SimpleQueue()
        self._vacancies, self._closed = threading.Semaphore(ahead), False
        # A daemon, so that one waiting at a prompt does not keep the program alive.
        threading.Thread(target=self._read, args=[items], daemon=True).start()

    def take(self, most: int, wait: bool) -> list[Item]:
        """The items that have come. With `wait`, none means that there are no more."""
        taken: list[Item] = []
        with suppress(queue.Empty):
            while len(taken) < most and not self.ended:
                entry = self._queue.get(block=wait and not taken)
                self._vacancies.release()
                self.ended = entry is None
                taken += entry or ()
        return taken

    def close(self) -> None:
        self._closed = True
        self._vacancies.release()

    def _read(self, items: Iterable[Item]) -> None:
        try:
            for item in items:
                self._queue.put((item,))
                if self._vacancies.acquire() and self._closed:
                    break
        except BaseException as error:
            self.error = error
        finally:
            self._queue.put(None)


def _within(seconds: float, call: Callable[[], Result]) -> Result:
    def run() -> None:
        try:
            result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    result: futures.Future[Result] = futures.Future()
    threading.Thread(target=run, daemon=True).start()  # A daemon, since it may never return.
    return result.result(seconds)


@contextmanager
def _silenced(name: str) -> Iterator[None]:
    """Dask logs a traceback for failures that we explain in a line."""
    logger = logging.getLogger(name)
    handlers, logger.handlers = logger.handlers, [logging.NullHandler()]
    try:
        yield
    finally:
        logger.handlers = handlers
