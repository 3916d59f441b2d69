"""`btg extract`: a phrase table from word-aligned text."""

from __future__ import annotations

import argparse

from btgdecoder.cli.arguments import (
    add_encoding,
    add_memory,
    add_threads,
    resources_of,
    whole_number,
)
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.phrases.settings import (
    DEFAULT_MAX_LENGTH,
    LONGEST_MAX_LENGTH,
    SMOOTHINGS,
    significance_threshold,
)
from btgdecoder.storage.outputs import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", required=True, metavar="FILE", help="tokenised sentences")
    parser.add_argument("--target", required=True, metavar="FILE", help="their translations")
    parser.add_argument(
        "--alignment", required=True, metavar="FILE", help="source-target points, a line a pair"
    )
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="in Moses' format; .gz compresses"
    )
    parser.add_argument(
        "--max-length",
        type=whole_number(1, LONGEST_MAX_LENGTH),
        default=DEFAULT_MAX_LENGTH,
        metavar="N",
        help="most words on either side of a pair (default: %(default)s)",
    )
    parser.add_argument(
        "--smoothing",
        choices=SMOOTHINGS,
        default="none",
        help="of the two phrase probabilities (default: %(default)s)",
    )
    add_pruning(parser)
    parser.add_argument(
        "--trim", action="store_true", help="in a large table, leave out long pairs seen once"
    )
    parser.add_argument(
        "--reordering-table",
        nargs=2,
        action="append",
        default=[],
        metavar=("TYPE", "FILE"),
        help="also write a lexicalized model, such as wbe-msd-bidirectional-fe; may be repeated",
    )
    add_threads(parser)
    add_memory(parser)
    add_encoding(parser)


def add_pruning(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min-count",
        type=whole_number(1),
        default=1,
        metavar="N",
        help="leave out phrase pairs seen fewer times (default: %(default)s)",
    )
    parser.add_argument(
        "--significance",
        metavar="LEVEL",
        help="leave out pairs that may be chance: alpha+epsilon, alpha-epsilon, or a least -ln p",
    )


def run(args: argparse.Namespace) -> None:
    from btgdecoder.phrases.training import plan_extraction, train_phrase_table
    from btgdecoder.text.corpus import read_aligned

    inputs, resources = (args.source, args.target, args.alignment), resources_of(args)
    # What can be refused is refused before the corpus is read.
    check_outputs([args.output, *(path for _, path in args.reordering_table)], inputs)
    plan_extraction(resources, [LexicalizedType.parse(name) for name, _ in args.reordering_table])
    if args.significance is not None:
        significance_threshold(args.significance)
    with resources.scratch(args.output) as folder:
        train_phrase_table(
            read_aligned(*inputs, encoding=args.encoding, folder=folder),
            args.output,
            max_length=args.max_length,
            smoothing=args.smoothing,
            min_count=args.min_count,
            significance=args.significance,
            trim=args.trim,
            reordering_tables=args.reordering_table,
            resources=resources,
        )
