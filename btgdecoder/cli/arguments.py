"""Flags that several commands share."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable

from btgdecoder.parallel.threads import available_cores
from btgdecoder.resources import DEFAULT_MEMORY, UNLIMITED, Resources

_SIZE = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+) ?([KMGT])(?:i?B)?", re.ASCII | re.IGNORECASE)

DEMO_AS_RAW = ["text.source_language=zh", "text.target_language=en"]  # Overrides.


def whole_number(least: int, most: int | None = None) -> Callable[[str], int]:
    """An argparse `type` for a whole number within bounds."""

    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < least or (most is not None and int(text) > most):
            bounds = f"of {least} or more" if most is None else f"from {least} to {most:,}"
            raise argparse.ArgumentTypeError(f"expected a whole number {bounds}, not {text!r}")
        return int(text)

    return convert


def byte_size(text: str) -> int:
    """An argparse `type`. The unit is required, since `sort` and Slurm disagree on a bare 4000."""
    match = _SIZE.fullmatch(text.strip())
    size = int(float(match[1]) * 1024 ** ("KMGT".index(match[2].upper()) + 1)) if match else 0
    if size == 0:
        raise argparse.ArgumentTypeError(f"expected a size such as 4G, 1.5G or 800M, not {text!r}")
    return size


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


def add_memory(parser: argparse.ArgumentParser, default: int = DEFAULT_MEMORY) -> None:
    shown = "no limit" if default == UNLIMITED else f"{default >> 30}G"
    parser.add_argument(
        "--memory",
        type=byte_size,
        default=default,
        metavar="SIZE",
        help=f"the most to use; results do not depend on it (default: {shown})",
    )


def resources_of(args: argparse.Namespace) -> Resources:
    """What `--memory` and, if the command has it, `--threads` allow."""
    return Resources(getattr(args, "threads", available_cores()), args.memory)


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="work on a Dask cluster that shares these files, as in tls://HOST:8786",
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
