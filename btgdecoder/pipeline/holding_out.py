"""Keeping the text that systems are tuned and tested on apart from what their models have seen.

Weights that are tuned on seen sentences overrate long phrases. So when the development set comes
from the corpus, tuning uses models made without it, and the finished system then gets every pair.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.pipeline.recipe import Recipe, SentenceSet
from btgdecoder.progress import log
from btgdecoder.storage.files import write_text
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.seen import pair_keys, shares_a_side

MAX_HELD_OUT = 1500
_FEWEST_FILES = 5


class Overlap(NamedTuple):
    """What follows from comparing the corpus with the sets that the user gave."""

    chooses_dev: bool  # The development set is chosen from the corpus.
    withholds_dev: bool  # Tuning needs models of its own.
    seen_dev: list[int]  # Lines, from 0, that tuning leaves out.
    seen_test: list[int]


def find_overlap(recipe: Recipe, corpus: Iterable[tuple[str, str]]) -> Overlap:
    dev, test = recipe.dev_set(), recipe.test_set()
    if not dev and not test:
        return Overlap(True, True, [], [])
    keys = pair_keys(pair for pair in corpus if all(map(str.strip, pair)))
    seen_test = []
    if test:
        known = np.vstack([keys, _keys_by_line(dev)[0]]) if dev else keys
        seen_test = _seen_lines(test, known)
        if seen_test:
            count = f"{len(seen_test):,} of the {len(test.lines):,} test lines"
            log.warning(f"{count} are also in the corpus or the development set.")
    if not dev:
        return Overlap(True, True, [], seen_test)

    seen, (dev_keys, lines) = _seen_lines(dev, keys), _keys_by_line(dev)
    usable = len(set(lines.tolist()))
    count = f"{len(seen):,} of the {usable:,} development lines are also in the corpus"
    if 2 * len(seen) <= usable:
        if seen:
            log.warning(f"{count}; tuning on the others.")
        return Overlap(False, False, seen, seen_test)
    if shares_a_side(keys, dev_keys).mean() <= 0.5:
        log.warning(f"{count}; tuning with models that are made without them.")
        return Overlap(False, True, [], seen_test)
    log.warning(f"{count}, and are most of it; tuning on a held-out part instead.")
    return Overlap(True, True, [], seen_test)


def choose_held_out(keys: np.ndarray) -> np.ndarray:
    """The rows of up to a tenth of the pairs, counting their copies. Every seed gets the same.

    Those that recur least come first, so that tuning's models keep the commonest sentences.
    """
    copies = np.ones(len(keys), np.int64)
    for side in keys.T:
        _, kinds, counts = np.unique(side, return_inverse=True, return_counts=True)
        copies = np.maximum(copies, counts[kinds])
    rows = np.random.RandomState(0).permutation(np.unique(keys[:, 0], return_index=True)[1])
    rows = rows[np.argsort(copies[rows], kind="stable")][:MAX_HELD_OUT]
    fitting = np.cumsum(copies[rows]) <= -(-len(keys) // 10)
    return np.sort(rows[: max(fitting.sum(), 1)])


def choose_held_out_files(keys: np.ndarray, files: np.ndarray) -> np.ndarray | None:
    """The rows of whole catalogues, which stand for a new project. None if there are too few."""
    sizes, budget = np.bincount(files[files >= 0]), min(MAX_HELD_OUT, len(keys) // 8)
    if np.count_nonzero(sizes) < _FEWEST_FILES or 2 * sizes.sum() < len(keys):
        return None
    chosen, total = [], 0
    for file in np.random.RandomState(0).permutation(len(sizes)):
        if total + sizes[file] <= budget:
            chosen.append(file)
            total += sizes[file]
    rows = np.flatnonzero(np.isin(files, chosen))
    rows = np.sort(rows[np.unique(keys[rows, 0], return_index=True)[1]])
    return rows if 2 * len(rows) >= budget > 0 else None


def withhold(dev: SentenceSet, inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    """Copy an aligned corpus, without the pairs that share a side with a tokenised set."""
    keys = pair_keys(zip(*map(read_lines, inputs[:2]), strict=True))
    is_withheld = shares_a_side(keys, _keys_by_line(dev)[0])
    if is_withheld.all():
        raise InputError(
            "the corpus has too few different pairs to tune on some; give --dev-source"
        )
    with ExitStack() as stack:
        for path, output in zip(inputs, outputs, strict=True):
            lines = zip(read_lines(path), is_withheld.tolist(), strict=True)
            file = stack.enter_context(write_text(output))
            file.writelines(f"{line}\n" for line, withheld in lines if not withheld)


def _keys_by_line(sentences: SentenceSet) -> tuple[np.ndarray, np.ndarray]:
    """The keys of each source with each of its references, and their lines."""
    rows = [
        (number, line, reference)
        for number, (line, references) in enumerate(zip(sentences.lines, sentences.references))
        for reference in references
        if line.strip()
    ]
    return pair_keys(row[1:] for row in rows), np.array([row[0] for row in rows], np.int64)


def _seen_lines(sentences: SentenceSet, known: np.ndarray) -> list[int]:
    keys, lines = _keys_by_line(sentences)
    return np.unique(lines[shares_a_side(keys, known)]).tolist()
