"""A known sentence's translation, in the form of a search's result."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from btgdecoder.documents.memory_file import MemoryFile
from btgdecoder.features.proposals import NO_PROPOSALS
from btgdecoder.memory.matching import Match, find_match
from btgdecoder.memory.translation_memory import TranslationMemory
from btgdecoder.search.candidates import Candidates, Rule
from btgdecoder.system.system import System
from btgdecoder.text.input.preparing import RawSource
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.source import Forced, Source
from btgdecoder.text.spans import Span

_NOTHING = np.empty(0)


@dataclass
class Known(Candidates):
    """One phrase, all of whose features are 0."""

    match: Match

    def rules(self, index: int) -> list[Rule]:
        spans = (0, len(self.source.words)), (0, len(self.words(0)))
        return [Rule("memory", *spans, (), self.values[0], [])]


def find_known(
    line: str,
    system: System,
    text: TextProcessor,
    memory: TranslationMemory | None,
    corpus: MemoryFile | None,
    part: RawSource | None = None,
) -> Known | None:
    """`part` is the sentence that `line` is, if that stands among others."""
    match = find_match(line, text, memory.file if memory else None, corpus)
    if match is None:
        return None
    words = (part.words if part else text.source_words(line)) or [line]
    target = text.target_words(match.text, line) or [match.text]
    span = Span.forced(0, 0, match.text)
    if part:
        span.start, span.before = part.spans[0].start, part.spans[0].before
        span.end, span.after = part.spans[-1].end, part.spans[-1].after
    source = RawSource(words, [Forced(0, len(words), tuple(target))], spans=[span] * len(words))
    values, steps = (
        np.zeros((1, len(system.layout.names))),
        (_NOTHING, _NOTHING, _NOTHING, _NOTHING),
    )
    return Known(source, [" ".join(target)], values, np.zeros(1), *steps, NO_PROPOSALS, match)


def recall_sentences(
    line: str,
    system: System,
    text: TextProcessor,
    memory: TranslationMemory | None,
    corpus: MemoryFile | None,
) -> list[Known | Source]:
    """A line's sentences: each known, or else ready for the search with a view of the memory."""
    sources = text.prepare(line, system.models.known)
    view, parts = memory and memory.view(text.languages), parts_of(line, text, sources)
    known = [find_known(sentence, system, text, memory, corpus, part) for sentence, part in parts]
    return [
        found or (replace(source, memory=view) if view else source)
        for source, found in itertools.zip_longest(sources, known)
    ]


def parts_of(
    line: str, text: TextProcessor, sources: Sequence[Source]
) -> list[tuple[str, RawSource]]:
    """Each sentence of a line as it is written, or none if the line is only looked up whole."""
    settings, raw = text.settings, [each for each in sources if isinstance(each, RawSource)]
    if len(raw) < 2 or not all(settings.writings):
        return []
    if settings.escaped or raw[0].accelerator or (settings.markup and "<" in line):
        return []  # Positions are those of the line without these.
    return [(line[each.spans[0].start : each.spans[-1].end], each) for each in raw]
