"""Training the classifiers and reordering tables that the folder lacks, and their accuracy."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from btgdecoder.neural.supervision.word_vectors import read_word_vectors
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.phrases.training import train_phrase_table
from btgdecoder.progress import log
from btgdecoder.reordering.dataset import make_dataset
from btgdecoder.reordering.orientation.evaluation import GAPS, accuracy_by_gap
from btgdecoder.reordering.training import predict, train_reordering
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.system.config import ReorderingSettings
from btgdecoder.text.corpus import AlignedCorpus, read_aligned
from tools.experiments.folder import Folder, file_digest, read_record, write_record
from tools.experiments.rows import Classifier, Row
from tools.experiments.scoring import accuracy_by_length


@dataclass
class Models:
    folder: Folder
    phrase_table: Path
    corpus_files: tuple[Path, Path, Path]
    vector_files: dict[str, Path]  # By the name of train_reordering's argument.
    encoding: str
    threads: int

    @functools.cached_property
    def corpus(self) -> AlignedCorpus:
        return read_aligned(*self.corpus_files, self.encoding)

    @functools.cached_property
    def held_out(self) -> np.ndarray:
        return make_dataset(self.corpus).held_out

    def of(self, row: Row) -> tuple[ReorderingSettings, ...]:
        """A row's reordering models, in the order of their scores."""
        models = [ReorderingSettings("distance")] * row.stack
        if row.table:
            self.extract([row])
            path = self.folder.table(row.table)
            models.append(ReorderingSettings("lexicalized", path, type=row.table))
        models += [ReorderingSettings(one.model, self.train(one)) for one in row.classifiers]
        return (*models, *[ReorderingSettings("flat")] * row.flat)

    def can_make(self, row: Row) -> bool:
        pretrained = [self.folder.classifier(one) for one in row.classifiers if one.pretrained]
        return bool(self.vector_files) or all(path.exists() for path in pretrained)

    def train(self, classifier: Classifier) -> Path:
        path = self.folder.classifier(classifier)
        if not path.exists():
            log.info(f"== training {classifier.name}")
            files = self.vector_files if classifier.pretrained else {}
            train_reordering(
                self.corpus,
                path,
                model=classifier.model,
                architecture=classifier.architecture,
                max_examples=classifier.max_examples,
                orientations=classifier.orientations,
                threads=self.threads,
                **{side: read_word_vectors(file, self.encoding) for side, file in files.items()},
            )
        return path

    def extract(self, rows: Sequence[Row]) -> None:
        """Make the missing reordering tables in one pass, for phrases as long as the table has."""
        tables = {row.table: self.folder.table(row.table) for row in rows if row.table}
        if missing := [(kind, path) for kind, path in tables.items() if not path.exists()]:
            log.info(f"== extracting {', '.join(kind for kind, _ in missing)}")
            table = PhraseTable.load(self.phrase_table)
            longest = max(table.max_source_length, int(np.diff(table.arrays.target_starts).max()))
            with tempfile.TemporaryDirectory(prefix=".extract.", dir=self.folder.path) as scratch:
                train_phrase_table(
                    self.corpus,
                    Path(scratch, "unused.gz"),
                    max_length=longest,
                    reordering_tables=missing,
                    threads=self.threads,
                )

    def measure_by_length(self, classifier: Classifier) -> None:
        def count(model: ModelFile) -> dict[str, Any]:
            return accuracy_by_length(predict(model, self.corpus, self.held_out), self.held_out)

        self._measure(classifier, "by_length", count)

    def measure_by_gap(self, classifier: Classifier) -> None:
        def count(model: ModelFile) -> dict[str, Any]:
            counts = accuracy_by_gap(model, self.corpus, held_out=True)
            return {
                gap: {"examples": int(examples), "correct": int(correct)}
                for gap, examples, correct in zip(GAPS, *counts, strict=True)
            }

        self._measure(classifier, "by_gap", count)

    def _measure(
        self, classifier: Classifier, key: str, count: Callable[[ModelFile], dict[str, Any]]
    ) -> None:
        path, results = self.train(classifier), self.folder.accuracy(classifier)
        if read_record(results).get("classifier") != file_digest(path):
            counts = count(ModelFile.load(path))
            write_record(results, {"classifier": file_digest(path), key: counts})
