"""Word alignment of tokenised parallel text.

The aligner holds all its text in memory, so a large corpus is aligned in parts, each on its own.
The cuts follow from the corpus alone, so memory and threads change no link.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from btgdecoder.phrases.aligning.agreement import MAX_WORDS, PASSES, find_links, is_usable
from btgdecoder.phrases.aligning.pair_counts import PAIR, most_slots
from btgdecoder.progress import log, progress
from btgdecoder.resources import Resources
from btgdecoder.sorting.ragged import Ragged
from btgdecoder.storage.files import PathLike, write_text
from btgdecoder.storage.outputs import check_outputs
from btgdecoder.text.corpus import Text, read_text, require_parallel

PART_BYTES = 1000 << 20
_PAIRS_AT_ONCE = 20_000
_BYTES_A_WORD, _BYTES_AN_ENTRY = 30, 600  # In the text, and in a vocabulary.
_THREAD_BYTES = 30 << 20


class Part(NamedTuple):
    first: int
    end: int
    memory: int  # The bytes that its pairs take in the aligner.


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
        with closing(align(*texts, seed=seed, resources=resources)) as parts:
            for links, starts in parts:
                for start, end in itertools.pairwise(starts.tolist()):
                    file.write(" ".join([f"{i}-{j}" for i, j in links[start:end].tolist()]) + "\n")


def align(
    source: Text, target: Text, *, seed: int = 1, resources: Resources | None = None
) -> Generator[Ragged, None, None]:
    """Each pair's (source, target) positions, a part of the corpus at a time.

    A pair with an empty side, or with one of over MAX_WORDS words, gets no links.
    """
    parts = cut_into_parts(source, target)
    largest = max(part.memory for part in parts)
    slots = most_slots(len(source.words) + len(target.words))
    counts = 2 * PAIR.itemsize * slots  # The old table and the new.
    vocabularies = _BYTES_AN_ENTRY * (len(source.vocabulary) + len(target.vocabulary))
    resources = (resources or Resources()).fitting(
        _THREAD_BYTES, largest + counts + vocabularies, "aligning this corpus"
    )
    align_part = partial(_align_part, source, target, seed)
    if resources.cluster is not None:
        yield from resources.map(align_part, parts, "Aligning")
        return
    with progress(None, "Aligning", PASSES * len(parts)) as bar:
        for part in parts:
            yield align_part(part, resources.threads, bar.update)


def _align_part(
    source: Text,
    target: Text,
    seed: int,
    part: Part,
    threads: int = 1,
    step: Callable[[], object] = lambda: None,
) -> Ragged:
    texts = source.part(part.first, part.end), target.part(part.first, part.end)
    return Ragged(*find_links(*texts, seed, threads, step))


def cut_into_parts(source: Text, target: Text) -> list[Part]:
    """As few runs of pairs as keep each near or under PART_BYTES, all of about the same size."""
    total = too_long = 0
    for lengths in _lengths(source, target):
        total += int(_memory(*lengths).sum())
        too_long += int((np.maximum(*lengths) > MAX_WORDS).sum())
    if too_long:
        log.warning(f"Left {too_long:,} pairs of over {MAX_WORDS:,} words unaligned.")

    count = total // PART_BYTES + 1
    sums, before = np.zeros((count, 2), np.int64), 0
    for lengths in _lengths(source, target):
        memory = _memory(*lengths)
        numbers = (before + np.cumsum(memory)) // (total // count + 1)
        np.add.at(sums, numbers, np.stack([np.ones_like(memory), memory], axis=1))
        before += int(memory.sum())
    ends = np.cumsum(sums[:, 0]).tolist()
    return [Part(end - pairs, end, memory) for end, (pairs, memory) in zip(ends, sums.tolist())]


def _lengths(source: Text, target: Text) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for first in range(0, len(source), _PAIRS_AT_ONCE):
        run = slice(first, first + _PAIRS_AT_ONCE + 1)
        yield np.diff(source.starts[run]), np.diff(target.starts[run])
        source.release_pages()
        target.release_pages()


def _memory(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return _BYTES_A_WORD * (sources + targets + 1) + is_usable(sources, targets) * sources * targets
