"""The folder that `btg train` fills, and its record of which stages are done."""

from __future__ import annotations

import glob
import hashlib
import json
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import portalocker

from btgdecoder.errors import BtgError, InputError
from btgdecoder.progress import log
from btgdecoder.storage.files import PARTIAL, PathLike, write_text

MANIFEST = "btg-train.json"
FORMAT = "btgdecoder training folder"
VERSION = 1
_LOCK = ".lock"


@dataclass(frozen=True)
class Stage:
    """Work whose outputs follow from the contents of its inputs and from its settings.

    `make` writes each output atomically. What it returns, which must be JSON, is kept.
    """

    name: str
    make: Callable[[], Any]
    inputs: Sequence[PathLike]
    outputs: Sequence[Path]
    settings: Mapping[str, Any] = field(default_factory=dict)
    editable: bool = False  # Whether an output that differs from the record is the user's work.


@contextmanager
def open_folder(path: Path, stages: Sequence[Stage]) -> Iterator[TrainingFolder]:
    """Take a folder for this process alone. The system frees the lock however the process ends."""
    _protect_other_files(path, stages)
    path.mkdir(parents=True, exist_ok=True)
    with open(path / _LOCK, "a") as lock:
        try:
            portalocker.lock(lock, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.AlreadyLocked:
            raise BtgError(f"{path}: another btg train is using it; wait, or change -o") from None
        except portalocker.LockException:
            log.warning(f"{path} cannot be locked here; start no other btg train on it.")
        for output in [path / MANIFEST, *(file for stage in stages for file in stage.outputs)]:
            for partial in output.parent.glob(f"{PARTIAL}*-{glob.escape(output.name)}"):
                shutil.rmtree(partial) if partial.is_dir() else partial.unlink()
        yield TrainingFolder(path)


class TrainingFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._digests: dict[Path, str | None] = {}
        self._records = self._read_manifest()
        if not self._records:
            self.save()

    def run(self, stage: Stage) -> Any:
        """Make a stage's outputs unless they are up to date, and return its result."""
        if self.is_done(stage):
            log.info(f"[{stage.name}] up to date")
            return self._records[stage.name]["result"]
        log.info(f"[{stage.name}] started")
        started, key = time.monotonic(), self._key(stage)
        if stage.name in self._records:  # A kill must not leave new outputs under the old key.
            self._records[stage.name]["key"] = None
            self.save()
        for link in filter(Path.is_symlink, stage.outputs):
            link.unlink()  # What it leads to is not ours to write over.
        result = stage.make()
        for output in stage.outputs:
            self._digests.pop(output, None)
        self._records[stage.name] = {
            "key": key,
            "settings": stage.settings,
            "outputs": self._describe(stage.outputs),
            "result": result,
        }
        self.save()
        log.info(f"[{stage.name}] done in {time.monotonic() - started:,.0f} s")
        return result

    def is_done(self, stage: Stage) -> bool:
        record = self._records.get(stage.name)
        if record is None or record["key"] != self._key(stage):
            return False
        outputs = self._describe(stage.outputs)
        return all(outputs.values()) if stage.editable else outputs == record["outputs"]

    def _key(self, stage: Stage) -> str:
        """Paths and dates play no part, so the folder and the corpus may move."""
        facts = [stage.settings, [self.digest(Path(path)) for path in stage.inputs]]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()

    def _describe(self, outputs: Sequence[Path]) -> dict[str, str | None]:
        return {path.relative_to(self.path).as_posix(): self.digest(path) for path in outputs}

    def digest(self, path: Path) -> str | None:
        if path not in self._digests:
            self._digests[path] = file_sha256(path) if path.is_file() else None
        return self._digests[path]

    def recorded_outputs(self, stages: Iterable[str] | None = None) -> dict[str, str | None]:
        """The hash of each file that these stages wrote, or else all stages."""
        records = [self._records[name] for name in stages or self._records]
        return {name: digest for record in records for name, digest in record["outputs"].items()}

    def has_record_of(self, other: TrainingFolder, stage: Stage) -> bool:
        return self._records.get(stage.name) == other._records[stage.name]

    def adopt(self, other: TrainingFolder, stage: Stage) -> None:
        """Take over the record of a stage whose outputs have been copied from `other`."""
        self._records[stage.name] = other._records[stage.name]
        for output in stage.outputs:
            self._digests[output] = other.digest(other.path / output.relative_to(self.path))

    def mark_outdated(self, output: Path) -> None:
        """We have rewritten it, but not as its stage would."""
        self._digests.pop(output, None)
        for record in self._records.values():
            if output.name in record["outputs"]:
                record["key"], record["outputs"][output.name] = None, self.digest(output)
        self.save()

    def _read_manifest(self) -> dict[str, dict[str, Any]]:
        path = self.path / MANIFEST
        if not path.exists():
            return {}
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["version"] > VERSION:
                problem = f"has format version {manifest['version']}, newer than {VERSION}"
                raise InputError(f"{problem}; upgrade btgdecoder", path)
            return {
                name: {key: record[key] for key in ("key", "settings", "outputs", "result")}
                for name, record in manifest["stages"].items()
            }
        except (ValueError, LookupError, TypeError, AttributeError):
            log.warning(f"{path} is damaged, so every stage will run again.")
            return {}

    def save(self) -> None:
        with write_text(self.path / MANIFEST) as file:
            manifest = {"format": FORMAT, "version": VERSION, "stages": self._records}
            file.write(json.dumps(manifest, indent=2) + "\n")


def file_sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _protect_other_files(folder: Path, stages: Sequence[Stage]) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError("is a file; name a folder for the systems", folder)
    for output in (path for stage in stages for path in stage.outputs):
        if output.exists() and not (folder / MANIFEST).exists():
            problem = "would be overwritten, and btg train did not make it; choose another folder"
            raise InputError(problem, output)
