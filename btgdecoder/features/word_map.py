"""A sentence and its options in the word ids of a trained model."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.sentence import Scratch, Sentence
from btgdecoder.kernels import slicing
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.storage.vocabulary import Vocabulary


class WordMap(NamedTuple):
    source: np.ndarray  # By position.
    target_ids: np.ndarray  # By the search's id for a word.
    target: np.ndarray  # The phrase in hand.


class ModelWords:
    """All the scores from one model's file share one."""

    def __init__(self, model: ModelFile, table_words: Vocabulary) -> None:
        self._model, self._target_ids = model, table_words.places_in(model.target_vocabulary)

    def make_map(self, scratch: Scratch) -> WordMap:
        words, phrase_length = scratch.capacity.words, scratch.capacity.phrase_length
        target_ids = np.pad(self._target_ids, (0, words))
        return WordMap(np.zeros(words, np.int32), target_ids, np.empty(phrase_length, np.int32))

    def read(self, sentence: Sentence) -> WordMap:
        words, first_new = sentence.scratch.of(self.make_map), len(self._target_ids)
        words.source[: len(sentence.words)] = self._model.source_ids(sentence.words)
        if new := sentence.new_words:
            words.target_ids[first_new : first_new + len(new)] = self._model.target_ids(new)
        return words


def absent_map() -> WordMap:
    return WordMap(*np.zeros((3, 0), np.int32))


@slicing
def own_ids(words: WordMap, target: np.ndarray) -> np.ndarray:
    for position in range(len(target)):
        words.target[position] = words.target_ids[target[position]]
    return words.target[: len(target)]
