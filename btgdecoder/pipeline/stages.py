"""The stages of training: what each reads, writes and depends on."""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from btgdecoder.config import Config, ReorderingSettings, write_config
from btgdecoder.evaluation.comparison import compare
from btgdecoder.evaluation.report import render_text
from btgdecoder.files import PathLike, atomic_path, write_text
from btgdecoder.lm.compiler import compile_arpa
from btgdecoder.lm.estimation import estimate_language_model
from btgdecoder.lm.model import LanguageModel
from btgdecoder.phrases.alignment import align_files
from btgdecoder.phrases.table import compile_table
from btgdecoder.phrases.training import train_phrase_table
from btgdecoder.pipeline.folder import Stage
from btgdecoder.pipeline.layout import Layout
from btgdecoder.pipeline.preparation import lm_lines, prepare_corpus, prepare_lm_text
from btgdecoder.pipeline.recipe import Recipe
from btgdecoder.reordering.training import train_reordering
from btgdecoder.resources import Resident, Resources, give_back_freed_memory
from btgdecoder.search.settings import PRESETS, SearchSettings
from btgdecoder.text.casing import train_casing
from btgdecoder.text.corpus import AlignedCorpus, read_aligned
from btgdecoder.text.pairs import ParallelText
from btgdecoder.text.settings import TextSettings
from btgdecoder.tuning.tune import tune

_WORTH_TIDYING = 50 << 20
_PRESET: Any = "default"
_CLASSIFIERS: dict[str, dict[str, Any]] = {
    "maxent": {"model": "maxent"},
    "neural": {"model": "neural"},
    "paper": {"model": "neural", "architecture": "paper"},
}


