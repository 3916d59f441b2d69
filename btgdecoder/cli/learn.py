"""`btg learn`: add pairs to a translation memory."""

from __future__ import annotations

import argparse
import itertools

from btgdecoder.cli.arguments import add_encoding, add_overrides, add_threads
from btgdecoder.cli.clean import add_pairs
from btgdecoder.progress import log, progress
from btgdecoder.storage.outputs import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-c", "--config", metavar="FILE", help="default: the bundled demo system")
    parser.add_argument("--tm", required=True, metavar="FILE", help="made if it is absent")
    add_pairs(parser)
    add_overrides(parser)
    add_threads(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.decoder import Decoder
    from btgdecoder.memory.translation_memory import TranslationMemory
    from btgdecoder.text.diagnosis import check_direction
    from btgdecoder.text.pairs import open_parallel
    from btgdecoder.text.writing import UNDETERMINED
    from btgdecoder.translating.teaching import count_pairs, learn_contexts, learn_pairs

    decoder = Decoder(args.config, args.overrides)
    source, target = (None if tag == UNDETERMINED else tag for tag in decoder.text.languages)
    corpus = open_parallel(
        args.source,
        args.target,
        args.corpus,
        source_language=args.source_language or source,
        target_language=args.target_language or target,
        encoding=args.encoding,
    )
    check_outputs([args.tm], [*corpus.paths, *decoder.files])
    whole, empty = count_pairs(corpus, decoder.text)
    sample = list(itertools.islice(corpus, 1000))
    check_direction([a for a, _ in sample], [b for _, b in sample], decoder.sides, corpus.paths[0])

    memory = TranslationMemory(args.tm)
    learn_contexts(corpus, decoder.text, memory)
    pairs = progress((pair for pair in corpus if all(map(str.strip, pair))), "Learning", whole)
    learnt = learn_pairs(decoder.system, decoder.text, pairs, whole, memory, args.threads)
    counts = {"new": learnt, "known already": whole - learnt, "lacking a side": empty}
    log.info(f"{args.tm}: " + ", ".join(f"{n:,} {kind}" for kind, n in counts.items() if n) + ".")
