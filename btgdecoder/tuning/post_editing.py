"""Tuning a memory's weights, by replaying the development set as a translator's corrections."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from btgdecoder.features.layout import MEMORY
from btgdecoder.memory.index import GrowingIndex
from btgdecoder.memory.learning import make_lesson
from btgdecoder.memory.phrases import MemoryPhrases
from btgdecoder.memory.weights import INSISTENT
from btgdecoder.progress import log
from btgdecoder.resources import Resources
from btgdecoder.storage.files import PathLike
from btgdecoder.system.system import System
from btgdecoder.text.source import Source
from btgdecoder.tuning.calibration import Attempt
from btgdecoder.tuning.fingerprint import fingerprint
from btgdecoder.tuning.folder import TuningFolder
from btgdecoder.tuning.loop import tune_weights
from btgdecoder.tuning.mert.optimizer import Mert
from btgdecoder.tuning.tune import make_task

FEWEST_LINES = 500  # Fewer teach too little to improve on the defaults.
ROUNDS = 3
# References change no term on purpose, seldom repeat one another, and are on the system's subject.
# So they say too little about these scores, which matter most on other text.
_HELD = (
    *INSISTENT,
    "close match",
    "length ratio",
    "needed agreement",
    "needed pairs",
    "needed words",
)


def replayed(
    system: System,
    sources: Sequence[Source],
    references: Sequence[Sequence[str]],
    attempts: Sequence[Attempt],
) -> list[Source]:
    """Each sentence with a memory of those before it."""
    index, sizes = GrowingIndex(), range(len(sources))
    models = system.models.table, system.models.of_kind(MemoryPhrases)[0].lexicon
    for source, (reference, *_), attempt in zip(sources, references, attempts):
        words = reference.split()
        index.extend([make_lesson(source.words, words, words, *models, index.view, attempt.output)])
    return [replace(each, memory=index.view._replace(size=n)) for each, n in zip(sources, sizes)]


def tune_memory(
    system: System,
    sources: Sequence[Source],
    references: Sequence[Sequence[str]],
    attempts: Sequence[Attempt],
    folder: PathLike,
    seed: int,
    resources: Resources,
) -> tuple[float, ...] | None:
    """Only the memory's own weights move, so that the system is the same without one."""
    if len(sources) < FEWEST_LINES:
        return None
    log.info("Tuning a memory's weights, with each reference as a correction.")
    system = system.remembering
    sources = system.models.steadily(replayed, system, sources, references, attempts)
    rare = np.flatnonzero(np.isin(system.layout.names[system.layout.keys[MEMORY]], _HELD))
    held = [*system.layout.widths.keys() - {MEMORY}, *(f"{MEMORY}.{index}" for index in rare)]
    task = make_task(system, sources, references, held, resources.threads, resources)
    work = TuningFolder(folder, fingerprint(system, sources, task, "mert"))
    tuned = tune_weights(replace(task, rounds=ROUNDS), Mert, work, [seed], resources)
    work.remove()
    return system.layout.named(tuned.weights.round(6))[MEMORY]
