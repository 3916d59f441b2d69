"""The `word_choice` score: how well a phrase's translation suits this sentence."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from btgdecoder.features.layout import Feature
from btgdecoder.features.options import FIRST_OPTION, Options, target_of
from btgdecoder.features.scorers import PhraseScorer
from btgdecoder.features.sentence import Sentence
from btgdecoder.features.word_map import own_ids
from btgdecoder.kernels import inner
from btgdecoder.neural.heads import LONGEST_CHOICE, choice_logit
from btgdecoder.neural.reading import EncodedSentence, SentenceReader

WEIGHT_ALONE = 0.8  # Without the other scores of its network.


@dataclass(eq=False)
class WordChoice(PhraseScorer):
    feature: Feature
    reader: SentenceReader

    def score_phrases(self, sentence: Sentence, options: Options, out: np.ndarray) -> None:
        _score_choices(sentence.once(self.reader.read), options, out)


@inner
def _score_choices(encoded: EncodedSentence, options: Options, out: np.ndarray) -> None:
    heads, gaps = encoded.network.heads, encoded.sentence.gaps
    for row in range(FIRST_OPTION, options.size[0]):
        start, end, target = options.rows[row].start, options.rows[row].end, target_of(options, row)
        out[0, row] = 0.0
        if len(target) and end - start <= LONGEST_CHOICE:
            out[0, row] = choice_logit(heads, gaps, start, end, own_ids(encoded.words, target))
