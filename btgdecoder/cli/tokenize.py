"""`btg tokenize`: raw text to words, as training does it."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import sys

from btgdecoder.cli.arguments import add_encoding
from btgdecoder.storage.outputs import STANDARD_INPUT, check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-i", "--input", metavar="FILE", help="default: standard input")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--language",
        metavar="CODE",
        help="such as de, pt-BR or zh-Hant (default: identified from the text)",
    )
    parser.add_argument("--keep-case", action="store_true", help="do not lower-case")
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.storage.files import write_binary
    from btgdecoder.storage.lines import decode_lines, read_lines
    from btgdecoder.text.identifying import identify_language
    from btgdecoder.text.tokenizing import tokenize

    source, target = (None if path == "-" else path for path in (args.input, args.output))
    check_outputs([target], [source or STANDARD_INPUT])
    if source:
        lines = read_lines(source, args.encoding)
    else:
        lines = decode_lines(sys.stdin.buffer, "standard input", args.encoding)
    language = args.language
    if language is None:
        lines, sample = itertools.tee(lines)
        language = identify_language(sample)
        del sample  # Or every later line would be kept for it.

    output = write_binary(target) if target else contextlib.nullcontext(sys.stdout.buffer)
    with output as stream:
        for line in lines:
            words = tokenize(line, language, lowercase=not args.keep_case)
            stream.write(" ".join(words).encode() + b"\n")
