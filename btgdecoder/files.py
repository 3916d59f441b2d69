"""Opening files, compressed or not, and writing them all or nothing."""

from __future__ import annotations

import io
import lzma
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from isal import isal_zlib
from xopen import xopen

from btgdecoder.errors import BtgError, InputError

PathLike = str | os.PathLike[str]
_DAMAGE: tuple[Any, ...] = EOFError, OSError, lzma.LZMAError, zlib.error, isal_zlib.error


@contextmanager
def read_binary(path: PathLike) -> Iterator[BinaryIO]:
    """The bytes of a file, decompressed. What goes wrong in reading becomes an InputError."""
    try:
        raw = open(path, "rb")  # noqa: SIM115 (closed below)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}); check the path", path) from None
    with raw:
        try:
            with xopen(raw, "rb", threads=0) as stream:
                yield stream
        except _DAMAGE as error:
            if getattr(error, "errno", None) is not None:
                raise  # The system's error, perhaps about another file: not damage to this one.
            raise InputError(f"is damaged or cut short ({error}); copy it again", path) from None


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A scratch name for a file or folder, which takes the place of `path` on success."""
    final = Path(os.path.realpath(path))
    scratch = final.with_name(f".partial-{secrets.token_hex(4)}-{final.name}")
    try:
        with _naming_failures(path):
            final.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            os.replace(scratch, final)
    finally:
        if os.path.isdir(scratch):
            shutil.rmtree(scratch, ignore_errors=True)
        elif os.path.exists(scratch):
            scratch.unlink()


@contextmanager
def _naming_failures(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BtgError(
            f"{path}: cannot be written ({error.strerror or error}); "
            "check the path, its permissions and the free space"
        ) from None


@contextmanager
def write_binary(path: PathLike) -> Iterator[BinaryIO]:
    """Write a file atomically, compressed if its name ends in .gz, .bz2, .xz or .zst."""
    is_stream = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    if is_stream or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)):
        # A pipe, /dev/null, or the log that /dev/stderr leads to, must not be replaced.
        with _naming_failures(path), open(path, "ab") as device:
            yield device
        return
    with atomic_path(path) as scratch, xopen(scratch, "wb", threads=0) as stream:
        yield cast(BinaryIO, stream)


@contextmanager
def write_text(path: PathLike) -> Iterator[TextIO]:
    """`write_binary` for UTF-8 text with \\n line ends."""
    with write_binary(path) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="\n")
        yield text
        text.detach()
