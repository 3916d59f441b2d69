"""All that the BTG search asks of reordering, for any combination of parts.

This is the one place that dispatches between parts. It does so on data, so that one compiled
search serves every model.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from btgdecoder.features.orders import INVERTED, STRAIGHT
from btgdecoder.kernels import CapacityExceeded, inlined, inner, slicing
from btgdecoder.neural import part as encoder
from btgdecoder.reordering.autoencoder import part as autoencoder
from btgdecoder.reordering.block_parts import NO_WORD
from btgdecoder.reordering.maxent import part as maxent

ABSENT = -1


class View(NamedTuple):
    """The sentence and its blocks, in the vocabulary of one part's model."""

    column: int  # Of the part's first score, or ABSENT.
    words: np.ndarray
    target_ids: np.ndarray  # By the search's id for a word.
    target: np.ndarray
    blocks: np.ndarray


class BlockModels(NamedTuple):
    weights: np.ndarray
    flat_column: int
    flat: np.ndarray  # ln P(order)
    maxent_view: View
    maxent: maxent.MaxentScratch
    autoencoder_view: View
    autoencoder: autoencoder.AutoencoderScratch
    encoder_view: View
    encoder: encoder.EncoderScratch
    encoder_scores: np.ndarray  # By order and score, for the merge last asked about.
    counts: np.ndarray


COUNTS = np.dtype([("words", np.int64), ("blocks", np.int64)])


@inner
def read_sentence(scorer: BlockModels, length: int) -> None:
    scorer.counts[0].words, scorer.counts[0].blocks = length, 0
    if scorer.maxent_view.column != ABSENT:
        maxent.read_sentence(scorer.maxent, scorer.maxent_view.words[:length])
    if scorer.autoencoder_view.column != ABSENT:
        autoencoder.read_sentence(scorer.autoencoder, scorer.autoencoder_view.words[:length])
    if scorer.encoder_view.column != ABSENT:
        encoder.read_sentence(scorer.encoder, scorer.encoder_view.words[:length])


@inner
def span_scores(scorer: BlockModels, start: int, split: int, end: int) -> tuple[float, float]:
    """The weighted scores, straight and inverted, that depend on positions alone."""
    straight = inverted = 0.0
    if scorer.flat_column != ABSENT:
        straight += scorer.weights[scorer.flat_column] * scorer.flat[STRAIGHT]
        inverted += scorer.weights[scorer.flat_column] * scorer.flat[INVERTED]
    if scorer.encoder_view.column != ABSENT:
        scores = scorer.encoder_scores
        encoder.merge_scores(scorer.encoder, start, split, end, scores)
        for index in range(scores.shape[1]):
            weight = scorer.weights[scorer.encoder_view.column + index]
            straight += weight * scores[STRAIGHT, index]
            inverted += weight * scores[INVERTED, index]
    return straight, inverted


@inner
def phrase_score(scorer: BlockModels, start: int, end: int, target: np.ndarray) -> float:
    """The weighted score of using a phrase at this place in the sentence."""
    view, score = scorer.encoder_view, 0.0
    if view.column != ABSENT:
        scores = scorer.encoder_scores[0]
        encoder.phrase_scores(scorer.encoder, start, end, _own_ids(view, target), scores)
        for index in range(len(scores)):
            score += scorer.weights[view.column + index] * scores[index]
    return score


@inlined
def reads_blocks(scorer: BlockModels) -> bool:
    return scorer.maxent_view.column != ABSENT or scorer.autoencoder_view.column != ABSENT


@inlined
def pair_score(scorer: BlockModels, left: int, right: int, order: int) -> float:
    """The weighted score that depends on the two blocks."""
    score = 0.0
    if scorer.maxent_view.column != ABSENT:
        weight = scorer.weights[scorer.maxent_view.column]
        score += weight * _maxent_score(scorer, left, right, order)
    if scorer.autoencoder_view.column != ABSENT:
        weight = scorer.weights[scorer.autoencoder_view.column]
        score += weight * _autoencoder_score(scorer, left, right, order)
    return score


@inner
def add_phrase_features(
    scorer: BlockModels, start: int, end: int, target: np.ndarray, features: np.ndarray
) -> None:
    """`phrase_score`, unweighted and apart."""
    view = scorer.encoder_view
    if view.column != ABSENT:
        scores = scorer.encoder_scores[0]
        encoder.phrase_scores(scorer.encoder, start, end, _own_ids(view, target), scores)
        for index in range(len(scores)):
            features[view.column + index] += scores[index]


