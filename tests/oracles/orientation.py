"""The orientation model in plain float64 NumPy."""

from dataclasses import replace

import numpy as np
from scipy.special import log_softmax

from btgdecoder.neural import jumps
from btgdecoder.neural.heads import UNITS
from btgdecoder.reordering.orientation.network import named_views, zero_network
from btgdecoder.reordering.orientation.part import JUMP, score_names
from btgdecoder.storage.model_file import ModelFile
from oracles.autoencoder import Autoencoder
from oracles.encoder import Encoder

START = ((), ())  # The pair before a sentence's first.


def random_model(
    rng, source_words, target_words, orientations="msd", architecture="encoder", dimension=5
):
    linear = architecture == "paper"
    network = zero_network(dimension, len(source_words) + 1, len(target_words) + 1)
    views = named_views(network, len(score_names(orientations, True)), linear)
    part = {name: rng.normal(0, 0.5, view.shape).astype(np.float32) for name, view in views.items()}
    if not linear:
        characters = np.array(sorted(set(map(ord, "".join(source_words)))), np.int32)
        for name, shape in jumps.parameter_shapes(len(source_words), len(characters), 16).items():
            part[f"jump_{name}"] = rng.normal(0, 0.25, shape).astype(np.float32)
        part["jump_characters"] = characters
    scores = {name: float(rng.uniform(0.2, 1)) for name in score_names(orientations, linear)}
    vocabularies = list(source_words), list(target_words)
    return ModelFile("neural", architecture, scores, *vocabularies, {"orientation": part})


def orientation_of(orientations, previous, current):
    """The class's index, given two source spans."""
    if orientations == "leftright":
        name = "right" if current[0] >= previous[1] else "left"
    elif current[0] == previous[1]:
        name = "monotone"
    else:
        name = "swap" if current[1] == previous[0] else "discontinuous"
    return score_names(orientations, True).index(name)


def classify(arrays, previous, current):
    """ln P(class), and each side's reconstruction errors in `current`. Pairs are of word ids."""
    sides = Autoencoder(arrays, "source"), Autoencoder(arrays, "target")
    trees = [
        side.greedy_tree(ids) if len(ids) else (np.zeros(side.words.shape[1]), [])
        for pair in (previous, current)
        for side, ids in zip(sides, pair)
    ]
    layer = np.concatenate([vector for vector, _ in trees]) @ arrays["classifier"]
    layer += arrays["classifier_bias"] + arrays["start"] * (len(previous[0]) == 0)
    if "output" in arrays:
        layer = arrays["output"] @ np.maximum(layer, 0) + arrays["output_bias"]
    return log_softmax(layer), [errors for _, errors in trees[2:]]


class Twin:
    """The scores of one sentence. All words are strings, and a pair is (source, target)."""

    def __init__(self, model, sentence):
        self.model, self.sentence, self.arrays = model, list(sentence), model.parts["orientation"]
        self.has_jumps = JUMP in model.scores
        self.orientations = "msd" if "swap" in model.scores else "leftright"
        if self.has_jumps and self.sentence:
            own = {k[5:]: array for k, array in self.arrays.items() if k.startswith("jump_")}
            self.gaps = Encoder(replace(model, parts={"encoder": own}), self.sentence).gaps

    def log_probabilities(self, previous, current):
        ids = [(self.model.source_ids(s), self.model.target_ids(t)) for s, t in (previous, current)]
        return classify(self.arrays, *ids)[0]

    def jump_score(self, end, start):
        def kind(gap):
            return jumps.STAY if gap == end else jumps.FORWARD if gap > end else jumps.BACKWARD

        near = [gap for gap in range(len(self.sentence) + 1) if abs(gap - end) <= jumps.REACH]
        return self._choose(end, start, {gap: kind(gap) for gap in near})

    def span_score(self, start, end):
        ends = range(start + 1, min(start + jumps.LONGEST_SPAN, len(self.sentence)) + 1)
        return self._choose(start, end, dict.fromkeys(ends, jumps.SPAN))

    def scores(self, derivation, finish=False):
        """By score, for (start, end, target) in target order; `finish` adds the last jump."""
        totals, span, pair = dict.fromkeys(self.model.scores, 0.0), (0, 0), START
        for start, end, target in derivation:
            current = self.sentence[start:end], target
            index = orientation_of(self.orientations, span, (start, end))
            totals[list(totals)[index]] += self.log_probabilities(pair, current)[index]
            if self.has_jumps:
                totals[JUMP] += self.jump_score(span[1], start) + self.span_score(start, end)
            span, pair = (start, end), current
        if finish and self.has_jumps:
            totals[JUMP] += self.jump_score(span[1], len(self.sentence))
        return np.array(list(totals.values()))

    def _choose(self, here, there, kinds):
        if not self.has_jumps:
            return 0.0
        logits = [self._logit(kind, here, gap) for gap, kind in kinds.items()]
        nearest = min(kinds, key=lambda gap: abs(gap - there))
        return dict(zip(kinds, log_softmax(logits)))[nearest] - jumps.FARTHER * abs(nearest - there)

    def _logit(self, kind, here, there):
        leaving, reaching = [(0, 0), (1, 2), (3, 4), (5, 6)][kind]
        sections = self.gaps.reshape(len(self.gaps), -1, UNITS)
        hidden = sections[here, leaving] + sections[there, reaching]
        hidden = np.maximum(hidden + self.arrays["jump_lengths"][kind, abs(there - here)], 0)
        return hidden @ self.arrays["jump_outputs"][kind] + self.arrays["jump_output_bias"][kind]
