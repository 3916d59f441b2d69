"""Decoding many sentences within a command's resources: on threads here, or on a cluster."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from btgdecoder.parallel.threads import map_in_order
from btgdecoder.resources import UNLIMITED, Resident, Resources, give_back_freed_memory
from btgdecoder.storage.mapped import release_models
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
        release_models()
        if Resident.now().own > resources.memory / 4:
            give_back_freed_memory()  # The last round's workspaces, which new threads do not reuse.
        room = (resources.memory - sum(Resident.now())) // _THREAD_BYTES
        yield from map_in_order(decode, items, min(resources.threads, room))


def _decode(function: Callable[[Item], Result], system: System, item: Item) -> Result:
    return system.models.steadily(function, item)


@contextmanager
def shedding_pages(resources: Resources) -> Iterator[None]:
    """Mapped models count as memory once touched. Give their pages back well before the limit.

    It goes around all the work with a system, since loading and learning sweep through models too.
    """

    def watch(libraries: int) -> None:
        while not finished.wait(_WATCH_SECONDS):
            held = Resident.now()
            if held.mapped - libraries > resources.memory - sum(held):  # Half of what was free.
                release_models()

    if resources.memory == UNLIMITED:
        yield
        return
    finished = threading.Event()
    release_models()
    threading.Thread(target=watch, args=[Resident.now().mapped], daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        release_models()
