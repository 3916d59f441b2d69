"""What tells a tuning folder that it is for this task."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from btgdecoder.system.config import BUILT_IN_KEYS, Config
from btgdecoder.system.system import System
from btgdecoder.text.source import Source
from btgdecoder.tuning.loop import Task

# What version 1 of the tuning folder hashed. Any other key counts only when it is not its default.
_FIRST_SEARCH_KEYS = (
    *("preset", "beam", "pop_limit", "recombine", "threshold", "table_limit"),
    *("max_inversion", "max_span", "left_branching", "merge_threshold"),
)
_FIRST_TEXT_KEYS = (
    *("source_language", "target_language", "casing", "unknown", "glossary"),
    *("glossary_encoding", "markup", "escaped", "keep_brackets", "split_sentences"),
)
_FIRST_WEIGHTS = dict(zip(BUILT_IN_KEYS, (0.5, None, -1.0, 0.22, None)))


def fingerprint(
    system: System, sources: Sequence[Source], task: Task, optimizer: str = "mert"
) -> str:
    """A hash of all that a tuning depends on, except its seed."""

    def identity(model: Path) -> tuple[int, int]:
        status = model.stat()
        return status.st_size, status.st_mtime_ns

    config = _stored_form(system.config)
    words = [list(source.words) for source in sources]
    facts = [config, words, task.references, task.weights.tolist(), task.free.tolist()]
    if optimizer != "mert":  # Folders made before there was a choice still resume.
        facts.append(optimizer)
    if any(feature.stage == "rescoring" for feature in system.layout.features):
        # A user's code cannot be hashed, but what it returns can.
        facts.append([system.search(source, 5).features.tolist() for source in sources[:10]])
    return hashlib.sha256(json.dumps(facts, default=identity).encode()).hexdigest()


def _stored_form(config: Config) -> dict[str, Any]:
    """The config as version 1 of the tuning folder hashed it, so that those folders resume."""

    def section(settings: Any, first_keys: Sequence[str]) -> dict[str, Any]:
        return {
            key.name: value
            for key in dataclasses.fields(settings)
            if (value := getattr(settings, key.name)) != key.default or key.name in first_keys
        }

    tables, lms = (x[0] if len(x) == 1 else x for x in (config.phrase_table, config.language_model))
    later = {
        "lm_order": config.lm_order,
        "features": {name: vars(settings) for name, settings in config.features.items()},
        "rescoring": section(config.rescoring, ()),
    }
    first_reordering_keys = "model", "path", "straight_probability"
    return {
        "phrase_table": tables,
        "language_model": lms,
        "reordering": [section(model, first_reordering_keys) for model in config.reordering],
        "search": section(config.search, _FIRST_SEARCH_KEYS),
        "weights": _FIRST_WEIGHTS | config.weights,
        "text": section(config.text, _FIRST_TEXT_KEYS),
        "places": {},
    } | {key: value for key, value in later.items() if value}
