"""The choices in making a phrase table. Commands read them without importing any kernel."""

from __future__ import annotations

import math
from contextlib import suppress

from btgdecoder.errors import InputError

SMOOTHINGS = ("none", "good-turing", "kneser-ney")
DEFAULT_MAX_LENGTH = 7
LONGEST_MAX_LENGTH = 20
# Trimming drops the pairs that are seen once and have more words than this, both sides together.
# A small table takes little room, and has fewer short pairs to stand in for them, so it is spared.
LONGEST_SINGLETON, MOST_UNTRIMMED_PAIRS = 9, 5_000_000

# A pair whose phrases occur once each, and together, has the significance alpha = ln(sentences).
_EPSILONS = {"alpha+epsilon": 0.001, "alpha-epsilon": -0.001}


def significance_threshold(setting: str | float, sentences: int = 1) -> float:
    """What a pair's significance must exceed."""
    if isinstance(setting, str) and setting in _EPSILONS:
        return math.log(sentences) + _EPSILONS[setting]
    with suppress(ValueError):
        if 0 < float(setting) < math.inf:
            return float(setting)
    raise InputError(
        f"unknown significance {setting!r}; give {', '.join(_EPSILONS)} or a number above 0"
    )
