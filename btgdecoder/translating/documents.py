"""Translating a document: its segments through a translator, and the file written whole."""

from __future__ import annotations

import hashlib
import os
import re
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
from btgdecoder.storage.cache import remembered
from btgdecoder.storage.files import PathLike, write_binary
from btgdecoder.system.system import System
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.writing import UNDETERMINED, writing_of
from btgdecoder.translating.confidence import trust_in
from btgdecoder.translating.lines import translate_line

Translator = Callable[[str, str], Draft]  # Of a text and its context.

_HAS_TARGETS = re.compile(rb"m\0?s\0?g\0?s\0?t\0?r|t\0?a\0?r\0?g\0?e\0?t")  # UTF-16 too.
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
    draft = Draft(result.texts[0], result.origin, result.confidences[0])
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
        differs = [draft.text for draft in drafts] != list(segment.texts)
        has_changed |= bool(own) and (differs or least.origin == "memory")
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
        raise error.at(document.path, document.line_of(segment.position)) from None
    return drafts, segment.fill(drafts)


def check_suffixes(source: PathLike, output: PathLike) -> None:
    one, other = (
        (SUFFIXES | {".mo": "mo", ".vtt": "vtt"}).get(suffix_of(x)) for x in (source, output)
    )
    if one and other and one != other:
        raise InputError(f"names another format than {source}; give it the same suffix", output)


def write_document(data: bytes | None, source: PathLike, output: PathLike) -> None:
    """A catalogue that we did not write, as it is now, holds someone's work."""
    original = Path(source).read_bytes()
    data, is_bilingual = data or original, SUFFIXES[suffix_of(source)] in BILINGUAL.values()
    old = Path(output).read_bytes() if is_bilingual and os.path.isfile(output) else data
    if (
        old not in (data, original)
        and _HAS_TARGETS.search(old)
        and _author(output, old, "someone") != "us"
    ):
        problem = "holds translations that may be someone's work"
        raise InputError(f"{problem}; name another file, or remove it", output)
    with write_binary(output, copy_of=[source]) as file:
        file.write(data)
    if is_bilingual:
        _author(output, data, "us")


def _author(path: PathLike, data: bytes, if_new: str) -> str:
    return remembered("author", path, hashlib.sha256(data).hexdigest(), lambda: if_new)
