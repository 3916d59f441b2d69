"""Keeping other programs from writing to a file for a moment, by Linux's read leases.

A mapped file that is cut short kills its reader, and `cp` begins by cutting. Under a lease, `cp`
waits at `open` until the sentence in hand is done. Taking one for each sentence would cost a quick
search 5%, so a lease is kept for a short term.
"""

from __future__ import annotations

import _thread
import os
import signal
import sys
import threading
import time
import weakref
from contextlib import suppress

if sys.platform == "linux":
    import fcntl

_TERM_SECONDS, _PATIENCE_SECONDS = 0.1, 1.0


class Lease(threading.local):
    """Each thread has its own, and may acquire it again while holding it."""

    def __init__(self, descriptor: int) -> None:
        self._holder = _Holder(descriptor)

    def acquire(self) -> bool:
        """Whether the file has been protected ever since this thread last acquired it."""
        holder = self._holder
        holder.lock.acquire()
        holder.depth += 1
        if time.monotonic() < holder.expiry or holder.depth > 1:
            return True
        try:
            holder.renew()
        except BaseException:
            self.release()
            raise
        return False

    def release(self, early: bool = False) -> bool:
        """Whether the file was protected. `early` ends the term."""
        holder = self._holder
        holder.depth -= 1
        if early:
            holder.expiry = 0.0
        was_held = time.monotonic() < holder.expiry or holder.give_up_if_idle()
        holder.lock.release()
        return was_held


class _Holder:
    """A lease belongs to an open file, so each holder opens the file anew."""

    def __init__(self, original: int) -> None:
        self._original, self._is_granted = original, sys.platform == "linux"
        self._close: weakref.finalize[..., _Holder] | None = None
        self.start_afresh()
        _holders.add(self)

    def start_afresh(self) -> None:
        if self._close:
            self._close()
        self.lock, self.depth, self.expiry = threading.RLock(), 0, 0.0
        self._descriptor, self._is_held = -1, False

    def renew(self) -> None:
        self._give_up()
        try:
            if self._is_granted:
                self._take()
        except OSError:  # Another user's file, a network's, or one that stays open for writing.
            self._is_granted = False
        if self._is_held:
            expiry = time.monotonic() + _TERM_SECONDS
            with suppress(RuntimeError):  # With no timer, it ends with the block.
                _thread.start_new_thread(self._expire, ())  # A `Timer` would wait for it to start.
                self.expiry = expiry

    def give_up_if_idle(self) -> bool:
        return self._is_held if self.depth else self._give_up()

    def _expire(self) -> None:
        time.sleep(_TERM_SECONDS)
        if self.lock.acquire(timeout=_PATIENCE_SECONDS):  # Else its thread will see the time.
            if time.monotonic() >= self.expiry:
                self._give_up()
            self.lock.release()

    def _take(self) -> None:
        if self._descriptor < 0:
            self._descriptor = os.open(f"/proc/self/fd/{self._original}", os.O_RDONLY)
            self._close = weakref.finalize(self, os.close, self._descriptor)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._is_held:
            try:
                # A waiting writer is announced by SIGIO, which kills. SIGURG is ignored.
                fcntl.fcntl(self._descriptor, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(self._descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                self._is_held = True
            except BlockingIOError:  # A writer has it open.
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _give_up(self) -> bool:
        """Whether it was held until now."""
        was_held, self._is_held = self._is_held, False
        try:
            if was_held:
                fcntl.fcntl(self._descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError:  # The system ended it, after a writer had waited for 45 seconds.
            return False
        return was_held


def _leave_to_parent() -> None:
    """A fork shares open files, and so their leases."""
    for holder in _holders:
        holder.start_afresh()


_holders: weakref.WeakSet[_Holder] = weakref.WeakSet()
if sys.platform == "linux":
    os.register_at_fork(after_in_child=_leave_to_parent)
