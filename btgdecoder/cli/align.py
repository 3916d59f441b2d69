"""`btg align`: a word alignment for tokenised parallel text."""

from __future__ import annotations

import argparse

from btgdecoder.cli.arguments import add_encoding, add_memory, add_seed, add_threads, resources_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", required=True, metavar="FILE", help="tokenised sentences")
    parser.add_argument("--target", required=True, metavar="FILE", help="their translations")
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="source-target points, a line a pair"
    )
    add_seed(parser)
    add_threads(parser)
    add_memory(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.phrases.alignment import align_files

    align_files(
        args.source,
        args.target,
        args.output,
        seed=args.seed,
        encoding=args.encoding,
        resources=resources_of(args),
    )
