"""Teaching a memory: from lines and their corrections to its entries."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterable, Sequence
from functools import partial

from btgdecoder.documents.languages import primary_language
from btgdecoder.documents.memory_file import Lesson, NewEntry
from btgdecoder.errors import InputError
from btgdecoder.memory.index import Snapshot
from btgdecoder.memory.learning import MAX_WORDS, make_lesson
from btgdecoder.memory.matching import keys_of
from btgdecoder.memory.phrases import MemoryPhrases
from btgdecoder.memory.translation_memory import TranslationMemory
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.system.system import System
from btgdecoder.text.pairs import ParallelText
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.source import Output, Source
from btgdecoder.text.writing import UNDETERMINED, writing_of
from btgdecoder.translating.lines import MAX_CHARACTERS, check_line, sentences_of

_BATCH = 200  # Pairs that are written at once, and so cannot help to align one another.
MOST_COMPARED = 2000  # Earlier pairs of one call are an archive, not edits of this system's work.


def count_pairs(corpus: ParallelText, text: TextProcessor) -> tuple[int, int]:
    """Those with both sides, and the rest. What could not be learnt is refused before any is."""
    name, empty, number = corpus.paths[0], 0, 0
    for theirs, ours in zip(corpus.tags, text.languages):
        if UNDETERMINED != primary_language(ours) != writing_of(theirs).language:
            raise InputError(f"the system's language is {ours}, not {theirs}; use another", name)
    for number, pair in enumerate(corpus, 1):
        empty += not all(map(str.strip, pair))
        if max(map(len, pair)) > MAX_CHARACTERS:
            raise InputError(
                f"pair {number:,} is over {MAX_CHARACTERS:,} characters; split it", name
            )
    if empty == number:
        raise InputError("has no sentence with a translation; nothing to learn", name)
    return number - empty, empty


def learn_pairs(
    system: System,
    text: TextProcessor,
    pairs: Iterable[tuple[str, str]],
    count: int,
    memory: TranslationMemory,
    threads: int = 1,
) -> int:
    """Store `count` pairs, and return how many were new."""
    learnt, done, numbered = 0, 0, enumerate(pairs, MOST_COMPARED - count)
    while batch := list(itertools.islice(numbered, min(1 + done // 4, _BATCH))):
        done += len(batch)
        read = partial(system.models.steadily, _entry, system, text, memory.view(text.languages))
        entries = list(map_in_order(read, batch, min(threads, len(batch))))
        learnt += memory.file.add(entries, text.languages, _now())
    return learnt


def learn_contexts(corpus: ParallelText, text: TextProcessor, memory: TranslationMemory) -> None:
    entries = (NewEntry(*pair, keys_of(pair[0])) for pair in corpus.in_context)
    memory.file.add(entries, text.languages, _now())


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def _entry(
    system: System, text: TextProcessor, view: Snapshot, numbered: tuple[int, tuple[str, str]]
) -> NewEntry:
    number, (line, correction) = numbered
    check_line(correction)
    sources = sentences_of(system, text, line)
    if not (line.strip() and correction.strip()):
        raise InputError("a sentence and its translation must both have text")
    vocabulary = system.models.table.target_ids
    words, cased = (
        text.target_words(correction, line, vocabulary, lower) for lower in (True, False)
    )
    cased = cased if len(cased) == len(words) else words
    lesson = _study(system, sources, words, cased, view, compares=number >= 0)
    return NewEntry(line, correction, keys_of(line), lesson)


def _study(
    system: System,
    sources: Sequence[Source],
    target: Sequence[str],
    cased: Sequence[str],
    view: Snapshot,
    compares: bool,
) -> Lesson:
    """Of a line's sentences and its translation's words."""
    system = system.remembering
    source = [word for each in sources for word in each.words]
    machine = None
    if compares and len(source) <= MAX_WORDS:
        machine, start = Output([], [], {}, {}), 0
        for each in sources:
            output, before = system.search(each).output(0), len(machine.words)
            machine.alignment.extend((start + i, before + j) for i, j in output.alignment)
            machine.copied.update((before + j, start + i) for j, i in output.copied.items())
            machine.words.extend(output.words)
            start += len(each.words)
    lexicon = system.models.of_kind(MemoryPhrases)[0].lexicon
    return make_lesson(source, target, cased, system.models.table, lexicon, view, machine)
