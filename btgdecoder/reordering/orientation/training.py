"""Training an orientation model: the classifier, and for the default architecture the encoder."""

from __future__ import annotations

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from btgdecoder.errors import InputError
from btgdecoder.neural.supervision.sample import Sample
from btgdecoder.neural.supervision.word_vectors import WordVectors
from btgdecoder.neural.training import tally
from btgdecoder.neural.training.adam import SHARDS
from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS
from btgdecoder.progress import log
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.encoder_training import Schedule, fit
from btgdecoder.reordering.orientation.evaluation import count_correct
from btgdecoder.reordering.orientation.jump_learner import JumpLearner
from btgdecoder.reordering.orientation.learner import ClassifierLearner
from btgdecoder.reordering.orientation.part import JUMP, KIND, score_names
from btgdecoder.resources import Resources
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.text.corpus import AlignedCorpus
from btgdecoder.text.corpus_shards import ArrayStore, Shards, fewer_passes

# Chosen on Chinese-English, beside the config's other default weights and no distance penalty.
DEFAULT_WEIGHTS = {
    ("encoder", "msd"): (0.7, 0.3, 0.4, 0.3),
    ("encoder", "leftright"): (1.2, 0.5, 0.35),
    ("paper", "msd"): (0.55, 0.5, 1.2),
    ("paper", "leftright"): (0.1, 2.4),
}
DEFAULT_SETTINGS = {
    "encoder": Hyperparameters(32, alpha=0.02, lambda_words=5e-6, lambda_rec=1e-6, lambda_reo=1e-6),
    "paper": Hyperparameters(),
}
_ENCODER_PASSES = 5
_BYTES, _BYTES_PER_WORD = 150 << 20, 110  # For the learners, and for a shard.


def train_orientation(
    corpus: AlignedCorpus,
    *,
    orientations: str = "msd",
    architecture: str = "encoder",
    max_examples: int | None = None,
    seed: int = 1,
    resources: Resources | None = None,
    hyperparameters: Hyperparameters | None = None,
    source_vectors: WordVectors | None = None,
    target_vectors: WordVectors | None = None,
) -> ModelFile:
    """`max_examples` samples whole sentences, until they have so many gaps between words."""
    settings, linear = hyperparameters or DEFAULT_SETTINGS[architecture], architecture == "paper"
    if settings.passes == 0:
        raise InputError("an orientation model is trained by Adam alone; give --passes 1 or more")
    shards = Shards(corpus)
    needed = _BYTES + _BYTES_PER_WORD * shards.words
    threads = shards.fit_threads(resources or Resources(), needed, 0)
    sample = Sample(shards, ArrayStore(), max_examples, np.random.default_rng(seed))
    log.info(f"Training on {sample.sentences:,} sentences of {sample.source_words:,} words.")

    vectors = source_vectors, target_vectors
    arrays = _train_classifier(sample, orientations, linear, settings, vectors, seed, threads)
    if not linear:
        arrays |= _train_encoder(sample, source_vectors, seed, threads)
    weights = DEFAULT_WEIGHTS[architecture, orientations]
    scores = dict(zip(score_names(orientations, linear), weights))
    vocabularies = sample.data.source_vocabulary, sample.data.target_vocabulary
    model = ModelFile("neural", architecture, scores, *vocabularies, {KIND: arrays})
    _report_accuracy(model, orientations, sample, seed)
    return model


def _train_classifier(
    sample: Sample,
    orientations: str,
    linear: bool,
    settings: Hyperparameters,
    vectors: tuple[WordVectors | None, WordVectors | None],
    seed: int,
    threads: int,
) -> dict[str, np.ndarray]:
    rng = np.random.default_rng([seed, 1])
    learner = ClassifierLearner(sample.data, orientations, linear, settings, rng)
    learner.start_from(*vectors)
    _run("Classifier", learner, sample, settings.passes, threads, rng)
    return {name: view.copy() for name, view in learner.parameters.items()}


def _train_encoder(
    sample: Sample, vectors: WordVectors | None, seed: int, threads: int
) -> dict[str, np.ndarray]:
    """It has random numbers of its own, so it is the same beside any classifier."""
    rng, data = np.random.default_rng([seed, 2]), sample.data
    learner = JumpLearner(data, rng)
    learner.start_from(vectors, None)
    _run("Encoder", learner, sample, _ENCODER_PASSES, threads, rng)
    if held_out := data.batches(data.held_out, learner.batch_words, rng):
        with threadpool_limits(1):
            sums = np.sum([learner.evaluate(batch, rng) for batch in held_out], axis=0)
        jumps = tally.describe_accuracy(sums[tally.ORDER], ("monotone steps", "other jumps"))
        log.info(f"Encoder: held-out accuracy, from the source alone: {jumps}.")
        log.info(f"Encoder: held-out loss per example: {tally.describe_losses(sums)}.")
    arrays = learner.parameters | {"characters": data.characters}
    return {f"{JUMP}_{name}": array for name, array in arrays.items()}


def _run(
    name: str, learner: Any, sample: Sample, passes: int, threads: int, rng: np.random.Generator
) -> None:
    """The BTG model's training loop. It leaves the held-out sentences loaded."""
    passes = fewer_passes(passes, sample.source_words - sample.sentences)
    schedule = Schedule(sample, learner.batch_words, passes, rng)
    log.info(f"{name}: {passes} × {schedule.steps // passes:,} steps.")
    with threadpool_limits(1):  # Within BLAS, threads would change the order of sums.
        fit(name, learner, schedule, min(threads, SHARDS), rng)
    sample.load(0)


def _report_accuracy(model: ModelFile, orientations: str, sample: Sample, seed: int) -> None:
    seen, correct = count_correct(model, sample.data.corpus, sample.data.held_out, seed).sum(axis=2)
    if not seen.any():
        log.info("The corpus is too small to hold any examples out.")
        return
    names = "examples", *ORIENTATION_SETS[orientations]
    shares = (
        f"{right / count:.1%} of {count:,} {name}" if count else f"no {name}"
        for name, count, right in zip(names, (seen.sum(), *seen), (correct.sum(), *correct))
    )
    log.info(f"Held-out accuracy: {', '.join(shares)}.")
