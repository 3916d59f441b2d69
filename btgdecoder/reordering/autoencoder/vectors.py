"""Phrase vectors for people to look at: neighbours and clusters, as in the paper's Table 4."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.kernels import inner
from btgdecoder.reordering.autoencoder.network import (
    Autoencoder,
    VectorTrees,
    grow_greedy_tree,
    make_forest,
)
from btgdecoder.reordering.autoencoder.parameters import BIAS, KIND, from_model
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.lines import read_lines, split_ascii
from btgdecoder.storage.model_file import UNKNOWN, ModelFile
from btgdecoder.text.corpus import Text

Phrase = tuple[str, ...]
MAX_PHRASE_WORDS = 200


class VectorSpace:
    """One language of a model that has autoencoders."""

    def __init__(self, path: PathLike, side: str) -> None:
        model = ModelFile.load(path)
        if "orientation" in model.parts:
            model = _without_classifier(model, model.parts["orientation"])
        if KIND not in model.parts:
            raise InputError("has no phrase vectors; train one with --model neural", path)
        try:
            self.autoencoder: Autoencoder = getattr(from_model(model), side)
        except ValueError as error:
            raise InputError(f"is damaged ({error}); train the model again", path) from None
        self.vocabulary = model.source_vocabulary if side == "source" else model.target_vocabulary
        self.ids = model.source_ids if side == "source" else model.target_ids

    def unknown(self, words: Sequence[str]) -> list[str]:
        return [word for word, index in zip(words, self.ids(words)) if index == UNKNOWN]

    def vectors(self, phrases: Sequence[Phrase]) -> np.ndarray:
        """A row for each phrase: the root of its greedy tree."""
        text, dimension = Text.from_sentences(phrases), self.autoencoder.dimension
        forest = make_forest(int(text.lengths.max(initial=1)), dimension)
        vectors = np.empty((len(phrases), dimension))
        words = self.ids(text.vocabulary)[text.words]
        _fill_roots(self.autoencoder, forest, words, text.starts, vectors)
        return vectors

    def common_phrases(self, text: Text, longest: int, count: int) -> list[Phrase]:
        """The commonest strings of known words in a text, commonest first."""
        known = (self.ids(text.vocabulary) != UNKNOWN)[text.words]
        sentence_ends = np.repeat(text.starts[1:], text.lengths)
        starts = np.arange(len(text.words))
        prefixes, found = np.zeros_like(starts), []
        for length in range(1, longest + 1):
            fits = starts + length <= sentence_ends[starts]
            fits[fits] = known[starts[fits] + length - 1]
            starts = starts[fits]
            keys = prefixes[fits] * len(text.vocabulary) + text.words[starts + length - 1]
            _, firsts, prefixes, counts = np.unique(keys, True, True, True)
            commonest = np.argsort(-counts, kind="stable")[:count]
            found += [(-counts[i], length, starts[firsts[i]]) for i in commonest]
        return [
            tuple(text.vocabulary[word] for word in text.words[start : start + length])
            for _, length, start in sorted(found)[:count]
        ]


def _without_classifier(model: ModelFile, arrays: dict[str, np.ndarray]) -> ModelFile:
    """The stack search's model has the same autoencoders, under a classifier of another shape."""
    dimension = np.size(arrays.get("source_encoder_bias", []))
    blank = {"classifier": np.zeros((BIAS, dimension)), "classifier_bias": np.zeros(1)}
    return replace(model, parts={KIND: arrays | blank})


def read_phrases(path: PathLike, encoding: str) -> list[Phrase]:
    """The distinct lines of a file, blank ones aside."""
    lines = enumerate(read_lines(path, encoding), 1)
    return list(
        dict.fromkeys(parse_phrase(line, path, n) for n, line in lines if split_ascii(line))
    )


def parse_phrase(text: str, path: PathLike | None = None, line: int | None = None) -> Phrase:
    words = tuple(split_ascii(text))
    if not 1 <= len(words) <= MAX_PHRASE_WORDS:
        problem = f"a phrase needs 1 to {MAX_PHRASE_WORDS} words, not {len(words):,}"
        raise InputError(problem, path, line)
    return words


def nearest(vectors: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in order of Euclidean distance from `point`, and those distances."""
    distances = np.linalg.norm(vectors - point, axis=1)
    rows = np.argsort(distances, kind="stable")
    return rows, distances[rows]


def cluster(vectors: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """The rows of each k-means cluster, in their given order. The largest cluster comes first."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    if count > len(vectors):
        raise InputError(f"{len(vectors):,} phrases cannot fill {count:,} clusters; ask for fewer")
    with threadpool_limits(1), warnings.catch_warnings():  # One thread sums in one order.
        warnings.simplefilter("ignore", ConvergenceWarning)  # Equal vectors leave clusters empty.
        labels = KMeans(count, n_init=1, random_state=seed).fit_predict(vectors)
    return sorted((np.flatnonzero(labels == k) for k in np.unique(labels)), key=len, reverse=True)


@inner
def _fill_roots(
    autoencoder: Autoencoder,
    forest: VectorTrees,
    words: np.ndarray,
    starts: np.ndarray,
    vectors: np.ndarray,
) -> None:
    for phrase in range(len(vectors)):
        root = grow_greedy_tree(autoencoder, forest, words[starts[phrase] : starts[phrase + 1]], 0)
        for i in range(autoencoder.dimension):
            vectors[phrase, i] = forest.vectors[root, i]
