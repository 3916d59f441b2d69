"""Counting n-grams in shards, from the longest down.

A row is an n-gram's word ids, its count, and its adjusted count: below the top order, the number of
distinct words seen before it. One that begins with <s> has none, and keeps its own count.

Sentences are padded with <s>, so that every word ends an n-gram of the top order. Each lower order
is then the suffixes of the one above.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from btgdecoder.resources import Resources
from btgdecoder.sorting.fixed import (
    FixedRun,
    partition,
    read_runs,
    remove_runs,
    sum_by_key,
    write_run,
)

MARKERS = ("<unk>", "<s>", "</s>")  # The first word ids. Words of the text follow them.
UNKNOWN, BEGIN, END = range(len(MARKERS))
COUNT, ADJUSTED = -2, -1


class NgramShard(NamedTuple):
    """The n-grams in one range of keys."""

    rows: FixedRun  # Distinct, and sorted.
    places: FixedRun  # For each row that was merged, which of `rows` it became.
    suffixes: FixedRun  # A run of the order below.
    suffix_places: FixedRun  # For each of `rows`, which of `suffixes` it ends with.
    kept: int
    counts_of_counts: np.ndarray  # How many have an adjusted count of 0, 1, ... 5 or more.


@dataclass(frozen=True)
class Ngrams:
    """All the n-grams of one order."""

    order: int
    threshold: int  # Those seen this often or less are pruned.
    cuts: np.ndarray  # How the runs that were merged divide among the shards.
    shards: list[NgramShard]

    @property
    def kept(self) -> int:
        return sum(shard.kept for shard in self.shards)


def write_tokens(text: Iterable[tuple[np.ndarray, np.ndarray]], order: int, path: Path) -> FixedRun:
    """Write word ids, given with the lengths of their lines, as padded sentences."""
    size = 0
    with open(path, "wb") as file:
        for words, lengths in text:
            lengths = lengths[lengths > 0]
            tokens = np.full(len(words) + order * len(lengths), BEGIN, np.uint32)
            tokens[np.cumsum(lengths + order) - 1] = END
            markers_before = np.repeat(np.arange(order - 1, order * len(lengths), order), lengths)
            tokens[np.arange(len(words)) + markers_before] = words + len(MARKERS)
            file.write(tokens.data)
            size += len(tokens)
    return FixedRun(path, 1, 0, size)


def count_ngrams(
    tokens: FixedRun, thresholds: Sequence[int], shard_rows: int, resources: Resources
) -> list[Ngrams]:
    """Every order, unigrams first, in files beside the tokens, which are used up."""
    top, folder = len(thresholds), tokens.path.parent
    pieces = [
        tokens.piece(first, min(first + shard_rows + top - 1, tokens.size))
        for first in range(0, tokens.size - top + 1, shard_rows)
    ]
    runs = list(resources.map(partial(_count_piece, top), pieces, "Counting n-grams"))
    remove_runs([tokens])
    orders = []
    for order in range(top, 0, -1):
        if order == 1:  # No n-gram ends with these two.
            runs.append(write_run(folder / "unseen", np.array([[UNKNOWN, 0, 0], [BEGIN, 0, 0]])))
        cuts, threshold = partition(runs, order, shard_rows), thresholds[order - 1]
        tasks = [
            (folder / f"{order}-{i}", list(map(FixedRun.piece, runs, cuts[:, i], cuts[:, i + 1])))
            for i in range(cuts.shape[1] - 1)
        ]
        merge = partial(_merge_pieces, order, threshold)
        shards = list(resources.map(merge, tasks, f"Merging {order}-grams"))
        orders.append(Ngrams(order, threshold, cuts, shards))
        remove_runs(runs)
        runs = [shard.suffixes for shard in shards]
    return orders[::-1]


def is_kept(rows: np.ndarray, order: int, threshold: int) -> np.ndarray:
    is_marker = rows[:, 0] < len(MARKERS) if order == 1 else False
    return ((rows[:, COUNT] > threshold) | is_marker) & ~_is_padding(rows, order)


def _is_padding(rows: np.ndarray, order: int) -> np.ndarray:
    return rows[:, 1] == BEGIN if order > 1 else np.zeros(len(rows), bool)


def _count_piece(order: int, tokens: FixedRun) -> FixedRun:
    windows = sliding_window_view(read_runs([tokens]).ravel(), order)
    ends_with_word = windows[:, -1] != BEGIN
    rows = np.ones((np.count_nonzero(ends_with_word), order + 2), np.uint32)
    for column in range(order):
        rows[:, column] = windows[:, column][ends_with_word]
    return write_run(tokens.path.with_name(f"counts-{tokens.first}"), sum_by_key(rows, order)[0])


def _merge_pieces(order: int, threshold: int, task: tuple[Path, list[FixedRun]]) -> NgramShard:
    name, pieces = task
    rows, places = sum_by_key(read_runs(pieces), order)
    suffixes = rows[:, 1:].copy()
    suffixes[:, ADJUSTED] = np.where(suffixes[:, 0] == BEGIN, rows[:, COUNT], 1)
    suffixes, suffix_places = sum_by_key(suffixes, order - 1)
    adjusted = rows[:, ADJUSTED][~_is_padding(rows, order)]
    return NgramShard(
        write_run(name.with_suffix(".rows"), rows),
        write_run(name.with_suffix(".places"), places),
        write_run(name.with_suffix(".suffixes"), suffixes),
        write_run(name.with_suffix(".suffix-places"), suffix_places),
        int(np.count_nonzero(is_kept(rows, order, threshold))),
        np.bincount(np.minimum(adjusted, 5), minlength=6),
    )