@inner
def add_span_features(
    scorer: BlockModels, start: int, split: int, end: int, order: int, features: np.ndarray
) -> None:
    """`span_scores`, unweighted and apart."""
    if scorer.flat_column != ABSENT:
        features[scorer.flat_column] += scorer.flat[order]
    if scorer.encoder_view.column != ABSENT:
        scores = scorer.encoder_scores
        encoder.merge_scores(scorer.encoder, start, split, end, scores)
        for index in range(scores.shape[1]):
            features[scorer.encoder_view.column + index] += scores[order, index]


@inner
def add_pair_features(
    scorer: BlockModels, left: int, right: int, order: int, features: np.ndarray
) -> None:
    """`pair_score`, unweighted and apart."""
    if scorer.maxent_view.column != ABSENT:
        features[scorer.maxent_view.column] += _maxent_score(scorer, left, right, order)
    if scorer.autoencoder_view.column != ABSENT:
        features[scorer.autoencoder_view.column] += _autoencoder_score(scorer, left, right, order)


@inlined
def recombination_key(scorer: BlockModels, first_word: int, last_word: int) -> int:
    """What hypotheses must share, besides language-model state, to be recombined.

    No finite key is safe for the autoencoder, so there the winner's vectors stand for them all.
    """
    if scorer.maxent_view.column == ABSENT or first_word == NO_WORD:
        return NO_WORD
    ids = scorer.maxent_view.target_ids
    return (np.int64(ids[first_word]) << 32) + ids[last_word]


@inner
def start_block(scorer: BlockModels, start: int, end: int, target: np.ndarray) -> int:
    """Make the block of a phrase, and return its row."""
    block, length = _new_block(scorer), scorer.counts[0].words
    view = scorer.maxent_view
    if view.column != ABSENT:
        own = _own_ids(view, target)
        _describe_phrase(view.blocks[block], start, end, own)
        maxent.start_block(scorer.maxent, view.blocks, block, view.words[:length], own)
    view = scorer.autoencoder_view
    if view.column != ABSENT:
        own = _own_ids(view, target)
        _describe_phrase(view.blocks[block], start, end, own)
        autoencoder.start_block(scorer.autoencoder, view.blocks, block, view.words[:length], own)
    return block


@inner
def compose(scorer: BlockModels, left: int, right: int, order: int) -> int:
    """Make the block of a merge, and return its row."""
    block = _new_block(scorer)
    view = scorer.maxent_view
    if view.column != ABSENT:
        _describe_merge(view.blocks, block, left, right, order)
        maxent.compose(scorer.maxent, view.blocks, block, left, right, order)
    view = scorer.autoencoder_view
    if view.column != ABSENT:
        _describe_merge(view.blocks, block, left, right, order)
        autoencoder.compose(scorer.autoencoder, view.blocks, block, left, right, order)
    return block


@inlined
def _new_block(scorer: BlockModels) -> int:
    block = scorer.counts[0].blocks
    if block == len(scorer.maxent_view.blocks):
        raise CapacityExceeded("blocks")
    scorer.counts[0].blocks += 1
    return block


@inlined
def _describe_phrase(new: np.record, start: int, end: int, target: np.ndarray) -> None:
    new.start, new.end = start, end
    new.first = target[0] if len(target) else NO_WORD
    new.last = target[len(target) - 1] if len(target) else NO_WORD


@slicing
def _own_ids(view: View, target: np.ndarray) -> np.ndarray:
    for position in range(len(target)):
        view.target[position] = view.target_ids[target[position]]
    return view.target[: len(target)]


@inlined
def _describe_merge(blocks: np.ndarray, block: int, left: int, right: int, order: int) -> None:
    first = blocks[left if order == STRAIGHT else right]
    second = blocks[right if order == STRAIGHT else left]
    new = blocks[block]
    new.start, new.end = blocks[left].start, blocks[right].end
    new.first = second.first if first.first == NO_WORD else first.first
    new.last = first.last if second.last == NO_WORD else second.last


@inner
def _maxent_score(scorer: BlockModels, left: int, right: int, order: int) -> float:
    view = scorer.maxent_view
    words = view.words[: scorer.counts[0].words]
    return _log_probability(maxent.logit(scorer.maxent, view.blocks, words, left, right), order)


@inner
def _autoencoder_score(scorer: BlockModels, left: int, right: int, order: int) -> float:
    view = scorer.autoencoder_view
    words = view.words[: scorer.counts[0].words]
    logit = autoencoder.logit(scorer.autoencoder, view.blocks, words, left, right)
    return _log_probability(logit, order)


@inlined
def _log_probability(logit: float, order: int) -> float:
    lead = np.float32(logit if order == INVERTED else -logit)
    return np.minimum(lead, 0.0) - math.log(np.float32(1) + math.exp(-abs(lead)))
