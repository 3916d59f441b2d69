"""The paper's network, the slow and obvious way, in double precision."""

from typing import NamedTuple

import numpy as np

from btgdecoder.features.orders import INVERTED
from btgdecoder.storage.model_file import ModelFile


def unit(vector):
    return vector / np.linalg.norm(vector)


class Autoencoder:
    def __init__(self, arrays, side):
        names = "words", "encoder", "encoder_bias", "decoder", "decoder_bias"
        self.words, self.encoder, self.encoder_bias, self.decoder, self.decoder_bias = (
            arrays[f"{side}_{name}"].astype(np.float64) for name in names
        )

    def encode(self, left, right):
        return unit(np.tanh(np.concatenate([left, right]) @ self.encoder + self.encoder_bias))

    def error(self, left, right):
        parent = self.encode(left, right)
        layers = zip(np.split(self.decoder, 2), self.decoder_bias, (left, right))
        return sum(np.sum((unit(np.tanh(parent @ w + b)) - c) ** 2) for w, b, c in layers) / 2

    def greedy_tree(self, ids):
        """The root's vector, and the reconstruction error of each inner node."""
        vectors, errors = [self.words[word] for word in ids], []
        while len(vectors) > 1:
            error, i = min(
                (self.error(*pair), i) for i, pair in enumerate(zip(vectors, vectors[1:]))
            )
            vectors[i : i + 2] = [self.encode(vectors[i], vectors[i + 1])]
            errors.append(error)
        return vectors[0], errors


def classify(arrays, vectors):
    return float(np.sum(arrays["classifier"] * np.array(vectors)) + arrays["classifier_bias"][0])


class Block(NamedTuple):
    source: np.ndarray
    target: np.ndarray | None  # None if the target side is empty.


class Twin:
    """Scores the merges of one sentence. All words are given as strings."""

    def __init__(self, model, sentence):
        self.model, self.part = model, model.parts["autoencoder"]
        self.words = model.source_ids(sentence)
        self.source, self.target = (
            Autoencoder(self.part, "source"),
            Autoencoder(self.part, "target"),
        )

    def phrase(self, start, end, target):
        return Block(
            self.source.greedy_tree(self.words[start:end])[0],
            self.target.greedy_tree(self.model.target_ids(target))[0] if len(target) else None,
        )

    def merge(self, left, right, order):
        children = (right, left) if order == INVERTED else (left, right)
        targets = [child.target for child in children if child.target is not None]
        target = self.target.encode(*targets) if len(targets) == 2 else next(iter(targets), None)
        return Block(self.source.encode(left.source, right.source), target)

    def logit(self, left, right):
        vectors = [np.zeros_like(left.source) if v is None else v for v in (*left, *right)]
        return classify(self.part, vectors)


def random_model(rng, source_words, target_words, dimension=5):
    n = dimension
    shapes = {"classifier": (4, n), "classifier_bias": (1,)}
    for side, words in (("source", source_words), ("target", target_words)):
        shapes |= {
            f"{side}_words": (len(words) + 1, n),
            f"{side}_encoder": (2 * n, n),
            f"{side}_encoder_bias": (n,),
            f"{side}_decoder": (2 * n, n),
            f"{side}_decoder_bias": (2, n),
        }
    part = {name: rng.normal(0, 0.6, shape).astype(np.float32) for name, shape in shapes.items()}
    vocabularies = list(source_words), list(target_words)
    return ModelFile("neural", "paper", {"order": 3.4}, *vocabularies, {"autoencoder": part})


def objective(arrays, examples, settings, starts=None):
    """Equation 16. An example is its order and four strings of ids, in the classifier's order.

    `starts` has θ_L0 for the word vectors that are pulled toward something other than zero.
    """
    moved = {name: array - (starts or {}).get(name, 0) for name, array in arrays.items()}
    sides = [Autoencoder(arrays, "source"), Autoencoder(arrays, "target")]
    node_errors, order_errors = ([], []), []
    for order, strings in examples:
        trees = [sides[k % 2].greedy_tree(string) for k, string in enumerate(strings)]
        for k, (_, errors) in enumerate(trees):
            node_errors[k % 2].extend(errors)
        logit = classify(arrays, [vector for vector, _ in trees])
        order_errors.append(np.logaddexp(0, -logit if order == INVERTED else logit))
    penalties = {
        "words": settings.lambda_words,
        "encoder": settings.lambda_rec,
        "decoder": settings.lambda_rec,
        "classifier": settings.lambda_reo,
        "bias": 0,
    }
    return (
        settings.alpha * sum(map(np.mean, node_errors))
        + (1 - settings.alpha) * np.mean(order_errors)
        + sum(penalties[name.split("_")[-1]] * np.sum(a**2) / 2 for name, a in moved.items())
    )
