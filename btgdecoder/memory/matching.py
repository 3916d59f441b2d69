"""Known sentences: finding one's translation, and storing those of a corpus."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from btgdecoder.documents.memory_file import OF_CORPUS, MemoryFile, NewEntry
from btgdecoder.storage.files import PathLike, atomic_path
from btgdecoder.text.pairs import ParallelText
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.seen import text_key
from btgdecoder.text.templates import Template, carry_over, key_of, plurals_agree, spelling


class Match(NamedTuple):
    text: str
    is_correction: bool  # Or else from the corpus.
    is_identical: bool  # Nothing had to be carried over.
    plurals_agree: bool = True


def keys_of(line: str) -> tuple[int, int]:
    return _keys(line, Template.of(line))


def find_match(
    line: str, text: TextProcessor, corrections: MemoryFile | None, corpus: MemoryFile | None
) -> Match | None:
    """A correction beats the corpus; in each, the same sentence a variant, and newer older."""
    fallback, template = None, Template.of(line)
    keys = _keys(line, template)
    for file, languages in (corrections, text.languages), (corpus, OF_CORPUS):
        pairs = file.with_keys(keys, languages) if file else ()
        for match in _matches(line, template, pairs, text, file is corrections) if pairs else ():
            if not (match.is_correction or text.obeys_glossary(line, match.text)):
                continue
            if match.plurals_agree:
                return match
            fallback = fallback or match
    return fallback


def _keys(line: str, template: Template) -> tuple[int, int]:
    return key_of(spelling(line)), key_of(template.pattern or spelling(line))


def _matches(
    line: str,
    new: Template,
    pairs: Iterable[tuple[str, str]],
    text: TextProcessor,
    are_corrections: bool,
) -> Iterator[Match]:
    before, after = line[: len(line) - len(line.lstrip())], line[len(line.rstrip()) :]
    source_writing, writing = text.settings.writings
    newest: dict[str, tuple[str, str]] = {}
    for pair in pairs:
        newest.setdefault(spelling(pair[0]), pair)
    for spelt, (source, target) in newest.items():
        if spelt == spelling(line):
            written = target if source == line else before + target.strip() + after
            yield Match(_on_one_line(written, line), are_corrections, True)
        elif source_writing and writing and (known := Template.of(source)).pattern == new.pattern:
            writings = source_writing, writing
            carried = new.pattern and carry_over(known, target, new, writings, text.casing)
            if carried:
                written = _on_one_line(before + carried + after, line)
                yield Match(written, are_corrections, False, plurals_agree(known, new, writings))


def _on_one_line(translation: str, line: str) -> str:
    """A line break that the source lacks would shift every later line of a file."""
    if "\n" in line or "\n" not in translation:
        return translation
    return " ".join(filter(None, (part.strip("\r") for part in translation.split("\n"))))


def store_corpus(corpus: ParallelText, path: PathLike) -> None:
    """Each source with its commonest translation, or the last of those. Corrections come on top."""

    def whole(pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
        return (pair for pair in pairs if all(map(str.strip, pair)))

    keys = ((key_of(spelling(source)), text_key(target)) for source, target in whole(corpus))
    pairs = np.fromiter(keys, [("source", np.int64), ("target", np.uint64)])
    _, kinds, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    order = np.lexsort((counts[kinds], pairs["source"]))[::-1]
    is_chosen = np.zeros(len(pairs), np.bool_)
    is_chosen[order[np.unique(pairs["source"][order], return_index=True)[1]]] = True
    commonest = itertools.compress(whole(corpus), is_chosen)
    chosen = itertools.chain(commonest, corpus.in_context, corpus.corrections)
    with atomic_path(path, copy_of=corpus.paths) as scratch:
        file = MemoryFile(scratch, create=True)
        file.add((NewEntry(*pair, keys_of(pair[0])) for pair in chosen), OF_CORPUS)
        file.close()
