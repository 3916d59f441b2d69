"""btg random-search: choose α and the three λ of the paper's network by held-out accuracy."""

from __future__ import annotations

import argparse

from btgdecoder.cli.arguments import whole_number
from btgdecoder.cli.train_reordering import (
    add_corpus_arguments,
    add_network_arguments,
    given_hyperparameters,
)
from btgdecoder.progress import log
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters

_SEARCHED = "alpha", "lambda_words", "lambda_rec", "lambda_reo"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser)
    for flag, least, default, meaning in (
        ("--trials", 1, 20, "settings to try"),
        ("--max-examples", 1, 400_000, "to train on in each trial"),
        ("--held-out", 2, 500, "examples in the development set, and again in the test set"),
    ):
        described = f"{meaning} (default: {default})"
        parser.add_argument(
            flag, type=whole_number(least), default=default, metavar="N", help=described
        )
    add_network_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.reordering.autoencoder.random_search import run_trials
    from btgdecoder.reordering.dataset import make_dataset
    from btgdecoder.text.corpus import read_aligned

    fixed = given_hyperparameters(args) or Hyperparameters()
    corpus = read_aligned(args.source, args.target, args.alignment, args.encoding)
    dataset = make_dataset(corpus, args.examples, args.max_examples, args.seed)
    trials = []
    for trial in run_trials(dataset, fixed, args.trials, args.held_out, args.seed, args.threads):
        trials.append(trial)
        if len(trials) == 1:
            print("trial", *_SEARCHED, "development", "test", sep="\t")
        values = [getattr(trial.settings, name) for name in _SEARCHED]
        accuracies = [f"{accuracy.overall:.4f}" for accuracy in (trial.development, trial.test)]
        print(len(trials), *values, *accuracies, sep="\t", flush=True)

    best = max(trials, key=lambda trial: trial.development.overall)
    flags = [f"--{name.replace('_', '-')} {getattr(best.settings, name)}" for name in _SEARCHED]
    log.info(f"Trial {trials.index(best) + 1} is best. On its test set: {best.test}.")
    print("# best:", *flags)
