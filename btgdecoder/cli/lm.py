"""`btg lm`: estimate a language model."""

from __future__ import annotations

import argparse

from btgdecoder.cli.arguments import (
    add_encoding,
    add_memory,
    add_threads,
    resources_of,
    whole_number,
)
from btgdecoder.lm import DEFAULT_ORDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--text",
        action="extend",
        nargs="+",
        required=True,
        metavar="FILE",
        help="tokenised text, one sentence a line; repeatable",
    )
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="the ARPA file, as in lm.arpa.gz"
    )
    parser.add_argument(
        "--order",
        type=whole_number(0),
        default=DEFAULT_ORDER,
        metavar="N",
        help="words in the longest n-gram, from 2 to 6 (default: %(default)s)",
    )
    parser.add_argument(
        "--prune",
        type=whole_number(0, 2**31),
        nargs="+",
        default=(),
        metavar="COUNT",
        help="for each order, leave out n-grams seen this often or less; "
        "0 0 1 drops those of three or more words seen once (default: keep all)",
    )
    add_encoding(parser)
    add_threads(parser)
    add_memory(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.lm.estimation import estimate_language_model

    estimate_language_model(
        args.text,
        args.output,
        order=args.order,
        prune=args.prune,
        encoding=args.encoding,
        resources=resources_of(args),
    )
