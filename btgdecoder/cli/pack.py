"""`btg pack`: a whole system as one small file."""

from __future__ import annotations

import argparse
import os

from btgdecoder.cli.arguments import add_overrides, whole_number
from btgdecoder.errors import InputError
from btgdecoder.packing import DEFAULT_MOST_PAIRS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-c", "--config", metavar="FILE", help="the system to pack")
    add("-o", "--output", metavar="FILE", help="the pack, which -c then takes as a config")
    add(
        "--known-sentences",
        action="store_true",
        help="include them: whoever has the pack can then read your corpus",
    )
    add(
        "--max-pairs",
        type=whole_number(1),
        default=DEFAULT_MOST_PAIRS,
        metavar="N",
        help="prune a larger phrase table to about this many pairs (default: %(default)s)",
    )
    add_overrides(parser)
    add("--list", metavar="FILE", help="only say what this pack holds")


def run(args: argparse.Namespace) -> None:
    from btgdecoder.packing.archive import open_pack

    if not bool(args.config) == bool(args.output) != bool(args.list):
        raise InputError("give -c CONFIG and -o FILE, or else --list FILE; see btg pack --help")
    if args.config:
        from btgdecoder.pipeline.pack import pack

        pack(
            args.config,
            args.output,
            overrides=args.overrides,
            known_sentences=args.known_sentences,
            max_pairs=args.max_pairs,
        )
    path = args.output or args.list
    with open_pack(path) as packed:
        rows = [(packed.size_of(name), name, x.description) for name, x in packed.files.items()]
        for size, name, description in [*rows, (os.path.getsize(path), "in all", packed.summary)]:
            line = f"{size / 1e6:8,.1f} MB  {name:<22}  {description}"
            print("".join(filter(str.isprintable, line)))
    print("Phrase pairs and n-grams are pieces of the training text, and can be read out.")
