"""Who may use the server, and the memory of each."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from starlette.exceptions import HTTPException

from btgdecoder.errors import InputError
from btgdecoder.memory.translation_memory import TranslationMemory
from btgdecoder.progress import log
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.lines import read_lines

_ENTRY = re.compile(r"([!-~]+)(?:\s+([a-z0-9_-]{1,40}))?")
_SAFE_LENGTH = 16


class Users:
    """Without a file of keys, everyone is one user."""

    def __init__(self, key_file: PathLike | None, tm: PathLike | None) -> None:
        self.need_keys, self.are_saved = key_file is not None, tm is not None
        names = {"": ""} if key_file is None else _read_keys(key_file)
        self._memories = {
            digest: TranslationMemory(None if tm is None else _named(Path(tm), name))
            for digest, name in names.items()
        }

    def memory_of(self, key: str) -> TranslationMemory:
        # By digest, so that the time of a look-up says nothing of any key.
        memory = self._memories.get(_digest(key) if self.need_keys else "")
        if memory is None:
            problem = "the API key is wrong" if key else "an API key is needed"
            raise HTTPException(403, f"{problem}; ask whoever runs this server for one")
        return memory


def _read_keys(path: PathLike) -> dict[str, str]:
    """Each key's digest, with the name of its memory."""
    names: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if not line or line.startswith("#"):
            continue
        if not (entry := _ENTRY.fullmatch(line)):
            remedy = "write one in ASCII, and then any name in small letters, digits, _ and -"
            raise InputError(f"is not a key; {remedy}", path, number)
        digest = _digest(entry[1])
        name = entry[2] or digest[:16]
        if digest in names or name in names.values():
            raise InputError("repeats a key or a name; give each user their own", path, number)
        if len(entry[1]) < _SAFE_LENGTH:
            log.warning(
                f"{path}:{number}: this key could be guessed; use {_SAFE_LENGTH} characters."
            )
        names[digest] = name
    if not names:
        raise InputError("has no key; write one on each line", path)
    return names


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _named(path: Path, name: str) -> Path:
    return path.parent / f"{path.stem}.{name}{path.suffix}" if name else path
