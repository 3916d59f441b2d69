"""What a stage of training may use: cores, memory, disk, and perhaps a cluster."""

from __future__ import annotations

import gc
import math
import mmap
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from btgdecoder.errors import InputError
from btgdecoder.parallel.threads import available_cores
from btgdecoder.progress import progress
from btgdecoder.storage.files import PARTIAL, PathLike

if TYPE_CHECKING:
    from btgdecoder.parallel.cluster import Cluster

Shard = TypeVar("Shard")
Result = TypeVar("Result")

DEFAULT_MEMORY = 4 << 30
UNLIMITED = sys.maxsize
INTERPRETER = 250 << 20  # What Python, NumPy, Numba and the kernels take.


@dataclass(frozen=True)
class Resources:
    """No result depends on any of these."""

    threads: int = field(default_factory=available_cores)
    memory: int = DEFAULT_MEMORY  # In bytes, for the whole process.
    cluster: Cluster | None = None
    withheld: int = 0  # What --memory gave beyond `memory`.

    def __reduce__(self) -> tuple[Any, ...]:
        return Resources, (self.threads, self.memory)  # What reaches a worker stays there.

    def without(self, taken: int) -> Resources:
        """With some memory taken by something else."""
        return replace(self, memory=self.memory - taken, withheld=self.withheld + taken)

    def fitting(self, each: int, shared: int, work: str) -> Resources:
        """With only the threads that fit, if `work` needs `each` a thread and `shared` besides."""
        room = (self.memory - INTERPRETER - shared) // each
        if room < 1:
            needed = math.ceil((self.withheld + INTERPRETER + shared + each) / (100 << 20)) * 100
            raise InputError(f"{work} needs more memory; give --memory {needed}M or more")
        return replace(self, threads=min(self.threads, room))

    def map(
        self,
        function: Callable[[Shard], Result],
        shards: Sequence[Shard],
        label: str | None,
        stop: Callable[[], object] = lambda: None,
    ) -> Generator[Result, None, None]:
        """Each shard's result, in order, with at most `threads` shards in hand at once.

        On a cluster, `function` and the shards are pickled, and a shard may be run twice. So
        large things travel as paths, and a shard writes its files atomically. After a failure
        the shards under way are waited for; `stop` may cut them short. No label, no progress bar.
        """
        if self.cluster is None:
            results = self._map_here(function, shards, stop)
        else:
            results = self.cluster.map(function, shards)
        with closing(results):
            yield from results if label is None else progress(results, label, len(shards))

    def _map_here(
        self,
        function: Callable[[Shard], Result],
        shards: Sequence[Shard],
        stop: Callable[[], object],
    ) -> Generator[Result, None, None]:
        pending: deque[Future[Result]] = deque()
        pool = ThreadPoolExecutor(self.threads)
        try:
            for index in range(len(shards) + self.threads):
                if index < len(shards):
                    pending.append(pool.submit(function, shards[index]))
                if index >= self.threads:
                    yield pending.popleft().result()
        finally:
            stop()
            pool.shutdown(cancel_futures=True)

    @contextmanager
    def scratch(self, output: PathLike) -> Iterator[Path]:
        """A folder to spill into. It is beside the output, where a cluster's workers see it too.

        It is named like a partial output, which `btg train` clears away after a kill.
        """
        output = Path(output).absolute()
        is_stream = output.is_relative_to("/dev/fd") or output.parent == Path("/dev")
        parent = None if is_stream or output.is_relative_to("/proc") else output.parent
        if parent is not None:
            parent.mkdir(parents=True, exist_ok=True)
        # A worker may still be writing as we give up. It then clears the folder away itself.
        lenient = self.cluster is not None
        with (
            tempfile.TemporaryDirectory(f"-{output.name}", PARTIAL, parent, lenient) as folder,
            nullcontext() if self.cluster is None else self.cluster.sharing(Path(folder)),
        ):
            yield Path(folder)


@contextmanager
def open_resources(threads: int, memory: int, scheduler: str | None) -> Iterator[Resources]:
    """With the address of a Dask scheduler, connected to it. Without, Dask is not imported."""
    if scheduler is None:
        yield Resources(threads, memory)
        return
    from btgdecoder.parallel.cluster import connect

    with connect(scheduler) as cluster:
        yield Resources(threads, memory, cluster)


class Resident(NamedTuple):
    """The memory that this process holds, in bytes."""

    own: int
    mapped: int  # Pages of files.

    @classmethod
    def now(cls) -> Resident:
        """Zeros where the system does not tell."""
        try:
            _, pages, mapped, *_ = map(int, Path("/proc/self/statm").read_bytes().split())
        except OSError:
            return cls(0, 0)
        return cls((pages - mapped) * mmap.PAGESIZE, mapped * mmap.PAGESIZE)


def give_back_freed_memory() -> None:
    import ctypes

    gc.collect()
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)  # glibc keeps it until asked.
