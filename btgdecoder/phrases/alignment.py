"""Word alignment of tokenised parallel text: both directions, then symmetrised.

The aligner holds all its text in memory, so a large corpus is aligned in parts, each on its own.
The cuts follow from the corpus alone: more memory only lets more aligners run at once.
"""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from btgdecoder.phrases.aligning.eflomal import (
    EMPTY_ALIGNER,
    Aligner,
    SamplingSchedule,
    memory_for_pairs,
)
from btgdecoder.phrases.aligning.symmetrize import UNALIGNED, symmetrize
from btgdecoder.progress import log, progress
from btgdecoder.resources import Resources
from btgdecoder.storage.files import PathLike, write_text
from btgdecoder.storage.outputs import check_outputs
from btgdecoder.text.corpus import AlignedCorpus, Text, read_text, require_parallel

MAX_WORDS = 1000
PART_BYTES = 1600 << 20  # Two aligners fit in the default memory.
_PAIRS_AT_ONCE = 20_000
_BYTES_A_WORD = 100  # Of a vocabulary.


class AlignmentJob(NamedTuple):
    first: int
    end: int
    usable: int  # How many of its pairs can be aligned,
    memory: int  # and the bytes that they take in an aligner.

    @property
    def schedule(self) -> SamplingSchedule:
        return SamplingSchedule.for_pairs(max(self.usable, 1))


class Direction(NamedTuple):
    given: Text
    explained: Text
    part: AlignmentJob
    seed: int


def align_files(
    source: PathLike,
    target: PathLike,
    output: PathLike,
    *,
    seed: int = 1,
    threads: int = 2,
    encoding: str = "utf-8",
    resources: Resources | None = None,
) -> None:
    """Write a line of `source-target` points for each pair of lines."""
    check_outputs([output], [source, target])
    resources = resources or Resources(threads)
    # The output is opened first, so that a bad path wastes no minutes.
    with write_text(output) as file, resources.scratch(output) as folder:
        texts = read_text(source, encoding, folder), read_text(target, encoding, folder)
        require_parallel((source, len(texts[0])), (target, len(texts[1])))
        with closing(align(*texts, seed=seed, resources=resources)) as runs:
            for run in runs:
                for start, end in itertools.pairwise(run.link_starts.tolist()):
                    points = [f"{i}-{j}" for i, j in run.links[start:end].tolist()]
                    file.write(" ".join(points) + "\n")


def align(
    source: Text, target: Text, *, seed: int = 1, resources: Resources | None = None
) -> Generator[AlignedCorpus, None, None]:
    """The corpus, a run of pairs at a time.

    A pair with an empty side, or with one of over MAX_WORDS words, gets no links.
    """
    parts = cut_into_parts(source, target)
    largest = max((part.memory for part in parts), default=0)
    vocabularies = _BYTES_A_WORD * (len(source.vocabulary) + len(target.vocabulary))
    resources = (resources or Resources()).fitting(
        EMPTY_ALIGNER + largest, vocabularies, "aligning this corpus"
    )
    sides = (target, source), (source, target)
    directions = [Direction(*texts, part, seed) for part in parts for texts in sides]
    steps = list(itertools.accumulate(2 * part.schedule.steps for part in parts))
    with progress(None, "Aligning", max(steps, default=0)) as bar:
        aligners = _Aligners(bar.update)
        with closing(resources.map(aligners, directions, None, aligners.stop)) as found:
            for part, done in zip(parts, steps):
                yield from _symmetrized(source, target, part, next(found), next(found))
                bar.update(max(done - bar.n, 0))  # A cluster's aligners report no steps.


def cut_into_parts(source: Text, target: Text) -> list[AlignmentJob]:
    """As few runs of pairs as keep each near or under PART_BYTES, all of about the same size."""
    total = too_long = 0
    for lengths in _lengths(source, target):
        total += int(_memory(*lengths).sum())
        too_long += int((np.maximum(*lengths) > MAX_WORDS).sum())
    if too_long:
        log.warning(f"Left {too_long:,} pairs of over {MAX_WORDS:,} words unaligned.")

    count = total // PART_BYTES + 1
    sums, before = np.zeros((count, 3), np.int64), 0
    for lengths in _lengths(source, target):
        memory = _memory(*lengths)
        numbers = (before + np.cumsum(memory)) // (total // count + 1)
        np.add.at(sums, numbers, np.stack([np.ones_like(memory), memory > 0, memory], axis=1))
        before += int(memory.sum())
    ends = np.cumsum(sums[:, 0]).tolist()
    return [
        AlignmentJob(end - pairs, end, *rest) for end, (pairs, *rest) in zip(ends, sums.tolist())
    ]


def _lengths(source: Text, target: Text) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for first in range(0, len(source), _PAIRS_AT_ONCE):
        run = slice(first, first + _PAIRS_AT_ONCE + 1)
        yield np.diff(source.starts[run]), np.diff(target.starts[run])
        source.release_pages()
        target.release_pages()


def _usable(*lengths: np.ndarray) -> np.ndarray:
    return (np.minimum(*lengths) > 0) & (np.maximum(*lengths) <= MAX_WORDS)


def _memory(*lengths: np.ndarray) -> np.ndarray:
    return _usable(*lengths) * memory_for_pairs(*lengths)


def _symmetrized(
    source: Text, target: Text, part: AlignmentJob, of_source: np.ndarray, of_target: np.ndarray
) -> Iterator[AlignedCorpus]:
    for first in range(part.first, part.end, _PAIRS_AT_ONCE):
        end = min(first + _PAIRS_AT_ONCE, part.end)
        sources, targets = source.part(first, end), target.part(first, end)
        forward, of_source = np.split(of_source, [len(sources.words)])
        backward, of_target = np.split(of_target, [len(targets.words)])
        yield symmetrize(sources, targets, forward.astype(np.int32), backward.astype(np.int32))


class _Aligners:
    """Runs each direction in a child process, and can stop them all at once."""

    def __init__(self, step: Callable[[], object] = lambda: None) -> None:
        self._step, self._lock, self._stopped = step, threading.Lock(), False
        self._started: list[Aligner] = []

    def __call__(self, direction: Direction) -> np.ndarray:
        """For each word explained, a position in its given sentence, or UNALIGNED."""
        part = direction.part
        given, explained = (text.part(part.first, part.end) for text in direction[:2])
        usable = _usable(given.lengths, explained.lengths)
        positions = np.full(len(explained.words), UNALIGNED, np.int16)
        if part.usable:
            words = np.repeat(usable, explained.lengths)
            given, explained = _select(given, usable), _select(explained, usable)
            with closing(self._start()) as aligner:
                found = aligner.align(given, explained, part.schedule, direction.seed, self._step)
            positions[words] = found
        return positions

    def _start(self) -> Aligner:
        with self._lock:
            self._started.append(aligner := Aligner())
            if self._stopped:
                aligner.kill()
        return aligner

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for aligner in self._started:
                aligner.kill()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Aligners, ()  # A worker's copy has its own children.


def _select(text: Text, sentences: np.ndarray) -> Text:
    """Without the vocabulary, which the aligner does not need."""
    words = text.words[np.repeat(sentences, text.lengths)]
    return Text([], words, np.cumsum(np.append(0, text.lengths[sentences])))
