"""Passes of the training loop over a corpus's sentences, and the report on those held out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import numpy as np

from btgdecoder.neural.supervision.data import Batch, count_batches
from btgdecoder.neural.supervision.sample import Sample
from btgdecoder.neural.training.adam import SLOTS
from btgdecoder.neural.training.loop import Learner, fit
from btgdecoder.neural.training.tally import CORRECT, EXAMPLES, describe_accuracy, describe_loss
from btgdecoder.progress import log
from btgdecoder.resources import Resources
from btgdecoder.text.corpus import AlignedCorpus
from btgdecoder.text.corpus_shards import ArrayStore, Shards, passes_over

_BYTES, _BYTES_PER_WORD = 150 << 20, 130  # For the learners, and for a shard.
_FEWEST_STEPS = 400


class Trainer:
    """Trains a model's networks, one after another, on the same sentences."""

    def __init__(
        self,
        corpus: AlignedCorpus,
        resources: Resources,
        store: ArrayStore,
        max_examples: int | None,
        rng: np.random.Generator,
        mirrored: bool = False,
    ) -> None:
        shards = Shards(corpus, mirrored)
        self._threads = shards.fit_threads(resources, _BYTES + _BYTES_PER_WORD * shards.words, 0)
        self._sample = sample = Sample(shards, store, max_examples, rng)
        self.data = sample.data
        log.info(f"Training on {sample.sentences:,} sentences of {sample.source_words:,} words.")

    def passes(self, usual: int, most: int | None = None) -> int:
        return passes_over(self._sample.source_words - self._sample.sentences, usual, most)

    def train(self, learner: Learner, passes: int, rng: np.random.Generator) -> None:
        sample, data, name = self._sample, self.data, learner.name
        schedule = Schedule(sample, learner.batch_words, passes, rng)
        log.info(f"{name}: {passes} pass{'es' * (passes > 1)}, {schedule.steps:,} steps.")
        fit(learner, schedule, schedule.steps, self._threads, rng)

        sample.load(0)
        tallies = learner.evaluate(data.batches(data.held_out, learner.batch_words, rng), rng)
        if not tallies:
            log.info(f"{name}: the corpus is too small to hold any sentences out.")
        for loss, tally in tallies.items():
            accuracy = describe_accuracy(loss.classes, *tally.T[[EXAMPLES, CORRECT]])
            ending = f"; accuracy {accuracy}." if loss.classes else "."
            log.info(f"{name}: held-out {describe_loss(loss, tally)}{ending}")


class Schedule:
    """The batches of each step. Each pass goes through the shards, loading them in turn."""

    def __init__(self, sample: Sample, words: int, passes: int, rng: np.random.Generator) -> None:
        self._sample, self._rng = sample, rng
        # A small corpus gets smaller batches, or it would take few steps.
        self._words = min(words, passes * sample.source_words // (_FEWEST_STEPS * SLOTS))
        # A shard and its passes. If it is the only one, they run on without a break.
        order = list(range(len(sample.pieces))) * passes
        self._visits = [(shard, len(list(run))) for shard, run in itertools.groupby(order)]
        self.steps = sum(
            math.ceil(times * count_batches(sample.pieces[shard], self._words) / SLOTS)
            for shard, times in self._visits
        )

    def __iter__(self) -> Iterator[list[Batch]]:
        data = self._sample.data
        for shard, times in self._visits:
            self._sample.load(shard)
            passes = (data.batches(data.training, self._words, self._rng) for _ in range(times))
            batches = list(itertools.chain.from_iterable(passes))
            for first in range(0, len(batches), SLOTS):
                # The slowest first, so that threads finish together.
                yield sorted(batches[first : first + SLOTS], key=lambda batch: -batch.length)
