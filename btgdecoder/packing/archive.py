"""A pack's file: a zip archive of plain files and of arrays, whose comment is a seal.

Numbers shrink in two steps. Reals are rounded to whole multiples of a step. Then an array is split
into planes, one for each byte of its items, since deflate codes like bytes best.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike, check_expansion, check_readable
from btgdecoder.storage.integrity import SEAL, MappedFile, seal

VERSION = 1
CONFIG = "config.yaml"

_FIRST = "btgdecoder-pack"  # This member holds the version, and its name is the file's magic.
_FIRST_NAME_AT = 30
_INDEX = "index.json"
_NAME = re.compile(r"[a-z-]{1,20}-\d{1,5}(\.\w{1,10}){0,2}", re.ASCII)
_EXACT_ITEMS = 1 << 16  # Rounding an array no larger than this would save nothing worth having.
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RuntimeError


class PackedFile(NamedTuple):
    """One of the files that a pack's config names."""

    form: str  # How it is stored.
    description: str


def is_pack(path: PathLike) -> bool:
    if os.path.isfile(path):  # Looking into a pipe would use it up.
        with suppress(OSError), open(path, "rb") as file:
            start = file.read(_FIRST_NAME_AT + len(_FIRST))
            return start.startswith(b"PK\3\4") and start.endswith(_FIRST.encode())
    return False


def rounded(array: np.ndarray, step: float) -> np.ndarray:
    """As it will come out of a pack."""
    if not _rounds(array, step):
        return array
    return _from_steps(_in_steps(array, step), step, array.dtype)


def _rounds(array: np.ndarray, step: float) -> bool:
    """Not if it is small, or has a value, such as infinity, that no number of steps reaches."""
    return step > 0 and array.size > _EXACT_ITEMS and float(np.abs(array).max()) < step * 2**30


def _in_steps(array: np.ndarray, step: float) -> np.ndarray:
    return np.rint(np.divide(array, step, dtype=np.float32)).astype(np.int32)


def _from_steps(steps: np.ndarray, step: float, kind: np.dtype) -> np.ndarray:
    return np.multiply(steps, step, dtype=np.float32).astype(kind, copy=False)


class PackWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.files: dict[str, PackedFile] = {}
        self.arrays: dict[str, dict[str, Any]] = {}

    def open(self, name: str) -> IO[bytes]:
        member = zipfile.ZipInfo(name)  # With no date, so that one system always gives one pack.
        member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
        return self._archive.open(member, "w", force_zip64=True)

    def put_file(self, name: str, path: PathLike) -> None:
        with open(path, "rb") as file, self.open(name) as member:
            shutil.copyfileobj(file, member)

    def put_array(self, name: str, array: np.ndarray, step: float = 0.0) -> None:
        """With a `step`, a large array is rounded to multiples of it."""
        step = step if _rounds(array, step) else 0.0
        self.arrays[name] = {"type": array.dtype.str, "shape": array.shape, "step": step}
        if step:
            steps = _in_steps(array, step)
            array = ((steps << 1) ^ (steps >> 31)).astype("<u4")  # 0, -1, 1, -2 become 0, 1, 2, 3.
        with self.open(name) as member:
            for plane in array.ravel().view(np.uint8).reshape(-1, array.itemsize).T:
                member.write(plane.tobytes())


@contextmanager
def writing_pack(path: Path, summary: str) -> Iterator[PackWriter]:
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_FIRST), f"{VERSION}\n")
        pack = PackWriter(archive)
        yield pack
        index = {"summary": summary, "files": pack.files, "arrays": pack.arrays}
        with pack.open(_INDEX) as member:
            member.write(json.dumps(index).encode())
        archive.comment = bytes(SEAL.size)
    os.truncate(path, path.stat().st_size - SEAL.size)
    seal(path)


class Pack:
    def __init__(self, archive: zipfile.ZipFile, checksum: str) -> None:
        self._archive, self.checksum = archive, checksum
        index = json.loads(self.read(_INDEX))
        self.summary = str(index["summary"])
        self.files = {name: PackedFile(*index["files"][name]) for name in index["files"]}
        self.arrays: dict[str, dict[str, Any]] = dict(index["arrays"])
        if not all(map(_NAME.fullmatch, self.files)):  # They become names in the cache.
            raise ValueError("a file's name is not one of ours")

    def read(self, name: str) -> bytes:
        with self._archive.open(name) as member:  # No more than it claims, whatever it holds.
            return member.read(self._archive.getinfo(name).file_size)

    def copy_file(self, name: str, output: Path) -> None:
        with self._archive.open(name) as member, open(output, "wb") as file:
            shutil.copyfileobj(member, file)

    def array(self, name: str) -> np.ndarray:
        kind, shape, step = (self.arrays[name][key] for key in ("type", "shape", "step"))
        stored = np.dtype("<u4" if step else kind)
        planes = np.frombuffer(self.read(name), np.uint8).reshape(stored.itemsize, -1)
        array = np.stack(list(planes), axis=1).view(stored).reshape(shape)
        if step:
            return _from_steps((array >> 1).view("<i4") ^ -(array & 1).view("<i4"), step, kind)
        return array

    def size_of(self, name: str) -> int:
        """The bytes that one of `files` takes in the pack."""
        members = self._archive.infolist()
        return sum(each.compress_size for each in members if each.filename.split("/")[0] == name)


@contextmanager
def open_pack(path: PathLike) -> Iterator[Pack]:
    """Whatever in it proves unreadable during the block becomes an InputError."""
    check_readable(path)
    if not is_pack(path):
        raise InputError("is not a pack; make one with btg pack -c CONFIG -o FILE", path)
    file = MappedFile(path)
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if min(member.header_offset for member in members):
                raise ValueError("its directory is misplaced")
            with archive.open(_FIRST) as first:
                version = int(first.read(20))
            if version > VERSION:
                problem = f"has format version {version}, newer than {VERSION}"
                raise InputError(f"{problem}; upgrade btgdecoder", path)
            file.verify()
            check_expansion(path, sum(member.file_size for member in members))
            yield Pack(archive, file.checksum)
    except _DAMAGE:
        raise file.damaged() from None
