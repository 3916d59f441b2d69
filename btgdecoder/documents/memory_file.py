"""A translation memory's file: one SQLite database. docs/memory.md gives its tables."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from btgdecoder.errors import BtgError, InputError
from btgdecoder.storage.files import PathLike

VERSION = 2  # Version 1 has no machine_words. It gains them when it is added to.
_APPLICATION = int.from_bytes(b"btgm", "big")
_PATIENCE = 60  # Seconds to wait for another process.
_MOST_VARIANTS, _PAGE = 20, 5000
_UPGRADE = (
    "ALTER TABLE entries ADD machine_words TEXT NOT NULL DEFAULT ''",
    f"PRAGMA user_version = {VERSION}",
)
_SCHEMA = (
    """CREATE TABLE entries (
        number INTEGER PRIMARY KEY AUTOINCREMENT, added TEXT NOT NULL,
        source_language TEXT NOT NULL, target_language TEXT NOT NULL,
        source TEXT NOT NULL, target TEXT NOT NULL,
        source_key INTEGER NOT NULL, template_key INTEGER NOT NULL,
        source_words TEXT NOT NULL, target_words TEXT NOT NULL, cased_words TEXT NOT NULL,
        links BLOB NOT NULL)""",
    "CREATE INDEX by_source ON entries (source_key)",
    "CREATE INDEX by_template ON entries (template_key)",
    "CREATE TABLE state AS SELECT 0 AS forgotten",
    f"PRAGMA application_id = {_APPLICATION}",
    *_UPGRADE,
)
_IN_LANGUAGES = "source_language = ? AND target_language = ?"

Languages = tuple[str, str]
OF_CORPUS = "", ""  # A corpus belongs to its system, whatever a config may call the languages.


class MemoryEntry(NamedTuple):
    number: int  # Later entries have higher ones, and none is used twice.
    added: str  # In UTC, as in 2026-01-31T12:00:00Z.
    source_language: str
    target_language: str
    source: str
    target: str


class Lesson(NamedTuple):
    """An entry as the search learns from it. Words are joined by spaces."""

    source_words: str = ""
    target_words: str = ""
    cased_words: str = ""  # The target's.
    links: bytes = b""
    machine_words: str = ""  # The system's own translation, if that was compared.


class State(NamedTuple):
    forgotten: int  # How often entries have been.
    last: int  # The last entry's number,
    mark: int | None  # and its source's key, which tells another history from this one.


class NewEntry(NamedTuple):
    source: str
    target: str
    keys: tuple[int, int]  # Of the source, and of its template.
    lesson: Lesson = Lesson()


class NoSuchEntry(InputError):
    """A memory has no entry with that number."""


def is_memory_file(path: PathLike) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\0"
    return False


class MemoryFile:
    """For any thread or process. Without a path it lasts only as long as this object."""

    def __init__(self, path: PathLike | None, *, create: bool = False) -> None:
        self.path = None if path is None else Path(path).absolute()
        self._name = path
        self._by_process: dict[int, tuple[sqlite3.Connection, threading.Lock]] = {}
        if self.path and create and not self.path.exists():
            with self._explaining():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_RDONLY, 0o600))
        if self.path and not self.path.is_file():
            raise InputError("is no file; check the path, or make a memory with btg learn", path)
        self.inode = self.path.stat().st_ino if self.path else 0
        if create and not self._ask("SELECT 1 FROM sqlite_master"):
            self._create()
        ((application, version),) = self._ask(
            "SELECT * FROM pragma_application_id, pragma_user_version"
        )
        if application != _APPLICATION:
            raise self._not_a_memory()
        if version > VERSION:
            problem = f"has format version {version}, newer than {VERSION}"
            raise InputError(f"{problem}; upgrade btgdecoder", path)

    def add(self, entries: Iterable[NewEntry], languages: Languages, added: str = "") -> int:
        """All or none, and on the disk when this returns. Counts those that say something new."""
        latest = (
            f"SELECT source, target FROM entries WHERE source_key = ? AND {_IN_LANGUAGES} "
            "ORDER BY number DESC LIMIT 1"
        )
        insert, count = f"INSERT INTO entries VALUES (NULL{', ?' * 12})", 0
        with self._changing() as database:
            if database.execute("PRAGMA user_version").fetchone() == (1,):
                for statement in _UPGRADE:
                    database.execute(statement)
            for source, target, keys, lesson in entries:
                found = database.execute(latest, (keys[0], *languages)).fetchall()
                if found != [(source, target)]:
                    database.execute(insert, (added, *languages, source, target, *keys, *lesson))
                    count += 1
        return count

    def forget(self, numbers: Iterable[int]) -> None:
        """All or none, each with any earlier copies of its pair. Their text is overwritten."""
        pair = "source_key, source, target, source_language, target_language"
        find = f"SELECT {pair} FROM entries WHERE number = ?"
        delete = f"DELETE FROM entries WHERE number <= ? AND ({pair}) = (?, ?, ?, ?, ?)"
        with self._changing() as database:
            for number in sorted(set(numbers)):
                if not (
                    0 < number < 2**63 and (row := database.execute(find, [number]).fetchone())
                ):
                    problem = f"has no entry {number}; list them with btg memory"
                    raise NoSuchEntry(problem, self._name)
                database.execute(delete, (number, *row))
            database.execute("UPDATE state SET forgotten = forgotten + 1")

    def entries(self) -> Iterator[MemoryEntry]:
        """Oldest first. By pages, so that a slow reader holds up no writer."""
        page = (
            f"SELECT {', '.join(MemoryEntry._fields)} FROM entries WHERE number > ? LIMIT {_PAGE}"
        )
        rows = self._ask(page, 0)
        while rows:
            yield from map(MemoryEntry._make, rows)
            rows = self._ask(page, rows[-1][0])

    def languages(self) -> list[Languages]:
        return self._ask("SELECT DISTINCT source_language, target_language FROM entries")

    def with_keys(self, keys: tuple[int, int], languages: Languages) -> list[tuple[str, str]]:
        """Pairs whose source has the first key, and then those with the second; newest first."""
        newest = (
            f"SELECT * FROM (SELECT source, target FROM entries WHERE {{}} = ? AND {_IN_LANGUAGES} "
            f"ORDER BY number DESC LIMIT {_MOST_VARIANTS})"
        )
        both = f"{newest.format('source_key')} UNION ALL {newest.format('template_key')}"
        return self._ask(both, keys[0], *languages, keys[1], *languages)

    def state(self, until: int = 2**62) -> State:
        last = "SELECT number, source_key FROM entries WHERE number <= ? ORDER BY 1 DESC LIMIT 1"
        query = f"SELECT forgotten, ifnull(number, 0), source_key FROM state LEFT JOIN ({last})"
        return State(*self._ask(query, until)[0])

    def lessons(self, languages: Languages, after: int, last: int) -> list[Lesson]:
        """As plain tuples, which are quicker to make."""
        columns = ", ".join(Lesson._fields)
        if self._ask("PRAGMA user_version") == [(1,)]:
            columns = columns.replace("machine_words", "''")
        rows = f"SELECT {columns} FROM entries WHERE number > ? AND number <= ?"
        return self._ask(f"{rows} AND {_IN_LANGUAGES} ORDER BY number", after, last, *languages)

    def close(self) -> None:
        """It opens again when it is next used."""
        if self.path and (held := self._by_process.pop(os.getpid(), None)):
            with held[1]:
                held[0].close()

    def __del__(self) -> None:
        if held := self._by_process.get(os.getpid()):
            held[0].close()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.path is None:
            raise InputError("a memory with no file cannot be copied; give it a path")
        return _reopened, (self.path, self.inode)

    def _create(self) -> None:
        with self._writing() as database:
            # Another process may have come first.
            if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
                for statement in _SCHEMA:
                    database.execute(statement)
                with suppress(OSError):  # An empty file that was there may be open to all.
                    os.chmod(self.path or "", 0o600)

    def _ask(self, query: str, *values: Sequence[Any] | int) -> list[Any]:
        with self._explaining():
            database, lock = self._connection()
            with lock:
                return database.execute(query, values).fetchall()

    @contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        with self._writing() as database:
            first = "SELECT source_language, target_language FROM entries LIMIT 1"
            if database.execute(first).fetchone() == OF_CORPUS:
                problem = "is part of a trained system; keep corrections in another memory"
                raise InputError(problem, self._name)
            yield database

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._explaining():
            database, lock = self._connection()
            with lock, database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    def _connection(self) -> tuple[sqlite3.Connection, threading.Lock]:
        """One for each process, since a connection does not survive a fork."""
        if os.getpid() not in self._by_process:
            address = f"{self.path.as_uri()}?mode=rw" if self.path else "file::memory:"
            database = sqlite3.connect(
                address, _PATIENCE, isolation_level=None, check_same_thread=False, uri=True
            )
            # No write-ahead log: a copy of the one file must hold every entry.
            for setting in "synchronous = EXTRA", "secure_delete = ON", "trusted_schema = OFF":
                database.execute(f"PRAGMA {setting}")
            self._by_process.setdefault(os.getpid(), (database, threading.Lock()))
        return self._by_process[os.getpid()]

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            if isinstance(error, sqlite3.Error) and self.path and not os.path.exists(self.path):
                problem = "has been moved or removed, or is out of reach; open it again"
                raise BtgError(f"{self._name}: {problem}") from None
            remedy = "check its permissions and the free space, and that nothing else holds it"
            raise BtgError(f"{self._name}: cannot be used ({error}); {remedy}") from None
        except sqlite3.DatabaseError as error:
            if "not a database" in str(error):
                raise self._not_a_memory() from None
            raise InputError(f"is damaged ({error}); restore a copy", self._name) from None

    def _not_a_memory(self) -> InputError:
        remedy = "to make one of a TMX file or a table, use btg learn --corpus"
        return InputError(f"is not a translation memory of btg's; {remedy}", self._name)


def _reopened(path: Path, inode: int) -> MemoryFile:
    """Not checked here: `multiprocessing.Pool` would hang at an error while unpickling."""
    file = MemoryFile.__new__(MemoryFile)
    file.path, file._name, file._by_process, file.inode = path, path, {}, inode
    return file
