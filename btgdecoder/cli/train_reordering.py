"""btg train-reordering: one reordering classifier from word-aligned text."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses

from btgdecoder.cli.arguments import (
    add_encoding,
    add_memory,
    add_seed,
    add_threads,
    resources_of,
    whole_number,
)
from btgdecoder.phrases.extraction.orientation_types import ORIENTATIONS
from btgdecoder.reordering import RIGHT_TO_LEFT, SIZES
from btgdecoder.reordering.autoencoder.hyperparameters import Hyperparameters
from btgdecoder.storage.outputs import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", required=True, choices=["maxent", "neural", "word_choice", RIGHT_TO_LEFT]
    )
    parser.add_argument(
        "--architecture",
        metavar="NAME",
        help="for maxent, boundary (default) or context; for neural, encoder (default) or paper",
    )
    parser.add_argument(
        "--orientations",
        choices=ORIENTATIONS,
        help="train a neural model of these for the stack search, not one for the BTG search",
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the model to write")
    add_corpus_arguments(parser)
    parser.add_argument(
        "--max-examples", type=whole_number(1), metavar="N", help="train on a seeded sample"
    )
    add_memory(parser)
    neural = parser.add_argument_group("with any model but maxent")
    neural.add_argument(
        "--reordering-only",
        dest="word_choice",
        action="store_false",
        help="leave out the scores that choose words, to compare reordering models fairly",
    )
    neural.add_argument(
        "--size", choices=SIZES, default="base", help="of the encoder (default: base)"
    )
    for side in ("source", "target"):
        neural.add_argument(
            f"--{side}-vectors",
            metavar="FILE",
            help=f"start from these vectors of {side} words, in word2vec's text format",
        )
    paper = parser.add_argument_group("with --architecture paper")
    add_network_arguments(paper)
    for flag, meaning in (
        ("--alpha", "the reconstruction error's share of the objective (default: 0.11764)"),
        ("--lambda-words", "L2 penalty on the word vectors (default: 7.59e-5)"),
        ("--lambda-rec", "L2 penalty on the autoencoders (default: 1.3e-5)"),
        ("--lambda-reo", "L2 penalty on the classifier (default: 3.8e-4)"),
    ):
        paper.add_argument(flag, type=_fraction, metavar="X", help=meaning)


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", required=True, metavar="FILE", help="tokenised text")
    parser.add_argument("--target", required=True, metavar="FILE", help="its translation")
    parser.add_argument("--alignment", required=True, metavar="FILE", help="points such as 0-0 1-2")
    parser.add_argument(
        "--examples",
        choices=["sampled", "classic"],
        default="sampled",
        help="which pair of blocks to take where several meet (default: sampled)",
    )
    add_seed(parser)
    add_threads(parser)
    add_encoding(parser)


def add_network_arguments(parser: argparse._ActionsContainer) -> None:
    for flag, kind, meaning in (
        ("--dimension", whole_number(1, 512), "of word and phrase vectors (default: 25)"),
        ("--passes", whole_number(0), "of mini-batch Adam, before L-BFGS (default: 3)"),
        ("--iterations", whole_number(0), "of L-BFGS, at most (default: 10)"),
    ):
        parser.add_argument(flag, type=kind, metavar="N", help=meaning)


def given_hyperparameters(args: argparse.Namespace) -> Hyperparameters | None:
    names = [field.name for field in dataclasses.fields(Hyperparameters)]
    given = {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}
    return Hyperparameters(**given) if given else None


def run(args: argparse.Namespace) -> None:
    from btgdecoder.neural.supervision.word_vectors import read_word_vectors
    from btgdecoder.reordering.training import choose_architecture, train_reordering
    from btgdecoder.text.corpus import read_aligned

    texts = args.source, args.target, args.alignment
    vector_files = args.source_vectors, args.target_vectors
    check_outputs([args.output], [*texts, *vector_files])
    hyperparameters, resources = given_hyperparameters(args), resources_of(args)
    architecture = choose_architecture(
        args.model,
        args.architecture,
        args.examples,
        hyperparameters,
        args.orientations,
        vector_files,
        args.word_choice,
    )
    source_vectors, target_vectors = (
        None if path is None else read_word_vectors(path, args.encoding) for path in vector_files
    )
    with resources.scratch(args.output) as folder:
        train_reordering(
            read_aligned(*texts, args.encoding, folder),
            args.output,
            model=args.model,
            architecture=architecture,
            examples=args.examples,
            max_examples=args.max_examples,
            seed=args.seed,
            hyperparameters=hyperparameters,
            resources=resources,
            orientations=args.orientations,
            source_vectors=source_vectors,
            target_vectors=target_vectors,
            word_choice=args.word_choice,
            size=args.size,
        )


def _fraction(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number from 0 up to but not 1, not {text!r}")
