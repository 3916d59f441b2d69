"""BLEU and chrF through sacreBLEU, kept sentence by sentence."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.bleu import BLEUScore

from btgdecoder.metrics.bleu import LENGTH, MATCHES, REFERENCE_LENGTH, TOTALS


class Scores(NamedTuple):
    """Of one output."""

    statistics: np.ndarray  # One row per sentence, with the columns of `evaluation.bleu`.
    sentence_bleu: np.ndarray

    def corpus(self, sentences: np.ndarray | slice = slice(None)) -> BLEUScore:
        total = self.statistics[sentences].sum(axis=0).tolist()
        lengths = total[LENGTH], total[REFERENCE_LENGTH]
        return BLEU.compute_bleu(total[MATCHES:TOTALS], total[TOTALS:], *lengths, "exp")


class Metrics:
    """Scores outputs against one set of references, given as a list for each sentence."""

    def __init__(self, references: Sequence[Sequence[str]], tokenize: str, lowercase: bool) -> None:
        # sacreBLEU needs one reference. Any other that is missing must be None: an empty string
        # would be the closest in length to a short output, and remove its brevity penalty.
        self._references = [list(texts) or [""] for texts in references]
        self._files: Any = list(itertools.zip_longest(*self._references))
        self._settings: dict[str, Any] = {"tokenize": tokenize, "lowercase": lowercase}
        self._sentence_bleu = BLEU(**self._settings, effective_order=True, force=True)
        self._chrf = CHRF(lowercase=lowercase)

    def bleu(self, output: Sequence[str]) -> Scores:
        pairs = zip(output, self._references, strict=True)
        scores = [self._sentence_bleu.sentence_score(*pair) for pair in pairs]
        rows = [[score.sys_len, score.ref_len, *score.counts, *score.totals] for score in scores]
        return Scores(np.array(rows), np.array([score.score for score in scores]))

    def chrf(self, output: Sequence[str]) -> float:
        return self._chrf.corpus_score(output, self._files).score

    def signatures(self) -> dict[str, str]:
        """How the scores were made. Call it after `chrf`, which counts the references."""
        corpus_bleu = BLEU(**self._settings, references=self._files)
        return {"bleu": str(corpus_bleu.get_signature()), "chrf": str(self._chrf.get_signature())}
