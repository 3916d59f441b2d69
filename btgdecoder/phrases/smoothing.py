"""Phrase probabilities from counts, with the smoothing of Foster, Kuhn and Johnson (2006).

Both kinds take a discount from each pair's count. Good-Turing leaves what it takes to the pairs
never seen; Kneser-Ney shares it among all phrases, by how many different partners each has.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_GOOD_TURING_COUNTS = 10  # Counts from this one up are trusted as they are.
_FALLBACK_DISCOUNTS = [0.0, 0.5, 1.0, 1.5]


class Totals(NamedTuple):
    """Sums over the pairs of each phrase of one language."""

    counts: np.ndarray
    partners: np.ndarray  # The number of pairs.
    discounts: np.ndarray

    def take(self, phrases: np.ndarray) -> Totals:
        return Totals(*(column[phrases] for column in self))


class Smoothing(NamedTuple):
    discounts: np.ndarray  # By count; the last serves for all higher counts.
    backoff: float  # A phrase's probability out of context, for each partner that it has.

    def discount(self, counts: np.ndarray) -> np.ndarray:
        return self.discounts.take(counts, mode="clip")

    def totals(self, phrases: np.ndarray, counts: np.ndarray) -> Totals:
        return Totals(
            np.bincount(phrases, counts).astype(np.int64),
            np.bincount(phrases).astype(np.int32),
            np.bincount(phrases, self.discount(counts)),
        )

    def probabilities(self, counts: np.ndarray, phrase: Totals, given: Totals) -> np.ndarray:
        """p(phrase | given) for each pair."""
        shared = given.discounts * phrase.partners * self.backoff
        return (counts - self.discount(counts) + shared) / given.counts


def estimate_smoothing(kind: str, counts: np.ndarray) -> Smoothing:
    """`counts` has the count of every distinct pair."""
    pairs_by_count = np.bincount(counts, minlength=_GOOD_TURING_COUNTS + 1)
    if kind == "good-turing":
        return Smoothing(_good_turing_discounts(pairs_by_count), 0.0)
    if kind == "kneser-ney":
        return Smoothing(_kneser_ney_discounts(pairs_by_count), 1 / len(counts))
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
