"""The `jump` score: ln P(where each phrase starts) + ln P(where it ends), from the source alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from btgdecoder.features.layout import Feature
from btgdecoder.features.options import FIRST_OPTION, Options
from btgdecoder.features.orders import LONGEST_JUMP
from btgdecoder.features.scorers import JumpScorer, PhraseScorer
from btgdecoder.features.sentence import Scratch, Sentence
from btgdecoder.kernels import inner
from btgdecoder.neural.jumps import JUMPS, SPANS, fill_moves, make_tables, move_score
from btgdecoder.neural.reading import EncodedSentence, SentenceReader


@dataclass(eq=False)
class JumpScore(JumpScorer, PhraseScorer):
    feature: Feature
    reader: SentenceReader

    def score_jumps(self, sentence: Sentence, out: np.ndarray) -> None:
        encoded, moves = sentence.once(self.reader.read), sentence.scratch.of(self._make_moves)
        _score_jumps(encoded, len(sentence.words), moves, out)

    def score_phrases(self, sentence: Sentence, options: Options, out: np.ndarray) -> None:
        _score_spans(sentence.scratch.of(self._make_moves), options, out)

    def _make_moves(self, scratch: Scratch) -> np.ndarray:
        return make_tables(scratch.capacity.words)


@inner
def _score_jumps(encoded: EncodedSentence, length: int, moves: np.ndarray, out: np.ndarray) -> None:
    gaps = encoded.sentence.gaps[: length + 1]
    for end in range(length + 1):
        for table in range(len(moves)):
            fill_moves(encoded.network.heads, gaps, moves, table, end)
        for distance in range(-min(end, LONGEST_JUMP), min(length - end, LONGEST_JUMP) + 1):
            out[0, end, LONGEST_JUMP + distance] = move_score(moves, JUMPS, end, distance)


@inner
def _score_spans(moves: np.ndarray, options: Options, out: np.ndarray) -> None:
    for row in range(FIRST_OPTION, options.size[0]):
        option = options.rows[row]
        out[0, row] = move_score(moves, SPANS, option.start, option.end - option.start)
