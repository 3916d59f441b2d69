"""Word translation probabilities, for lexical weights (Koehn et al., 2003).

As in Moses, an unaligned word counts as linked to nothing, which is then a word like any other.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np

from btgdecoder.phrases.extraction.bitext import Bitext, Corpus, CorpusSlice
from btgdecoder.resources import Resources
from btgdecoder.sorting.ragged import from_columns
from btgdecoder.sorting.tally import Counts, Tally, add_up, hand_in

_NOTHING, _ANY = -1, -2


def count_links(corpus: Corpus, folder: Path, size: int, resources: Resources) -> Tally:
    """For each link (f, e) of each part: c(f, e), then likewise c(f, any) and c(any, e)."""
    counts = resources.map(partial(_count_part, corpus, folder), corpus.parts, "Counting links")
    return add_up(list(counts), size, resources, "Adding up links")


def word_weights(bitext: Bitext, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each position of each side, the mean of w(its word | a word linked to it).

    A phrase pair holds all the links of its words, so these are its lexical weights' factors.
    """
    together, with_source, with_target = totals.reshape(3, -1)
    sources, targets = _all_links(bitext)
    return _means(sources, together / with_target), _means(targets, together / with_source)


def _count_part(corpus: Corpus, folder: Path, part: CorpusSlice) -> Counts:
    bitext = corpus.lay_out(part)
    sources, targets = _all_links(bitext)
    f = np.append(bitext.source.words, np.int32(_NOTHING))[sources]
    e = np.append(bitext.target.words, np.int32(_NOTHING))[targets]
    anything = np.full_like(f, _ANY)
    keys = from_columns(np.concatenate([f, f, anything]), np.concatenate([e, anything, e]))
    return hand_in(folder / f"links-{part.number}", keys, np.ones((3 * len(f), 1), np.int64))


def _all_links(bitext: Bitext) -> tuple[np.ndarray, np.ndarray]:
    """The positions that links join, where -1 is that of nothing."""
    f, e = (np.flatnonzero(side.last_link < 0) for side in (bitext.source, bitext.target))
    return (
        np.concatenate([bitext.links[:, 0], f, np.full_like(e, -1)]),
        np.concatenate([bitext.links[:, 1], np.full_like(f, -1), e]),
    )


def _means(positions: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return np.bincount(positions + 1, probabilities)[1:] / np.bincount(positions + 1)[1:]
