"""`btg clean`: a parallel corpus without its empty, over-long and lopsided pairs."""

from __future__ import annotations

import argparse

from btgdecoder.cli.arguments import add_encoding, whole_number
from btgdecoder.progress import log


def add_pairs(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """The flags that say where a parallel corpus is."""
    group = parser.add_argument_group("the corpus", "Repeat and mix the first three: they add up.")
    for flag, summary in {
        "--source": "sentences, one a line",
        "--target": "their translations, line for line",
        "--corpus": "both: TSV, CSV, XLSX, TMX, a memory; PO, MO, XLIFF, or a folder of those",
    }.items():
        group.add_argument(flag, action="append", default=[], metavar="FILE", help=summary)
    for side in ("source", "target"):
        group.add_argument(
            f"--{side}-language", metavar="CODE", help="as in zh or en (default: from the text)"
        )
    return group


def add_corpus(parser: argparse.ArgumentParser) -> None:
    """Those, and the flags that say how to read it."""
    group = add_pairs(parser)
    group.add_argument(
        "--tokenized", action="store_true", help="words are already separated by spaces"
    )
    group.add_argument(
        "--max-words",
        type=whole_number(1, 1000),
        default=100,
        metavar="N",
        help="drop pairs with a longer sentence (default: 100)",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        nargs=2,
        metavar=("SOURCE", "TARGET"),
        help="the pairs kept, as they were written",
    )
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.text.cleaning import clean_corpus
    from btgdecoder.text.pairs import open_parallel

    corpus = open_parallel(
        args.source,
        args.target,
        args.corpus,
        source_language=args.source_language,
        target_language=args.target_language,
        encoding=args.encoding,
    )
    cleaner = clean_corpus(corpus, *args.output, tokenized=args.tokenized, max_words=args.max_words)
    log.info(f"Cleaning {cleaner.summary()}.")
