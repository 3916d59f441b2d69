"""Comparing systems with the first of them, on one test set."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.evaluation.lengths import Outcomes, length_bins, outcomes
from btgdecoder.evaluation.metrics import Metrics, Scores
from btgdecoder.evaluation.references import read_references
from btgdecoder.evaluation.significance import TRIALS, p_value
from btgdecoder.packing.archive import is_pack
from btgdecoder.parallel.threads import available_cores
from btgdecoder.progress import progress
from btgdecoder.rescoring.ranking import Rescorer
from btgdecoder.resources import UNLIMITED, Resources
from btgdecoder.storage.files import PathLike, listed
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.corpus import require_parallel
from btgdecoder.text.escaping import escape, unescape
from btgdecoder.text.identifying import is_mostly_han

if TYPE_CHECKING:
    from btgdecoder.decoder import Decoder

JSON_VERSION = 1


@dataclass(frozen=True)
class Result:
    """One system's output and scores."""

    name: str
    output: list[str]
    scores: Scores
    chrf: float
    p_value: float | None  # Against the baseline, which itself has None.
    matches: int = 0  # The lines that held a known sentence,
    machine_bleu: float | None = None  # and BLEU when those are translated like any other.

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
    settings: dict[str, Any]  # Of the metrics and the test.
    differences: Sequence[str] = ()  # Between the configs, besides their reordering models.

    def only(self, rows: Sequence[int]) -> Comparison:
        """The same comparison, on some of the sentences."""

        def some(lines: Sequence[Any]) -> list[Any]:
            return [lines[row] for row in rows]

        outputs = [(system.name, some(system.output)) for system in self.systems]
        source = None if self.source is None else some(self.source)
        return _score(outputs, some(self.references), source, **self.settings)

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
                "matches": system.matches,
                "bleu_without_matches": system.machine_bleu if system.matches else system.bleu,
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
            "differences": list(self.differences),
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
    features: Mapping[str, Rescorer] | None = None,
) -> Comparison:
    """Score each system, and test its difference from the first.

    A system is a file of translations, or a config (.yaml or .yml) or pack that translates
    `source`. A mapping gives the systems names. `tokenize` is sacreBLEU's tokeniser: by default
    `zh` for Chinese references, and `13a` for others. Each of `features` goes to the configs that
    weigh it.
    """
    files = list(systems.values() if isinstance(systems, Mapping) else systems)
    names = [os.fsencode(name).decode(errors="replace") for name in systems]
    _check_arguments(files, source, overrides)
    paths = listed(references)
    sentences = read_references(paths, encoding)
    texts = [file for file in files if not is_config(file)] + ([] if source is None else [source])
    lines = {file: list(read_lines(file, encoding)) for file in dict.fromkeys(texts)}
    require_parallel((paths[0], len(sentences)), *((file, len(lines[file])) for file in lines))
    is_escaped, differences, unmatched = False, list[str](), dict[PathLike, dict[int, str]]()
    if source is not None and (configs := {n: f for n, f in zip(names, files) if is_config(f)}):
        resources = resources or Resources(threads or available_cores(), UNLIMITED)
        translations, unmatched, is_escaped, differences = _translate(
            configs, overrides, features or {}, lines[source], resources
        )
        lines |= translations

    # Where Moses' spelling would meet plain text, all that is in Moses' spelling becomes plain.
    all_references = [text for texts in sentences for text in texts]
    plain = [file for file in files if is_config(file) or not _could_be_escaped(lines[file])]
    if is_escaped or (plain and _could_be_escaped(all_references)):
        sentences = [list(map(unescape, texts)) for texts in sentences]
        lines |= {file: list(map(unescape, lines[file])) for file in files if file not in plain}
    outputs = [(name, lines[file]) for name, file in zip(names, files)]
    tokenize = tokenize or ("zh" if is_mostly_han(all_references) else "13a")
    source_lines = None if source is None else lines[source]
    scored = _score(outputs, sentences, source_lines, tokenize, lowercase, seed)
    metrics, results = Metrics(sentences, tokenize, lowercase), list(scored.systems)
    for row, (file, result) in enumerate(zip(files, results)):
        if others := unmatched.get(file):
            output = [others.get(number, line) for number, line in enumerate(result.output)]
            bleu = metrics.bleu(output).corpus().score
            results[row] = replace(result, matches=len(others), machine_bleu=bleu)
    return replace(scored, systems=results, differences=differences)


def _score(
    outputs: Sequence[tuple[str, list[str]]],
    references: list[list[str]],
    source: list[str] | None,
    tokenize: str,
    lowercase: bool,
    seed: int,
) -> Comparison:
    metrics = Metrics(references, tokenize, lowercase)
    results: list[Result] = []
    for name, output in outputs:
        scores = metrics.bleu(output)
        p = p_value(results[0].scores.statistics, scores.statistics, seed) if results else None
        results.append(Result(name, output, scores, metrics.chrf(output), p))
    signatures = metrics.signatures() | {"p_value": f"ar:{TRIALS}|seed:{seed}"}
    bins = length_bins(source or [texts[0] if texts else "" for texts in references])
    settings = {"tokenize": tokenize, "lowercase": lowercase, "seed": seed}
    return Comparison(results, references, source, bins, signatures, settings)


def _could_be_escaped(lines: Sequence[str]) -> bool:
    return all(escape(unescape(line)) == line for line in lines)


def is_config(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith((".yaml", ".yml")) or is_pack(path)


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
    configs: Mapping[str, PathLike],
    overrides: Sequence[str],
    features: Mapping[str, Rescorer],
    lines: Sequence[str],
    resources: Resources,
) -> tuple[dict[PathLike, list[str]], dict[PathLike, dict[int, str]], bool, list[str]]:
    """Each config's output, and the machine's own for lines with exact matches; whether any
    reads text that Moses has escaped; and how they differ."""
    from btgdecoder.decoder import Decoder
    from btgdecoder.evaluation.differences import differences
    from btgdecoder.system.config import load_config
    from btgdecoder.translating.batches import decode_each, shedding_pages

    # All are read now, so that a mistake in the last does not wait for the first to finish.
    loaded = {name: load_config(config, overrides) for name, config in configs.items()}
    outputs, unmatched = {}, {}
    for name, config in configs.items():
        own = {key: feature for key, feature in features.items() if key in loaded[name].weights}
        with shedding_pages(resources):
            decoder = Decoder(config, overrides, features=own)
            answers = decode_each(partial(_both_ways, decoder), decoder.system, lines, resources)
            both = list(progress(answers, os.fspath(config), len(lines)))
        outputs[config] = [texts[0] for texts in both]
        unmatched[config] = {number: texts[1] for number, texts in enumerate(both) if texts[1:]}
    is_escaped = any(each.text.escaped for each in loaded.values())
    return outputs, unmatched, is_escaped, list(differences(loaded))


def _both_ways(decoder: Decoder, line: str) -> list[str]:
    from btgdecoder.translating.lines import translate_line

    result = translate_line(decoder.system, decoder.text, line, corpus=decoder.corpus)
    if not result.matches:
        return result.texts
    return result.texts + translate_line(decoder.system, decoder.text, line).texts
