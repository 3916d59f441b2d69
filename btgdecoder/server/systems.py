"""The systems that are served. Each is loaded again when its files change."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from btgdecoder.decoder import Decoder
from btgdecoder.errors import BtgError
from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.memory.translation_memory import TranslationMemory
from btgdecoder.resources import give_back_freed_memory
from btgdecoder.server.logs import describe, server_log
from btgdecoder.system.config import files_of, load_config

_WATCH_SECONDS = 1.0

FileStates = list[tuple[int, int, int] | None]


class Served:
    """One loading of a config. A request keeps to the one that it began with."""

    def __init__(self, name: str, config: Path, overrides: Sequence[str]) -> None:
        self.name, self.decoder = name, Decoder(config, overrides)
        self.languages = self.decoder.text.languages
        self.is_raw = all(self.decoder.text.settings.writings)
        self._book, self._reading = Phrasebook(self.decoder.system), threading.Lock()
        # Kernels compile, and a bad `weights.memory` shows, before any request waits on them.
        memory = TranslationMemory()
        self.decoder.learn("a b", "c d", memory)
        for each in None, memory:
            self.decoder.result("a b a", 2, each)

    def table_choices(self, words: tuple[str, ...]) -> list[list[str]]:
        """The table's translations of a phrase, best first."""
        with self._reading:  # The book has one workspace.
            return [self._book.target(entry) for entry, _ in self._book.choices(words)]


class Systems:
    def __init__(self, configs: Sequence[Path], overrides: Sequence[str]) -> None:
        self._configs, self._overrides, self._loading = configs, overrides, threading.Lock()
        self._tried = list(map(self._look, configs))
        self.current = [Served(*each, overrides) for each in zip(_names(configs), configs)]

    def refresh(self) -> None:
        """A system that will not load is tried again when its files next change."""
        with self._loading:
            for index, (config, old) in enumerate(zip(self._configs, self.current)):
                files, tried = self._tried[index]
                if _states(files) == tried:
                    continue
                self._tried[index] = self._look(config)
                try:
                    new = Served(old.name, config, self._overrides)
                except Exception as error:
                    reason = error if isinstance(error, BtgError) else describe(error)
                    server_log.warning(f"Keeping the earlier {old.name}: {reason}")
                    continue
                self.current = [new if each is old else each for each in self.current]
                server_log.info(f"Loaded {new.name} again.")

    @contextmanager
    def watched(self) -> Iterator[None]:
        def watch() -> None:
            seen = self.current
            while not finished.wait(_WATCH_SECONDS):
                self.refresh()
                if self.current is not seen:
                    seen = self.current
                    finished.wait(_WATCH_SECONDS)  # Most requests will have left the old one.
                    give_back_freed_memory()

        finished, watcher = threading.Event(), threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()

    def _look(self, config: Path) -> tuple[list[Path], FileStates]:
        """Its files, as they are before it is loaded, so that no change meanwhile is missed."""
        own, named = _states([config]), []
        with suppress(BtgError):
            named = files_of(load_config(config, self._overrides))
        return [config, *named], own + _states(named)


def _names(configs: Sequence[Path]) -> list[str]:
    """Users see these, so they are not whole paths."""
    for names in (
        [x.stem for x in configs],
        [f"{x.absolute().parent.name}/{x.stem}" for x in configs],
    ):
        if len(set(names)) == len(names):
            return names
    return [f"{config.stem} ({number})" for number, config in enumerate(configs, 1)]


def _states(paths: Iterable[Path]) -> FileStates:
    def state(path: Path) -> tuple[int, int, int] | None:
        try:
            status = os.stat(path)
        except OSError:
            return None
        return (status.st_ino, status.st_size, status.st_mtime_ns) if path.is_file() else None

    return list(map(state, paths))
