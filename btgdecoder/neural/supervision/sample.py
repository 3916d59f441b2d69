"""The sentences to train on and to hold out, chosen shard by shard."""

from __future__ import annotations

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.neural.supervision.data import TrainingData, count_pieces, count_words
from btgdecoder.neural.supervision.hold_out import NOTHING_TO_LEARN, hold_out
from btgdecoder.text.corpus import AlignedCorpus
from btgdecoder.text.corpus_shards import ArrayStore, Shards


class Sample:
    """`data` holds one shard at a time, and at first the one with the held-out sentences.

    Those do not depend on `max_examples`, which counts the gaps between the words of whole
    sentences. A smaller sample lies within a larger one.
    """

    def __init__(
        self, shards: Shards, store: ArrayStore, max_examples: int | None, rng: np.random.Generator
    ) -> None:
        self._shards, self._store = shards, store
        self.sentences = 0
        self.pieces: list[np.ndarray] = []  # By shard: how many there are of each length.
        counts = count_words(shards.corpus.part(0, 0), np.arange(0))
        wanted = np.inf if max_examples is None else max_examples
        for shard in range(len(shards)):
            corpus = shards.read(shard)
            training, held_out = hold_out(corpus, shard, rng)
            store.put("held-out", shard, held_out)
            lengths = corpus.source.lengths[training]
            taken = np.searchsorted(np.cumsum(lengths - 1), wanted) + 1
            training, lengths = training[:taken], lengths[:taken]
            store.put("sentences", shard, training)
            self.sentences += len(training)
            self.pieces.append(count_pieces(lengths))
            for total, more in zip(counts, count_words(corpus, training)):
                total += more
            wanted -= np.sum(lengths - 1)
            if wanted <= 0:
                break
        if self.sentences == 0:
            raise InputError(NOTHING_TO_LEARN)
        self.source_words = int(counts[0].sum())
        self.data, self._loaded = TrainingData(*self._read(0), counts), 0

    def load(self, shard: int) -> None:
        if shard != self._loaded:
            self.data.load(*self._read(shard))
            self._loaded = shard

    def _read(self, shard: int) -> tuple[AlignedCorpus, np.ndarray, np.ndarray]:
        training, held_out = (self._store.get(name, shard) for name in ("sentences", "held-out"))
        return self._shards.read(shard), training, held_out
