"""The hooks by which a model gives its scores. It takes those that fit what it reads.

Whatever reads only the source, positions and one phrase pair is written into arrays before the
search, by the model's own kernel. Whatever reads a whole translation is a `Rescorer`, and runs
after it. Python dispatches once a sentence, so no kernel takes a function, and the searches name
none of these models. Scores are written unweighted.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from btgdecoder.features.bigrams import Bigrams, make_bigrams
from btgdecoder.features.layout import Feature
from btgdecoder.features.options import Options
from btgdecoder.features.proposals import Proposals
from btgdecoder.features.sentence import Scratch, Sentence
from btgdecoder.text.source import Source


class Model:
    """Loaded once, and never changed: what it needs to write goes in a sentence's `scratch`."""

    feature: Feature


class Proposer(Model, ABC):
    """Adds translation options. One that the table has too adds its values to the table's."""

    @abstractmethod
    def knows(self, word: str) -> bool:
        """Whether it would translate this word alone, which then need not be taken apart."""

    @abstractmethod
    def propose(self, source: Source) -> Proposals: ...


class PhraseScorer(Model, ABC):
    """For either search. It is called after the two kinds below."""

    @abstractmethod
    def score_phrases(self, sentence: Sentence, options: Options, out: np.ndarray) -> None:
        """Set out[column, row] for the rows from FIRST_OPTION. `options` is pinned."""


class BigramScorer(PhraseScorer, ABC):
    """For either search, which takes one. It also leaves its scores in `scratch.of(make_table)`."""

    def make_table(self, scratch: Scratch) -> Bigrams:
        return make_bigrams(len(self.feature.scores))


class InversionScorer(Model, ABC):
    """For the BTG search. A straight merge scores 0."""

    @abstractmethod
    def score_inversions(self, sentence: Sentence, width: int, out: np.ndarray) -> None:
        """Set out[column, inversion_place(…)] for the spans of up to `width` words."""


class JumpScorer(Model, ABC):
    """For the stack search. The last phrase jumps to the end of the sentence."""

    @abstractmethod
    def score_jumps(self, sentence: Sentence, out: np.ndarray) -> None:
        """Set out[column, end, LONGEST_JUMP + start - end], from one phrase to the next."""
