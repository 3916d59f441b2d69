"""Retraining a folder whose systems are in use.

The stages run in a copy of the folder, made of hard links. The results then move in, in an order
by which every config names one whole system at every moment, even after a kill:

1. A config that names a file about to change is pointed at a link to it, in `earlier/MODEL/`.
2. The models are replaced.
3. Each retuned config is replaced. Any other keeps its earlier models, and goes on working.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from btgdecoder.errors import InputError
from btgdecoder.pipeline import MODELS
from btgdecoder.pipeline.folder import MANIFEST, Stage, TrainingFolder
from btgdecoder.pipeline.layout import FolderLayout
from btgdecoder.progress import log
from btgdecoder.storage.files import PARTIAL, atomic_path
from btgdecoder.system.config import Config, files_of, load_config, with_paths, write_config


def start_draft(folder: TrainingFolder, path: Path) -> None:
    """Unless an earlier retraining stopped in one."""
    if not (path / MANIFEST).exists():
        shutil.rmtree(path, ignore_errors=True)
        for name in [*folder.recorded_outputs(), MANIFEST]:
            if (folder.path / name).is_file():
                _link(folder.path / name, path / name)


def publish(draft: TrainingFolder, folder: TrainingFolder, stages: Sequence[Stage]) -> None:
    """`stages` are the folder's own, and the draft has done their like."""
    files, recorded = FolderLayout(folder.path), folder.recorded_outputs()
    names = draft.recorded_outputs(stage.name for stage in stages)
    changing = {
        _resolved(folder.path / name) for name in names if names[name] != recorded.get(name)
    }
    for model in MODELS:
        _keep_earlier_models(folder, files, model, changing)
    for tunings in (False, True):
        for stage in (stage for stage in stages if stage.editable == tunings):
            if stage.editable and folder.has_record_of(draft, stage) and stage.outputs[0].exists():
                continue  # The config is as it was, or as its user has edited it.
            for output in stage.outputs:
                new = draft.path / output.relative_to(folder.path)
                if draft.digest(new) != folder.digest(output):
                    if stage.editable:
                        _set_edits_aside(folder, output)
                    _link(new, output)
            folder.adopt(draft, stage)
        folder.save()


def tidy(files: FolderLayout) -> None:
    """Remove the draft, and the earlier models that their config no longer names."""
    with suppress(FileNotFoundError):
        (files.draft / MANIFEST).unlink()  # First, so that half a draft is never resumed.
    shutil.rmtree(files.draft, ignore_errors=True)
    for model in MODELS:
        if files.earlier(model).is_dir() and (config := _readable(files.config(model))):
            named = set(map(_resolved, files_of(config)))
            for file in files.earlier(model).iterdir():
                is_ours = file.name.startswith(PARTIAL) or (files.root / file.name).is_file()
                if is_ours and _resolved(file) not in named:
                    file.unlink()
            with suppress(OSError):  # It is still in use.
                files.earlier(model).rmdir()
                files.earlier(model).parent.rmdir()


def _keep_earlier_models(
    folder: TrainingFolder, files: FolderLayout, model: str, changing: Container[Path]
) -> None:
    path = files.config(model)
    config = _readable(path)
    moves = {
        file: files.earlier(model) / file.name
        for file in (files_of(config) if config else [])
        if _resolved(file) in changing and file.is_file()
    }
    if config and moves:
        for file, link in moves.items():
            _link(file, link)
        checksums = {moves.get(file, file): value for file, value in config.checksums.items()}
        moved = with_paths(config, lambda file: moves.get(file, file))
        _set_edits_aside(folder, path)
        write_config(replace(moved, checksums=checksums), path)
        folder.mark_outdated(path)


def _set_edits_aside(folder: TrainingFolder, config: Path) -> None:
    digest = folder.digest(config)
    if digest and digest != folder.recorded_outputs().get(config.name):
        copy = config.with_stem(f"{config.stem}-{digest[:8]}")
        with atomic_path(copy, copy_of=[config]) as scratch:
            shutil.copyfile(config, scratch)
        log.warning(f"{config} has been edited and will be replaced; kept it as {copy}.")


def _readable(config: Path) -> Config | None:
    try:
        return load_config(config)
    except InputError:
        return None


def _resolved(file: Path) -> Path:
    return file.parent.resolve() / file.name


def _link(file: Path, name: Path) -> None:
    """Give a file another name. No stage writes in place, so neither affects the other."""
    with atomic_path(name, follow_link=False) as scratch:
        scratch.unlink(missing_ok=True)
        try:
            os.link(file.resolve(), scratch)
        except OSError:  # The file system has no hard links.
            scratch.touch(0o600)
            shutil.copy2(file, scratch)
