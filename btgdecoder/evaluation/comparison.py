"""Comparing systems with the first of them, on one test set."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.evaluation.lengths import Outcomes, length_bins, outcomes
from btgdecoder.evaluation.metrics import Metrics, Scores
from btgdecoder.evaluation.references import read_references, reference_paths
from btgdecoder.evaluation.significance import TRIALS, p_value
from btgdecoder.files import PathLike
from btgdecoder.progress import progress
from btgdecoder.resources import UNLIMITED, Resources
from btgdecoder.text.corpus import require_parallel
from btgdecoder.text.lines import read_lines
from btgdecoder.text.tokenizing import guess_language
from btgdecoder.threads import available_cores

JSON_VERSION = 1


@dataclass(frozen=True)
class Result:
    """One system's output and scores."""

    name: str
    output: list[str]
    scores: Scores
    chrf: float
    p_value: float | None  # Against the baseline, which itself has None.

    @property
    def bleu(self) -> float:
        return self.scores.corpus().score

    @property
    def length_ratio(self) -> float:
        return self.scores.corpus().ratio


@dataclass(frozen=True)
class Comparison:
    """The first system is the baseline."""

    systems: list[Result]
    references: list[list[str]]  # For each sentence.
    source: list[str] | None
    bins: dict[str, np.ndarray]  # The sentences of each range of lengths.
    signatures: dict[str, str]

    @property
    def length_of(self) -> str:
        return "reference" if self.source is None else "source"

    def outcomes(self, system: Result, sentences: np.ndarray | slice = slice(None)) -> Outcomes:
        baseline = self.systems[0].scores.sentence_bleu
        return outcomes(system.scores.sentence_bleu[sentences], baseline[sentences])

    def as_json(self) -> dict[str, Any]:
        def by_length(system: Result) -> list[dict[str, Any]]:
            return [
                {"length": label, "sentences": len(rows), "bleu": system.scores.corpus(rows).score}
                | self.outcomes(system, rows)._asdict()
                for label, rows in self.bins.items()
            ]

        systems = [
            {
                "name": system.name,
                "bleu": system.bleu,
                "chrf": system.chrf,
                "length_ratio": system.length_ratio,
                "p_value": system.p_value,
                **self.outcomes(system)._asdict(),
                "by_length": by_length(system),
            }
            for system in self.systems
        ]
        return {
            "version": JSON_VERSION,
            "sentences": len(self.references),
            "length_of": self.length_of,
            "signatures": self.signatures,
            "systems": systems,
        }


def compare(
    systems: Sequence[PathLike] | Mapping[str, PathLike],
    references: PathLike | Sequence[PathLike],
    *,
    source: PathLike | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    overrides: Sequence[str] = (),
    threads: int | None = None,
    seed: int = 1,
    encoding: str = "utf-8",
    resources: Resources | None = None,
) -> Comparison:
    """Score each system, and test its difference from the first.

    A system is a file of translations, or a config (.yaml or .yml) that translates `source`. A
    mapping gives the systems names. `tokenize` is sacreBLEU's tokeniser: by default `zh` for
    Chinese references, and `13a` for others.
    """
    files = list(systems.values() if isinstance(systems, Mapping) else systems)
    names = [os.fsencode(name).decode(errors="replace") for name in systems]
    _check_arguments(files, source, overrides)
    paths = reference_paths(references)
    sentences = read_references(paths, encoding)
    texts = [file for file in files if not is_config(file)] + ([] if source is None else [source])
    lines = {file: list(read_lines(file, encoding)) for file in dict.fromkeys(texts)}
    require_parallel((paths[0], len(sentences)), *((file, len(lines[file])) for file in lines))
    if source is not None:
        configs = [file for file in files if is_config(file)]
        resources = resources or Resources(threads or available_cores(), UNLIMITED)
        lines |= _translate(configs, overrides, lines[source], resources)

    first_references = [texts[0] if texts else "" for texts in sentences]
    tokenize = tokenize or ("zh" if guess_language(first_references) == "zh" else "13a")
    metrics = Metrics(sentences, tokenize, lowercase)
    results: list[Result] = []
    for name, file in zip(names, files):
        scores = metrics.bleu(lines[file])
        p = p_value(results[0].scores.statistics, scores.statistics, seed) if results else None
        results.append(Result(name, lines[file], scores, metrics.chrf(lines[file]), p))

    source_lines = None if source is None else lines[source]
    signatures = metrics.signatures() | {"p_value": f"ar:{TRIALS}|seed:{seed}"}
    bins = length_bins(source_lines or first_references)
    return Comparison(results, sentences, source_lines, bins, signatures)


def is_config(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith((".yaml", ".yml"))


def _check_arguments(
    files: Sequence[PathLike], source: PathLike | None, overrides: Sequence[str]
) -> None:
    configs = [file for file in files if is_config(file)]
    if not files:
        raise InputError("nothing to compare; name at least one output or config")
    if configs and source is None:
        raise InputError("is a config; give --source, the text that it translates", configs[0])
    if overrides and not configs:
        raise InputError("--set changes a config, but only outputs were given; leave it out")


def _translate(
    configs: Sequence[PathLike],
    overrides: Sequence[str],
    lines: Sequence[str],
    resources: Resources,
) -> dict[PathLike, list[str]]:
    if not configs:
        return {}
    from btgdecoder.config import load_config
    from btgdecoder.decoder import Decoder
    from btgdecoder.decoding import decode_each

    for config in configs:  # A mistake in the last should not wait for the first to finish.
        load_config(config, overrides)
    outputs = {}
    for config in configs:
        decoder = Decoder(config, overrides)
        translations = decode_each(decoder.translate, decoder.system, lines, resources)
        outputs[config] = list(progress(translations, os.fspath(config), len(lines)))
    return outputs
