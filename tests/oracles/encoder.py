"""The encoder in plain float64 NumPy, and its tree model by enumeration."""

import itertools

import numpy as np
from scipy.special import expit, log_expit, logsumexp

from btgdecoder.neural import heads
from btgdecoder.neural.encoder import parameter_shapes
from btgdecoder.neural.spelling import Speller
from btgdecoder.neural.tree import LONGEST_SUM
from btgdecoder.storage.model_file import ModelFile

SCORES = "tree", "inversions", "word_choice"


def random_model(rng, source_words, target_words, width=16):
    """A model with an encoder part alone, over these two lists of words."""
    characters = np.array(sorted(set(map(ord, "".join(source_words)))), np.int32)
    shapes = parameter_shapes(len(source_words), len(target_words), len(characters), width)
    part = {name: rng.normal(0, 0.25, shape).astype(np.float32) for name, shape in shapes.items()}
    return ModelFile(
        "neural",
        "encoder",
        {name: float(rng.uniform(0.2, 1)) for name in SCORES},
        list(source_words),
        list(target_words),
        {"encoder": part | {"characters": characters}},
    )


def trees(start, end, unit=False):
    """Every tree whose straight chains branch left, as its list of inverted merges."""
    if end - start == 1:
        yield []
    for split in range(start + 1, end):
        for left, right in itertools.product(trees(start, split), trees(split, end)):
            yield [*left, *right, (start, split, end)]
        if not unit:
            for left, right in itertools.product(trees(start, split), trees(split, end, True)):
                yield left + right


def lstm(inputs, input_weights, recurrent_weights, bias):
    state = cell = np.zeros(len(recurrent_weights))
    states = []
    for vector in inputs:
        admit, keep, show, new = np.split(
            vector @ input_weights + state @ recurrent_weights + bias, 4
        )
        cell = expit(keep) * cell + expit(admit) * np.tanh(new)
        state = expit(show) * np.tanh(cell)
        states.append(state)
    return np.array(states)


class Encoder:
    """The scores of one sentence, given as a list of strings."""

    def __init__(self, model, words):
        self.model = model
        self.part = part = {name: array * 1.0 for name, array in model.parts["encoder"].items()}
        spellings = Speller(model.parts["encoder"]["characters"])(words)
        inputs = part["words"][model.source_ids(words)] + part["spellings"][spellings].sum(axis=1)
        lower = self._layer("lower", inputs)
        forward, backward = np.hsplit(lower + self._layer("upper", lower), 2)
        edge = np.zeros(forward.shape[1])
        states = np.hstack([np.vstack([edge, forward]), np.vstack([backward, edge])])
        self.gaps = states @ part["projection"] + part["projection_bias"]

    def _layer(self, name, inputs):
        forward, backward = zip(*(self.part[f"{name}_{x}"] for x in ("input", "recurrent", "bias")))
        return np.hstack([lstm(inputs, *forward), lstm(inputs[::-1], *backward)[::-1]])

    def _sum(self, gaps, lengths):
        total = sum(self.gaps[gap, role : role + heads.UNITS] for role, gap in gaps.items())
        for whose, length in lengths.items():
            total = total + self.part["lengths"][whose, min(length, heads.LONGEST)]
        return total

    def _output(self, output, hidden):
        rectified = np.maximum(hidden, 0)
        return rectified @ self.part["outputs"][output] + self.part["output_bias"][output]

    def inversion_score(self, start, split, end):
        hidden = self._sum(
            {heads.MERGE_START: start, heads.MERGE_SPLIT: split, heads.MERGE_END: end},
            {heads.LEFT: split - start, heads.RIGHT: end - split},
        )
        return self._output(heads.INVERSION, hidden)

    def block_score(self, start, end):
        gaps = {heads.BLOCK_START: start, heads.BLOCK_END: end}
        hidden = self._sum(gaps, {heads.BLOCK: end - start})
        return log_expit(self._output(heads.IS_BLOCK, hidden))

    def tree_score(self, inversions):
        return sum(self.inversion_score(*merge) for merge in inversions)

    def choice_logit(self, start, end, target):
        gaps = {heads.PHRASE_START: start, heads.PHRASE_END: end}
        vectors = self.part["targets"][self.model.target_ids(target)]
        ends = vectors[0, heads.FIRST] + vectors[-1, heads.LAST]
        phrase = ends + vectors[:, heads.ANYWHERE].sum(axis=0)
        return self._sum(gaps, {heads.PHRASE: end - start}) @ phrase

    def merge_scores(self, start, split, end):
        """By order and score."""
        inverted = {"tree": self.inversion_score(start, split, end), "inversions": 1}
        return np.array([[row.get(name, 0) for name in SCORES] for row in ({}, inverted)])

    def phrase_scores(self, start, end, target):
        """By score; `target` is a list of strings."""
        scores = {"tree": 0}
        for first in range(start, end, LONGEST_SUM):
            orders = trees(first, min(first + LONGEST_SUM, end))
            scores["tree"] += logsumexp([self.tree_score(tree) for tree in orders])
        if len(target) and end - start <= heads.LONGEST_CHOICE:
            scores["word_choice"] = self.choice_logit(start, end, target)
        return np.array([scores.get(name, 0) for name in SCORES])
