"""`btg import`: a config for the models and weights of a moses.ini."""

from __future__ import annotations

import argparse

from btgdecoder.cli.arguments import add_encoding
from btgdecoder.progress import log


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ini", metavar="MOSES.INI")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the config to write")
    for flag, what in (
        ("--phrase-table", "a text table, in place of the ini's binarised one"),
        ("--lm", "an ARPA file or probing binary, in place of the ini's model"),
        ("--reordering-table", "a text table, in place of the ini's LexicalReordering table"),
    ):
        help = f"{what}; once for each, in order"
        parser.add_argument(flag, action="append", default=[], metavar="FILE", help=help)
    parser.add_argument(
        "--algorithm",
        choices=("stack", "btg"),
        default="stack",
        help="stack keeps Moses' search and reordering (default); btg starts from the flat model",
    )
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.moses.importing import import_moses

    left_out = import_moses(
        args.ini,
        args.output,
        phrase_tables=args.phrase_table,
        lms=args.lm,
        reordering_tables=args.reordering_table,
        algorithm=args.algorithm,
        encoding=args.encoding,
    )
    log.info(f"Wrote {args.output}, for the {args.algorithm} search.")
    if left_out:
        log.warning("\n  ".join(["Not carried over:", *left_out]))
    log.info(
        "It reads text that Moses' tokeniser has escaped; if yours is plain, remove text.escaped."
    )
    if args.algorithm == "btg":
        log.info("The reordering model differs from Moses', so run btg tune for the best weights.")
