"""The experiments' two measures: lower-cased BLEU on tokenised text, and accuracy on examples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from btgdecoder.metrics.bleu import bleu
from btgdecoder.metrics.statistics import bleu_statistics
from btgdecoder.reordering.dataset import Accuracy
from tools.experiments.folder import TestSet

# By the summed length of the two source blocks. Long examples are rare, so their bins are wider.
_LENGTHS = {"2": 2, "3": 3, "4": 4, "5-6": 5, "7-9": 7, "10-14": 10, "15-19": 15, "20+": 20}


def statistics(output: Sequence[str], test: TestSet) -> np.ndarray:
    pairs = zip(output, test.references, strict=True)
    return np.vstack([bleu_statistics([line], references) for line, references in pairs])


def corpus_bleu(rows: np.ndarray) -> float:
    return float(bleu(rows.sum(axis=0)))


def accuracy_by_length(logits: np.ndarray, examples: np.ndarray) -> dict[str, dict[str, int]]:
    bins = np.digitize(examples["end"] - examples["start"], list(_LENGTHS.values())) - 1
    return {
        label: asdict(Accuracy.of(logits[bins == index], examples[bins == index]))
        for index, label in enumerate(_LENGTHS)
        if (bins == index).any()
    }
