"""The joint model's scores of a whole translation, word by word, in plain float64 NumPy."""

from dataclasses import replace

import numpy as np
from scipy.special import log_expit, log_softmax

from btgdecoder.neural import joint
from btgdecoder.neural.heads import GAP_WIDTH
from oracles import encoder

UNITS = 16


def random_model(rng, source_words, target_words):
    model = encoder.random_model(rng, source_words, target_words)
    shapes = joint.parameter_shapes(len(target_words), 16, UNITS)
    more = {name: rng.normal(0, 0.25, shape).astype(np.float32) for name, shape in shapes.items()}
    scores = model.scores | dict.fromkeys(joint.SCORES, 0.5)
    return replace(model, scores=scores, parts={"encoder": model.parts["encoder"] | more})


def affiliations(length, links):
    """For each target word its first link; or else the next word's, or else the last one's."""
    own = [min((i for i, j in links if j == word), default=None) for word in range(length)]
    return [
        next(place for place in [*own[word:], *own[:word][::-1]] if place is not None)
        for word in range(length)
    ]


def scores(model, words, phrases):
    """`phrases` are (start, end, target words, links), in target order."""
    read, size = encoder.Encoder(model, words), len(model.target_vocabulary)
    part, halves = read.part, read.gaps[:, GAP_WIDTH:].reshape(-1, 2, 2, UNITS)
    vectors = halves[:-1, :, 0] + halves[1:, :, 1]
    totals, nothing = np.zeros(3), size + joint.NO_WORD
    previous, last, before_last = -1, size + joint.START, nothing
    for start, end, target, links in phrases:
        for source in range(start, end):
            logits = part["fertility_output"] @ np.append(np.maximum(vectors[source, 0], 0), 1)
            totals[2] += log_softmax(logits)[min(sum(i + start == source for i, _ in links), 3)]
        for index, (word, place) in enumerate(zip(target, affiliations(len(target), links))):
            position, own = start + place, model.target_ids([word])[0]
            hidden = vectors[position, 0] + (vectors[previous, 1] if previous >= 0 else 0)
            hidden += part["jump_vectors"][np.clip(position - previous, -7, 7) + 7]
            hidden += part["history"][last, 0] + part["history"][before_last, 1]
            hidden = np.maximum(hidden, 0)
            word_class = size + joint.COPY if word == words[position] else own
            totals[0] += hidden @ part["classes"][word_class] + part["class_bias"][word_class]
            totals[1] += log_expit(part["step_output"] @ np.append(hidden, 1))
            previous, last, before_last = position, own, last if index else nothing
    return totals


def random_right_to_left(rng, source_words, target_words):
    model = random_model(rng, source_words, target_words)
    shapes = joint.history_shapes(UNITS) | {"targets": (0, 3, 64)}
    more = {name: rng.normal(0, 0.25, shape).astype(np.float32) for name, shape in shapes.items()}
    parts = {"encoder": model.parts["encoder"] | more}
    return replace(model, architecture="right_to_left", scores={"word": 1, "step": 1}, parts=parts)


def right_to_left_scores(model, source, target, links):
    source, target = source[::-1], target[::-1]
    links = [(len(source) - 1 - i, len(target) - 1 - j) for i, j in links]
    read, size = encoder.Encoder(model, source), len(model.target_vocabulary)
    part, halves = read.part, read.gaps[:, GAP_WIDTH:].reshape(len(source) + 1, 2, 2, -1)
    vectors, places = halves[:-1, :, 0] + halves[1:, :, 1], affiliations(len(target), links)
    ids = model.target_ids(target).tolist()
    lasts, earlier = [size + joint.START, *ids], [size + joint.NO_WORD] * 2 + ids
    pasts = part["history"][lasts[: len(ids)], 0] + part["history"][earlier[: len(ids)], 1]
    pasts[1:] += vectors[places[:-1], 1]
    layer = (part[f"history_{name}"][0] for name in ("input", "recurrent", "bias"))
    jumps = part["jump_vectors"][np.clip(np.diff([-1, *places]), -7, 7) + 7]
    hidden = np.maximum(vectors[places, 0] + pasts + encoder.lstm(pasts, *layer) + jumps, 0)
    classes = [
        size + joint.COPY if source[i] == w else own for i, w, own in zip(places, target, ids)
    ]
    steps = hidden @ part["step_output"][:-1] + part["step_output"][-1]
    words = np.sum(hidden * part["classes"][classes]) + part["class_bias"][classes].sum()
    return words, log_expit(steps).sum()
