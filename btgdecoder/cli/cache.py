"""`btg cache`: list or clear the compiled models."""

from __future__ import annotations

import argparse

from btgdecoder.progress import log


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clear", action="store_true", help="remove them; each is compiled again when next used"
    )


def run(args: argparse.Namespace) -> None:
    from btgdecoder.storage.cache import cache_folder, clear_entries, list_entries

    if args.clear:
        log.info("Freed %s in %s", _megabytes(clear_entries()), cache_folder())
        return
    entries = list_entries()
    for entry in entries:
        print(f"{_megabytes(entry.size):>12}  {entry.kind:<22}  {entry.source}")
    log.info("%s in %s", _megabytes(sum(entry.size for entry in entries)), cache_folder())


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
