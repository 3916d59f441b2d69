"""Keeping other programs from writing to a file for a moment, by Linux's read leases.

A mapped file that is cut short kills its reader, and `cp` begins by cutting. Under a lease, `cp`
waits at `open` until the sentence in hand is done.
"""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
import weakref

if sys.platform == "linux":
    import fcntl

_PATIENCE_SECONDS = 1.0


class Lease:
    """Each thread takes its own, and may take it again while holding it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._threads = descriptor, threading.local()
        self._is_granted = sys.platform == "linux"

    def acquire(self) -> None:
        holder = getattr(self._threads, "holder", None)
        if holder is None or holder.process != os.getpid():  # A fork shares open files' leases.
            holder = self._threads.holder = _Holder()
        if not holder.depth and self._is_granted:
            try:
                holder.take(self._descriptor)
            except OSError:  # Another user's file, a network's, or one that stays open for writing.
                self._is_granted = False
        holder.depth += 1

    def release(self) -> bool:
        """Whether the file was protected."""
        holder = self._threads.holder
        holder.depth -= 1
        was_held = holder.is_held
        if was_held and not holder.depth:
            holder.is_held = False
            try:
                fcntl.fcntl(holder.descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            except OSError:  # The system ended it, after a writer had waited for 45 seconds.
                return False
        return was_held


class _Holder:
    """A lease belongs to an open file, so each holder opens the file anew."""

    def __init__(self) -> None:
        self.process, self.descriptor, self.depth, self.is_held = os.getpid(), -1, 0, False

    def take(self, original: int) -> None:
        if self.descriptor < 0:
            self.descriptor = os.open(f"/proc/self/fd/{original}", os.O_RDONLY)
            weakref.finalize(self, os.close, self.descriptor)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self.is_held:
            try:
                # A waiting writer is announced by SIGIO, which kills. SIGURG is ignored.
                fcntl.fcntl(self.descriptor, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(self.descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                self.is_held = True
            except BlockingIOError:  # A writer has it open.
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
