"""`btg train`: parallel text to tuned systems."""

from __future__ import annotations

import argparse
import dataclasses
from typing import Any

from btgdecoder.cli.arguments import (
    add_encoding,
    add_memory,
    add_scheduler,
    add_seed,
    add_threads,
    whole_number,
)
from btgdecoder.cli.clean import add_corpus
from btgdecoder.cli.extract import add_pruning
from btgdecoder.lm import DEFAULT_ORDER
from btgdecoder.phrases.settings import DEFAULT_MAX_LENGTH, LONGEST_MAX_LENGTH, SMOOTHINGS
from btgdecoder.pipeline import DEFAULT_MODELS, DEFAULT_SMOOTHING, MODELS, MODELS_OF
from btgdecoder.reordering import SIZES

_FILE: dict[str, Any] = {"metavar": "FILE"}
_FILES: dict[str, Any] = _FILE | {"action": "extend", "nargs": "+"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", required=True, metavar="FOLDER", help="run again on it to resume"
    )
    add_corpus(parser)

    add = parser.add_argument_group("tuning and testing").add_argument
    add("--dev-source", **_FILE, help="sentences to tune on (default: held out of the corpus)")
    add("--dev-target", **_FILES, help="their translations; repeat for several references")
    add("--test-source", **_FILE, help="sentences on which to compare the systems")
    add("--test-reference", **_FILES, help="their translations; repeat for several references")
    add("--runs", type=whole_number(1, 100), metavar="N", help="average N tunings (default: 1)")

    add = parser.add_argument_group("the models").add_argument
    add("--algorithm", choices=MODELS_OF, help="the systems' search (default: btg)")
    usual = (f"{' '.join(models)} for {name}" for name, models in DEFAULT_MODELS.items())
    add(
        "--models",
        action="extend",
        nargs="+",
        choices=MODELS,
        metavar="MODEL",
        help=f"a system for each of {', '.join(MODELS)} (default: {'; '.join(usual)})",
    )
    add(
        "--reordering-only",
        action="store_true",
        help="let the systems differ in reordering alone: neural does not choose words",
    )
    add("--size", choices=SIZES, default="base", help="of the neural model (default: base)")
    add("--alignment", **_FILE, help="the corpus's word alignment; implies --tokenized")
    add(
        "--max-length",
        type=whole_number(1, LONGEST_MAX_LENGTH),
        metavar="N",
        help=f"most words in a phrase (default: {DEFAULT_MAX_LENGTH})",
    )
    add(
        "--smoothing",
        choices=SMOOTHINGS,
        help=f"of phrase probabilities (default: {DEFAULT_SMOOTHING})",
    )
    add_pruning(parser)
    add("--no-trim", action="store_true", help="keep a large table's long pairs that are seen once")
    add("--lm-text", **_FILES, help="more text in the target language; repeatable")
    add("--lm", **_FILE, help="a ready language model: ARPA, or a KenLM probing binary")
    add(
        "--order",
        type=whole_number(2, 6),
        metavar="N",
        help=f"of the language model (default: {DEFAULT_ORDER})",
    )
    add(
        "--prune",
        type=whole_number(0, 2**31),
        nargs="+",
        metavar="COUNT",
        help="leave out rare n-grams, as in btg lm (default: keep all)",
    )
    add_seed(parser)
    add_threads(parser)
    add_memory(parser)
    add_scheduler(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.pipeline.recipe import Recipe
    from btgdecoder.pipeline.train import train

    flags = {field.name: getattr(args, field.name) for field in dataclasses.fields(Recipe)}
    trained = train(
        args.output, **{key: value for key, value in flags.items() if value is not None}
    )
    for model, config in trained.configs.items():
        print(f"{config}: BLEU {trained.dev_bleu[model]:.2f} on the development set")
    if trained.differences not in (trained.comparison or ""):
        print(trained.differences, end="")
    if trained.comparison:
        print(f"\n{trained.comparison}", end="")
    if "word_choice" in trained.differences:
        print("To compare the reordering models alone, train with --reordering-only.")
