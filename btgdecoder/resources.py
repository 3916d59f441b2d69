"""What a stage of training may use: cores, memory, disk, and perhaps a cluster."""

from __future__ import annotations

import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from btgdecoder.progress import progress
from btgdecoder.threads import available_cores

Shard = TypeVar("Shard")
Result = TypeVar("Result")

DEFAULT_MEMORY = 4 << 30


@dataclass(frozen=True)
class Resources:
    """No result depends on any of these."""

    threads: int = field(default_factory=available_cores)
    memory: int = DEFAULT_MEMORY  # In bytes, for the whole process.

    def map(
        self, function: Callable[[Shard], Result], shards: Sequence[Shard], label: str
    ) -> Iterator[Result]:
        """Each shard's result, in order, with at most `threads` shards in hand at once.

        On a cluster, `function` and the shards are pickled, and a shard may be run twice. So
        large things travel as paths, and a shard writes its files atomically.
        """
        pending: deque[Future[Result]] = deque()
        with ThreadPoolExecutor(self.threads) as pool, progress(None, label, len(shards)) as bar:
            for index in range(len(shards) + self.threads):
                if index < len(shards):
                    pending.append(pool.submit(function, shards[index]))
                if index >= self.threads:
                    yield pending.popleft().result()
                    bar.update()

    @contextmanager
    def scratch(self, output: Path) -> Iterator[Path]:
        """A folder to spill into. It is beside the output, where a cluster's workers see it too."""
        parent = output.absolute().parent
        with tempfile.TemporaryDirectory(prefix=f".{output.name}.", dir=parent) as folder:
            yield Path(folder)
