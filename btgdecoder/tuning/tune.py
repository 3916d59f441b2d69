"""Tuning a system on a development set: files in, a tuned config out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from btgdecoder.decoder import Decoder
from btgdecoder.errors import InputError
from btgdecoder.evaluation.references import read_references
from btgdecoder.packing.archive import is_pack
from btgdecoder.parallel.threads import available_cores
from btgdecoder.progress import log
from btgdecoder.rescoring.ranking import Rescorer
from btgdecoder.resources import UNLIMITED, Resources
from btgdecoder.storage.files import PathLike, listed
from btgdecoder.storage.lines import read_lines
from btgdecoder.storage.outputs import check_outputs
from btgdecoder.system.config import load_config, write_config
from btgdecoder.system.loading import load_models
from btgdecoder.system.system import System
from btgdecoder.text.corpus import require_parallel
from btgdecoder.text.source import Source
from btgdecoder.translating.batches import decode_each, shedding_pages
from btgdecoder.tuning.calibration import attempts_of, calibrate
from btgdecoder.tuning.development import checked_set
from btgdecoder.tuning.fingerprint import fingerprint
from btgdecoder.tuning.folder import Tuned, TuningFolder
from btgdecoder.tuning.loop import Optimizer, Task, tune_weights
from btgdecoder.tuning.mert.optimizer import Mert
from btgdecoder.tuning.mira import Mira

OPTIMIZERS: dict[str, type[Optimizer]] = {"mert": Mert, "mira": Mira}
_HOPELESS_BLEU, _TELLING_LINES = 2, 50


class _Listed(NamedTuple):
    """What tuning needs of an n-best list, and so all that a worker sends back."""

    texts: Sequence[str]
    features: np.ndarray
    fixed_scores: np.ndarray


def tune(
    config: PathLike,
    source: PathLike,
    references: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    optimizer: str = "mert",
    runs: int = 1,
    seed: int = 1,
    threads: int | None = None,
    fixed: Sequence[str] = (),
    overrides: Sequence[str] = (),
    folder: PathLike | None = None,
    encoding: str = "utf-8",
    resources: Resources | None = None,
    features: Mapping[str, Rescorer] | None = None,
) -> Tuned:
    """Tune a config's weights, and write the tuned config to `output`.

    `fixed` names weights that keep their values, as `lm` or `translation.0`. Work is kept in
    `folder`, from which an interrupted call resumes; without one, in `OUTPUT.tuning` until the end.
    """
    if optimizer not in OPTIMIZERS:
        raise InputError(f"no optimizer is called {optimizer!r}; use {' or '.join(OPTIMIZERS)}")
    if is_pack(config):  # The tuned config would have no files to name.
        raise InputError("is a pack; tune the system that it was made from, and pack that", config)
    paths = listed(references)
    lines, reference_lines = list(read_lines(source, encoding)), read_references(paths, encoding)
    require_parallel((source, len(lines)), (paths[0], len(reference_lines)))
    resources = resources or Resources(threads or available_cores(), UNLIMITED)
    with shedding_pages(resources):
        if resources.memory != UNLIMITED:  # A decoder would compile text models past the limit.
            load_models(load_config(config, overrides), replace(resources, cluster=None))
        decoder = Decoder(config, overrides, features=features)
        check_outputs([output], [source, *paths, *decoder.files])
        sources, targets = checked_set(decoder, lines, reference_lines, source)
        system, seeds = decoder.system, range(seed, seed + runs)
        path = folder or f"{output}.tuning"
        tuned, work = tune_system(
            system, sources, targets, path, seeds, fixed, resources, optimizer
        )
        system = system.with_weights(tuned.weights)
        confidence = calibrate(attempts_of(system, sources, resources), targets)
    write_config(replace(system.config, confidence=confidence), output)
    if folder is None:
        work.remove()
    log.info(f"Wrote {output}: BLEU {tuned.bleu:.2f} on {source}")
    return tuned


def tune_system(
    system: System,
    sources: Sequence[Source],
    references: Sequence[Sequence[str]],
    folder: PathLike,
    seeds: Sequence[int],
    fixed: Sequence[str],
    resources: Resources,
    optimizer: str = "mert",
) -> tuple[Tuned, TuningFolder]:
    task = make_task(system, sources, references, fixed, resources.threads, resources)
    work = TuningFolder(folder, fingerprint(system, sources, task, optimizer))
    tuned = tune_weights(task, OPTIMIZERS[optimizer], work, seeds, resources)
    if tuned.bleu < _HOPELESS_BLEU and len(sources) >= _TELLING_LINES:
        remedy = "check that its references match it line for line, and are tokenised alike"
        log.warning(f"BLEU is only {tuned.bleu:.1f} on the development set; {remedy}.")
    return tuned, work


def make_task(
    system: System,
    sources: Sequence[Source],
    references: Sequence[Sequence[str]],
    fixed: Sequence[str],
    threads: int,
    resources: Resources | None = None,
) -> Task:
    def decode(weights: np.ndarray, size: int) -> Iterator[_Listed]:
        weighted = system.with_weights(weights).with_rescoring(decision="best")
        return decode_each(partial(_list, size, weighted), weighted, sources, granted)

    granted = resources or Resources(threads, UNLIMITED)
    widths = system.layout.widths
    return Task(decode, references, widths, system.weights, free_weights(widths, fixed))


def _list(size: int, system: System, source: Source) -> _Listed:
    found = system.search(source, size)
    return _Listed(found.texts, found.features, found.fixed_scores)


def free_weights(widths: dict[str, int], fixed: Sequence[str]) -> np.ndarray:
    """Whether each weight may change. `name` fixes a feature's weights, `name.0` its first."""
    names = [(name, f"{name}.{index}") for name, width in widths.items() for index in range(width)]
    for name in fixed:
        if not any(name in pair for pair in names):
            known = [*widths, *(single for whole, single in names if widths[whole] > 1)]
            raise InputError(f"no weight is called {name!r}; fix one of {', '.join(known)}")
    return np.array([not set(pair) & set(fixed) for pair in names])
