"""Wins, ties and losses by sentence length: Table 2 of Li, Liu and Sun (2013)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder.documents.languages import HAN
from btgdecoder.text.identifying import is_mostly_han
from btgdecoder.text.tokenizing import tokenize

_LONGEST_OF_BIN = (10, 20, 30, 40, 50)
_ROUNDING = 1e-9
_ADJACENT, _SPACED = re.compile(f"[{HAN}][{HAN}]"), re.compile(rf"[{HAN}]\s+[{HAN}]")


class Outcomes(NamedTuple):
    """The numbers of sentences whose BLEU is above, equal to and below the baseline's."""

    wins: int
    ties: int
    losses: int


def outcomes(system: np.ndarray, baseline: np.ndarray) -> Outcomes:
    wins = int(np.count_nonzero(system > baseline + _ROUNDING))
    losses = int(np.count_nonzero(system < baseline - _ROUNDING))
    return Outcomes(wins, len(system) - wins - losses, losses)


def length_bins(lines: Sequence[str]) -> dict[str, np.ndarray]:
    """The sentences of each range of lengths that has any, under a label such as 11-20."""
    bins = np.searchsorted(_LONGEST_OF_BIN, word_counts(lines))
    labels = [f"{longest - 9}-{longest}" for longest in _LONGEST_OF_BIN]
    labels.append(f"{_LONGEST_OF_BIN[-1] + 1}+")
    return {labels[index]: np.flatnonzero(bins == index) for index in np.unique(bins)}


def word_counts(lines: Sequence[str]) -> list[int]:
    """Words lie between spaces, except in Chinese that nobody has segmented."""
    if is_mostly_han(lines) and not _is_segmented("\0".join(lines)):
        return [len(tokenize(line, "zh")) for line in lines]
    return [len(line.split()) for line in lines]


def _is_segmented(text: str) -> bool:
    return 10 * len(_SPACED.findall(text)) > len(_ADJACENT.findall(text))
