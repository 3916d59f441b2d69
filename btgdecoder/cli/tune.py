"""`btg tune`: set a system's weights."""

from __future__ import annotations

import argparse

from btgdecoder.cli.arguments import (
    add_encoding,
    add_memory,
    add_overrides,
    add_scheduler,
    add_seed,
    add_threads,
    whole_number,
)
from btgdecoder.resources import UNLIMITED, open_resources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-c", "--config", required=True, metavar="FILE", help="the system to tune")
    parser.add_argument("--source", required=True, metavar="FILE", help="the development text")
    parser.add_argument(
        "--reference",
        action="append",
        required=True,
        metavar="FILE",
        help="its translation; repeat for several references",
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the tuned config")
    parser.add_argument(
        "--optimizer",
        choices=["mert", "mira"],
        default="mert",
        help="minimum error rate training, or k-best MIRA (default: mert)",
    )
    parser.add_argument(
        "--runs",
        type=whole_number(1, 100),
        default=1,
        metavar="N",
        help="tune from N seeds and average the weights (default: 1)",
    )
    parser.add_argument(
        "--fix",
        action="append",
        default=[],
        metavar="WEIGHT",
        help="keep a weight as it is, as in lm or translation.0; repeatable",
    )
    parser.add_argument(
        "--folder",
        metavar="DIR",
        help="keep the work here (default: beside the output, until tuning ends)",
    )
    add_overrides(parser)
    add_seed(parser)
    add_threads(parser)
    add_memory(parser, UNLIMITED)
    add_scheduler(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.tuning.tune import tune

    with open_resources(args.threads, args.memory, args.scheduler) as resources:
        tune(
            args.config,
            args.source,
            args.reference,
            args.output,
            optimizer=args.optimizer,
            runs=args.runs,
            seed=args.seed,
            fixed=args.fix,
            overrides=args.overrides,
            folder=args.folder,
            encoding=args.encoding,
            resources=resources,
        )
