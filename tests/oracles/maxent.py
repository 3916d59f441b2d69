"""MaxEnt reordering, the slow and obvious way."""

import itertools
from typing import NamedTuple

import numpy as np

from btgdecoder.features.orders import INVERTED
from btgdecoder.reordering.block import NO_WORD
from btgdecoder.storage.model_file import ModelFile


class Block(NamedTuple):
    start: int
    end: int
    target: tuple  # The model's word ids.


def key(template, first, second):
    return template * 2**56 + (int(first) + 1) * 2**28 + int(second) + 1


class Twin:
    """Scores the merges of one sentence. All words are given as strings."""

    def __init__(self, model, sentence):
        self.model, self.part = model, model.parts["maxent"]
        self.words = [NO_WORD, *model.source_ids(sentence), NO_WORD]  # Position i is at i + 1.
        self.weights = dict(zip(self.part["keys"].tolist(), self.part["weights"].tolist()))

    def phrase(self, start, end, target):
        return Block(start, end, tuple(self.model.target_ids(target)))

    def merge(self, left, right, order):
        target = right.target + left.target if order == INVERTED else left.target + right.target
        return Block(left.start, right.end, target)

    def logit(self, left, right):
        slots = self._slots(left, left.start - 1) + self._slots(right, right.end)
        return float(self.part["bias"][0]) + sum(
            self.weights.get(key(template, slots[first], slots[second]), 0.0)
            for template, (first, second) in enumerate(self.part["templates"])
        )

    def _slots(self, block, outside):
        source = [self.words[i + 1] for i in (block.start, block.end - 1, outside)]
        target = block.target or (NO_WORD,)
        return [*source, min(block.end - block.start, 12), target[0], target[-1]]


def random_model(rng, source_words, target_words):
    """Weights for half of the features of a random half of all possible templates."""
    templates = [
        pair for pair in itertools.combinations_with_replacement(range(12), 2) if rng.random() < 0.5
    ]
    values = range(NO_WORD, max(len(source_words), len(target_words)) + 1)
    keys = np.array(
        [key(t, a, b) for t in range(len(templates)) for a in values for b in values], np.int64
    )
    keys = keys[rng.random(len(keys)) < 0.5]
    part = {
        "templates": np.array(templates, np.int32),
        "keys": keys,
        "weights": rng.normal(0, 0.4, len(keys)).astype(np.float32),
        "bias": rng.normal(0, 0.5, 1).astype(np.float32),
    }
    vocabularies = list(source_words), list(target_words)
    return ModelFile("maxent", "context", {"order": 3.4}, *vocabularies, {"maxent": part})
