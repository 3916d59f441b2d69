"""Compiled copies of models, kept between runs and rebuilt when their source changes.

An entry is named `KIND-PLACE-STATE.btg`: PLACE is a hash of the source's path, and STATE of what
the source was when compiled. Beside it, `KIND-PLACE.source` holds that path, for listing. An entry
that is made from several files is keyed by them all. `KIND-PLACE.checked` remembers the last state
in which a large file was read through, and what was found.
"""

from __future__ import annotations

import atexit
import functools
import hashlib
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from btgdecoder.errors import BtgError, InputError
from btgdecoder.progress import log
from btgdecoder.storage.files import PathLike, atomic_path, write_text

_SAMPLE_BYTES = 1 << 18
_OURS = re.compile(
    r"(?P<partial>\.partial-\w{8}-)*(?P<slot>(?P<kind>[\w-]+?)-[0-9a-f]{16})"
    r"(?:(?P<state>-[0-9a-f]{24})\.btg(?:\.[\w-]+)*|\.source|\.checked)"
)


class Entry(NamedTuple):
    kind: str
    source: str
    size: int


def cache_folder() -> Path:
    return Path(os.environ.get("BTG_CACHE") or platformdirs.user_cache_dir("btgdecoder", False))


def cached(
    source: PathLike,
    kind: str,
    version: int,
    build: Callable[[Path], None],
    other_sources: Sequence[PathLike] = (),
    part: str = "",
) -> Path:
    """The compiled form of `source`. If there is none, `build` writes it at the path given.

    A source may have several `part`s, which are all removed when it changes.
    Processes that compile at once each write a file of their own, and the last one's stays.
    """
    sources = [source, *other_sources]
    place = os.fsencode(" with ".join(os.path.realpath(path) for path in sources))
    slot = _slot(kind, place)
    states = [_state(path, version) for path in sources]
    joint_state = hashlib.sha256("".join(states).encode()).hexdigest()[:24]
    folder = cache_folder()
    current = f"{slot}-{joint_state if other_sources else states[0]}.btg"
    name = f"{current}.{part}" if part else current
    if not os.path.isfile(folder / name) and not _is_writable(folder):
        folder = _stand_in_for(folder)
    if not os.path.isfile(folder / name):
        for outdated in folder.glob(f"{slot}-*.btg*"):
            if not outdated.name.startswith(current):
                _remove(outdated)
        with atomic_path(folder / name, copy_of=sources) as scratch:
            build(scratch)
            for path, before in zip(sources, states, strict=True):
                if _state(path, version) != before:
                    raise InputError("changed while it was being read; try again", path)
            with atomic_path(folder / f"{slot}.source", copy_of=sources) as label:
                label.write_bytes(place)
    return folder / name


def _remove(entry: Path) -> None:
    """With all that was compiled from it in turn, as from a pack's files."""
    place = os.fsencode(os.path.realpath(entry))
    for label, name in _our_files():
        with suppress(OSError):  # It may be another user's, or gone already.
            if label.name == f"{name['slot']}.source" and place in label.read_bytes():
                for file in label.parent.glob(f"{name['slot']}*"):
                    file.unlink()
    with suppress(OSError):
        entry.unlink()


def remembered(kind: str, path: PathLike, state: str, read_through: Callable[[], str]) -> str:
    """What `read_through` finds in a file, worked out once for each of its states."""
    record = cache_folder() / f"{_slot(kind, os.fsencode(os.path.realpath(path)))}.checked"
    with suppress(OSError, ValueError):
        seen, found = record.read_text("utf-8").splitlines()
        if seen == state:
            return found
    found = read_through()
    if _is_writable(record.parent):
        with suppress(BtgError), write_text(record) as file:
            file.write(f"{state}\n{found}\n")
    return found


def _slot(kind: str, place: bytes) -> str:
    return f"{kind}-{hashlib.sha256(place).hexdigest()[:16]}"


def list_entries() -> list[Entry]:
    entries = []
    for path, name in _our_files():
        if name["state"] and not name["partial"]:
            label = path.with_name(f"{name['slot']}.source")
            source = label.read_text("utf-8", "replace") if label.exists() else "unknown"
            entries.append(Entry(name["kind"], source, path.stat().st_size))
    return sorted(entries)


def clear_entries() -> int:
    """Remove the entries and what killed runs left behind, and return the bytes freed."""
    freed = 0
    for path, _ in _our_files():
        with suppress(FileNotFoundError):
            if path.is_dir():  # Where a compiler was spilling.
                freed += sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
                shutil.rmtree(path)
            else:
                freed += path.stat().st_size
                path.unlink()
    return freed


def _our_files() -> list[tuple[Path, re.Match[str]]]:
    """BTG_CACHE may name a folder that holds other things too."""
    paths = cache_folder().glob("*")
    return [(path, name) for path in paths if (name := _OURS.fullmatch(path.name))]


def _state(source: PathLike, version: int) -> str:
    """A hash of a small file's mode and bytes, or of a large one's ends and its inode's record.

    The record includes the time of the last change, which no program can set back.
    """
    try:
        status = os.stat(source)
        if not stat.S_ISREG(status.st_mode):
            raise InputError("is a folder or a pipe; name the model's file", source)
        with open(source, "rb") as file:
            digest = hashlib.sha256(
                b"%d %d " % (version, status.st_mode) + file.read(2 * _SAMPLE_BYTES)
            )
            if status.st_size > 2 * _SAMPLE_BYTES:
                file.seek(-_SAMPLE_BYTES, os.SEEK_END)
                record = status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
                digest.update(file.read() + repr(record).encode())
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}); check the path", source) from None
    return digest.hexdigest()[:24]


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@functools.cache
def _stand_in_for(folder: Path) -> Path:
    """A folder that lasts as long as this process."""
    log.warning("%s is not writable; set BTG_CACHE to keep compiled models between runs.", folder)
    temporary = tempfile.mkdtemp(prefix="btgdecoder-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return Path(temporary)
