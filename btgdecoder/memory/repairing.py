"""Fuzzy-match repair: a close match's translation, with only the differences translated anew."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from btgdecoder.documents.memory_file import Lesson
from btgdecoder.features.layout import MEMORY, Feature
from btgdecoder.features.proposals import NO_PROPOSALS, PROPOSAL, Proposals
from btgdecoder.features.scorers import Proposer
from btgdecoder.memory.index import LINK
from btgdecoder.search.candidates import Candidates
from btgdecoder.storage.vocabulary import Vocabulary
from btgdecoder.text.source import Output, Source

CLOSE = 0.7  # The least similarity of a close match.
_MOST_WORDS = 50
_SHORT = 4  # A longer word that has no link is unlikely to be a mere function word.

Word = tuple[str, str, int]  # In lower case, as written, and the source position it translates.


class Repairs(Proposer):
    """Offers a repair as one phrase, so that it keeps its order and must beat the rest."""

    feature = Feature.named(MEMORY, {"repair": 15.0})

    def __init__(self, target_ids: Vocabulary) -> None:
        self._target_ids = target_ids

    def knows(self, word: str) -> bool:
        return False

    def propose(self, source: Source) -> Proposals:
        view: Any = source.memory
        if view is None or not view.repair:
            return NO_PROPOSALS
        words, cased, places = zip(*view.repair)
        rows = np.array([(0, len(source.words), 0, len(words), 0)], PROPOSAL)
        ids, values = self._target_ids.ids(words), np.full((1, 2, 1), float(len(source.words)))
        new = [word for word, known in zip(words, ids) if known < 0]
        return Proposals(rows, ids, np.array(places, np.int32), values, new, [" ".join(cased)])


def with_repair(source: Source, found: Candidates) -> Source | None:
    """To search again, if there is a repair that `found`'s best is not."""
    view: Any = source.memory
    similarity, entry = found.proposals.closest
    if similarity < CLOSE or len(source.words) > _MOST_WORDS:
        return None
    machine = found.output(0)
    words = repair(view.lessons[entry], source, machine)
    if not words or [word for word, _, _ in words] == machine.words:
        return None
    return replace(source, memory=view._replace(repair=words))


def repair(lesson: Lesson, source: Source, machine: Output) -> list[Word]:
    """Empty unless each difference has one stretch of both translations to itself."""
    old, target, cased = (text.split(" ") for text in lesson[:3])
    matcher = difflib.SequenceMatcher(None, old, source.words, autojunk=False)
    if matcher.ratio() < CLOSE:
        return []
    links = np.frombuffer(lesson[3], LINK)[["source", "target"]].tolist()
    moved = {i + k: j + k for i, j, size in matcher.get_matching_blocks() for k in range(size)}
    places = {j: moved[i] for i, j in links if i in moved}
    slots = [[(*word, places.get(j, -1))] for j, word in enumerate(zip(target, cased))]
    loose = {j for j, word in enumerate(target) if word[_SHORT:] or word.isdecimal()}
    loose -= {j for _, j in links}
    origins = {j: i for i, j in machine.alignment}
    written = machine.written | {j: source.as_written(i) for j, i in machine.copied.items()}
    for kind, old_start, old_end, start, end in matcher.get_opcodes():
        if kind == "equal":
            continue
        gone, new = _stretch(links, old_start, old_end), _stretch(machine.alignment, start, end)
        if not gone or (kind == "replace" and not new) or len(gone) > 2 * (old_end - old_start) + 1:
            return []
        if loose & {gone.start - 1, gone.stop}:  # It may be part of what is replaced.
            return []
        slots[gone.start : gone.stop] = [[] for _ in gone]
        slots[gone.start] = [
            (machine.words[j], written.get(j, machine.words[j]), origins.get(j, start)) for j in new
        ]
    words, last = [], len(source.words) - 1
    for word, as_written, place in reversed([word for slot in slots for word in slot]):
        last = last if place < 0 else place  # An unlinked word goes with the next.
        words.append((word, as_written, last))
    return words[::-1]


def _stretch(links: Sequence[tuple[int, int]], start: int, end: int) -> range:
    """The target words of a source span; none if other source words are linked among them."""
    linked = [j for i, j in links if start <= i < end]
    inside = range(min(linked, default=0), max(linked, default=-1) + 1)
    return range(0) if any(j in inside and not start <= i < end for i, j in links) else inside
