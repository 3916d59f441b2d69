"""Sums by key over all shards: each hands in counts, and gets back the totals for its own keys."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.resources import Resources
from btgdecoder.sorting.ragged import Ragged, starts_of, take_rows
from btgdecoder.sorting.rows import group_rows, sum_by_group
from btgdecoder.sorting.spilling import (
    OnDisk,
    RaggedRun,
    Range,
    cut_runs,
    read_range,
    remove_runs,
    spill,
)


class Counts(NamedTuple):
    """What a shard hands in."""

    run: RaggedRun  # Its distinct keys, with their sums.
    places: OnDisk  # Where each of its keys is in the run.


class Tally(NamedTuple):
    places: list[OnDisk]
    answers: list[list[OnDisk]]  # For each range: the totals, and where each run's start.

    def totals(self, shard: int) -> np.ndarray:
        """A row for each key that this shard handed in."""
        pieces = [totals.read(*starts.read(shard, shard + 2)) for totals, starts in self.answers]
        return np.concatenate(pieces, dtype=np.int64).take(self.places[shard].read(), axis=0)

    def remove(self) -> None:
        for array in [*self.places, *(totals for totals, _ in self.answers)]:
            array.path.unlink()


def hand_in(path: Path, keys: Ragged, counts: np.ndarray) -> Counts:
    """`counts` has a row for each key. Keys may repeat."""
    examples, places = group_rows(keys)
    run = RaggedRun(
        *spill(path, [*take_rows(keys, examples), _narrowed(sum_by_group(counts, places))])
    )
    return Counts(run, *spill(path.with_suffix(".places"), [_narrowed(places)]))


def add_up(counts: Sequence[Counts], size: int, resources: Resources, label: str) -> Tally:
    """Shards are numbered by their places in `counts`."""
    runs = [shard.run for shard in counts]
    answers = list(resources.map(partial(_add_range, runs), cut_runs(runs, size), label))
    remove_runs(runs)
    return Tally([shard.places for shard in counts], answers)


def _add_range(runs: Sequence[RaggedRun], wanted: Range) -> list[OnDisk]:
    keys, counts, lengths = read_range(runs, wanted)
    places = group_rows(keys).places
    totals = _narrowed(sum_by_group(counts, places)).take(places, axis=0)
    path = runs[0].values.path.with_suffix(f".totals-{wanted.number}")
    return spill(path, [totals, starts_of(lengths)])


def _narrowed(counts: np.ndarray) -> np.ndarray:
    """In the smallest type that holds them, to save disk."""
    return counts.astype(np.min_scalar_type(-1 - int(counts.max(initial=0))))
