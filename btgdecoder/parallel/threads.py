"""Running kernels on several cores, with results that do not depend on how many."""

from __future__ import annotations

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_LOOKAHEAD = 64  # Items per thread that may wait behind a slow one.


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_order(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """`map` on threads, in order. Unlike an executor's, it never waits for the next item before
    giving a result, and reads only a little ahead: it suits a pipe or a prompt."""
    if threads <= 1:
        for item in items:  # Not `map`, which would take a stray StopIteration for the end.
            yield function(item)
        return
    remaining, reading, stopped = zip(items), threading.Lock(), threading.Event()
    results: queue.SimpleQueue[Future[tuple[Result] | None]] = queue.SimpleQueue()
    vacancies = threading.Semaphore(_LOOKAHEAD * threads)

    def work() -> None:
        while vacancies.acquire() and not stopped.is_set():
            result: Future[tuple[Result] | None] = Future()
            try:
                with reading:
                    results.put(result)
                    arrived = next(remaining, None)
                result.set_result(None if arrived is None else (function(*arrived),))
                if arrived is None:
                    return
            except BaseException as error:
                result.set_exception(error)
                return

    for _ in range(threads):
        # Daemons, so that one waiting at a prompt does not keep the program alive.
        threading.Thread(target=work, daemon=True).start()
    try:
        while answer := results.get().result():
            yield answer[0]
            vacancies.release()
    finally:
        stopped.set()
        vacancies.release(threads)
