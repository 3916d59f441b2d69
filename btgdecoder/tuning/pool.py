"""The candidate translations that tuning chooses among, reduced to numbers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import kernel
from btgdecoder.metrics.bleu import bleu

# Values that agree in this many bits differ by rounding error, whatever their feature's scale.
_BITS = 15
_FRACTION_BITS = np.finfo(np.float32).nmant


class Pool(NamedTuple):
    """Sentence i has the rows `starts[i]:starts[i + 1]`, and at least one."""

    features: np.ndarray  # float32, one column per weight
    fixed_scores: np.ndarray  # float32: the part of each score that no weight multiplies
    statistics: np.ndarray  # int32, with the columns of `metrics.bleu`
    starts: np.ndarray  # int64

    @property
    def size(self) -> int:
        return len(self.features)

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return weigh(self.features, weights) + self.fixed_scores

    def bleu(self, weights: np.ndarray) -> float:
        """The BLEU of the candidates that `weights` rank first."""
        rows = winners(self.scores(weights), self.starts)
        return float(bleu(self.statistics[rows].sum(axis=0)))

    def spreads(self) -> np.ndarray:
        """Each feature's standard deviation among the candidates of one sentence."""
        variances = _covariance(self.features, self.starts).diagonal()
        return np.sqrt(variances) * (variances > self._noise())

    def independent(self, among: np.ndarray) -> np.ndarray:
        """Which of some features vary other than as a weighted sum of those before them."""
        found, noise = among.copy(), self._noise()
        unexplained = _covariance(self.features, self.starts)
        for feature in np.flatnonzero(among):
            row = unexplained[feature]
            found[feature] = row[feature] > noise[feature]
            if found[feature]:
                unexplained -= np.outer(row, row) / row[feature]
        return found

    def select(self, rows: np.ndarray) -> Pool:
        """The pool of some rows, given in order."""
        starts = np.searchsorted(rows, self.starts)
        return Pool(self.features[rows], self.fixed_scores[rows], self.statistics[rows], starts)

    def union(self, other: Pool) -> Pool:
        """The distinct candidates of two pools for the same sentences."""
        sentences = np.concatenate([self._sentences(), other._sentences()])
        _, rows = np.unique(np.concatenate([self._keys(), other._keys()]), return_index=True)
        rows.sort()
        rows = rows[np.argsort(sentences[rows], kind="stable")]
        features, fixed_scores, statistics = (
            np.concatenate(pair).take(rows, axis=0) for pair in zip(self[:3], other[:3])
        )
        starts = np.searchsorted(sentences[rows], np.arange(len(self.starts)))
        return Pool(features, fixed_scores, statistics, starts)

    def calibrated(self, weights: np.ndarray, actual: np.ndarray) -> Pool:
        """The pool with a constant added to its statistics, so that `weights` give `actual`.

        A pool holds candidates that pruning hides from the decoder, and so misjudges its output,
        above all in length. The constant is one more sentence, with a single candidate.
        """
        predicted = self.statistics[winners(self.scores(weights), self.starts)].sum(axis=0)
        return Pool(
            np.vstack([self.features, self.features[:1]]),
            np.append(self.fixed_scores, self.fixed_scores[:1]),
            np.vstack([self.statistics, (actual - predicted).astype(np.int32)]),
            np.append(self.starts, self.size + 1),
        )

    def _noise(self) -> np.ndarray:
        """The variance of each feature that could be rounding error."""
        return (np.abs(self.features).mean(axis=0, dtype=np.float64) / 2**_BITS) ** 2

    def _sentences(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def _keys(self) -> np.ndarray:
        """A hash of each candidate: a random linear function, modulo 2**64."""
        dropped = _FRACTION_BITS - _BITS
        rounded = (self.features.view(np.int32) + (1 << dropped - 1)) >> dropped
        others = np.stack([self._sentences(), self.fixed_scores.astype(np.int64)], axis=1)
        random = np.random.default_rng(0)
        keys = np.zeros(self.size, np.int64)
        for columns in (rounded, self.statistics, others):
            keys += np.einsum("ij,j", columns, random.integers(2**63, size=columns.shape[1]))
        return keys


@kernel
def weigh(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`features @ weights` in double precision, without a copy of the features."""
    products = np.empty(len(features))
    for row in range(len(features)):
        total = 0.0
        for column in range(len(weights)):
            total += features[row, column] * weights[column]
        products[row] = total
    return products


@kernel
def winners(scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The row with the highest score in each sentence; the first, among equals."""
    rows = np.empty(len(starts) - 1, np.int64)
    for sentence in range(len(rows)):
        best = starts[sentence]
        for row in range(best + 1, starts[sentence + 1]):
            if scores[row] > scores[best]:
                best = row
        rows[sentence] = best
    return rows


@kernel
def _covariance(features: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Of the features among the candidates of a sentence, averaged over sentences."""
    width = features.shape[1]
    total = np.zeros((width, width))
    for sentence in range(len(starts) - 1):
        rows = features[starts[sentence] : starts[sentence + 1]].astype(np.float64)
        rows -= rows.sum(axis=0) / len(rows)
        share = 1 / (len(rows) * (len(starts) - 1))
        for row in rows:
            for one in range(width):
                for other in range(width):
                    total[one, other] += share * row[one] * row[other]
    return total
