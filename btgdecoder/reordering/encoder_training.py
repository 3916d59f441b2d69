"""Training the default neural model: the encoder, then the autoencoders."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from btgdecoder.neural.supervision.data import Batch, count_batches
from btgdecoder.neural.supervision.sample import Sample
from btgdecoder.neural.supervision.word_vectors import WordVectors
from btgdecoder.neural.training import tally
from btgdecoder.neural.training.adam import SHARDS
from btgdecoder.neural.training.learner import EncoderLearner
from btgdecoder.neural.training.lstm_learner import LstmLearner
from btgdecoder.progress import log, progress
from btgdecoder.reordering.autoencoder.composer import AutoencoderLearner
from btgdecoder.resources import DEFAULT_MEMORY, Resources
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.text.corpus import AlignedCorpus
from btgdecoder.text.corpus_shards import ArrayStore, Shards, fewer_passes

# Chosen on Chinese-English, beside the config's other default weights.
DEFAULT_WEIGHTS = {"tree": 1.0, "inversions": 0.9, "word_choice": 0.8, "autoencoder": 0.6}

_ENCODER_PASSES, _AUTOENCODER_PASSES = 4, 3
_FEWEST_STEPS, _STEPS_PER_MESSAGE = 400, 2000
_WARM_UP_SHARE = 0.02
_DECAY_SHARE = 0.7  # Of the steps: the last, over which the learning rate falls to zero.
_BYTES, _BYTES_PER_WORD = 150 << 20, 110  # For the learners, and for a shard.

Learner = LstmLearner | AutoencoderLearner


def train_encoder(
    corpus: AlignedCorpus,
    *,
    seed: int,
    threads: int,
    memory: int = DEFAULT_MEMORY,
    max_examples: int | None = None,
    store: ArrayStore | None = None,
    vectors: tuple[WordVectors | None, WordVectors | None] = (None, None),
) -> ModelFile:
    """An example is a gap between two source words; `max_examples` samples whole sentences."""
    rng, shards = np.random.default_rng(seed), Shards(corpus)
    shards.fit_threads(Resources(threads, memory), _BYTES + _BYTES_PER_WORD * shards.words, 0)
    sample = Sample(shards, store or ArrayStore(), max_examples, rng)
    data = sample.data
    log.info(f"Training on {sample.sentences:,} sentences of {sample.source_words:,} words.")

    encoder, autoencoder = EncoderLearner(data, rng), AutoencoderLearner(data, rng)
    encoder.start_from(*vectors)
    autoencoder.start_from(*vectors)
    for name, learner, most_passes in (
        ("Encoder", encoder, _ENCODER_PASSES),
        ("Autoencoders", autoencoder, _AUTOENCODER_PASSES),
    ):
        passes = fewer_passes(most_passes, sample.source_words - sample.sentences)
        # Threads share out the batches. Within BLAS they would change the order of sums.
        with threadpool_limits(1):
            schedule = Schedule(sample, learner.batch_words, passes, rng)
            log.info(f"{name}: {passes} pass{'es' * (passes > 1)}, {schedule.steps:,} steps.")
            fit(name, learner, schedule, min(threads, SHARDS), rng)
            sample.load(0)
            _report(name, learner, data.batches(data.held_out, learner.batch_words, rng), rng)
    parts = {
        "encoder": encoder.parameters | {"characters": data.characters},
        "autoencoder": autoencoder.parameters,
    }
    vocabularies = data.source_vocabulary, data.target_vocabulary
    return ModelFile("neural", "encoder", dict(DEFAULT_WEIGHTS), *vocabularies, parts)


class Schedule:
    """The batches of each step. Each pass goes through the shards, loading them in turn."""

    def __init__(self, sample: Sample, words: int, passes: int, rng: np.random.Generator) -> None:
        self._sample, self._rng = sample, rng
        # A small corpus gets smaller batches, or it would take few steps.
        self._words = min(words, passes * sample.source_words // (_FEWEST_STEPS * SHARDS))
        # A shard and its passes. If it is the only one, they run on without a break.
        order = list(range(len(sample.pieces))) * passes
        self._visits = [(shard, len(list(run))) for shard, run in itertools.groupby(order)]
        self.steps = sum(
            math.ceil(times * count_batches(sample.pieces[shard], self._words) / SHARDS)
            for shard, times in self._visits
        )

    def __iter__(self) -> Iterator[list[Batch]]:
        data = self._sample.data
        for shard, times in self._visits:
            self._sample.load(shard)
            passes = (data.batches(data.training, self._words, self._rng) for _ in range(times))
            batches = list(itertools.chain.from_iterable(passes))
            for first in range(0, len(batches), SHARDS):
                yield batches[first : first + SHARDS]


def fit(
    name: str, learner: Learner, schedule: Schedule, threads: int, rng: np.random.Generator
) -> None:
    steps, sums = schedule.steps, tally.make_tally()
    with ThreadPoolExecutor(threads) as pool:
        for step, batches in enumerate(progress(schedule, name, steps)):
            # The slowest first, so that threads finish together.
            batches.sort(key=lambda batch: -batch.length)
            sums += sum(pool.map(learner.add_gradient, range(SHARDS), batches, rng.spawn(SHARDS)))
            rising, falling = (step + 1) / steps / _WARM_UP_SHARE, (1 - step / steps) / _DECAY_SHARE
            rate = learner.learning_rate * min(rising, 1, falling)
            list(pool.map(partial(learner.optimizer.update, step, rate, threads), range(threads)))
            learner.refresh()
            if (step + 1) % _STEPS_PER_MESSAGE == 0:
                log.info(f"{name}: step {step + 1:,} of {steps:,}: {tally.describe_losses(sums)}.")
                sums[:] = 0


def _report(name: str, learner: Learner, held_out: list[Batch], rng: np.random.Generator) -> None:
    if not held_out:
        log.info(f"{name}: the corpus is too small to hold any sentences out.")
        return
    sums = np.sum([learner.evaluate(batch, rng) for batch in held_out], axis=0)
    if isinstance(learner, EncoderLearner):
        orders = tally.describe_accuracy(sums[tally.ORDER], ("straight gaps", "inverted gaps"))
        blocks = tally.describe_accuracy(sums[tally.BLOCK], ("non-blocks", "blocks"))
        log.info(f"{name}: held-out accuracy, from the source alone: {orders}; {blocks}.")
    else:
        orders = tally.describe_accuracy(sums[tally.ORDER], ("straight merges", "inverted merges"))
        log.info(f"{name}: held-out accuracy, given the true blocks: {orders}.")
    log.info(f"{name}: held-out loss per example: {tally.describe_losses(sums)}.")
