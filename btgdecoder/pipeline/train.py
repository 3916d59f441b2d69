"""Parallel text to tuned systems."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from btgdecoder.errors import InputError
from btgdecoder.evaluation.differences import differences
from btgdecoder.pipeline import MODELS
from btgdecoder.pipeline.folder import MANIFEST, Stage, TrainingFolder, open_folder
from btgdecoder.pipeline.holding_out import find_overlap
from btgdecoder.pipeline.layout import FolderLayout
from btgdecoder.pipeline.recipe import Recipe, open_inputs
from btgdecoder.pipeline.retraining import publish, start_draft, tidy
from btgdecoder.pipeline.stages import TrainingPlan
from btgdecoder.progress import log
from btgdecoder.resources import open_resources
from btgdecoder.storage.files import PathLike
from btgdecoder.system.config import load_config
from btgdecoder.text.writing import writing_of

_LEAST_WORKING_BYTES = 350 << 20  # Tuning's, which would otherwise refuse after all the rest.


@dataclass(frozen=True)
class Trained:
    """Each model's tuned config and its BLEU in tuning, and the report on any test set."""

    configs: dict[str, Path]
    dev_bleu: dict[str, float]
    comparison: str | None
    differences: str = ""  # Lines that say what, besides reordering, sets the systems apart.


def train(output: PathLike, **settings: Any) -> Trained:
    """Fill the folder `output`, running only the stages that are not up to date.

    The settings are the flags of `btg train`, spelt as the fields of `Recipe`:

        train("system", source="train.zh", target="train.en", models=["maxent"])
    """
    recipe = Recipe(**settings)
    with open_resources(recipe.threads, recipe.memory, recipe.scheduler) as resources:
        resources.fitting(_LEAST_WORKING_BYTES, 0, "training and tuning on any corpus")
        corpus = open_inputs(recipe)
        overlap = find_overlap(recipe, corpus)
        files = FolderLayout(Path(output))
        return _follow(
            TrainingPlan(recipe, corpus, overlap, files, resources, not recipe.tokenized)
        )


def _follow(plan: TrainingPlan) -> Trained:
    recipe, files = plan.recipe, plan.files
    stages = [*plan.stages(), *plan.comparing()]
    _protect_inputs(recipe, files, stages)
    if not recipe.tokenized:
        log.info("Reading raw text, from %s to %s.", *plan.corpus.languages)
        for role, language in zip(("source", "target"), plan.corpus.languages):
            if not writing_of(language).script:
                log.warning(
                    f"The {role} language is unknown, so no rule of its own will apply; "
                    f"name it with --{role}-language."
                )
    with open_folder(files.root, stages) as folder:
        with plan.resources.scratch(files.root / MANIFEST):
            pass  # Workers that cannot see the folder are refused now, not hours from now.
        without = replace(plan, keeps_sentences=False)
        if plan.keeps_sentences and all(map(folder.is_done, without.stages())):
            plan = without  # A finished system from before exact matches is left as it is.
        results = _make_systems(plan, folder)
        for model in MODELS:
            if files.config(model).exists() and not folder.is_done(plan.tune(model)):
                problem = "was tuned with other data or settings, and keeps its earlier models"
                log.warning(
                    f"{files.config(model)} {problem}; add {model} to --models to renew it."
                )
        results |= {stage.name: folder.run(stage) for stage in plan.comparing()}
    configs = {model: files.config(model) for model in recipe.models}
    return Trained(
        configs,
        {model: results[f"tune-{model}"] for model in recipe.models},
        results.get("compare"),
        _differences(configs),
    )


def _differences(configs: dict[str, Path]) -> str:
    try:
        lines = differences({model: load_config(path) for model, path in configs.items()})
        return "".join(f"{line}\n" for line in lines)
    except InputError:  # A config is the user's to edit, and may be half done.
        return ""


def _make_systems(plan: TrainingPlan, folder: TrainingFolder) -> dict[str, Any]:
    """In place if no system is there to be disturbed, and otherwise in a draft."""
    files, stages = plan.files, plan.stages()
    if all(map(folder.is_done, stages)) or not any(files.config(m).exists() for m in MODELS):
        results = {stage.name: folder.run(stage) for stage in stages}
    else:
        start_draft(folder, files.draft)
        drafted = replace(plan, files=FolderLayout(files.draft, files.root)).stages()
        with open_folder(files.draft, drafted) as draft:
            results = {stage.name: draft.run(stage) for stage in drafted}
            publish(draft, folder, stages)
    tidy(files)
    return results


def _protect_inputs(recipe: Recipe, files: FolderLayout, stages: Sequence[Stage]) -> None:
    outputs = [path for stage in stages for path in stage.outputs]
    ours = {path.resolve() for path in (*outputs, files.draft, *map(files.earlier, MODELS))}
    for path in recipe.files:
        if any(map(Path(path).resolve().is_relative_to, ours)):
            raise InputError("would be overwritten by this run; copy it out of the folder", path)
