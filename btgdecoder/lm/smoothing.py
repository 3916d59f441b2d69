"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998), as `lmplz` does it.

Counting sent each shard's suffixes down to the order below. Here their probabilities come back up
the same way, so nothing is sorted again.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import kernel
from btgdecoder.lm.counting import ADJUSTED, BEGIN, Ngrams, NgramShard, is_kept
from btgdecoder.lm.writer import Section
from btgdecoder.progress import log
from btgdecoder.resources import Resources
from btgdecoder.sorting.fixed import (
    FixedRun,
    as_columns,
    between,
    last_number,
    read_runs,
    remove_runs,
    same_key,
    transpose,
    write_run,
)

_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


class _Smoothed(NamedTuple):
    probabilities: FixedRun  # Each n-gram that is kept, and its probability.
    backoffs: FixedRun  # Each context of those, and its back-off.
    answers: FixedRun  # The probability of each row that was merged into this shard.


def smooth(orders: Sequence[Ngrams], resources: Resources) -> Iterator[Section]:
    """Each order in turn. Its back-offs are known once the order above is estimated."""
    below: list[_Smoothed] = []
    for ngrams in orders:
        tasks = [(shard, list[FixedRun]()) for shard in ngrams.shards]
        if below:
            cuts, answers = orders[ngrams.order - 2].cuts, [shard.answers for shard in below]
            tasks = [(shard, transpose(cuts, answers, i)) for i, shard in enumerate(ngrams.shards)]
        function = partial(_smooth_shard, ngrams, _discounts(ngrams), ngrams is orders[-1])
        smoothed = list(resources.map(function, tasks, f"Smoothing {ngrams.order}-grams"))
        for shard in ngrams.shards:
            remove_runs([shard.rows, shard.places, shard.suffix_places])
        if below:
            yield Section([s.probabilities for s in below], [s.backoffs for s in smoothed])
            remove_runs([run for shard in below for run in shard])
        below = smoothed
    yield Section([shard.probabilities for shard in below], None)


def _discounts(ngrams: Ngrams) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    k = np.arange(1, 4)
    n = np.sum([shard.counts_of_counts for shard in ngrams.shards], axis=0)
    if n[k].all():
        discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
        if (discounts > 0).all():
            return np.append(0.0, discounts)
    message = "Too little varied text to estimate %d-gram discounts: using 0.5, 1, 1.5."
    log.info(message, ngrams.order)
    return np.array(_FALLBACK_DISCOUNTS)


def _smooth_shard(
    ngrams: Ngrams, discounts: np.ndarray, is_top: bool, task: tuple[NgramShard, list[FixedRun]]
) -> _Smoothed:
    (shard, answers), order = task, ngrams.order
    rows, own = _with_whole_contexts(ngrams, shard)
    contexts, adjusted = _number_contexts(rows, order - 1), rows[:, ADJUSTED]
    kept = is_kept(rows, order, ngrams.threshold)
    discounted = (adjusted - discounts[np.minimum(adjusted, 3)]) * kept
    totals = np.maximum(np.bincount(contexts, adjusted), 1)
    # What discounting and pruning take from a context goes to the order below.
    backoffs = 1 - np.bincount(contexts, discounted) / totals

    rows, contexts, kept, discounted = rows[own], contexts[own], kept[own], discounted[own]
    if order == 1:  # Below lies the uniform distribution over all words that can be predicted.
        lower = np.array(1 / (ngrams.kept - 1))
    else:
        lower = last_number(read_runs(answers))[read_runs([shard.suffix_places]).ravel()]
    probabilities = discounted / totals[contexts] + backoffs[contexts] * lower
    if order == 1:
        probabilities[rows[:, 0] == BEGIN] = 1  # Never predicted, and listed only for its back-off.

    def write(kind: str, *columns: np.ndarray) -> FixedRun:
        return write_run(shard.rows.path.with_suffix(kind), np.hstack(columns))

    listed = np.flatnonzero(kept)
    leaders = listed[np.diff(contexts[listed], prepend=-1) > 0]  # One n-gram of each context.
    asked = np.zeros(0, np.uint32) if is_top else read_runs([shard.places]).ravel()
    return _Smoothed(
        write(".probabilities", rows[listed, :order], as_columns(probabilities[listed])),
        write(".backoffs", rows[leaders, : order - 1], as_columns(backoffs[contexts[leaders]])),
        write(".answers", as_columns(probabilities[asked])),
    )


def _with_whole_contexts(ngrams: Ngrams, shard: NgramShard) -> tuple[np.ndarray, slice]:
    """A shard's rows amid the others of its first and last contexts, and where its own are.

    A context has at most a row for each word, however frequent it is.
    """
    low, high = shard.rows.mapped()[[0, -1], : ngrams.order - 1].tolist()
    pieces = between([other.rows for other in ngrams.shards], low, high)
    first = sum(piece.size for piece in pieces[: pieces.index(shard.rows)])
    return read_runs(pieces), slice(first, first + shard.rows.size)


@kernel
def _number_contexts(rows: np.ndarray, width: int) -> np.ndarray:
    contexts = np.zeros(len(rows), np.int64)
    for row in range(1, len(rows)):
        contexts[row] = contexts[row - 1] + (not same_key(rows, row, rows, row - 1, width))
    return contexts
