"""How this package compiles its loops.

`kernel` is an ordinary cached Numba function. `inner` may not allocate, and in return counts no
references, which would otherwise cost an atomic operation per array per call. Both release the GIL.
"""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

from btgdecoder.linking import LinkingDispatcher
from btgdecoder.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise and fuse. Full `fastmath` would also assume that nothing is infinite.
_VECTOR_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Left unset, these two would be inherited from whichever caller is compiled first.
    "fastmath": False,
    "forceinline": False,
}
_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from btgdecoder([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


class OutOfRoom(Exception):
    """An `inner` function filled the scratch array that it names; retry with a larger one."""


def kernel(function: Function) -> Function:
    """Compile a function that may allocate arrays."""
    return _compile(function, _nrt=True)


def inner(function: Function) -> Function:
    """Compile a function that allocates nothing and returns no array."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """`inner`, for a small function on a hot path."""
    return _compile(function, _nrt=False, forceinline=True)


def slicing(function: Function) -> Function:
    """For a helper that returns a slice, as no `inner` function may: it is pasted into callers."""
    return _compile(function, inline="always")


def vectorized(function: Function) -> Function:
    """`inner`, for floating-point loops that the compiler may reorder to use SIMD."""
    return _compile(function, _nrt=False, fastmath=_VECTOR_MATH)


def _compile(function: Function, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    compiled = LinkingDispatcher(function, _OPTIONS | options)
    try:
        compiled.enable_caching()
    except RuntimeError:  # No folder is writable: compile in every process.
        return cast(Function, compiled)
    # Numba watches only the function's own file, and would keep a stale copy of its callees.
    cache, stamp = compiled._cache, _source_stamp(Path(function.__code__.co_filename))
    cache._cache_file = _CacheFile(cache.cache_path, cache._impl.filename_base, stamp)
    return cast(Function, compiled)


class _CacheFile(caching.IndexDataCacheFile):
    def _load_index(self) -> dict[Any, str]:
        try:
            return super()._load_index()
        except (AttributeError, ImportError):  # It names a class that an upgrade has removed.
            return {}


@functools.cache
def _source_stamp(path: Path) -> str:
    """A hash of a source file and of all that it imports from this package, however indirectly."""
    files, pending = {path}, [path]
    while pending:
        imported = _imports(pending.pop()) - files
        files |= imported
        pending += imported
    return hashlib.sha256("".join(sorted(map(_source, files))).encode()).hexdigest()


@functools.cache
def _source(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@functools.cache
def _imports(path: Path) -> set[Path]:
    """The files of this package that `path` imports at its top level."""
    found = set()
    for module, names in _IMPORT.findall(_source(path)):
        base = _PACKAGE.joinpath(*module.split(".")[1:])
        found.add(base.with_suffix(".py"))
        found.update(base / f"{name}.py" for name in re.findall(r"\w+", names))
    return {file for file in found if file.is_file()}


class _AnnounceCompiling(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("btgdecoder"):
            self.announced = True
            log.info("Compiling to machine code: up to a minute, on first use only.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _AnnounceCompiling())
