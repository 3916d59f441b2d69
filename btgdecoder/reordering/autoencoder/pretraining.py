"""Starting the autoencoders from pretrained word vectors (Li et al., COLING 2014)."""

from __future__ import annotations

from collections.abc import Sequence

from btgdecoder.neural.supervision.word_vectors import WordVectors
from btgdecoder.reordering.autoencoder.parameters import Network, zeros_like


def start_words(
    network: Network, vocabularies: Sequence[list[str]], vectors: Sequence[WordVectors | None]
) -> Network:
    """Copy in the source's and the target's vectors. Returns what the regulariser pulls toward."""
    anchors, n = zeros_like(network), network.source.dimension
    sides = zip((network.source, network.target), (anchors.source, anchors.target))
    for (side, anchor), vocabulary, given in zip(sides, vocabularies, vectors):
        if given is not None:
            anchor.words[:, :n] = given.copy_into(side.words[:, :n], vocabulary)
    return anchors
