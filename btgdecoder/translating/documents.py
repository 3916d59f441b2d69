"""Translating a document: its segments through a translator, and the file written whole."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from btgdecoder.documents.formats import BILINGUAL, CONTEXT_END, SUFFIXES, format_of, suffix_of
from btgdecoder.documents.formats.document import Document, Draft, Edit, Segment
from btgdecoder.documents.memory_file import MemoryFile
from btgdecoder.errors import InputError
from btgdecoder.memory.matching import find_match
from btgdecoder.memory.translation_memory import TranslationMemory
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.progress import progress
from btgdecoder.storage.files import PathLike, atomic_path
from btgdecoder.system.system import System
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.writing import UNDETERMINED, writing_of
from btgdecoder.translating.confidence import trust_in
from btgdecoder.translating.lines import translate_line

Translator = Callable[[str, str], Draft]  # Of a text and its context.

_MOST_DOUBTS, _OUT_OF_CONTEXT = 5, 0.9


class Doubt(NamedTuple):
    confidence: float
    path: str
    line: int
    text: str


@dataclass
class DocumentReport:
    """The segments by their origin, and those that most need review, least sure first."""

    counts: Counter[str] = field(default_factory=Counter)  # Also "left": they would break the file.
    doubts: list[Doubt] = field(default_factory=list)

    def add(self, other: DocumentReport) -> None:
        self.counts += other.counts
        self.doubts = sorted([*self.doubts, *other.doubts])[:_MOST_DOUBTS]


class OtherLanguages(InputError):
    """A file names languages that are not the system's."""


def draft_of(
    system: System,
    text: TextProcessor,
    line: str,
    context: str,
    memory: TranslationMemory | None,
    corpus: MemoryFile | None,
) -> Draft:
    """A sentence that is known in its context beats one that is known in another, or in none."""
    result = translate_line(system, text, line, 1, memory, corpus)
    draft = Draft(result.texts[0], result.origin, result.confidence(0))
    if not context:
        return draft
    known = find_match(context + CONTEXT_END + line, text, memory.file if memory else None, corpus)
    if known and known.is_identical and trust_in(known) >= draft.confidence:
        return Draft(known.text, "memory", trust_in(known))
    return draft._replace(confidence=min(draft.confidence, _OUT_OF_CONTEXT))


def open_document(path: PathLike, languages: tuple[str, str], encoding: str = "utf-8") -> Document:
    if suffix_of(path) not in SUFFIXES:
        raise InputError(f"is of no known format; it must end in {', '.join(SUFFIXES)}", path)
    document: Document = format_of(path).read(path, languages[1], encoding)
    for side, (theirs, ours) in enumerate(zip(document.languages, languages)):
        writings = writing_of(theirs or ours), writing_of(ours)
        differ = writings[0].language != writings[1].language or (side and len({*writings}) > 1)
        if differ and ours != UNDETERMINED and writings[0].script:
            problem = f"is to be translated {'into' if side else 'from'} {theirs}, not {ours}"
            raise OtherLanguages(f"{problem}; use another system", path)
    return document


def translate_segments(
    document: Document, translate: Translator, threads: int = 1
) -> tuple[bytes | None, DocumentReport]:
    """None in place of the new file, if no translation differs from its source."""
    segments = document.segments
    done = map_in_order(partial(_translate, document, translate), segments, threads)
    bar = progress(done, os.path.basename(document.path), len(segments), " segments")
    counts, edits, unsure, has_changed = Counter[str](), list[Edit](), [], False
    for segment, (drafts, own) in zip(segments, bar):
        least = min(drafts, key=lambda draft: draft.confidence)
        counts["left" if own is None else least.origin] += 1
        edits += own or ()
        has_changed |= bool(own) and [draft.text for draft in drafts] != list(segment.texts)
        if own is None or least.origin != "memory":
            confidence = 0.0 if own is None else least.confidence
            unsure.append((confidence, segment.position, segment.texts[drafts.index(least)]))
    doubts = [
        Doubt(confidence, os.fspath(document.path), document.line_of(position), text)
        for confidence, position, text in sorted(unsure)[:_MOST_DOUBTS]
    ]
    data = document.render([*document.edits, *edits]) if has_changed else None
    return data, DocumentReport(counts, doubts)


def _translate(
    document: Document, translate: Translator, segment: Segment
) -> tuple[list[Draft], Sequence[Edit] | None]:
    try:
        drafts = [translate(text, segment.context) for text in segment.texts]
    except InputError as error:
        raise error if error.path else document.error(error.problem, segment.position) from None
    return drafts, segment.fill(drafts)


def write_document(data: bytes | None, source: PathLike, output: PathLike) -> None:
    """A catalogue that is there may have been reviewed since, and that work must not be lost."""
    with atomic_path(output, copy_of=[source]) as scratch:
        scratch.write_bytes(Path(source).read_bytes() if data is None else data)
        if suffix_of(source) in BILINGUAL or suffix_of(source) == ".pot":
            read = format_of(source).read_catalogue
            old = read(output).pairs if os.path.isfile(output) else []
            if old and (lost := set(old) - set(read(scratch).pairs)):
                problem = f"has {len(lost):,} finished translations that would be lost"
                raise InputError(f"{problem}; name another file, or translate this one", output)
