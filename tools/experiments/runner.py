"""Tuning and decoding whatever a row still lacks."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from btgdecoder.parallel.threads import map_in_order
from btgdecoder.progress import log, progress
from btgdecoder.resources import UNLIMITED, Resources
from btgdecoder.storage.files import write_text
from btgdecoder.storage.lines import read_lines
from btgdecoder.system.config import (
    BUILT_IN_KEYS,
    Config,
    ReorderingSettings,
    load_config,
    write_config,
)
from btgdecoder.system.system import System
from btgdecoder.tuning.fingerprint import fingerprint
from btgdecoder.tuning.folder import TuningFolder
from btgdecoder.tuning.loop import NbestList, tune_weights
from btgdecoder.tuning.mert.optimizer import Mert
from btgdecoder.tuning.tune import make_task
from tools.experiments.folder import Folder, TestSet, file_digest, read_record, write_record
from tools.experiments.models import Models
from tools.experiments.rows import Row
from tools.experiments.scoring import corpus_bleu, statistics


@dataclass
class Runner:
    folder: Folder
    models: Models
    btg_base: Config
    stack_base: Config
    sets: Sequence[TestSet]  # The development set comes first.
    limits: Sequence[int]
    threads: int
    _loaded: dict[tuple[ReorderingSettings, ...], System] = field(default_factory=dict)

    def complete(self, row: Row, seed: int) -> None:
        """Tune a system and translate every set with it."""
        self._tune(row, seed)
        for test in self.sets:
            if not self.folder.output(row, seed, test).exists():
                log.info(f"== {row.name}, seed {seed}: translating {test.name}")
                system = self._system(row).with_weights(self._tuned_weights(row, seed))
                system.search(test.sources[0])  # So that loading the kernels is not timed.
                started = time.process_time()
                lines = self._translate(system, test)
                seconds, times = time.process_time() - started, self.folder.times(row, test)
                write_record(times, read_record(times) | {str(seed): seconds})
                self._write_output(row, seed, test, lines)

    def vary_distortion(self, row: Row, limits: Sequence[int], test: TestSet) -> None:
        """BLEU under each distortion limit, with the weights that the first seed has tuned."""
        self.complete(row, 1)
        path, weights = self.folder.distortion(row), self._tuned_weights(row, 1)
        basis = {"weights": weights.tolist(), "set": test.digest}
        record = read_record(path)
        scores = record["bleu"] if record.get("basis") == basis else {}
        for limit in limits:
            if str(limit) in scores:
                continue
            if limit == self.stack_base.search.distortion_limit:
                lines = list(read_lines(self.folder.output(row, 1, test)))
            else:
                system = self._system(row).with_weights(weights)
                lines = self._translate(system.with_search(distortion_limit=limit), test)
            scores[str(limit)] = score = corpus_bleu(statistics(lines, test))
            log.info(f"== {row.name}: BLEU {score:.2f} with distortion_limit {limit}")
            write_record(path, {"basis": basis, "bleu": scores})

    def _tune(self, row: Row, seed: int) -> None:
        self.folder.require_same(row, self._inputs(row))
        if self.folder.config(row, seed).exists():
            return
        if row.parent:
            self._tune(row.parent, seed)
        dev, system = self.sets[0], self._starting_system(row, seed)
        log.info(f"== {row.name}, seed {seed}: tuning")
        fixed = [] if row.silenced is None else [f"reordering.{row.silenced}"]
        task = make_task(system, dev.sources, dev.references, fixed, self.threads)
        outputs: dict[bytes, list[str]] = {}

        def decode_and_remember(weights: np.ndarray, size: int) -> Iterator[NbestList]:
            lines = outputs[weights.tobytes()] = []
            for found in task.decode(weights, size):
                lines.append(found.texts[0])
                yield found

        # Rows without a parent start alike for every seed, and so share their first round.
        work = self.folder.system(row) / (f"seed-{seed}.tuning" if row.parent else "tuning")
        folder = TuningFolder(work, fingerprint(system, dev.sources, task))
        remembering = replace(task, decode=decode_and_remember)
        tuned = tune_weights(remembering, Mert, folder, [seed], Resources(self.threads, UNLIMITED))
        write_config(system.with_weights(tuned.weights).config, self.folder.config(row, seed))
        if tuned.weights.tobytes() in outputs:
            self._write_output(row, seed, dev, outputs[tuned.weights.tobytes()])
        if row.parent:
            folder.remove()

    def _inputs(self, row: Row) -> dict[str, object]:
        base, files = self._base(row), [one.path for one in self.models.of(row) if one.path]
        return {
            "table or language model": list(
                map(file_digest, [*base.phrase_table, *base.language_model])
            ),
            "reordering table" if row.table else "classifier": list(map(file_digest, files)),
            "list of limits": list(self.limits) if row.limited else None,
            **{f"search.{key}": value for key, value in asdict(base.search).items()},
            **{f"{test.name} set": test.digest for test in self.sets},
        }

    def _base(self, row: Row) -> Config:
        return self.stack_base if row.stack else self.btg_base

    def _starting_system(self, row: Row, seed: int) -> System:
        system = self._system(row)
        if row.parent is None:
            return system
        weights = np.concatenate([self._tuned_weights(row.parent, seed), row.new_weights])
        if row.silenced is not None:
            weights[system.layout.keys["reordering"].start + row.silenced] = 0
        return system.with_weights(weights)

    def _system(self, row: Row) -> System:
        """A row's models and search. Consecutive rows with the same models load them once."""
        models = self.models.of(row)
        if models not in self._loaded:
            self._loaded = {models: System(replace(self._base(row), reordering=models))}
        system = self._loaded[models]
        if row.limited:
            return system.with_search(max_inversion=self._choose_limit(row, system))
        return system.with_search(max_inversion=0) if row.monotone else system

    def _choose_limit(self, row: Row, system: System) -> int:
        """The limit with the best development BLEU, under the weights tuned without one."""
        assert row.parent is not None
        dev, scores = self.sets[0], read_record(self.folder.limits(row))
        for limit in self.limits:
            if str(limit) not in scores:
                self._tune(row.parent, 1)
                tuned = system.with_weights(self._tuned_weights(row.parent, 1))
                lines = self._translate(tuned.with_search(max_inversion=limit), dev)
                scores[str(limit)] = score = corpus_bleu(statistics(lines, dev))
                log.info(f"== {row.name}: BLEU {score:.2f} with max_inversion {limit}")
                write_record(self.folder.limits(row), scores)
        return int(max(scores, key=scores.__getitem__))

    def _tuned_weights(self, row: Row, seed: int) -> np.ndarray:
        """Only the weights are read, so a config tuned elsewhere can be copied into the folder."""
        weights = load_config(self.folder.config(row, seed)).weights
        return np.hstack([weights[key] for key in BUILT_IN_KEYS], dtype=np.float64)

    def _translate(self, system: System, test: TestSet) -> list[str]:
        found = map_in_order(system.search, test.sources, self.threads)
        return [one.texts[0] for one in progress(found, test.name, len(test.sources))]

    def _write_output(self, row: Row, seed: int, test: TestSet, lines: Sequence[str]) -> None:
        with write_text(self.folder.output(row, seed, test)) as file:
            file.writelines(f"{line}\n" for line in lines)
