"""Fitting the default weights of a memory's scores to a system's other weights."""

from __future__ import annotations

import numpy as np

from btgdecoder.features.layout import MEMORY, Layout
from btgdecoder.reordering import CHOOSING_WORDS

# These must bring in words that the language model finds unlikely. The others are votes.
INSISTENT = "term", "repair"
_USUAL_LM, _USUAL_CHOICE = 0.5, 3.5  # The weights at which the factors are 1.


def default_scales(layout: Layout, weights: np.ndarray, tables: int) -> np.ndarray:
    """A factor for each score. Votes are set against all the scores that choose words."""
    lm, translation = (weights[layout.keys[key]].sum() for key in ("lm", "translation"))
    in_context = weights[np.isin(layout.names[layout.tuned], CHOOSING_WORDS)].sum()
    choice = lm + translation / tables + in_context
    insists = np.isin(layout.names[layout.keys[MEMORY]], INSISTENT)
    return np.abs(np.where(insists, lm / _USUAL_LM, choice / _USUAL_CHOICE))
