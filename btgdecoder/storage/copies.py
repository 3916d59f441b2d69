"""Loaded models that can be copied and pickled: they travel as the settings that name them."""

from __future__ import annotations

import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from btgdecoder.errors import Changed
from btgdecoder.storage.integrity import checksum

Value = TypeVar("Value")


class _File(NamedTuple):
    path: Path
    checksum: str
    inode: int  # So that a worker does not keep to a file that has since been replaced.


class _Recipe(NamedTuple):
    load: Callable[..., Any]
    arguments: tuple[Hashable, ...]
    files: tuple[_File, ...]


class Loaded(Generic[Value]):
    """`load(*arguments)`, which reads `files`. All its copies in one process are one object.

    In another process it is loaded on first use, and only from files with the same contents. Not
    while unpickling: `multiprocessing.Pool` would hang at an error there.
    """

    def __init__(
        self, load: Callable[..., Value], *arguments: Hashable, files: Iterable[Path] = ()
    ) -> None:
        found = (
            _File(file, checksum(file), file.stat().st_ino) for file in files if file.is_file()
        )
        self._recipe, self._loading = _Recipe(load, arguments, tuple(found)), threading.Lock()
        self._value: Value | None = load(*arguments)
        _in_use[self._recipe] = self

    @property
    def value(self) -> Value:
        if self._value is None:
            with self._loading:
                if self._value is None:
                    self._value = self._load_copy()
        return self._value

    def _load_copy(self) -> Value:
        for file in self._recipe.files:
            if not os.path.exists(file.path) or checksum(file.path) != file.checksum:
                problem = "is gone or has changed since this decoder was made; make a new Decoder"
                raise Changed(problem, file.path)
        return self._recipe.load(*self._recipe.arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        _in_use.setdefault(self._recipe, self)
        return _copy, (self._recipe,)


_in_use: weakref.WeakValueDictionary[_Recipe, Loaded[Any]] = weakref.WeakValueDictionary()
_recent: deque[Loaded[Any]] = deque(maxlen=8)  # A worker keeps these from one task to the next.


def _copy(recipe: _Recipe) -> Loaded[Any]:
    fresh = Loaded.__new__(Loaded)
    fresh._recipe, fresh._value, fresh._loading = recipe, None, threading.Lock()
    found = _in_use.setdefault(recipe, fresh)
    if found is fresh:
        _recent.append(fresh)
    return found
