"""Phrase probabilities from counts, with the smoothing of Foster, Kuhn and Johnson (2006).

Both kinds take a discount from each pair's count. Good-Turing leaves what it takes to the pairs
never seen; Kneser-Ney shares it among all phrases, by how many different partners each has.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_GOOD_TURING_COUNTS = 10  # Counts from this one up are trusted as they are.
_FALLBACK_DISCOUNTS = [0.0, 0.5, 1.0, 1.5]

# What a pair adds to the totals of each of its phrases: its count, and one to a class of counts.
COUNT, SEEN_ONCE, SEEN_TWICE, SEEN_MORE = range(4)
TOTALS = 4


def summands(counts: np.ndarray) -> np.ndarray:
    return np.stack([counts, counts == 1, counts == 2, counts > 2], axis=1)


def count_counts(counts: np.ndarray) -> np.ndarray:
    """How many pairs have each count. The last element stands for all the high ones."""
    high = _GOOD_TURING_COUNTS + 1
    return np.bincount(np.minimum(counts, high), minlength=high + 1)


class Smoothing(NamedTuple):
    discounts: np.ndarray  # By count; the last serves for all higher counts.
    backoff: float  # A phrase's probability out of context, for each partner that it has.

    def discount(self, counts: np.ndarray | int) -> np.ndarray:
        return self.discounts.take(counts, mode="clip")

    def probabilities(
        self, counts: np.ndarray, phrase: np.ndarray, given: np.ndarray
    ) -> np.ndarray:
        """p(phrase | given) for each pair, from the totals of its two phrases."""
        classes = SEEN_ONCE, SEEN_TWICE, SEEN_MORE
        withheld = sum(given[:, seen] * self.discount(seen) for seen in classes)
        partners = sum(phrase[:, seen] for seen in classes)
        shared = withheld * partners * self.backoff
        return (counts - self.discount(counts) + shared) / given[:, COUNT]


def estimate_smoothing(kind: str, pairs_by_count: np.ndarray) -> Smoothing:
    if kind == "good-turing":
        return Smoothing(_good_turing_discounts(pairs_by_count), 0.0)
    if kind == "kneser-ney":
        return Smoothing(_kneser_ney_discounts(pairs_by_count), 1 / int(pairs_by_count.sum()))
    return Smoothing(np.zeros(1), 0.0)


def _good_turing_discounts(pairs_by_count: np.ndarray) -> np.ndarray:
    """A count c becomes (c + 1) n[c + 1] / n[c], where n[c] pairs have that count.

    On little data that is erratic, so, as in Moses, each n is raised by a tenth, and the share
    of a count that is kept neither falls as counts grow nor passes 1.
    """
    counts, n = np.arange(1, _GOOD_TURING_COUNTS), pairs_by_count + 0.1
    shares = (counts + 1) * n[counts + 1] / (counts * n[counts])
    kept = np.maximum.accumulate(np.clip(shares, 0.01, 1))
    return np.array([0, *(counts * (1 - kept)), 0])


def _kneser_ney_discounts(pairs_by_count: np.ndarray) -> np.ndarray:
    """Chen and Goodman's three discounts, or fixed ones where there is too little data."""
    counts, n = np.arange(1, 4), pairs_by_count
    if n[1:5].all():
        discounts = counts - (counts + 1) * n[1] / (n[1] + 2 * n[2]) * n[counts + 1] / n[counts]
        if (discounts > 0).all():
            return np.array([0, *discounts])
    return np.array(_FALLBACK_DISCOUNTS)
