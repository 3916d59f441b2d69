"""From a table's text to its compiled form: a trie of source phrases, with entries in its order.

Entries are sorted by source phrase, which visits the trie depth first. So each range of them gives
an unbroken stretch of every level, and the file is those stretches, level by level.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.phrases.compiling.reading import Entries, WordNumbers, read_entries
from btgdecoder.phrases.compiling.storage import vocabulary_section, write_table
from btgdecoder.progress import log
from btgdecoder.resources import Resources
from btgdecoder.sorting.ragged import Ragged, end_to_end, from_columns, side_by_side, take_spans
from btgdecoder.sorting.rows import sort_rows
from btgdecoder.sorting.spilling import (
    OnDisk,
    RaggedRun,
    Range,
    cut_runs,
    plan_shards,
    read_range,
    remove_runs,
    size_of,
    spill,
    write_run,
)
from btgdecoder.storage.files import PathLike

_DIRECT_PROBABILITY = 2  # Where Moses puts p(e|f).
# A row is the source phrase, a key, the target phrase and the links. The key is this mark, the
# likelihood, and the entry's number in two halves, so that ties keep the order of the file.
_END_OF_SOURCE = -1
_KEY_LENGTH = 4
_GROWTH = 3
_WORD_BYTES = 250
_SIZE_PER_BYTE = 5  # Of a compressed file.
_LEAST_TOTAL = 1 << 30  # A pipe has no size to go by.


class _Stretch(NamedTuple):
    """One range's share of one level: the arrays of a table, with starts counted from its own."""

    child_starts: OnDisk
    node_words: OnDisk
    entry_starts: OnDisk
    scores: OnDisk
    target_starts: OnDisk
    target_words: OnDisk
    link_starts: OnDisk
    links: OnDisk


def compile_text(path: PathLike, output: Path, resources: Resources | None) -> None:
    size = _SIZE_PER_BYTE * os.path.getsize(path) if os.path.isfile(path) else 0
    compile_entries(str(path), size, partial(read_entries, path), output, resources)


def compile_entries(
    name: str,
    expected_bytes: int,
    entries: Callable[[WordNumbers, WordNumbers], Iterator[Entries]],
    output: Path,
    resources: Resources | None = None,
) -> None:
    log.info("Compiling %s, on first use only.", name)
    total = max(expected_bytes, _LEAST_TOTAL)
    source, target = WordNumbers(), WordNumbers()

    def plan() -> tuple[Resources, int]:
        # A decoder has no --memory to raise, and will hold the words whatever their number.
        words = len(source.ids) + len(target.ids) if resources else 0
        work = "compiling the phrase table"
        return plan_shards(resources or Resources(), total, _GROWTH, _WORD_BYTES * words, work)

    with plan()[0].scratch(output) as folder:
        runs, longest = _write_runs(entries(source, target), folder, lambda: plan()[1])
        fitted, size = plan()
        build = partial(_build_stretches, runs, longest, folder)
        ranges = list(fitted.map(build, cut_runs(runs, size), "Compiling the phrase table"))
        remove_runs(runs)
        sections = _join(list(zip(*ranges, strict=True)), len(source.ids))
        vocabularies = ([vocabulary_section(words.ids)] for words in (source, target))
        score_count = ranges[0][0].scores.shape[1]
        write_table(output, itertools.chain(sections, vocabularies), score_count, longest)


def _write_runs(
    table: Iterator[Entries], folder: Path, run_size: Callable[[], int]
) -> tuple[list[RaggedRun], int]:
    """The runs, which shrink as the vocabularies grow, and the longest source phrase's length."""
    runs: list[RaggedRun] = []
    held, held_size, count, longest = [], 0, 0, 0
    for entries in table:
        rows, details = _rows_of(entries, count)
        held.append((rows, details))
        held_size, count = held_size + size_of(rows.values, details), count + len(details)
        longest = max(longest, int(entries.sources.lengths.max()))
        if held_size >= run_size():
            runs.append(_write_sorted(folder / f"entries-{len(runs)}", held))
            held_size = 0
    if held:
        runs.append(_write_sorted(folder / f"entries-{len(runs)}", held))
    return runs, longest


