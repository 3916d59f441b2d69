"""MaxEnt in the search: a classifier of blocks, as `reordering/block.py` describes.

Features of one block are summed once per block, and features of the two source sides once per
split. Only the pairs that cross the blocks and touch a target word are left for each candidate.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.kernels import inlined, inner
from btgdecoder.kernels.hashing import mix, next_slot, slot_of
from btgdecoder.reordering.maxent.features import (
    LEFT,
    MAX_TEMPLATES,
    RIGHT,
    SLOTS,
    TARGET_FIRST,
    TARGET_LAST,
    feature_key,
    fill_source_slots,
)
from btgdecoder.storage.model_file import ModelFile

KIND = "maxent"
_FREE = -1
_ENTRY = np.dtype([("key", np.int64), ("weight", np.float32)])
_SPLIT = np.dtype([("start", np.int32), ("end", np.int32), ("term", np.float64)])


class MaxentParameters(NamedTuple):
    """The templates are grouped by what they read. Each row is a template and its two slots."""

    table: np.ndarray  # _ENTRY, by open addressing
    bias: float
    of_left: np.ndarray
    of_right: np.ndarray
    of_split: np.ndarray
    of_candidate: np.ndarray


class MaxentScratch(NamedTuple):
    parameters: MaxentParameters
    slots: np.ndarray
    terms: np.ndarray  # What a block adds to the logit on the left of a merge, and on the right.
    splits: np.ndarray  # For each position, the last span that was split there, and its term.


def load(model: ModelFile) -> MaxentParameters:
    arrays = model.parts[KIND]
    if {name: (array.dtype.kind, array.ndim) for name, array in arrays.items()} != {
        "templates": ("i", 2),
        "keys": ("i", 1),
        "weights": ("f", 1),
        "bias": ("f", 1),
    }:
        raise ValueError("a MaxEnt part has templates, keys, weights and a bias")
    templates, keys, weights = arrays["templates"], arrays["keys"], arrays["weights"]
    if (
        templates.shape[1] != 2
        or len(templates) > MAX_TEMPLATES
        or not ((templates >= 0) & (templates < SLOTS)).all()
        or len(keys) != len(weights)
        or len(arrays["bias"]) != 1
    ):
        raise ValueError("the MaxEnt part's arrays do not fit together")
    table = _empty_table(len(keys))
    _fill_table(table, np.asarray(keys, np.int64), np.asarray(weights, np.float32))
    return MaxentParameters(table, float(arrays["bias"][0]), *_group(templates))


def absent() -> MaxentParameters:
    return MaxentParameters(_empty_table(0), 0.0, *_group(np.zeros((0, 2), np.int64)))


def make_part(parameters: MaxentParameters, capacity: Capacity) -> MaxentScratch:
    terms = np.empty((capacity.blocks, 2), np.float32)
    return MaxentScratch(
        parameters, np.zeros(SLOTS, np.int64), terms, np.zeros(capacity.words + 1, _SPLIT)
    )


def _group(templates: np.ndarray) -> list[np.ndarray]:
    rows = np.column_stack([np.arange(len(templates)), templates]).astype(np.int64)
    left, right = (templates < RIGHT).all(axis=1), (templates >= RIGHT).all(axis=1)
    crossing, source_only = ~left & ~right, (templates % RIGHT < TARGET_FIRST).all(axis=1)
    groups = left, right, crossing & source_only, crossing & ~source_only
    return [np.ascontiguousarray(rows[group]) for group in groups]


def _empty_table(features: int) -> np.ndarray:
    table = np.zeros(1 << (2 * features).bit_length(), _ENTRY)
    table["key"] = _FREE
    return table


@inlined
def _find(table: np.ndarray, key: int) -> int:
    """The slot that holds `key`, or else a free one, whose weight is 0."""
    slot = slot_of(mix(np.uint64(0), key), table)
    while table[slot]["key"] != key and table[slot]["key"] != _FREE:
        slot = next_slot(slot, table)
    return slot


@inner
def _fill_table(table: np.ndarray, keys: np.ndarray, weights: np.ndarray) -> None:
    for i in range(len(keys)):
        entry = table[_find(table, keys[i])]
        entry["key"], entry["weight"] = keys[i], weights[i]


@inner
def read_sentence(part: MaxentScratch, words: np.ndarray) -> None:
    for split in range(len(words)):
        part.splits[split]["end"] = 0


@inlined
def start_block(
    part: MaxentScratch, blocks: np.ndarray, block: int, words: np.ndarray, target: np.ndarray
) -> None:
    _forget_terms(part, block)


@inlined
def compose(
    part: MaxentScratch, blocks: np.ndarray, block: int, left: int, right: int, order: int
) -> None:
    _forget_terms(part, block)


@inner
def logit(
    part: MaxentScratch, blocks: np.ndarray, words: np.ndarray, left: int, right: int
) -> float:
    parameters, terms = part.parameters, part.terms
    _fill_slots(part.slots, LEFT, words, blocks[left])
    _fill_slots(part.slots, RIGHT, words, blocks[right])
    if np.isnan(terms[left, 0]):
        terms[left, 0] = _sum_weights(part, parameters.of_left)
    if np.isnan(terms[right, 1]):
        terms[right, 1] = _sum_weights(part, parameters.of_right)
    start, end, split = (
        blocks[left]["start"],
        blocks[right]["end"],
        part.splits[blocks[left]["end"]],
    )
    if split["start"] != start or split["end"] != end:
        split["start"], split["end"] = start, end
        split["term"] = parameters.bias + _sum_weights(part, parameters.of_split)
    return (
        split["term"]
        + terms[left, 0]
        + terms[right, 1]
        + _sum_weights(part, parameters.of_candidate)
    )


@inlined
def _forget_terms(part: MaxentScratch, block: int) -> None:
    """Most blocks are never merged again, so their terms wait until they are."""
    part.terms[block, 0] = part.terms[block, 1] = np.nan


@inlined
def _fill_slots(slots: np.ndarray, side: int, words: np.ndarray, block: np.void) -> None:
    fill_source_slots(slots, side, words, block["start"], block["end"])
    slots[side + TARGET_FIRST], slots[side + TARGET_LAST] = block["first"], block["last"]


@inner
def _sum_weights(part: MaxentScratch, templates: np.ndarray) -> float:
    table, slots = part.parameters.table, part.slots
    total = 0.0
    for i in range(len(templates)):
        key = feature_key(templates[i, 0], slots[templates[i, 1]], slots[templates[i, 2]])
        total += table[_find(table, key)]["weight"]
    return total
