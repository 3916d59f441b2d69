"""All that the BTG search asks of the classifiers of blocks, for any combination of them.

They keep state in the chart, so they are compiled into the search. It tells them apart by data, so
that one compiled search serves every system.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.layout import Feature, Layout
from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.features.scorers import Model
from btgdecoder.features.sentence import Scratch
from btgdecoder.features.word_map import ModelWords, WordMap, absent_map, own_ids
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.reordering.autoencoder import part as autoencoder
from btgdecoder.reordering.block import BLOCK, NO_WORD
from btgdecoder.reordering.maxent import part as maxent

ABSENT = -1
KINDS: dict[str, Any] = {"maxent": maxent, "autoencoder": autoencoder}
_COUNTS = np.dtype([("words", np.int64), ("blocks", np.int64)])


@dataclass(eq=False)
class BlockClassifier(Model):
    feature: Feature
    kind: str
    parameters: Any
    words: ModelWords


class View(NamedTuple):
    """The sentence and its blocks, in the vocabulary of one classifier."""

    column: int  # Of its score, or ABSENT.
    words: WordMap
    blocks: np.ndarray


class BlockModels(NamedTuple):
    weights: np.ndarray
    counts: np.ndarray
    maxent_view: View
    maxent: maxent.MaxentScratch
    autoencoder_view: View
    autoencoder: autoencoder.AutoencoderScratch


def make_block_models(
    classifiers: Sequence[BlockClassifier], layout: Layout, weights: np.ndarray, scratch: Scratch
) -> BlockModels:
    parts: list[Any] = []
    for kind, module in KINDS.items():
        blocks = np.empty(scratch.capacity.blocks, BLOCK)
        if found := next((each for each in classifiers if each.kind == kind), None):
            view = View(
                layout.columns(found.feature).start, scratch.of(found.words.make_map), blocks
            )
            parts += view, module.make_part(found.parameters, scratch.capacity)
        else:
            nothing = module.make_part(module.absent(), Capacity(blocks=1))
            parts += View(ABSENT, absent_map(), blocks), nothing
    return BlockModels(weights, np.zeros(1, _COUNTS), *parts)


@inner
def read_sentence(models: BlockModels, length: int) -> None:
    models.counts[0].words, models.counts[0].blocks = length, 0
    if models.maxent_view.column != ABSENT:
        maxent.read_sentence(models.maxent, models.maxent_view.words.source[:length])
    if models.autoencoder_view.column != ABSENT:
        words = models.autoencoder_view.words.source[:length]
        autoencoder.read_sentence(models.autoencoder, words)


@inlined
def reads_blocks(models: BlockModels) -> bool:
    return models.maxent_view.column != ABSENT or models.autoencoder_view.column != ABSENT


@inlined
def pair_score(models: BlockModels, left: int, right: int, order: int) -> float:
    """The weighted score that depends on the two blocks."""
    score = 0.0
    if models.maxent_view.column != ABSENT:
        weight = models.weights[models.maxent_view.column]
        score += weight * _maxent_score(models, left, right, order)
    if models.autoencoder_view.column != ABSENT:
        weight = models.weights[models.autoencoder_view.column]
        score += weight * _autoencoder_score(models, left, right, order)
    return score


@inner
def add_pair_features(
    models: BlockModels, left: int, right: int, order: int, features: np.ndarray
) -> None:
    """`pair_score`, unweighted and apart."""
    if models.maxent_view.column != ABSENT:
        features[models.maxent_view.column] += _maxent_score(models, left, right, order)
    if models.autoencoder_view.column != ABSENT:
        features[models.autoencoder_view.column] += _autoencoder_score(models, left, right, order)


@inlined
def recombination_key(models: BlockModels, first_word: int, last_word: int) -> int:
    """What hypotheses must share, besides language-model state, to be recombined.

    No finite key is safe for the autoencoder, so there the winner's vectors stand for them all.
    """
    if models.maxent_view.column == ABSENT or first_word == NO_WORD:
        return NO_WORD
    ids = models.maxent_view.words.target_ids
    return (np.int64(ids[first_word]) << 32) + ids[last_word]


@inner
def start_block(models: BlockModels, start: int, end: int, target: np.ndarray) -> int:
    """Make the block of a phrase, and return its row."""
    block, length = _new_block(models), models.counts[0].words
    view = models.maxent_view
    if view.column != ABSENT:
        own = own_ids(view.words, target)
        _describe_phrase(view.blocks[block], start, end, own)
        maxent.start_block(models.maxent, view.blocks, block, view.words.source[:length], own)
    view = models.autoencoder_view
    if view.column != ABSENT:
        own = own_ids(view.words, target)
        _describe_phrase(view.blocks[block], start, end, own)
        autoencoder.start_block(
            models.autoencoder, view.blocks, block, view.words.source[:length], own
        )
    return block


@inner
def compose(models: BlockModels, left: int, right: int, order: int) -> int:
    """Make the block of a merge, and return its row."""
    block = _new_block(models)
    view = models.maxent_view
    if view.column != ABSENT:
        _describe_merge(view.blocks, block, left, right, order)
        maxent.compose(models.maxent, view.blocks, block, left, right, order)
    view = models.autoencoder_view
    if view.column != ABSENT:
        _describe_merge(view.blocks, block, left, right, order)
        autoencoder.compose(models.autoencoder, view.blocks, block, left, right, order)
    return block


@inlined
def _new_block(models: BlockModels) -> int:
    block = models.counts[0].blocks
    if block == len(models.maxent_view.blocks):
        raise CapacityExceeded("blocks")
    models.counts[0].blocks += 1
    return block


@inlined
def _describe_phrase(new: np.record, start: int, end: int, target: np.ndarray) -> None:
    new.start, new.end = start, end
    new.first = target[0] if len(target) else NO_WORD
    new.last = target[len(target) - 1] if len(target) else NO_WORD


@inlined
def _describe_merge(blocks: np.ndarray, block: int, left: int, right: int, order: int) -> None:
    first = blocks[left if order == STRAIGHT else right]
    second = blocks[right if order == STRAIGHT else left]
    new = blocks[block]
    new.start, new.end = blocks[left].start, blocks[right].end
    new.first = second.first if first.first == NO_WORD else first.first
    new.last = first.last if second.last == NO_WORD else second.last


@inner
def _maxent_score(models: BlockModels, left: int, right: int, order: int) -> float:
    view = models.maxent_view
    words = view.words.source[: models.counts[0].words]
    return _log_probability(maxent.logit(models.maxent, view.blocks, words, left, right), order)


@inner
def _autoencoder_score(models: BlockModels, left: int, right: int, order: int) -> float:
    view = models.autoencoder_view
    words = view.words.source[: models.counts[0].words]
    logit = autoencoder.logit(models.autoencoder, view.blocks, words, left, right)
    return _log_probability(logit, order)


@inlined
def _log_probability(logit: float, order: int) -> float:
    lead = np.float32(logit if order == INVERTED else -logit)
    return np.minimum(lead, 0.0) - math.log(np.float32(1) + math.exp(-abs(lead)))
