"""The network's parameters: two autoencoders and a classifier, in memory and in a model's file."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels.lanes import zero_rows
from btgdecoder.reordering.autoencoder.network import Autoencoder
from btgdecoder.storage.model_file import ModelFile

KIND = "autoencoder"
SOURCE, TARGET = 0, 1
# The classifier's rows. The bias is the first number in its row.
LEFT_SOURCE, LEFT_TARGET, RIGHT_SOURCE, RIGHT_TARGET, BIAS = range(5)


class Network(NamedTuple):
    """Parameters, or their gradient. The other fields are views of `rows`, word vectors last."""

    rows: np.ndarray
    classifier: np.ndarray
    source: Autoencoder
    target: Autoencoder


def zero_network(
    dimension: int, source_ids: int, target_ids: int, classifier_rows: int = BIAS + 1
) -> Network:
    """A network for so many word ids, the unknown word's included."""
    layers = [2 * dimension + 1, 2 * dimension + 2]
    sizes = [classifier_rows, *layers, *layers, source_ids, target_ids]
    return _lay_out(zero_rows(sum(sizes), dimension), dimension, sizes)


def laid_out_like(network: Network, rows: np.ndarray) -> Network:
    _, classifier, source, target = network
    layers = source.encoder, source.decoder, target.encoder, target.decoder
    sizes = [len(part) for part in (classifier, *layers, source.words, target.words)]
    return _lay_out(rows, source.dimension, sizes)


def _lay_out(rows: np.ndarray, dimension: int, sizes: list[int]) -> Network:
    classifier, *matrices, source_words, target_words = np.split(rows, np.cumsum(sizes[:-1]))
    source = Autoencoder(dimension, source_words, *matrices[:2])
    return Network(rows, classifier, source, Autoencoder(dimension, target_words, *matrices[2:]))


def from_model(model: ModelFile) -> Network:
    arrays = model.parts[KIND]
    shapes = {name: array.shape for name, array in arrays.items()}
    dimension = math.prod(shapes.get("source_encoder_bias", [0]))
    if dimension == 0 or shapes.get("source_encoder") != (2 * dimension, dimension):
        raise ValueError("the autoencoder's layers do not fit together")
    sizes = len(model.source_vocabulary) + 1, len(model.target_vocabulary) + 1
    network = zero_network(dimension, *sizes)
    for name, view in named_views(network).items():
        if shapes.get(name) != view.shape:
            raise ValueError(f"{KIND}.{name} should have the shape {view.shape}")
        view[...] = arrays[name]
    return network


def named_views(network: Network) -> dict[str, np.ndarray]:
    """Each group of parameters, without padding, under its name in a model's file."""
    n = network.source.dimension
    views = {
        "classifier": network.classifier[:BIAS, :n],
        "classifier_bias": network.classifier[BIAS, :1],
    }
    for side, autoencoder in (("source", network.source), ("target", network.target)):
        views |= {
            f"{side}_words": autoencoder.words[:, :n],
            f"{side}_encoder": autoencoder.encoder[: 2 * n, :n],
            f"{side}_encoder_bias": autoencoder.encoder[2 * n, :n],
            f"{side}_decoder": autoencoder.decoder[: 2 * n, :n],
            f"{side}_decoder_bias": autoencoder.decoder[2 * n :, :n],
        }
    return views
