"""The `tree` score: the sum of a derivation's inversion scores, from the source alone.

A phrase hides the order of its own words, so it scores the log of the sum over all their trees.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from btgdecoder.features.inversions import inversion_place
from btgdecoder.features.layout import Feature
from btgdecoder.features.options import FIRST_OPTION, Options
from btgdecoder.features.scorers import InversionScorer, PhraseScorer
from btgdecoder.features.sentence import Scratch, Sentence
from btgdecoder.kernels import inner
from btgdecoder.neural.heads import inversion_score
from btgdecoder.neural.reading import EncodedSentence, SentenceReader

LONGEST_SUM = 7  # A longer phrase is summed this many words at a time.
_HIGHEST_SCORE = np.float32(50)  # Keeps those sums finite.
_TREES, _UNITS = 0, 1  # All trees, and those whose root is not a straight merge.


@dataclass(eq=False)
class TreeScore(InversionScorer, PhraseScorer):
    feature: Feature
    reader: SentenceReader

    def score_inversions(self, sentence: Sentence, width: int, out: np.ndarray) -> None:
        encoded, sums = sentence.once(self.reader.read), sentence.scratch.of(self._make_sums)
        _score_inversions(encoded, len(sentence.words), width, sums, out)

    def score_phrases(self, sentence: Sentence, options: Options, out: np.ndarray) -> None:
        _score_phrases(sentence.scratch.of(self._make_sums), options, out)

    def _make_sums(self, scratch: Scratch) -> np.ndarray:
        """By kind, start and width."""
        return np.empty((2, scratch.capacity.words, LONGEST_SUM + 1))


@inner
def _score_inversions(
    encoded: EncodedSentence, length: int, width: int, sums: np.ndarray, out: np.ndarray
) -> None:
    heads, gaps = encoded.network.heads, encoded.sentence.gaps
    for end in range(1, length + 1):
        for start in range(end - 1, max(end - max(width, LONGEST_SUM), 0) - 1, -1):
            straight, unit = 0.0, 1.0 if end - start == 1 else 0.0
            for split in range(start + 1, end):
                score = inversion_score(heads, gaps, start, split, end)
                if end - start <= width:
                    out[0, inversion_place(length, start, split, end)] = score
                if end - start <= LONGEST_SUM:
                    left, odds = sums[_TREES, start, split - start], _odds(score)
                    straight += left * sums[_UNITS, split, end - split]
                    unit += left * sums[_TREES, split, end - split] * odds
            if end - start <= LONGEST_SUM:
                sums[_TREES, start, end - start] = straight + unit
                sums[_UNITS, start, end - start] = unit


@inner
def _odds(score: np.float32) -> np.float32:
    return np.exp(np.minimum(score, _HIGHEST_SCORE))


@inner
def _score_phrases(sums: np.ndarray, options: Options, out: np.ndarray) -> None:
    row = FIRST_OPTION
    while row < options.size[0]:
        start, end, score = options.rows[row].start, options.rows[row].end, np.float32(0)
        for first in range(start, end, LONGEST_SUM):
            score = np.float32(score + np.log(sums[_TREES, first, min(end - first, LONGEST_SUM)]))
        first_row, row = row, options.ranges[start, end - start].end
        for same_span in range(first_row, row):
            out[0, same_span] = score
