"""Flags that several commands share."""

from __future__ import annotations

import argparse
from collections.abc import Callable

from btgdecoder.threads import available_cores


def whole_number(least: int, most: int | None = None) -> Callable[[str], int]:
    """An argparse `type` for a whole number within bounds."""

    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < least or (most is not None and int(text) > most):
            bounds = f"of {least} or more" if most is None else f"from {least} to {most:,}"
            raise argparse.ArgumentTypeError(f"expected a whole number {bounds}, not {text!r}")
        return int(text)

    return convert


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", default="utf-8", metavar="NAME", help="of the text read (default: utf-8)"
    )


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads",
        type=whole_number(1, 1024),
        default=available_cores(),
        metavar="N",
        help="default: all cores",
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=whole_number(0, 2**31 - 1), default=1, metavar="N", help="default: 1"
    )


def add_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        dest="overrides",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a config key, as in search.beam=100; repeatable",
    )