def _rows_of(entries: Entries, first: int) -> tuple[Ragged, np.ndarray]:
    count, score_count = entries.scores.shape
    bits = entries.scores[:, min(_DIRECT_PROBABILITY, score_count - 1)].view(np.int32)
    likeliest_first = ~np.where(bits < 0, bits ^ np.int32(0x7FFFFFFF), bits)
    number = np.divmod(np.arange(first, first + count, dtype=np.int64), 1 << 31)
    key = from_columns(np.full(count, _END_OF_SOURCE), likeliest_first, *number)
    details = np.empty(count, [("lengths", np.uint8, (2,)), ("scores", np.float32, (score_count,))])
    details["lengths"] = np.stack([entries.sources.lengths, entries.targets.lengths], axis=1)
    details["scores"] = entries.scores
    return side_by_side(entries.sources, key, entries.targets, entries.links), details


def _write_sorted(path: Path, held: list[tuple[Ragged, np.ndarray]]) -> RaggedRun:
    """Empties `held`, so that the rows are never in memory three times."""
    rows = end_to_end([rows for rows, _ in held])
    details = np.concatenate([details for _, details in held])
    held.clear()
    return write_run(path, rows, details, sort_rows(rows).order)


def _build_stretches(
    runs: Sequence[RaggedRun], longest: int, folder: Path, wanted: Range
) -> list[_Stretch]:
    arrays = spill(folder / f"trie-{wanted.number}", _stretch_arrays(runs, longest, wanted))
    width = len(_Stretch._fields)
    return [_Stretch(*arrays[first : first + width]) for first in range(0, len(arrays), width)]


def _stretch_arrays(runs: Sequence[RaggedRun], longest: int, wanted: Range) -> Iterator[np.ndarray]:
    rows, details, _ = read_range(runs, wanted)
    order, shared = sort_rows(rows)
    if len(order):  # The range's lower bound is the row before its first.
        shared[0] = len(os.path.commonprefix([wanted.low, rows.row(order[0])]))
    firsts, ends = rows.starts[order], rows.starts[order + 1]
    source_lengths, target_lengths = details["lengths"][order].T

    def nodes_on(level: int) -> np.ndarray:
        """The first row under each node."""
        return np.flatnonzero((shared < level) & (source_lengths >= level))

    for level in range(1, longest + 1):
        nodes, entries = nodes_on(level), np.flatnonzero(source_lengths == level)
        yield np.searchsorted(nodes_on(level + 1), nodes)
        yield rows.values[firsts[nodes] + level - 1]
        yield np.searchsorted(entries, nodes)
        yield details["scores"][order[entries]]
        target_firsts = firsts[entries] + level + _KEY_LENGTH
        targets = take_spans(rows.values, target_firsts, target_lengths[entries])
        yield from (targets.starts[:-1], targets.values)
        link_firsts = target_firsts + target_lengths[entries]
        links = take_spans(rows.values, link_firsts, ends[entries] - link_firsts)
        yield from (links.starts[:-1], links.values.astype(np.uint16))


def _join(levels: Sequence[Sequence[_Stretch]], source_words: int) -> list[Iterator[np.ndarray]]:
    """The pieces of each of a table's arrays, from the stretches as [level][range]."""
    child_starts, node_words, entry_starts, scores, target_starts, targets, link_starts, links = (
        zip(*itertools.chain(*levels), strict=True)
    )

    def joined(pieces: Sequence[OnDisk], *root: int) -> Iterator[np.ndarray]:
        return itertools.chain([np.array(root, np.int64)], map(OnDisk.read, pieces))

    def starts(pieces: Sequence[OnDisk], bases: list[int], *root: int) -> Iterator[np.ndarray]:
        yield np.array(root, np.int64)
        yield from (piece.read() + base for piece, base in zip(pieces, bases, strict=False))
        yield np.array(bases[-1:])

    def bases(pieces: Sequence[OnDisk], first: int = 0) -> list[int]:
        return list(itertools.accumulate((piece.shape[0] for piece in pieces), initial=first))

    # A stretch's children are in the same range's stretch of the next level.
    nodes, ranges = bases(node_words, 1), len(levels[0])
    return [
        starts(child_starts, nodes[ranges:] + nodes[-1:] * ranges, 1),
        joined(node_words, source_words - 1),  # No word leads to the root, so this is never read.
        starts(entry_starts, bases(scores), 0),
        joined(scores),
        starts(target_starts, bases(targets)),
        joined(targets),
        starts(link_starts, bases(links)),
        joined(links),
    ]
