"""How this package compiles its loops.

`kernel` is an ordinary cached Numba function. `inner` may not allocate, and in return counts no
references, which would otherwise cost an atomic operation per array per call. Both release the GIL.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba.core import event

from btgdecoder.kernels.caching import enable_caching
from btgdecoder.kernels.linking import LinkingDispatcher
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


class CapacityExceeded(Exception):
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
    compiled = LinkingDispatcher(function, _OPTIONS | options)
    with suppress(RuntimeError):  # No folder is writable: compile in every process.
        enable_caching(compiled, function.__code__.co_filename)
    return cast(Function, compiled)


class _AnnounceCompiling(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("btgdecoder"):
            self.announced = True
            log.info("Compiling to machine code: up to a minute, on first use only.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _AnnounceCompiling())
