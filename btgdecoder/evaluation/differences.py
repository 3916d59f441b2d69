"""What sets systems apart besides their reordering models, lest reordering get the credit."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping

from btgdecoder.reordering import CHOOSING_WORDS
from btgdecoder.storage.integrity import checksum
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.system.config import RESERVED_KEYS, Config, with_paths

_PARTS = {
    "phrase_table": "phrase table",
    "language_model": "language model",
    "lm_order": "language model's order",
    "search": "search settings",
    "rescoring": "rescoring settings",
    "text": "text settings",
    "known_sentences": "known sentences",
}


def differences(configs: Mapping[str, Config]) -> Iterator[str]:
    """A sentence for each system that differs so from the first."""
    (first, baseline), *others = ((name, _traits(config)) for name, config in configs.items())
    for name, traits in others:
        if found := [key for key in baseline | traits if traits.get(key) != baseline.get(key)]:
            yield f"Besides reordering, {name} differs from {first} in {' and '.join(found)}."


def _traits(config: Config) -> dict[str, object]:
    by_content = with_paths(config, lambda file: checksum(file) if os.path.isfile(file) else file)  # type: ignore
    traits = {f"its {name}": getattr(by_content, key) for key, name in _PARTS.items()}
    own = [key for key in config.weights if key not in (*RESERVED_KEYS, *config.features)]
    networks = (each.path for each in config.reordering if each.path and each.model == "neural")
    scores = [name for path in networks for name in ModelFile.load(path).scores]
    files = {name: [""] for name in (*own, *(x for x in scores if x in CHOOSING_WORDS))}
    for feature in by_content.features.values():
        files[feature.kind] = sorted([*files.get(feature.kind, ()), str(feature.path)])
    return traits | {f"the {kind} score": listed for kind, listed in files.items()}
