"""The translations of a line, which may hold several sentences."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from btgdecoder.documents.memory_file import MemoryFile
from btgdecoder.errors import InputError
from btgdecoder.memory.matching import Match
from btgdecoder.memory.repairing import CLOSE
from btgdecoder.memory.translation_memory import TranslationMemory
from btgdecoder.progress import log
from btgdecoder.rescoring.hypothesis import Hypothesis
from btgdecoder.search.candidates import Candidates
from btgdecoder.search.settings import MAX_NBEST
from btgdecoder.storage.lines import require_text
from btgdecoder.system.system import System, check_size
from btgdecoder.text.diagnosis import UNSEGMENTED, looks_unsegmented
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.source import Source
from btgdecoder.translating.confidence import (
    DEFAULT_COEFFICIENTS,
    expected_quality,
    signs,
    trust_in,
)
from btgdecoder.translating.known import Known, find_known, recall_sentences
from btgdecoder.translating.translation import Translation

MAX_CHARACTERS = 100_000
_EACH_ALONE = np.arange(MAX_NBEST)[:, None]

_warned: weakref.WeakSet[System] = weakref.WeakSet()


@dataclass(frozen=True)
class LineResult:
    """Distinct translations of a line: the search's choice, then the rest, best first."""

    system: System
    texts: list[str]
    features: np.ndarray  # A row for each text; the unknown-word penalty is the last column.
    totals: np.ndarray
    sentences: list[Candidates]
    choices: np.ndarray  # For each text and sentence, the candidate that it uses.

    def translation(self, row: int) -> Translation:
        layout = self.system.layout
        return Translation(
            self.texts[row],
            float(self.totals[row]),
            layout.named(self.features[row]),
            [Hypothesis.of(*pair, layout) for pair in self._chosen(row)],
            self.origin,
            self.confidences[row],
        )

    @cached_property
    def confidences(self) -> list[float]:
        """For each text, the mean over its words."""
        own = [x for x in zip(self.sentences, self.choices.T) if x[0].source.words]
        lengths = [len(found.source.words) for found, _ in own]
        trusts = [self._confidences(found)[chosen] for found, chosen in own]
        return (np.dot(lengths, trusts) / sum(lengths)).tolist() if own else [1.0]

    def _chosen(self, row: int) -> list[tuple[Candidates, int]]:
        return [x for x in zip(self.sentences, self.choices[row].tolist()) if x[0].source.words]

    @property
    def matches(self) -> list[Match]:
        return [found.match for found in self.sentences if isinstance(found, Known)]

    @cached_property
    def origin(self) -> str:
        """That of its least known sentence."""
        searched = [found for found in self.sentences if not isinstance(found, Known)]
        if not searched:
            return "memory"
        is_close = all(found.proposals.closest[0] >= CLOSE for found in searched)
        return "close match" if is_close else "machine"

    def _confidences(self, found: Candidates) -> np.ndarray:
        if isinstance(found, Known):
            return np.array([trust_in(found.match)])
        system, length = self.system, len(found.source.words)
        rows = np.transpose(signs(found.values, length, system.layout, system.weights))
        coefficients = system.config.confidence or DEFAULT_COEFFICIENTS
        return expected_quality(rows, np.array(coefficients))

    def translations(self) -> list[Translation]:
        return list(map(self.translation, range(len(self.texts))))


def check_line(line: str) -> None:
    if len(line) > MAX_CHARACTERS:
        raise InputError(f"line is longer than {MAX_CHARACTERS:,} characters; split it")
    require_text(line)


def sentences_of(system: System, text: TextProcessor, line: str) -> list[Source]:
    """What the search is given of a line."""
    check_line(line)
    return text.prepare(line, system.models.known)


def translate_line(
    system: System,
    text: TextProcessor,
    line: str,
    n: int = 1,
    memory: TranslationMemory | None = None,
    corpus: MemoryFile | None = None,
) -> LineResult:
    """`corpus` holds the sentences that the system was trained on."""
    if memory is None and corpus is None:
        sources = sentences_of(system, text, line)
        sentences = [system.search(source, n) for source in sources or [Source([])]]
    else:
        check_line(line)
        check_size(n)
        system = system.remembering if memory else system
        if known := find_known(line, system, text, memory, corpus):
            texts = [known.match.text]
            return LineResult(system, texts, known.values, known.totals, [known], _EACH_ALONE[:1])
        sentences = [
            each if isinstance(each, Known) else system.search(each, n)
            for each in recall_sentences(line, system, text, memory, corpus) or [Source([])]
        ]
        sources = [found.source for found in sentences if found.source.words]
    if sentences[0].values[0, -1] and text.settings.source_language is None:
        _notice_raw_text(system, sentences[0].source.words)
    if len(sentences) == 1 and (text.is_plain or n == 1):  # Nothing to combine or to compare.
        found, choices = sentences[0], _EACH_ALONE[: len(sentences[0].texts)]
        texts = found.texts if text.is_plain else [text.finish(line, sources, [found.output(0)])]
        return LineResult(system, texts, found.values, found.totals, sentences, choices)

    choices, totals = _best_combinations([sentence.totals for sentence in sentences], n)
    features = np.sum([found.values[chosen] for found, chosen in zip(sentences, choices.T)], axis=0)
    first_rows: dict[str, int] = {}  # Finishing can make two translations the same.
    for row, chosen in enumerate(choices.tolist()):
        outputs = [sentence.output(index) for sentence, index in zip(sentences, chosen)]
        first_rows.setdefault(text.finish(line, sources, outputs), row)
    rows = list(first_rows.values())
    return LineResult(
        system, list(first_rows), features[rows], totals[rows], sentences, choices[rows]
    )


def _notice_raw_text(system: System, words: Sequence[str]) -> None:
    if system not in _warned and looks_unsegmented(words, system.models.known):
        _warned.add(system)
        log.warning(f"The input {UNSEGMENTED}.")


def _best_combinations(totals: Sequence[np.ndarray], n: int) -> tuple[np.ndarray, np.ndarray]:
    """The `n` best ways to take one translation of each sentence, with all the firsts first."""
    choices, sums = np.arange(len(totals[0]))[:, None], totals[0]
    for scores in totals[1:]:
        # Pair (i, j) is beaten by i * j others at least, firsts aside: skip those past n.
        counts = np.minimum(n // np.maximum(np.arange(len(sums)), 1) + 1, len(scores))
        before = np.repeat(np.arange(len(sums)), counts)
        after = np.arange(len(before)) - np.repeat(np.cumsum(counts) - counts, counts)
        paired = sums[before] + scores[after]
        kept = np.append(0, 1 + np.argsort(-paired[1:], kind="stable"))[:n]
        choices, sums = np.column_stack([choices[before[kept]], after[kept]]), paired[kept]
    return choices, sums
