"""Where results lie. Each file is written whole, so one that exists is finished."""

from __future__ import annotations

import functools
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from btgdecoder.errors import InputError
from btgdecoder.pipeline.folder import file_sha256
from btgdecoder.storage.files import write_text
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.text.source import Source
from tools.experiments.rows import NEURAL, Classifier, Row

DEV = "dev"
VERSION = 1


@dataclass(frozen=True)
class TestSet:
    name: str
    sources: list[Source]
    references: list[list[str]]  # For each sentence.

    @functools.cached_property
    def digest(self) -> str:
        texts = [[source.words for source in self.sources], self.references]
        return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


@dataclass(frozen=True)
class Folder:
    path: Path

    def classifier(self, classifier: Classifier) -> Path:
        return self.path / "classifiers" / f"{classifier.name}.npz"

    def accuracy(self, classifier: Classifier) -> Path:
        return self.path / "classifiers" / f"{classifier.name}.accuracy.json"

    def table(self, kind: str) -> Path:
        return self.path / "tables" / f"{kind}.gz"

    def system(self, row: Row) -> Path:
        return self.path / "systems" / row.name

    def config(self, row: Row, seed: int) -> Path:
        return self.system(row) / f"seed-{seed}.yaml"

    def output(self, row: Row, seed: int, test: TestSet) -> Path:
        return self.system(row) / f"seed-{seed}.{test.name}.out"

    def limits(self, row: Row) -> Path:
        return self.system(row) / "limits.json"

    def distortion(self, row: Row) -> Path:
        return self.system(row) / "distortion.json"

    def times(self, row: Row, test: TestSet) -> Path:
        return self.system(row) / f"times.{test.name}.json"

    def seeds(self, row: Row, test: TestSet) -> list[int]:
        """The seeds with which a system has translated a set."""
        outputs = self.system(row).glob(f"seed-*.{test.name}.out")
        return sorted(int(path.name.split(".")[0].removeprefix("seed-")) for path in outputs)

    def neural_scores(self) -> list[str]:
        path = self.classifier(NEURAL.classifiers[0])
        return list(ModelFile.load(path).scores) if path.exists() else []

    def require_same(self, row: Row, inputs: dict[str, Any]) -> None:
        """Record what a system's results are made from; refuse to mix in those of other inputs."""
        recorded = self.check(row, inputs)
        write_record(self.system(row) / "inputs.json", recorded | inputs)

    def check(self, row: Row, inputs: dict[str, Any]) -> dict[str, Any]:
        recorded = read_record(self.system(row) / "inputs.json")
        changed = [key for key, value in inputs.items() if recorded.get(key, value) != value]
        if changed:
            problem = f"was made with another {', '.join(changed)}; delete it or use another folder"
            raise InputError(problem, self.system(row))
        return recorded


def read_record(path: Path) -> dict[str, Any]:
    record = json.loads(path.read_bytes()) if path.exists() else {}
    if record.pop("version", VERSION) > VERSION:
        raise InputError("was written by a newer version of this tool; use that one", path)
    return record


def write_record(path: Path, record: dict[str, Any]) -> None:
    with write_text(path) as file:
        json.dump({"version": VERSION} | record, file, indent=1)


file_digest = functools.cache(file_sha256)  # Every system asks for the same large files.
