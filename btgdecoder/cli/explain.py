"""`btg explain`."""

from __future__ import annotations

import argparse
import io
import itertools
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from btgdecoder.cli.arguments import add_encoding, add_overrides, whole_number
from btgdecoder.cli.decode import open_memory
from btgdecoder.errors import InputError
from btgdecoder.progress import log
from btgdecoder.storage.files import write_text
from btgdecoder.storage.lines import decode_lines, read_lines
from btgdecoder.storage.outputs import STANDARD_INPUT, check_outputs, check_page_name

_MAX_NBEST = 100
_MAX_PAGE_LINES = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-c",
        "--config",
        action="append",
        default=[],
        metavar="FILE",
        help="default: the bundled demo system; give two to compare them",
    )
    source = parser.add_mutually_exclusive_group().add_argument
    source("sentence", nargs="?", help="default: each line of --input")
    source("-i", "--input", default="-", metavar="FILE", help="default: standard input")
    reference = parser.add_mutually_exclusive_group().add_argument
    reference("--reference", metavar="TEXT", help="ask why this translation was not chosen")
    reference("--reference-file", metavar="FILE", help="likewise, for each line of input")
    add("--tm", metavar="FILE", help="a translation memory")
    add("--html", metavar="FILE", help="write a page as well")
    add(
        "--nbest",
        type=whole_number(1, _MAX_NBEST),
        default=5,
        metavar="N",
        help="translations to show for each sentence (default: 5)",
    )
    add_overrides(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    if len(args.config) > 2:
        raise InputError(f"-c is given {len(args.config)} times; compare two systems at a time")
    if args.html:
        check_page_name(args.html)
    name, lines = _read_input(args)
    questions = _with_references(args, lines)
    from btgdecoder.decoder import Decoder
    from btgdecoder.explaining.explanation import Explainer, explain_line
    from btgdecoder.explaining.page import Page
    from btgdecoder.explaining.terminal import Terminal

    decoders = [Decoder(path, args.overrides) for path in args.config or [None]]
    given = [STANDARD_INPUT if args.input == "-" else args.input, args.reference_file, args.tm]
    check_outputs([args.html], [*given, *(file for decoder in decoders for file in decoder.files)])
    memories = (open_memory(args.tm, decoder) for decoder in decoders)
    explainers = list(map(Explainer, _labels(args.config), decoders, memories))
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    terminal, page = Terminal(shutil.get_terminal_size((100, 24)).columns, colour), Page()
    drawings = []
    for number, (line, reference) in enumerate(questions, 1):
        try:
            with ExitStack() as steady:
                for model in (file for decoder in decoders for file in decoder.system.models.files):
                    steady.enter_context(model)
                report = explain_line(explainers, number, line, reference, args.nbest)
                drawings.append(terminal.draw(report))
                if args.html:
                    page.add(report)
        except InputError as error:
            raise error.at(name, number) from None
        if not args.html:
            _show(drawings.pop())
    if args.html:
        # The page comes first, so that a closed pipe cannot lose it.
        with write_text(args.html) as file:
            file.write(page.render())
        _show("".join(drawings))
        log.info("Wrote %s", args.html)


def _read_input(args: argparse.Namespace) -> tuple[str, Iterable[str]]:
    if args.sentence is not None:
        return "the sentence", _typed_lines(args.sentence, "the sentence")
    if args.input != "-":
        return args.input, read_lines(args.input, args.encoding)
    if sys.stdin.isatty():
        log.info("Type a sentence on each line, and Ctrl-D to finish.")
    return "standard input", decode_lines(sys.stdin.buffer, "standard input", args.encoding)


def _typed_lines(text: str, name: str) -> list[str]:
    """An argument, read as the same bytes would be from a file."""
    try:
        return list(decode_lines(io.BytesIO(text.encode()), name))
    except UnicodeError:
        problem = f"{name} is not text in this locale; put it in a file and give --encoding"
        raise InputError(problem) from None


def _with_references(
    args: argparse.Namespace, lines: Iterable[str]
) -> Iterable[tuple[str, str | None]]:
    if args.html:
        lines = list(itertools.islice(lines, _MAX_PAGE_LINES + 1))
        if len(lines) > _MAX_PAGE_LINES:
            raise InputError(f"a page holds at most {_MAX_PAGE_LINES} lines; give fewer")
    if args.reference is not None:
        flag, references = "--reference", _typed_lines(args.reference, "--reference")
    elif args.reference_file:
        flag, references = args.reference_file, list(read_lines(args.reference_file, args.encoding))
    else:
        return ((line, None) for line in lines)
    if len(lines := list(lines)) != len(references):
        counts = f"lines: {len(lines):,} of input, {len(references):,} of {flag}"
        raise InputError(f"{counts}; give a reference for each line, with --reference-file")
    return zip(lines, references)


def _labels(paths: list[str]) -> Iterator[str]:
    """The shortest names that tell the configs apart."""
    names = [Path(path).name for path in paths] or ["demo"]
    if len(set(names)) == len(names):
        return iter(names)
    return iter(paths if paths[0] != paths[1] else [f"{names[0]} (1)", f"{names[1]} (2)"])


def _show(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
