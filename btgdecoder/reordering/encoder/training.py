"""Training the default neural model: the encoder, then the autoencoders."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from btgdecoder.errors import InputError
from btgdecoder.progress import log, progress
from btgdecoder.reordering.encoder import tally
from btgdecoder.reordering.encoder.adam import SHARDS
from btgdecoder.reordering.encoder.composer import AutoencoderLearner
from btgdecoder.reordering.encoder.data import Batch, TrainingData
from btgdecoder.reordering.encoder.learner import EncoderLearner
from btgdecoder.reordering.model import ReorderingModel
from btgdecoder.text.corpus import AlignedCorpus

# Chosen on Chinese-English, beside the config's other default weights.
DEFAULT_WEIGHTS = {"tree": 1.0, "inversions": 0.9, "word_choice": 0.8, "autoencoder": 0.6}

_ENCODER_PASSES, _AUTOENCODER_PASSES = 4, 3
_FEWEST_STEPS, _STEPS_PER_MESSAGE = 400, 2000
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.05, 2000  # Of the sentences.
_WARM_UP_SHARE = 0.02
_DECAY_SHARE = 0.7  # Of the steps: the last, over which the learning rate falls to zero.

Learner = EncoderLearner | AutoencoderLearner


def train_encoder(
    corpus: AlignedCorpus, *, seed: int, threads: int, max_examples: int | None = None
) -> ReorderingModel:
    """An example is a gap between two source words; `max_examples` samples whole sentences."""
    rng = np.random.default_rng(seed)
    data = TrainingData(corpus, *_choose_sentences(corpus, max_examples, rng))
    training, held_out = data.training, data.held_out
    words = data.corpus.source.lengths[training].sum()
    log.info(f"Training on {len(training):,} sentences of {words:,} words.")

    encoder, autoencoder = EncoderLearner(data, rng), AutoencoderLearner(data, rng)
    for name, learner, passes in (
        ("Encoder", encoder, _ENCODER_PASSES),
        ("Autoencoders", autoencoder, _AUTOENCODER_PASSES),
    ):
        # Threads share out the batches. Within BLAS they would change the order of sums.
        with threadpool_limits(1):
            batches = _schedule(data, learner.batch_words, passes, rng)
            _fit(name, learner, batches, min(threads, SHARDS), rng)
            _report(name, learner, data.batches(held_out, learner.batch_words, rng), rng)
    parts = {
        "encoder": encoder.parameters | {"characters": data.characters},
        "autoencoder": autoencoder.parameters,
    }
    vocabularies = data.source_vocabulary, data.target_vocabulary
    return ReorderingModel("neural", "encoder", dict(DEFAULT_WEIGHTS), *vocabularies, parts)


def _choose_sentences(
    corpus: AlignedCorpus, max_examples: int | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Those to train on and those to hold out, which do not depend on `max_examples`."""
    lengths = corpus.source.lengths
    usable = rng.permutation(np.flatnonzero((lengths > 1) & (np.diff(corpus.link_starts) > 1)))
    if len(usable) == 0:
        raise InputError(
            "the corpus has no two adjacent blocks to learn from; "
            "give tokenised sentences of several words, and their alignment"
        )
    held_out, training = np.split(usable, [min(int(_HELD_OUT_SHARE * len(usable)), _MOST_HELD_OUT)])
    if max_examples is not None:
        training = training[: np.searchsorted(np.cumsum(lengths[training] - 1), max_examples) + 1]
    return training, held_out


def _schedule(data: TrainingData, words: int, passes: int, rng: np.random.Generator) -> list[Batch]:
    """The batches of every pass. A small corpus gets smaller ones, or it would take few steps."""
    total = passes * data.corpus.source.lengths[data.training].sum()
    words = min(words, total // (_FEWEST_STEPS * SHARDS))
    return [batch for _ in range(passes) for batch in data.batches(data.training, words, rng)]


def _fit(
    name: str, learner: Learner, batches: list[Batch], threads: int, rng: np.random.Generator
) -> None:
    steps, sums = math.ceil(len(batches) / SHARDS), tally.make_tally()
    with ThreadPoolExecutor(threads) as pool:
        for step in progress(range(steps), name):
            # The slowest first, so that threads finish together.
            shards = sorted(batches[step * SHARDS : (step + 1) * SHARDS], key=lambda x: -x.length)
            sums += sum(pool.map(learner.add_gradient, range(SHARDS), shards, rng.spawn(SHARDS)))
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
