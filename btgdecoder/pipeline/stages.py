"""The stages of training: what each reads, writes and depends on."""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from btgdecoder.evaluation.comparison import compare
from btgdecoder.evaluation.report import render_text, render_unseen
from btgdecoder.features.layout import MEMORY
from btgdecoder.lm.compiler import compile_arpa
from btgdecoder.lm.estimation import estimate_language_model
from btgdecoder.lm.model import LanguageModel
from btgdecoder.memory.matching import store_corpus
from btgdecoder.phrases.alignment import align_files
from btgdecoder.phrases.table import compile_table
from btgdecoder.phrases.training import train_phrase_table
from btgdecoder.pipeline.folder import Stage
from btgdecoder.pipeline.holding_out import Overlap, withhold
from btgdecoder.pipeline.layout import FolderLayout
from btgdecoder.pipeline.preparation import lm_lines, prepare_corpus, prepare_lm_text
from btgdecoder.pipeline.recipe import Recipe, SentenceSet
from btgdecoder.pipeline.systems import LEXICALIZED_TYPE, networks, untuned
from btgdecoder.reordering.training import train_reordering
from btgdecoder.resources import Resident, Resources, give_back_freed_memory
from btgdecoder.storage.files import PathLike, atomic_path, write_text
from btgdecoder.storage.integrity import checksum
from btgdecoder.storage.lines import read_lines, split_ascii
from btgdecoder.system.config import Config, files_of, with_paths, write_config
from btgdecoder.system.system import System
from btgdecoder.text.corpus import AlignedCorpus, read_aligned
from btgdecoder.text.output.casing import train_casing
from btgdecoder.text.pairs import ParallelText
from btgdecoder.text.processing import TextProcessor
from btgdecoder.translating.batches import shedding_pages
from btgdecoder.tuning.calibration import attempts_of, calibrate
from btgdecoder.tuning.development import development_set
from btgdecoder.tuning.post_editing import tune_memory
from btgdecoder.tuning.tune import tune_system

_WORTH_TIDYING = 50 << 20


