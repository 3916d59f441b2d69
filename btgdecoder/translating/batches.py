"""Decoding many sentences within a command's resources: on threads here, or on a cluster."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from btgdecoder.parallel.threads import map_in_order
from btgdecoder.resources import UNLIMITED, Resident, Resources, give_back_freed_memory
from btgdecoder.storage.mapped import release_pages
from btgdecoder.system.system import System

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH = 32  # Sentences in a cluster's task, which then costs far more than sending it.
_THREAD_BYTES = 200 << 20  # A workspace, and the pages that may be touched between two looks.
_WATCH_SECONDS = 0.005


def decode_each(
    function: Callable[[Item], Result], system: System, items: Iterable[Item], resources: Resources
) -> Iterator[Result]:
    """`function`, which reads `system`, for each item: in order, as soon as it is ready."""
    decode = functools.partial(_decode, function, system)
    if resources.cluster is not None:
        yield from resources.cluster.map(decode, items, _BATCH)
    elif resources.memory == UNLIMITED:
        yield from map_in_order(decode, items, resources.threads)
    else:
        with _shedding_pages(system, resources.memory):
            room = (resources.memory - sum(Resident.now())) // _THREAD_BYTES
            yield from map_in_order(decode, items, min(resources.threads, room))


def _decode(function: Callable[[Item], Result], system: System, item: Item) -> Result:
    return system.models.steadily(function, item)


@contextmanager
def _shedding_pages(system: System, memory: int) -> Iterator[None]:
    """Mapped models count as memory once touched. Give their pages back well before the limit."""

    def watch() -> None:
        while not finished.wait(_WATCH_SECONDS):
            held = Resident.now()
            if held.mapped - libraries > memory - sum(held):  # They have half of what was free.
                release_pages(*arrays)

    arrays, finished = list(system.models.mapped_arrays()), threading.Event()
    release_pages(*arrays)
    if Resident.now().own > memory / 4:
        give_back_freed_memory()  # The last round's workspaces, which new threads do not reuse.
    libraries = Resident.now().mapped
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        release_pages(*arrays)