@dataclass(frozen=True)
class Plan:
    """Stages pass only files to one another, so each one's memory is free before the next."""

    recipe: Recipe
    corpus: ParallelText
    files: Layout
    resources: Resources  # No result depends on them, so they are in no stage's settings.
    _at_start: Resident = field(default_factory=Resident.now)

    def stages(self) -> list[Stage]:
        """In order. The quick ones that read the user's files come first, to fail early."""
        recipe = self.recipe
        stages = [self.prepare()]
        if recipe.lm is not None:
            stages.append(self.copy_lm(recipe.lm))
        else:
            stages += [self.prepare_lm_text()] if recipe.lm_text else []
            stages += [self.estimate_lm(), self.compile_lm()]
        if not recipe.tokenized:
            stages.append(self.learn_casing())
        if recipe.alignment is None:
            stages.append(self.align())
        stages += [self.extract(), self.compile_table()]
        for model in recipe.models:
            stages += [self.train_classifier(model)] if model in _CLASSIFIERS else []
            stages.append(self.tune(model))
        if recipe.test_source is not None:
            stages.append(self.compare(recipe.test_source))
        return stages

    def prepare(self) -> Stage:
        def make() -> str:
            return prepare_corpus(recipe, self.corpus, files, self.resources)

        recipe, files = self.recipe, self.files
        inputs, outputs = list(self.corpus.paths), [files.source, files.target]
        if recipe.alignment is not None:
            inputs.append(recipe.alignment)
            outputs.append(files.alignment)
        if recipe.dev_source is None:
            outputs += [files.dev_source, files.dev_target]
        settings = self._reading | {
            "max_words": recipe.max_words,
            "held_out": recipe.dev_source is None,
        }
        return Stage("corpus", make, inputs, outputs, settings)

    def prepare_lm_text(self) -> Stage:
        def make() -> None:
            prepare_lm_text(self.recipe, self.corpus.languages[1], self.files)

        held_out = [self.files.dev_target] if self.recipe.dev_source is None else []
        inputs = [*self.recipe.lm_text, *held_out]
        return Stage("lm-text", make, inputs, [self.files.lm_text], self._reading)

    def estimate_lm(self) -> Stage:
        def make() -> None:
            estimate_language_model(texts, files.arpa, resources=self._spare(), **settings)

        recipe, files = self.recipe, self.files
        texts = [files.target, files.lm_text] if recipe.lm_text else [files.target]
        settings: dict[str, Any] = {"order": recipe.order, "prune": list(recipe.prune)}
        return Stage("lm", make, texts, [files.arpa], settings)

    def compile_lm(self) -> Stage:
        def make() -> None:
            with atomic_path(self.files.language_model) as scratch:
                compile_arpa(self.files.arpa, scratch, self._spare())

        return Stage("compile-lm", make, [self.files.arpa], [self.files.language_model])

    def copy_lm(self, path: PathLike) -> Stage:
        def make() -> None:
            compiled = LanguageModel.load(path).path
            with atomic_path(self.files.language_model) as scratch:
                shutil.copyfile(compiled, scratch)

        return Stage("compile-lm", make, [path], [self.files.language_model])

    def learn_casing(self) -> Stage:
        def make() -> None:
            lines = itertools.chain((line for _, line in self.corpus), lm_lines(self.recipe))
            train_casing(lines, self.corpus.languages[1], self.files.casing, self._spare())

        inputs = [*self.corpus.paths, *self.recipe.lm_text]
        return Stage("casing", make, inputs, [self.files.casing], self._reading)

    def align(self) -> Stage:
        def make() -> None:
            align_files(*self._aligned, seed=recipe.seed, resources=self._spare())

        recipe, files = self.recipe, self.files
        inputs = [files.source, files.target]
        return Stage("align", make, inputs, [files.alignment], {"seed": recipe.seed})

    def extract(self) -> Stage:
        def make() -> None:
            resources = self._spare()
            with self._reading_aligned(output) as corpus:
                train_phrase_table(corpus, output, resources=resources, **settings)

        recipe, output = self.recipe, self.files.text_table
        settings: dict[str, Any] = {"max_length": recipe.max_length, "smoothing": recipe.smoothing}
        if recipe.min_count != 1:  # Only when used, so that older folders stay up to date.
            settings["min_count"] = recipe.min_count
        if recipe.significance is not None:
            settings["significance"] = recipe.significance
        return Stage("extract", make, self._aligned, [output], settings)

    def compile_table(self) -> Stage:
        def make() -> None:
            compile_table(text, compiled, resources=self._spare())

        text, compiled = self.files.text_table, self.files.phrase_table
        return Stage("compile-table", make, [text], [compiled])

    def train_classifier(self, model: str) -> Stage:
        def make() -> None:
            resources = self._spare()
            with self._reading_aligned(output) as corpus:
                train_reordering(corpus, output, resources=resources, **settings)

        output = self.files.classifier(model)
        settings: dict[str, Any] = _CLASSIFIERS[model] | {"seed": self.recipe.seed}
        return Stage(f"train-{model}", make, self._aligned, [output], settings)

    def tune(self, model: str) -> Stage:
        def make() -> float:
            write_config(config, work / "untuned.yaml")
            return tune(
                work / "untuned.yaml",
                source,
                references,
                output,
                runs=recipe.runs,
                seed=recipe.seed,
                folder=work,
                encoding=encoding,
                resources=self._spare(),
            ).bleu

        recipe, files = self.recipe, self.files
        config, work, output = self._untuned(model), files.tuning(model), files.config(model)
        source: PathLike = recipe.dev_source or files.dev_source
        references = recipe.dev_target or [files.dev_target]
        encoding = recipe.encoding if recipe.dev_source else "utf-8"
        inputs = [*self._models(model), source, *references]
        settings = self._reading | {"runs": recipe.runs, "seed": recipe.seed}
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
            report = render_text(comparison)
            with write_text(files.comparison) as output:
                output.write(report)
            return report

        recipe, files = self.recipe, self.files
        configs = {model: files.config(model) for model in recipe.models}
        models = [path for model in recipe.models for path in self._models(model)]
        inputs = [*configs.values(), *models, source, *recipe.test_reference]
        outputs = [*map(files.translations, recipe.models), files.comparison]
        return Stage("compare", make, inputs, outputs, self._reading | {"seed": recipe.seed})

    def _spare(self) -> Resources:
        """The resources, less the libraries, dictionaries and kernels that earlier stages left."""
        if Resident.now().own - self._at_start.own > _WORTH_TIDYING:
            give_back_freed_memory()
        return self.resources.without(max(sum(Resident.now()) - sum(self._at_start), 0))

    @contextmanager
    def _reading_aligned(self, output: Path) -> Iterator[AlignedCorpus]:
        with self.resources.scratch(output) as folder:
            yield read_aligned(*self._aligned, folder=folder)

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
    def _aligned(self) -> tuple[Path, Path, Path]:
        return self.files.source, self.files.target, self.files.alignment

    def _models(self, model: str) -> list[Path]:
        """The files that a system reads."""
        classifier = [self.files.classifier(model)] if model in _CLASSIFIERS else []
        casing = [] if self.recipe.tokenized else [self.files.casing]
        return [self.files.phrase_table, self.files.language_model, *classifier, *casing]

    def _untuned(self, model: str) -> Config:
        files = self.files
        reordering, text = ReorderingSettings(), TextSettings()
        if model in _CLASSIFIERS:
            reordering = ReorderingSettings(_CLASSIFIERS[model]["model"], files.classifier(model))
        if not self.recipe.tokenized:
            text = TextSettings(*self.corpus.languages, casing=files.casing)
        search = SearchSettings(_PRESET, **PRESETS[_PRESET])
        return Config(files.phrase_table, files.language_model, (reordering,), search, text=text)
