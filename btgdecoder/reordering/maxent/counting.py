"""Finding the features worth fitting, and each example's, with one shard in memory at a time."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.reordering.dataset import EncodedCorpus
from btgdecoder.reordering.maxent.features import (
    LEFT,
    RIGHT,
    SLOTS,
    TARGET_FIRST,
    TARGET_LAST,
    feature_key,
    fill_source_slots,
)
from btgdecoder.text.corpus_shards import ArrayStore

DROPPED = -1
MOST_FITTED = 8_000_000
_LEAST_COUNT = 2


def count_shard(
    store: ArrayStore, shard: int, templates: np.ndarray, slots: np.ndarray, threads: int
) -> None:
    """Shelve each template's sorted keys, their counts, and each example's place in them."""

    def count(template: int) -> None:
        found = template_keys(template, templates, slots)
        keys, places, counts = np.unique(found, return_inverse=True, return_counts=True)
        store.put(f"keys{template}", shard, keys)
        store.put(f"counts{template}", shard, counts.astype(np.int32))
        store.put(f"places{template}", shard, places.astype(np.int32))

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(count, range(len(templates))))


def choose_features(store: ArrayStore, shards: int, templates: int, most: int) -> np.ndarray:
    """The sorted keys of those that recur: as often as it takes to leave at most `most`."""
    keys, counts, least = np.empty(0, np.int64), np.empty(0, np.int64), _LEAST_COUNT
    for template in range(templates):
        for more_keys, totals in _totals(store, shards, template):
            keys = np.concatenate([keys, more_keys[totals >= least]])
            counts = np.concatenate([counts, totals[totals >= least]])
            if len(keys) > most:
                least = np.partition(counts, -most - 1)[-most - 1] + 1
                keys, counts = keys[counts >= least], counts[counts >= least]
    return keys


def index_shard(
    store: ArrayStore, shard: int, examples: int, templates: int, keys: np.ndarray
) -> np.ndarray:
    """For each example and template, an index into `keys` or DROPPED. Clears the shard's counts."""
    features = np.empty((examples, templates), np.int32)
    for template in range(templates):
        indices = find_keys(keys, store.get(f"keys{template}", shard))
        features[:, template] = indices[store.get(f"places{template}", shard)]
        for name in ("keys", "counts", "places"):
            store.remove(f"{name}{template}", shard)
    return features


def find_keys(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The index of each in the sorted `keys`, or DROPPED."""
    places = np.searchsorted(keys, wanted).astype(np.int32)
    return np.where(
        keys.take(places, mode="clip") == wanted if len(keys) else False, places, DROPPED
    )


def _totals(
    store: ArrayStore, shards: int, template: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A template's keys with their counts in all shards, a range of keys at a time.

    Shards are alike, so ranges that cut the first one evenly each gather about a shard's worth.
    """
    first = np.array_split(store.get(f"keys{template}", 0), shards)
    bounds = [0, *(part[0] for part in first[1:] if len(part)), np.iinfo(np.int64).max]
    for low, high in zip(bounds, bounds[1:]):
        keys, counts = [], []
        for shard in range(shards):
            own = store.get(f"keys{template}", shard, mapped=True)
            inside = slice(*np.searchsorted(own, [low, high]))
            keys.append(own[inside].copy())
            counts.append(store.get(f"counts{template}", shard, mapped=True)[inside].copy())
        yield _add_up(np.concatenate(keys), np.concatenate(counts))


def _add_up(keys: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(keys, kind="stable")  # This sort merges the runs that are already in order.
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[starts]], np.add.reduceat(counts[order], starts, dtype=np.int64)


def slot_values(words: EncodedCorpus, examples: np.ndarray) -> np.ndarray:
    slots = np.empty((len(examples), SLOTS), np.int32)
    _fill_slots(words, examples, slots)
    return slots


def template_keys(template: int, templates: np.ndarray, slots: np.ndarray) -> np.ndarray:
    keys = np.empty(len(slots), np.int64)
    first, second = templates[template].tolist()
    _fill_keys(template, first, second, slots, keys)
    return keys


@inner
def _fill_keys(template: int, first: int, second: int, slots: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(keys)):
        keys[i] = feature_key(template, slots[i, first], slots[i, second])


@inner
def _fill_slots(words: EncodedCorpus, examples: np.ndarray, slots: np.ndarray) -> None:
    for i in range(len(examples)):
        example, row = examples[i], slots[i]
        sentence = example["sentence"]
        source = words.source[words.source_starts[sentence] : words.source_starts[sentence + 1]]
        target = words.target[words.target_starts[sentence] :]
        fill_source_slots(row, LEFT, source, example["start"], example["split"])
        fill_source_slots(row, RIGHT, source, example["split"], example["end"])
        row[LEFT + TARGET_FIRST] = target[example["left_target_start"]]
        row[LEFT + TARGET_LAST] = target[example["left_target_end"] - 1]
        row[RIGHT + TARGET_FIRST] = target[example["right_target_start"]]
        row[RIGHT + TARGET_LAST] = target[example["right_target_end"] - 1]
