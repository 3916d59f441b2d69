"""From a word-aligned corpus to a reordering model's file."""

from __future__ import annotations

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.neural.supervision.word_vectors import WordVectors, read_word_vectors
from btgdecoder.neural.training.trainer import Trainer
from btgdecoder.parallel.threads import available_cores
from btgdecoder.phrases.extraction.orientation_types import ORIENTATIONS
from btgdecoder.progress import log
from btgdecoder.reordering import RIGHT_TO_LEFT, SIZES
from btgdecoder.reordering.autoencoder import parameters
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.reordering.autoencoder.paper_learner import network_logits
from btgdecoder.reordering.autoencoder.training import paper_threads, train_paper
from btgdecoder.reordering.dataset import (
    Accuracy,
    EncodedCorpus,
    ExampleShard,
    encode_words,
    make_dataset,
)
from btgdecoder.reordering.encoder_training import DESIGNS, resized, train_encoder
from btgdecoder.reordering.maxent.training import maxent_logits, maxent_threads, train_maxent
from btgdecoder.reordering.orientation.training import train_orientation
from btgdecoder.resources import Resources
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.text.corpus import AlignedCorpus
from btgdecoder.text.corpus_shards import ArrayStore, Shards

# The first of each is the default.
ARCHITECTURES = {
    "maxent": ("boundary", "context"),
    "neural": ("encoder", "paper"),
    "word_choice": ("encoder",),
    RIGHT_TO_LEFT: ("encoder",),
}


def train_reordering(
    corpus: AlignedCorpus,
    output: PathLike,
    *,
    model: str,
    architecture: str | None = None,
    examples: str = "sampled",
    max_examples: int | None = None,
    seed: int = 1,
    threads: int | None = None,
    hyperparameters: Hyperparameters | None = None,
    resources: Resources | None = None,
    orientations: str | None = None,
    source_vectors: PathLike | WordVectors | None = None,
    target_vectors: PathLike | WordVectors | None = None,
    word_choice: bool = True,
    size: str = "base",
) -> ModelFile:
    """Train a classifier, log its held-out accuracy, and write it to `output`.

    With `orientations` it is for the stack search; without, for the BTG search. The default
    neural model of the latter also chooses words, unless `word_choice` is false, and the model
    "word_choice" does only that. "right_to_left" rescores whole translations.
    """
    vectors = _word_vectors(source_vectors), _word_vectors(target_vectors)
    architecture = choose_architecture(
        model, architecture, examples, hyperparameters, orientations, vectors, word_choice
    )
    if size != "base" and (size not in SIZES or architecture != "encoder" or orientations):
        raise InputError(
            f"--size is {' or '.join(SIZES)}, "
            "for word_choice, right_to_left and the default BTG model"
        )
    resources = resources or Resources(threads or available_cores())
    with resources.scratch(output) as folder:
        store, rng = ArrayStore(folder), np.random.default_rng(seed)
        if orientations is not None:
            trainer = Trainer(corpus, resources, store, max_examples, rng)
            trained = train_orientation(
                trainer, orientations, architecture, hyperparameters, vectors, seed
            )
        elif architecture == "encoder":
            trainer = Trainer(corpus, resources, store, max_examples, rng, model == RIGHT_TO_LEFT)
            design = resized(DESIGNS[model, word_choice], size, trainer.data.source_counts.sum())
            trained = train_encoder(trainer, design, vectors, rng)
        else:
            settings = hyperparameters or Hyperparameters()
            if model == "maxent":
                threads = maxent_threads(Shards(corpus), architecture, resources)
            else:
                threads = paper_threads(Shards(corpus), settings, resources)
            dataset = make_dataset(corpus, examples, max_examples, seed, store)
            inverted = dataset.inverted / dataset.size
            log.info(f"Training on {dataset.size:,} examples, {inverted:.1%} of them inverted.")
            if model == "maxent":
                trained = train_maxent(dataset, architecture, seed, threads)
            else:
                trained = train_paper(dataset, settings, seed, threads, vectors)
            _report_accuracy(trained, dataset.validation)
    trained.save(output)
    return trained


def _word_vectors(given: PathLike | WordVectors | None) -> WordVectors | None:
    return given if given is None or isinstance(given, WordVectors) else read_word_vectors(given)


def choose_architecture(
    model: str,
    architecture: str | None,
    examples: str,
    hyperparameters: Hyperparameters | None,
    orientations: str | None,
    vectors: tuple[object, object],
    word_choice: bool,
) -> str:
    """The architecture to train, once the choices are known to fit together."""
    if model not in ARCHITECTURES:
        raise InputError(f"unknown model {model!r}; choose {' or '.join(ARCHITECTURES)}")
    known = ARCHITECTURES[model]
    architecture = known[0] if architecture is None else architecture
    if architecture not in known:
        problem = f"--model {model} has no architecture {architecture!r}"
        raise InputError(f"{problem}; choose {' or '.join(known)}")
    if hyperparameters is not None and architecture != "paper":
        raise InputError("those settings are for --model neural --architecture paper only")
    if any(vectors) and model == "maxent":
        raise InputError("--source-vectors and --target-vectors are for --model neural only")
    is_feature = model in ("word_choice", RIGHT_TO_LEFT)
    if is_feature and vectors[1]:
        raise InputError(f"--model {model} starts from --source-vectors only")
    if is_feature and not word_choice:
        raise InputError(f"--reordering-only leaves --model {model} nothing to learn")
    if orientations is not None:
        if orientations not in ORIENTATIONS:
            choices = " or ".join(ORIENTATIONS)
            raise InputError(f"unknown orientations {orientations!r}; choose {choices}")
        if model != "neural":
            raise InputError(
                "--orientations is for --model neural only; btg extract trains lexicalized models"
            )
        if examples != "sampled":
            raise InputError("--examples picks pairs of BTG blocks; leave it or --orientations out")
        if hyperparameters is not None and hyperparameters.passes == 0:
            raise InputError(
                "an orientation model is trained by Adam alone; give --passes 1 or more"
            )
    if examples != "sampled" and architecture == "encoder":
        raise InputError(
            "the encoder learns from whole derivations; "
            "leave out --examples, or add --architecture paper"
        )
    return architecture


def predict(model: ModelFile, corpus: AlignedCorpus, examples: np.ndarray) -> np.ndarray:
    """ln P(inverted) - ln P(straight) for examples extracted from `corpus`.

    For MaxEnt and the paper's network, which are trained on such examples.
    """
    words = encode_words(corpus, model.source_vocabulary, model.target_vocabulary)
    return logits_of(model, words, examples)


def logits_of(model: ModelFile, words: EncodedCorpus, examples: np.ndarray) -> np.ndarray:
    if model.model == "maxent":
        return maxent_logits(model, words, examples)
    if "orientation" in model.parts:
        raise ValueError("a model of orientations does not classify pairs of BTG blocks")
    if model.architecture != "paper":
        raise ValueError(f"the {model.architecture} architecture does not classify single examples")
    return network_logits(parameters.from_model(model), words, examples)


def _report_accuracy(model: ModelFile, held_out: ExampleShard) -> None:
    if len(held_out.examples):
        accuracy = Accuracy.of(logits_of(model, *held_out), held_out.examples)
        log.info(f"Held-out accuracy: {accuracy}.")
    else:
        log.info("The corpus is too small to hold any sentences out.")
