"""The translation options of one sentence: one list, for both searches and all their scorers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import slicing

# The first two options are <s> and </s>.
BEGIN, END, FIRST_OPTION = 0, 1, 2
# What stands in `entry` when a phrase is not from the table. Proposal p is PROPOSED - p.
COPIED, FORCED, MARKER, PROPOSED = -1, -2, -3, -4

# A phrase at a place in the sentence.
OPTION = np.dtype(
    [
        ("score", np.float64),
        ("estimate", np.float64),  # With a guess at the scores that depend on its neighbours.
        ("entry", np.int64),
        ("phrase", np.int32),  # In the search's store of phrases.
        ("row", np.int32),  # Where it stood when it was scored, before it was ranked.
        ("word_start", np.int32),
        ("word_end", np.int32),
        ("start", np.int32),
        ("end", np.int32),
    ]
)
OPTION_RANGE = np.dtype([("first", np.int32), ("end", np.int32)])


class Options(NamedTuple):
    rows: np.ndarray  # OPTION, by start and then end.
    size: np.ndarray  # One number.
    ranges: np.ndarray  # By start and width.
    words: np.ndarray  # Target ids.
    places: np.ndarray  # Beside a proposal's words: the source position that each translates.
    values: np.ndarray  # [column, row]: from the proposers, then from the phrase scorers.
    columns: np.ndarray  # Where each of those lies in a row of features.
    weights: np.ndarray  # Likewise by column.


@slicing
def target_of(options: Options, index: int) -> np.ndarray:
    return options.words[options.rows[index].word_start : options.rows[index].word_end]
