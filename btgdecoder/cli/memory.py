"""`btg memory`: list, forget or export a translation memory's entries."""

from __future__ import annotations

import argparse
import json
import sys

from btgdecoder.cli.arguments import whole_number
from btgdecoder.progress import log
from btgdecoder.storage.outputs import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tm", required=True, metavar="FILE", help="the memory")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--find", default="", metavar="TEXT", help="list only the entries that hold this")
    add(
        "--forget",
        type=whole_number(1),
        action="extend",
        nargs="+",
        metavar="N",
        help="erase the entries with these numbers",
    )
    add("--export", metavar="FILE", help="write all the entries as TMX")


def run(args: argparse.Namespace) -> None:
    from btgdecoder.memory.translation_memory import TranslationMemory

    check_outputs([args.export], [args.tm])
    memory = TranslationMemory(args.tm, create=False)
    if args.forget:
        memory.forget(*args.forget)
        log.info(f"Forgot {', '.join(map(str, sorted(set(args.forget))))}.")
    elif args.export:
        memory.export(args.export)
        log.info(f"Wrote {args.export}")
    else:
        for entry in memory.find(args.find):
            # Quoted, so that a tab, a line break or a terminal's code stays text.
            texts = (json.dumps(text, ensure_ascii=False) for text in entry[-2:])
            line = "\t".join([str(entry.number), entry.added, "→".join(entry[2:4]), *texts])
            sys.stdout.buffer.write(f"{line}\n".encode())
