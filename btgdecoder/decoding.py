"""Decoding many sentences within a command's resources: on threads here, or on a cluster.

A system and a text processor travel to a worker as their settings. The worker loads the models
once, whatever the weights, and again only if a file changes.
"""

from __future__ import annotations

import dataclasses
import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from btgdecoder.config import Config, Weights
from btgdecoder.mapped import let_go
from btgdecoder.resources import UNLIMITED, Resident, Resources, give_back_freed_memory
from btgdecoder.results import translate_line
from btgdecoder.system import System
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.settings import TextSettings
from btgdecoder.threads import map_as_they_come
from btgdecoder.worker import SharedFile

Item = TypeVar("Item")
Result = TypeVar("Result")
Files = tuple[SharedFile, ...]

_BATCH = 32  # Sentences in a cluster's task, which then costs far more than sending it.
_THREAD_BYTES = 200 << 20  # A workspace, and the pages that may be touched between two looks.
_WATCH_SECONDS = 0.005
_loading = threading.Lock()  # Or each of a worker's threads would load its own copy.


def decode_each(
    function: Callable[[System, Item], Result],
    system: System,
    items: Iterable[Item],
    resources: Resources,
) -> Iterator[Result]:
    """`function(system, item)` for each item, in order, as soon as it is ready."""
    decode = functools.partial(function, system)
    if resources.cluster is not None:
        packers: dict[type, Any] = {System: _pack_system, TextProcessor: _pack_text}
        yield from resources.cluster.map(decode, items, _BATCH, packers)
    elif resources.memory == UNLIMITED:
        yield from map_as_they_come(decode, items, resources.threads)
    else:
        with _shedding_pages(system, resources.memory):
            room = (resources.memory - sum(Resident.now())) // _THREAD_BYTES
            yield from map_as_they_come(decode, items, min(resources.threads, room))


def best_translation(text: TextProcessor, system: System, line: str) -> str:
    return translate_line(system, text, line).texts[0]


@contextmanager
def _shedding_pages(system: System, memory: int) -> Iterator[None]:
    """Mapped models count as memory once touched. Give their pages back well before the limit."""

    def watch() -> None:
        while not finished.wait(_WATCH_SECONDS):
            held = Resident.now()
            if held.mapped - libraries > memory - sum(held):  # They have half of what was free.
                let_go(*arrays)

    arrays, finished = list(_arrays_in(system.models)), threading.Event()
    let_go(*arrays)
    if Resident.now().own > memory / 4:
        give_back_freed_memory()  # The last round's workspaces, which new threads do not reuse.
    libraries = Resident.now().mapped
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        let_go(*arrays)


def _arrays_in(model: object, depth: int = 6) -> Iterator[np.ndarray]:
    if isinstance(model, np.ndarray):
        yield model
    elif depth:
        parts = (
            model if isinstance(model, tuple | list) else getattr(model, "__dict__", {}).values()
        )
        if not (isinstance(parts, list) and parts and isinstance(parts[0], str)):  # A vocabulary.
            for part in parts:
                yield from _arrays_in(part, depth - 1)


def _pack_system(system: System) -> tuple[Any, ...]:
    config = dataclasses.replace(system.config, weights=Weights(), text=TextSettings(), places={})
    return _unpack, (_weighted_system, *_located(config), tuple(system.weights.tolist()))


def _pack_text(text: TextProcessor) -> tuple[Any, ...]:
    return _unpack, (_text, *_located(text.settings))


def _located(settings: Any) -> tuple[Any, Files]:
    """The settings with paths that work from any folder, and the files that they name."""
    files = []

    def locate(value: Any) -> Any:
        if isinstance(value, Path):
            if value.is_file():  # A model that is switched off may name one that is gone.
                files.append(SharedFile.at(value))
            return value.absolute()
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return dataclasses.replace(value, **{k: locate(v) for k, v in vars(value).items()})
        return tuple(map(locate, value)) if isinstance(value, tuple) else value

    return locate(settings), tuple(files)


def _unpack(load: Callable[..., Any], settings: Any, files: Files, *more: Any) -> Any:
    for file in files:
        file.require()
    with _loading:
        return load(settings, files, *more)


@functools.lru_cache(4)  # Tuning runs take turns.
def _weighted_system(config: Config, files: Files, weights: tuple[float, ...]) -> System:
    return _system(config, files).with_weights(weights)


@functools.lru_cache(2)
def _system(config: Config, files: Files) -> System:
    return System(config)


@functools.lru_cache(2)
def _text(settings: TextSettings, files: Files) -> TextProcessor:
    return TextProcessor(settings)