@dataclass(frozen=True)
class TrainingPlan:
    """Stages pass only files to one another, so each one's memory is free before the next."""

    recipe: Recipe
    corpus: ParallelText
    overlap: Overlap
    files: FolderLayout
    resources: Resources  # No result depends on them, so they are in no stage's settings.
    keeps_sentences: bool = False  # For exact matches.
    _at_start: Resident = field(default_factory=Resident.now)

    def stages(self) -> list[Stage]:
        """Those that make the systems. Quick ones that read the user's files come first."""
        recipe = self.recipe
        stages = [self.prepare()]
        if recipe.lm is not None:
            stages.append(self.copy_lm(recipe.lm))
        else:
            stages += [self.prepare_lm_text()] if recipe.lm_text else []
            stages += [self.estimate_lm(), self.compile_lm()]
        if not recipe.tokenized:
            stages.append(self.learn_casing())
        if self.keeps_sentences:
            stages.append(self.keep_sentences())
        if recipe.alignment is None:
            stages.append(self.align())
        stages += [self.extract(), self.compile_table()]
        if self.overlap.withholds_dev:
            stages += [self.withhold(), self.tuning_table()]
            stages += [self.tuning_lm()] if recipe.lm is None else []
        for model in recipe.models:
            stages += itertools.starmap(self.train_network, networks(recipe, model).items())
            stages.append(self.tune(model))
        return stages

    def comparing(self) -> list[Stage]:
        return [] if self.recipe.test_source is None else [self.compare(self.recipe.test_source)]

    def prepare(self) -> Stage:
        def make() -> str:
            return prepare_corpus(recipe, self.corpus, files, self.resources, chooses_dev)

        recipe, files, chooses_dev = self.recipe, self.files, self.overlap.chooses_dev
        inputs, outputs = list(self.corpus.paths), [files.source, files.target]
        if recipe.alignment is not None:
            inputs.append(recipe.alignment)
            outputs.append(files.alignment)
        if chooses_dev:
            outputs += [files.dev_source, files.dev_target]
        settings = self._reading | {
            "max_words": recipe.max_words,
            "held_out": "from tuning's models" if chooses_dev else False,
        }
        return Stage("corpus", make, inputs, outputs, settings)

    def prepare_lm_text(self) -> Stage:
        def make() -> None:
            sets = list(filter(None, (self._dev_set(), recipe.test_set())))
            prepare_lm_text(recipe, self.corpus.languages[1], sets, self.files.lm_text)

        recipe = self.recipe
        inputs = [*recipe.lm_text, *self._dev_files[1:], *recipe.test_reference]
        return Stage("lm-text", make, inputs, [self.files.lm_text], self._reading)

    def estimate_lm(self) -> Stage:
        def make() -> None:
            estimate_language_model(texts, arpa, resources=self._spare(), **self._lm_settings)

        texts, arpa = self._lm_texts(self.files.target), self.files.arpa
        return Stage("lm", make, texts, [arpa], self._lm_settings)

    def compile_lm(self) -> Stage:
        def make() -> None:
            with atomic_path(self.files.language_model) as scratch:
                compile_arpa(self.files.arpa, scratch, self._spare())

        return Stage("compile-lm", make, [self.files.arpa], [self.files.language_model])

    def copy_lm(self, path: PathLike) -> Stage:
        def make() -> None:
            compiled = LanguageModel.load(path, self._spare()).path
            with atomic_path(self.files.language_model, copy_of=[path]) as scratch:
                shutil.copyfile(compiled, scratch)

        return Stage("compile-lm", make, [path], [self.files.language_model])

    def learn_casing(self) -> Stage:
        def make() -> None:
            lines = itertools.chain((line for _, line in self.corpus), lm_lines(self.recipe))
            sources, language = (line for line, _ in self.corpus), self.corpus.languages[1]
            train_casing(lines, language, self.files.casing, self._spare(), sources)

        inputs = [*self.corpus.paths, *self.recipe.lm_text]
        return Stage("casing", make, inputs, [self.files.casing], self._reading)

    def keep_sentences(self) -> Stage:
        output = self.files.known_sentences
        make = partial(store_corpus, self.corpus, output)
        return Stage("sentences", make, self.corpus.paths, [output], self._reading)

    def align(self) -> Stage:
        def make() -> None:
            align_files(
                files.source,
                files.target,
                files.alignment,
                seed=recipe.seed,
                resources=self._spare(),
            )

        recipe, files = self.recipe, self.files
        inputs = [files.source, files.target]
        return Stage("align", make, inputs, [files.alignment], {"seed": recipe.seed})

    def extract(self) -> Stage:
        def make() -> None:
            resources = self._spare()
            with self._reading_aligned(inputs, output) as corpus:
                self._extract(corpus, outputs, resources)

        inputs, output = self.files.aligned, self.files.text_table
        outputs = [output, *[self.files.reordering_table] * self._is_lexicalized]
        return Stage("extract", make, inputs, outputs, self._table_settings)

    def compile_table(self) -> Stage:
        def make() -> None:
            compile_table(text, compiled, resources=self._spare())

        text, compiled = self.files.text_table, self.files.phrase_table
        return Stage("compile-table", make, [text], [compiled])

    def withhold(self) -> Stage:
        def make() -> None:
            withhold(self._tokenized_dev(), files.aligned, files.without_dev)

        files = self.files
        inputs = [*files.aligned, *self._dev_files]
        return Stage("withhold", make, inputs, files.without_dev, self._reading)

    def tuning_table(self) -> Stage:
        def make() -> None:
            # Some of the corpus too, so that the table has pairs however strange the set is.
            lines = *self._tokenized_dev().lines, *itertools.islice(read_lines(corpus[0]), 100)
            only_for = list(map(split_ascii, lines))
            with self.resources.scratch(output) as folder:
                text, resources = folder / "table", self._spare()
                with self._reading_aligned(corpus, output) as aligned:
                    self._extract(aligned, [text, *outputs[1:]], resources, only_for=only_for)
                compile_table(text, output, resources=self._spare())

        corpus, output = self.files.without_dev, self.files.tuning_table
        inputs, settings = [*corpus, self._dev_files[0]], self._table_settings | self._reading
        outputs = [output, *[self.files.tuning_reordering_table] * self._is_lexicalized]
        return Stage("tuning-table", make, inputs, outputs, settings)

    def tuning_lm(self) -> Stage:
        def make() -> None:
            with self.resources.scratch(output) as folder, atomic_path(output) as scratch:
                arpa = folder / "lm.arpa.gz"
                estimate_language_model(texts, arpa, resources=self._spare(), **self._lm_settings)
                compile_arpa(arpa, scratch, self._spare())

        texts, output = self._lm_texts(self.files.without_dev[1]), self.files.tuning_lm
        return Stage("tuning-lm", make, texts, [output], self._lm_settings)

    def train_network(self, name: str, design: dict[str, Any]) -> Stage:
        def make() -> None:
            resources = self._spare()
            with self._reading_aligned(inputs, output) as corpus:
                train_reordering(corpus, output, resources=resources, **settings)

        files, output = self.files, self.files.classifier(name)
        inputs = files.without_dev if self.overlap.withholds_dev else files.aligned
        settings: dict[str, Any] = design | {"seed": self.recipe.seed}
        return Stage(f"train-{name}", make, inputs, [output], settings)

    def tune(self, model: str) -> Stage:
        def make() -> float:
            resources = self._spare()
            with shedding_pages(resources):
                return tune_within(resources)

        def tune_within(resources: Resources) -> float:
            system, dev = System(for_tuning), self._dev_set()
            lines = [line * (number not in seen) for number, line in enumerate(dev.lines)]
            text, table = TextProcessor(config.text), system.models.table
            pairs = development_set(text, lines, dev.references, dev.name, table)
            seeds = range(recipe.seed, recipe.seed + recipe.runs)
            tuned, _ = tune_system(system, *pairs, files.tuning(model), seeds, (), resources)
            system, folder = system.with_weights(tuned.weights), files.tuning(f"{model}-memory")
            memory, attempts = None, attempts_of(system, pairs[0], resources)
            if not self.overlap.chooses_dev:  # Scattered pairs teach nothing about one another.
                memory = tune_memory(system, *pairs, attempts, folder, recipe.seed, resources)
            finished = replace(
                config,
                weights=system.config.weights | {MEMORY: memory},
                confidence=calibrate(attempts, pairs[1]),
                checksums={path: checksum(path) for path in files_of(config)},
            )
            write_config(finished, output)
            return tuned.bleu

        recipe, files, seen = self.recipe, self.files, set(self.overlap.seen_dev)
        config, output = self._untuned(model), files.config(model)
        stand_ins = {files.phrase_table: files.tuning_table} if self.overlap.withholds_dev else {}
        if stand_ins and model == "lexicalized":
            stand_ins[files.reordering_table] = files.tuning_reordering_table
        if stand_ins and recipe.lm is None:
            stand_ins[files.language_model] = files.tuning_lm
        for_tuning = with_paths(config, lambda path: stand_ins.get(path, path))
        for_tuning = replace(for_tuning, known_sentences=None)
        inputs = [*files_of(config), *stand_ins.values(), *self._dev_files]
        settings = self._reading | {"runs": recipe.runs, "seed": recipe.seed}
        settings |= {"seen": self.overlap.seen_dev} if seen else {}
        settings |= {"algorithm": "stack"} if config.search.algorithm == "stack" else {}
        return Stage(f"tune-{model}", make, inputs, [output], settings, editable=True)

    def compare(self, source: PathLike) -> Stage:
        def make() -> str:
            comparison = compare(
                configs,
                recipe.test_reference,
                source=source,
                tokenize="none" if recipe.tokenized else None,
                seed=recipe.seed,
                encoding=recipe.encoding,
                resources=self._spare(),
            )
            for system in comparison.systems:
                with write_text(files.translations(system.name)) as output:
                    output.writelines(f"{line}\n" for line in system.output)
            report = render_text(comparison) + "\n" + render_unseen(comparison, seen)
            with write_text(files.comparison) as output:
                output.write(report)
            return report

        recipe, files, seen = self.recipe, self.files, self.overlap.seen_test
        configs = {model: files.config(model) for model in recipe.models}
        models = [path for model in recipe.models for path in files_of(self._untuned(model))]
        inputs = [*configs.values(), *models, source, *recipe.test_reference]
        outputs = [*map(files.translations, recipe.models), files.comparison]
        settings = self._reading | {"seed": recipe.seed} | ({"seen": seen} if seen else {})
        return Stage("compare", make, inputs, outputs, settings)

    def _extract(
        self, corpus: AlignedCorpus, outputs: list[Path], resources: Resources, **options: Any
    ) -> None:
        """A phrase table, and any reordering table."""
        options |= {"trim": True} | self._table_settings
        tables = [(LEXICALIZED_TYPE, path) for path in outputs[1:]]
        train_phrase_table(
            corpus, outputs[0], reordering_tables=tables, resources=resources, **options
        )

    @property
    def _is_lexicalized(self) -> bool:
        return "lexicalized" in self.recipe.models

    def _spare(self) -> Resources:
        """The resources, less the libraries, dictionaries and kernels that earlier stages left."""
        if Resident.now().own - self._at_start.own > _WORTH_TIDYING:
            give_back_freed_memory()
        return self.resources.without(max(sum(Resident.now()) - sum(self._at_start), 0))

    @contextmanager
    def _reading_aligned(self, inputs: list[Path], output: Path) -> Iterator[AlignedCorpus]:
        with self.resources.scratch(output) as folder:
            yield read_aligned(inputs[0], inputs[1], inputs[2], folder=folder)

    @property
    def _reading(self) -> dict[str, Any]:
        """The settings that decide which words a file holds."""
        return {
            "encoding": self.recipe.encoding,
            "languages": list(self.corpus.tags),
            "tokenized": self.recipe.tokenized,
            "aligned": self.recipe.alignment is not None,
        }

    @property
    def _table_settings(self) -> dict[str, Any]:
        recipe = self.recipe
        settings: dict[str, Any] = {"max_length": recipe.max_length, "smoothing": recipe.smoothing}
        if recipe.min_count != 1:  # Only when used, so that older folders stay up to date.
            settings["min_count"] = recipe.min_count
        if recipe.significance is not None:
            settings["significance"] = recipe.significance
        if recipe.no_trim:
            settings["trim"] = False
        return settings

    @property
    def _lm_settings(self) -> dict[str, Any]:
        return {"order": self.recipe.order, "prune": list(self.recipe.prune)}

    def _lm_texts(self, target: Path) -> list[Path]:
        return [target, self.files.lm_text] if self.recipe.lm_text else [target]

    @property
    def _dev_files(self) -> list[PathLike]:
        """The source, then the references."""
        if self.overlap.chooses_dev or self.recipe.dev_source is None:
            return [self.files.dev_source, self.files.dev_target]
        return [self.recipe.dev_source, *self.recipe.dev_target]

    def _dev_set(self) -> SentenceSet:
        source, *references = self._dev_files
        encoding = "utf-8" if self.overlap.chooses_dev else self.recipe.encoding
        return SentenceSet.read(source, references, encoding)

    def _tokenized_dev(self) -> SentenceSet:
        def tokenized(line: str, side: int, source: str = "") -> str:
            return " ".join(self.recipe.words(line, self.corpus.languages[side], source))

        name, lines, references = self._dev_set()
        targets = [
            [tokenized(text, 1, line) for text in texts] for line, texts in zip(lines, references)
        ]
        return SentenceSet(name, [tokenized(line, 0) for line in lines], targets)

    def _untuned(self, model: str) -> Config:
        config = untuned(self.recipe, model, self.files, self.corpus.languages)
        known = self.files.known_sentences if self.keeps_sentences else None
        return replace(config, known_sentences=known)
