"""The autoencoders in the search: a classifier of blocks, as `reordering/block.py` describes.

The logit is a sum of one term for the left block and one for the right, so each block stores both.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.orders import INVERTED
from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.hashing import mix, slot_of
from btgdecoder.kernels.lanes import zero_rows
from btgdecoder.reordering.autoencoder.network import (
    Autoencoder,
    VectorTrees,
    clear_row,
    copy_row,
    dot,
    encode,
    grow_greedy_tree,
    make_forest,
)
from btgdecoder.reordering.autoencoder.parameters import (
    BIAS,
    LEFT_SOURCE,
    LEFT_TARGET,
    RIGHT_SOURCE,
    RIGHT_TARGET,
    Network,
    from_model,
    zero_network,
)
from btgdecoder.reordering.block import NO_WORD
from btgdecoder.storage.model_file import ModelFile

_REMEMBERED = 1024
_PHRASE, _MERGE = np.uint64(1), np.uint64(2)


class BlockSide(NamedTuple):
    """One language's side of every block.

    Many blocks have the same tree on one side: all translations of a phrase share their source.
    So a tree has a key, and recent vectors are remembered by it.
    """

    autoencoder: Autoencoder
    vectors: np.ndarray
    keys: np.ndarray
    recent_vectors: np.ndarray
    recent_keys: np.ndarray


class AutoencoderScratch(NamedTuple):
    source: BlockSide
    target: BlockSide
    classifier: np.ndarray
    forest: VectorTrees
    terms: np.ndarray  # What a block adds to the logit on the left of a merge, and on the right.


def load(model: ModelFile) -> Network:
    return from_model(model)


def absent() -> Network:
    return zero_network(1, 1, 1)


def make_part(network: Network, capacity: Capacity) -> AutoencoderScratch:
    def make_side(autoencoder: Autoencoder) -> BlockSide:
        return BlockSide(
            autoencoder,
            zero_rows(capacity.blocks, autoencoder.dimension),
            np.empty(capacity.blocks, np.uint64),
            zero_rows(_REMEMBERED, autoencoder.dimension),
            np.zeros(_REMEMBERED, np.uint64),
        )

    forest = make_forest(capacity.phrase_length, network.source.dimension)
    terms = np.empty((capacity.blocks, 2), np.float32)
    sides = make_side(network.source), make_side(network.target)
    return AutoencoderScratch(*sides, network.classifier, forest, terms)


@inlined
def read_sentence(part: AutoencoderScratch, words: np.ndarray) -> None:
    """Nothing to do: a vector depends on its own words alone."""


@inner
def start_block(
    part: AutoencoderScratch, blocks: np.ndarray, block: int, words: np.ndarray, target: np.ndarray
) -> None:
    source = words[blocks[block]["start"] : blocks[block]["end"]]
    _start_side(part.source, part.forest, block, source)
    _start_side(part.target, part.forest, block, target)
    _store_terms(part, block)


@inner
def compose(
    part: AutoencoderScratch, blocks: np.ndarray, block: int, left: int, right: int, order: int
) -> None:
    _compose_side(part.source, block, left, right)
    first, second = (right, left) if order == INVERTED else (left, right)
    if blocks[first]["first"] == NO_WORD:
        _inherit_side(part.target, block, second)
    elif blocks[second]["first"] == NO_WORD:
        _inherit_side(part.target, block, first)
    else:
        _compose_side(part.target, block, first, second)
    _store_terms(part, block)


@inlined
def logit(
    part: AutoencoderScratch, blocks: np.ndarray, words: np.ndarray, left: int, right: int
) -> float:
    return np.float64(part.terms[left, 0] + part.terms[right, 1])


@inner
def _start_side(side: BlockSide, forest: VectorTrees, block: int, words: np.ndarray) -> None:
    key = _PHRASE
    for word in words:
        key = mix(key, word)
    if len(words) == 0:
        clear_row(side.vectors, block)
    elif not _recall(side, block, key):
        root = grow_greedy_tree(side.autoencoder, forest, words, 0)
        copy_row(forest.vectors, root, side.vectors, block)
        _remember(side, block, key)
    side.keys[block] = key


@inner
def _compose_side(side: BlockSide, block: int, first: int, second: int) -> None:
    key = mix(mix(_MERGE, side.keys[first]), side.keys[second])
    if not _recall(side, block, key):
        encode(side.autoencoder, side.vectors, first, second, block)
        _remember(side, block, key)
    side.keys[block] = key


@inlined
def _inherit_side(side: BlockSide, block: int, child: int) -> None:
    copy_row(side.vectors, child, side.vectors, block)
    side.keys[block] = side.keys[child]


@inlined
def _recall(side: BlockSide, block: int, key: np.uint64) -> bool:
    slot = slot_of(key, side.recent_keys)
    if side.recent_keys[slot] != key:
        return False
    copy_row(side.recent_vectors, slot, side.vectors, block)
    return True


@inlined
def _remember(side: BlockSide, block: int, key: np.uint64) -> None:
    slot = slot_of(key, side.recent_keys)
    side.recent_keys[slot] = key
    copy_row(side.vectors, block, side.recent_vectors, slot)


@inner
def _store_terms(part: AutoencoderScratch, block: int) -> None:
    classifier, source, target = part.classifier, part.source.vectors, part.target.vectors
    left = dot(classifier, LEFT_SOURCE, source, block) + dot(classifier, LEFT_TARGET, target, block)
    right = dot(classifier, RIGHT_SOURCE, source, block)
    right += dot(classifier, RIGHT_TARGET, target, block)
    part.terms[block, 0], part.terms[block, 1] = left + classifier[BIAS, 0], right
