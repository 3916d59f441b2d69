"""`btg extract`: a phrase table from word-aligned text."""

from __future__ import annotations

import argparse

from btgdecoder.cli.arguments import add_encoding, add_threads, whole_number
from btgdecoder.cli.outputs import check_outputs
from btgdecoder.phrases.orientation_types import LexicalizedType
from btgdecoder.phrases.settings import DEFAULT_MAX_LENGTH, LONGEST_MAX_LENGTH, SMOOTHINGS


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
    parser.add_argument(
        "--reordering-table",
        nargs=2,
        action="append",
        default=[],
        metavar=("TYPE", "FILE"),
        help="also write a lexicalized model, such as wbe-msd-bidirectional-fe; may be repeated",
    )
    add_threads(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.phrases.training import train_phrase_table
    from btgdecoder.text.corpus import read_aligned

    inputs = args.source, args.target, args.alignment
    check_outputs([args.output, *(path for _, path in args.reordering_table)], inputs)
    for name, _ in args.reordering_table:
        LexicalizedType.parse(name)  # Refuses a wrong one before the corpus is read.
    train_phrase_table(
        read_aligned(*inputs, encoding=args.encoding),
        args.output,
        max_length=args.max_length,
        smoothing=args.smoothing,
        reordering_tables=args.reordering_table,
        threads=args.threads,
    )
