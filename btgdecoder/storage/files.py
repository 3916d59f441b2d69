"""Opening files, compressed or not, and writing them all or nothing."""

from __future__ import annotations

import io
import lzma
import os
import secrets
import shutil
import stat
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TextIO, cast

from isal import isal_zlib
from xopen import xopen

from btgdecoder.errors import BtgError, InputError

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

PathLike = str | os.PathLike[str]
PARTIAL = ".partial-"  # Begins the name of whatever a killed run may leave behind.

_DAMAGE: tuple[Any, ...] = EOFError, OSError, lzma.LZMAError, zlib.error, isal_zlib.error, ZstdError
_MAX_EXPANSION, _ALWAYS_ALLOWED_BYTES = 100, 32 << 20


def check_readable(path: PathLike) -> None:
    """Refuse a wrong path before any work. A pipe is not opened, since that would use it up."""
    if not is_device(path):
        with read_binary(path):
            pass


def is_device(path: PathLike) -> bool:
    """Whether it is a pipe, a terminal or the like."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


class ModelKind(NamedTuple):
    name: str
    key: str  # In a config.


_MODEL_KINDS = {
    b"btg phrase table\0": ModelKind("a compiled phrase table", "phrase_table"),
    b"mmap lm http": ModelKind("a binary language model", "language_model"),
    b"PK\3\4": ModelKind("a trained network or another zip archive", "reordering"),
}


def describe_model(path: PathLike) -> ModelKind | None:
    """Which of our binary files this is, if any, for telling a user who has mixed them up."""
    if not os.path.isfile(path):
        return None
    with read_binary(path) as stream:
        start = stream.read(32)
    return next((kind for magic, kind in _MODEL_KINDS.items() if start.startswith(magic)), None)


def check_expansion(path: PathLike, size: int) -> None:
    """Refuse a model of `size` bytes or more, if no real one would compress into this file."""
    most = max(_MAX_EXPANSION * os.path.getsize(path), _ALWAYS_ALLOWED_BYTES)
    if size > most and not is_device(path):
        problem = f"expands to over {_MAX_EXPANSION} times its size, which no model does"
        raise InputError(f"{problem}; check that it is the right file", path)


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
def atomic_path(
    path: PathLike, copy_of: Sequence[PathLike] = (), follow_link: bool = True
) -> Iterator[Path]:
    """A scratch name for a file or folder, which takes the place of `path` on success.

    The file is never open to more people than the one that it replaces, or any of `copy_of`.
    """
    final = Path(os.path.realpath(path) if follow_link else os.path.abspath(path))
    scratch = final.with_name(f"{PARTIAL}{secrets.token_hex(4)}-{final.name}")
    is_durable = not any(part.startswith(PARTIAL) for part in final.parts)
    try:
        with _naming_failures(path):
            final.parent.mkdir(parents=True, exist_ok=True)
            originals = [os.stat(file) for file in (final, *copy_of) if os.path.isfile(file)]
            if originals:
                scratch.touch(0o600)
            yield scratch
            if is_durable:
                _sync(scratch, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
            if originals:
                _inherit_access(scratch, originals, keep_owner=final.exists())
            os.replace(scratch, final)
            if is_durable:
                with suppress(OSError):  # Not every system can sync a folder.
                    _sync(final.parent, os.O_RDONLY)
    finally:
        if os.path.isdir(scratch):
            shutil.rmtree(scratch, ignore_errors=True)
        elif os.path.exists(scratch):
            scratch.unlink()


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _inherit_access(path: Path, originals: Sequence[os.stat_result], keep_owner: bool) -> None:
    with suppress(OSError, AttributeError):  # Only root may give a file away.
        os.chown(path, -1, originals[0].st_gid)
        os.chown(path, originals[0].st_uid if keep_owner else -1, -1)
    mode, group = 0o777, path.stat().st_gid
    for original in originals:
        mode &= stat.S_IMODE(original.st_mode)
        if original.st_gid != group:  # To the original, our group are strangers.
            mode &= ~0o070 | (original.st_mode & 0o007) << 3
    with suppress(OSError):  # Some file systems have no modes.
        path.chmod(mode)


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
def write_binary(path: PathLike, copy_of: Sequence[PathLike] = ()) -> Iterator[BinaryIO]:
    """Write a file atomically, compressed if its name ends in .gz, .bz2, .xz or .zst."""
    is_stream = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    if is_stream or is_device(path):
        # A pipe, /dev/null, or the log that /dev/stderr leads to, must not be replaced.
        with _naming_failures(path), open(path, "ab") as device:
            yield device
        return
    with atomic_path(path, copy_of) as scratch, xopen(scratch, "wb", threads=0) as stream:
        yield cast(BinaryIO, stream)


@contextmanager
def write_text(path: PathLike, copy_of: Sequence[PathLike] = ()) -> Iterator[TextIO]:
    """`write_binary` for UTF-8 text with \\n line ends."""
    with write_binary(path, copy_of) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="\n")
        yield text
        text.detach()


def listed(paths: PathLike | Sequence[PathLike] | None) -> list[PathLike]:
    """An argument that takes several paths also takes one, or None."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())
