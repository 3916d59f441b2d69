"""One user's corrections: a file, and an index that keeps up with it."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from btgdecoder.documents.memory_file import Languages, MemoryEntry, MemoryFile, State
from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike, is_device
from btgdecoder.storage.outputs import check_outputs

if TYPE_CHECKING:
    from btgdecoder.memory.index import GrowingIndex, Snapshot


@dataclass
class _Follower:
    """Of one pair of languages, in one process."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    index: GrowingIndex | None = None
    state: State = State(0, 0, None)


class TranslationMemory:
    """The file at `path`, which is made if need be. Without one, it lasts as long as this object.

    Threads and processes may share it, and each sees an entry as soon as it has been learnt.
    """

    def __init__(self, path: PathLike | None = None, *, create: bool = True) -> None:
        self._file = MemoryFile(path, create=create)
        self._followers: dict[tuple[int, Languages], _Follower] = {}

    @property
    def file(self) -> MemoryFile:
        """The one that is at its path now: a restored copy may have taken its place."""
        path = self._file.path
        if path and not (path.exists() and path.stat().st_ino == self._file.inode):
            self._file = MemoryFile(path)
        return self._file

    def entries(self) -> Iterator[MemoryEntry]:
        """Oldest first, each with its `number`, `added`, languages, `source` and `target`."""
        return self.file.entries()

    def find(self, text: str) -> Iterator[MemoryEntry]:
        """The entries that hold this on either side, in any case."""
        text = text.casefold()
        return (
            x for x in self.entries() if text in x.source.casefold() or text in x.target.casefold()
        )

    def forget(self, *numbers: int) -> None:
        """Erase these entries, and all that they taught."""
        self.file.forget(numbers)

    def export(self, path: PathLike) -> None:
        """Write every entry to a TMX file."""
        from btgdecoder.documents.tmx import TMX_NAME
        from btgdecoder.documents.tmx_writing import write_tmx

        check_outputs([path], [self.file.path])
        if not (TMX_NAME.search(os.fspath(path)) or is_device(path)):
            raise InputError("is no name for a TMX file; end it in .tmx", path)
        write_tmx(self.entries(), path, [self.file.path] if self.file.path else [])

    def close(self) -> None:
        """Let go of the file, until the memory is next used. Nothing waits on this to be saved."""
        self._file.close()

    def view(self, languages: Languages) -> Snapshot:
        from btgdecoder.memory.index import GrowingIndex

        key, file = (os.getpid(), languages), self.file
        own = self._followers.get(key) or self._followers.setdefault(key, _Follower())
        with own.lock:
            state = file.state()
            if own.index is None or state != own.state:
                index, own.index, known = own.index, None, own.state.last  # An interrupt spoils it.
                if index is None or file.state(known) != own.state:  # Forgotten, or restored.
                    index, known = GrowingIndex(), 0
                index.extend(file.lessons(languages, known, state.last))
                own.index, own.state = index, state
            return own.index.view

    def __enter__(self) -> TranslationMemory:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared, (*self.file.__reduce__()[1], self._file)


def _shared(path: Path, inode: int, file: MemoryFile) -> TranslationMemory:
    """A worker keeps its index from one task to the next."""
    memory = _blank(path, inode)
    memory.__dict__.setdefault("_file", file)
    return memory


@lru_cache(4)
def _blank(path: Path, inode: int) -> TranslationMemory:
    memory = TranslationMemory.__new__(TranslationMemory)
    memory._followers = {}
    return memory
