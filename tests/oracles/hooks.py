"""Calling a model's hooks with no search."""

from types import SimpleNamespace

import numpy as np

from btgdecoder.features.options import FIRST_OPTION, OPTION, OPTION_RANGE, Options
from btgdecoder.kernels.pointers import pin
from btgdecoder.system import kinds


def models_of(model_file, table_words):
    """The models of a file, for a table with these target words."""
    ids = SimpleNamespace(places_in=lambda _: model_file.target_ids(table_words))
    return kinds.trained_models(model_file, SimpleNamespace(table=SimpleNamespace(target_ids=ids)))


def phrase_scores(model, sentence, phrases):
    """For (start, end, target ids), one to a span."""
    rows = np.zeros(FIRST_OPTION + len(phrases), OPTION)
    ranges, words = np.zeros((len(sentence.words), len(sentence.words) + 1), OPTION_RANGE), []
    for row, (start, end, target) in enumerate(phrases, FIRST_OPTION):
        rows[["start", "end", "word_start"]][row] = start, end, len(words)
        words += target
        rows["word_end"][row], ranges[start, end - start] = len(words), (row, row + 1)
    out, size = np.full((1, len(rows)), np.nan), np.array([len(rows)])
    ids = np.array(words, np.int32)
    options = Options(rows, size, ranges, ids, np.zeros_like(ids), out, size, np.ones(1))
    model.score_phrases(sentence, pin(options), out)
    return out[0, FIRST_OPTION:].tolist()
