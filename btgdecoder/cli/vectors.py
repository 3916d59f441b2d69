"""btg vectors: nearest neighbours, clusters and a plot of a neural model's phrase vectors."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from btgdecoder.cli.arguments import add_encoding, add_seed, whole_number
from btgdecoder.errors import InputError
from btgdecoder.progress import log
from btgdecoder.storage.outputs import check_outputs

if TYPE_CHECKING:
    from btgdecoder.reordering.autoencoder.vectors import Phrase, VectorSpace

_LONGEST_FROM_TEXT = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a neural reordering model's file")
    parser.add_argument(
        "--side", choices=["source", "target"], default="target", help="default: target"
    )
    add_seed(parser)
    add_encoding(parser)

    among = parser.add_argument_group("which phrases (default: the model's words)")
    origin = among.add_mutually_exclusive_group()
    origin.add_argument("--phrases", metavar="FILE", help="these: one a line, tokenised")
    origin.add_argument(
        "--text", metavar="FILE", help="the commonest of up to four words in this tokenised text"
    )
    among.add_argument(
        "--max-phrases",
        type=whole_number(1),
        metavar="N",
        help="default: all, or 20000 from --text",
    )

    show = parser.add_argument_group("what to show (one or more)")
    show.add_argument(
        "--near", action="append", default=[], metavar="PHRASE", help="its neighbours; repeatable"
    )
    show.add_argument("--clusters", type=whole_number(1), metavar="K", help="k-means clusters")
    show.add_argument("--plot", metavar="FILE", help="a map, as .svg or .png")
    show.add_argument(
        "--show",
        type=whole_number(1),
        default=10,
        metavar="N",
        help="phrases to print for each --near and each cluster (default: 10)",
    )


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from btgdecoder.reordering.autoencoder.vectors import (
        VectorSpace,
        cluster,
        nearest,
        parse_phrase,
    )

    if not (args.near or args.clusters or args.plot):
        raise InputError("nothing to show; give --near, --clusters or --plot")
    if args.plot and Path(args.plot).suffix.lower() not in (".svg", ".png"):
        raise InputError("a plot's name must end in .svg or .png", args.plot)
    check_outputs([args.plot], [args.model, args.phrases, args.text])
    queries = [parse_phrase(text) for text in args.near]
    space = VectorSpace(args.model, args.side)
    phrases = _choose_phrases(space, args)
    given = dict.fromkeys(word for phrase in queries + phrases for word in phrase)
    if unknown := space.unknown(list(given)):
        log.warning(
            f"Not in the model's {args.side} vocabulary, so all alike: {' '.join(unknown[:10])}"
            f"{' …' if len(unknown) > 10 else ''}. Check --side, the tokenisation and the case."
        )
    labels, vectors = [" ".join(phrase) for phrase in phrases], space.vectors(phrases)

    for query, point in zip(queries, space.vectors(queries)):
        others = [pair for pair in zip(*nearest(vectors, point)) if phrases[pair[0]] != query]
        for row, distance in others[: args.show]:
            _print_row(" ".join(query), labels[row], f"{distance:.4f}")
    groups = np.zeros(len(phrases), int)
    for index, rows in enumerate(
        cluster(vectors, args.clusters, args.seed) if args.clusters else []
    ):
        groups[rows] = index
        _print_row(
            f"cluster {index + 1}", str(len(rows)), *(labels[row] for row in rows[: args.show])
        )
    if args.plot:
        from btgdecoder.reordering.autoencoder.plot import plot_vectors

        plot_vectors(args.plot, labels, vectors, groups, args.seed)


def _choose_phrases(space: VectorSpace, args: argparse.Namespace) -> list[Phrase]:
    from btgdecoder.reordering.autoencoder.vectors import read_phrases
    from btgdecoder.text.corpus import read_text

    if args.text:
        text = read_text(args.text, args.encoding)
        phrases = space.common_phrases(text, _LONGEST_FROM_TEXT, args.max_phrases or 20_000)
    elif args.phrases:
        phrases = read_phrases(args.phrases, args.encoding)
    else:
        phrases = [(word,) for word in space.vocabulary]
    if not phrases:
        problem = f"has no {args.side} phrases to compare; check the file and --side"
        raise InputError(problem, args.text or args.phrases or args.model)
    return phrases[: args.max_phrases]


def _print_row(*fields: str) -> None:
    """In UTF-8 whatever the locale, like all the text that we write."""
    sys.stdout.buffer.write(("\t".join(fields) + "\n").encode(errors="replace"))
