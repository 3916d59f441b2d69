"""Mapping a model's file safely: it may have rotted, and it may be overwritten while in use.

What we write ends with a *seal*, which holds a checksum of the rest. Kernels check no bounds, so a
file with no seal must pass its format's structural checks instead. Both read the whole file, and
are done once for each of its states.
"""

from __future__ import annotations

import mmap
import os
import struct
import time
import weakref
from collections.abc import Callable
from pathlib import Path

import numpy as np
from isal import isal_zlib

from btgdecoder.errors import Changed, InputError
from btgdecoder.storage.cache import cache_folder, remembered
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.leases import Lease
from btgdecoder.storage.mapped import map_model, release_pages

SEAL = struct.Struct("<12sII")  # The magic, the seal's version, and the CRC-32 of all before it.
_MAGIC, _VERSION = b"btg checksum", 1
_BLOCK_BYTES = 16 << 20  # A file of one block is read through sooner than it is looked up.
_CLOCK_TICK_NS = 2 * 10**9  # A file may change again this soon, and keep its dates.


def seal(path: PathLike) -> None:
    with open(path, "r+b") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            crc = _crc(data, len(data))
        file.seek(0, os.SEEK_END)
        file.write(SEAL.pack(_MAGIC, _VERSION, crc))


def checksum(path: PathLike) -> str:
    """Of any file's contents."""
    return MappedFile(path).checksum


class MappedFile:
    """Inside `with file:`, `data` is what it was when the file was opened, or `Changed` is raised.

    Where the system grants a lease, a program that would write to the file waits until the block
    ends. Elsewhere the change is found then, before any result of the block is used.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        try:
            self._descriptor = os.open(path, os.O_RDONLY)
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror}); check the path", path) from None
        weakref.finalize(self, os.close, self._descriptor)
        self._lease = Lease(self._descriptor)
        self._lease.acquire()
        try:
            self._state = self._read_state()
            size = self._state[1]
            self.data = map_model(self._descriptor) if size else b""
            ending = self.data[-SEAL.size :]
            self._seal = SEAL.unpack(ending) if size > SEAL.size and ending[:12] == _MAGIC else None
            self.size = size - SEAL.size * self.is_sealed
            self.checksum = self._once("checksum", self._read_checksum)
        finally:
            self._lease.release(early=True)

    @property
    def is_sealed(self) -> bool:
        return self._seal is not None

    def verify(self, is_sound: Callable[[], bool] = lambda: False) -> None:
        """Refuse the file unless its seal is right or, having none, it `is_sound`."""
        if self._seal is None:
            if self._once("structure", lambda: str(bool(is_sound()))) != "True":
                raise self.damaged()
        elif self._seal[1:] != (_VERSION, int(self.checksum, 16)):
            raise self.damaged()

    def damaged(self) -> InputError:
        is_ours = self.path.parent == cache_folder()
        remedy = "run btg cache --clear" if is_ours else "copy it again, or make it again"
        return InputError(f"is damaged or cut short; {remedy}", self.path)

    def __enter__(self) -> MappedFile:
        if not self._lease.acquire():
            try:
                self._require_same()
            except BaseException:
                self._lease.release(early=True)
                raise
        return self

    def __exit__(self, *failure: object) -> None:
        if not self._lease.release():
            self._require_same()

    def _require_same(self) -> None:
        """New dates are not enough: `touch`, `chmod` and renaming another file over it set them."""
        state = self._read_state()
        if state != self._state:
            if state[1] != self._state[1] or self._read_checksum() != self.checksum:
                raise Changed(
                    "was overwritten while in use; start again. To replace a model safely, "
                    "copy the new one beside it and rename that",
                    self.path,
                )
            self._state = state

    def _read_state(self) -> tuple[int, int, int, int]:
        status = os.fstat(self._descriptor)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _read_checksum(self) -> str:
        return f"{_crc(self.data, self.size):08x}"

    def _once(self, kind: str, read_through: Callable[[], str]) -> str:
        if self.size <= _BLOCK_BYTES or abs(time.time_ns() - self._state[3]) < _CLOCK_TICK_NS:
            return read_through()
        return remembered(kind, self.path, repr(self._state), read_through)


def _crc(data: mmap.mmap | bytes, size: int) -> int:
    crc, array = 0, np.frombuffer(data, np.uint8, size)
    for start in range(0, size, _BLOCK_BYTES):
        crc = isal_zlib.crc32(array[start : start + _BLOCK_BYTES].data, crc)
        release_pages(array)
    return crc
