"""All that there is to say about a line, before it is drawn."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from btgdecoder.decoder import Decoder
from btgdecoder.explaining.derivation import Derivation, Features
from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.explaining.references import as_searched, split_reference
from btgdecoder.explaining.verdict import Verdict, judge
from btgdecoder.features.proposals import NO_PROPOSALS, Proposals
from btgdecoder.memory.translation_memory import TranslationMemory
from btgdecoder.search.candidates import Rule
from btgdecoder.text.source import Source
from btgdecoder.translating.known import Known
from btgdecoder.translating.lines import LineResult, sentences_of, translate_line

_CHOICES = 8


class ListedChoice(NamedTuple):
    """One of the table's translations of a phrase."""

    rank: int  # From 1.
    text: str
    score: float  # Out of context.
    table_scores: list[float]  # As the table spells them, not logarithms.
    used: bool


@dataclass(frozen=True)
class SentenceReport:
    source: Source
    derivations: list[Derivation]  # The search's choice, then the alternatives.
    proposals: Proposals = NO_PROPOSALS
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # By whose translation it is.


@dataclass(frozen=True)
class SystemReport:
    explainer: Explainer
    translation: str
    sentences: list[SentenceReport]
    origin: str = ""  # Where the translation comes from, if not from the models alone.


@dataclass(frozen=True)
class LineReport:
    number: int  # From 1.
    line: str
    reference: str | None
    systems: list[SystemReport]


class Explainer:
    """One system, under the name that the reader knows it by."""

    def __init__(
        self, name: str, decoder: Decoder, memory: TranslationMemory | None = None
    ) -> None:
        self.name, self.text, self._memories = name, decoder.text, (memory, decoder.corpus)
        self.system = decoder.system.remembering if memory else decoder.system
        self.features, self.book = Features(self.system), Phrasebook(self.system)

    def translate(self, line: str, n: int) -> SystemReport:
        """A known sentence is explained as the search would have translated it."""
        system, text, memory = self.system, self.text, self._memories[0]
        result, sentences = translate_line(system, text, line, n, *self._memories), []
        results = itertools.cycle(result.sentences)  # A known line has one for all its sentences.
        for source, found in zip(sentences_of(system, text, line), results):
            source = replace(source, memory=memory.view(text.languages)) if memory else source
            if isinstance(found, Known):
                found = system.search(source, n)
            derivations = [Derivation.of(found, index) for index in range(len(found.texts))]
            sentences.append(SentenceReport(source, derivations, found.proposals))
        return SystemReport(self, result.texts[0], sentences, _origin(result))

    def add_verdicts(self, report: SystemReport, whose: str, line: str, translation: str) -> None:
        """Say for each sentence why the system did not give its part of `translation`."""
        words = self.text.target_words(translation, line, self.system.models.table.target_ids)
        for sentence in report.sentences:
            words = as_searched(words, sentence.source, self.text)
        outputs = [sentence.derivations[0].words for sentence in report.sentences]
        for sentence, part in zip(report.sentences, split_reference(words, outputs)):
            sentence.verdicts[whose] = judge(self.book, sentence.source, sentence.derivations, part)

    def choices(self, source: Source, phrase: Rule) -> tuple[int, list[ListedChoice]]:
        """How many translations the table has for a phrase; its best, and the one that was used."""
        book = self.book
        choices = book.choices(tuple(source.words[slice(*phrase.source)]))
        return len(choices), [
            ListedChoice(
                rank,
                " ".join(book.target(entry)),
                score,
                self._table_scores(entry),
                entry == phrase.entry,
            )
            for rank, (entry, score) in enumerate(choices, 1)
            if rank <= _CHOICES or entry == phrase.entry
        ]

    def _table_scores(self, entry: int) -> list[float]:
        scores = self.book.table.arrays.scores[entry]
        count = self.system.layout.widths["translation"]  # Any more say which table it is from.
        return [*np.exp(scores[:count]).tolist(), *scores[count:].tolist()]


def _origin(result: LineResult) -> str:
    if matches := result.matches:
        store = "your memory" if any(x.is_correction for x in matches) else "the training corpus"
        how = "" if all(x.is_identical for x in matches) else ", with the differences carried over"
        part = "All" if result.origin == "memory" else "Part"
        return f"{part} of it is known from {store}{how}. The search's own translation follows."
    return "Your memory has a close match." if result.origin == "close match" else ""


def explain_line(
    explainers: Sequence[Explainer], number: int, line: str, reference: str | None, n: int
) -> LineReport:
    """Each system's `n` best, and its verdicts on the reference and on the other's translation."""
    reports = [explainer.translate(line, n) for explainer in explainers]
    for report in reports:
        if reference is not None:
            report.explainer.add_verdicts(report, "Reference", line, reference)
        for other in reports:
            if other.translation != report.translation:
                whose = f"Translation by {other.explainer.name}"
                report.explainer.add_verdicts(report, whose, line, other.translation)
    return LineReport(number, line, reference, reports)
