"""`btg decode`, also known as `decode.py`."""

from __future__ import annotations

import argparse
import functools
import gc
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from btgdecoder.cli.arguments import (
    add_encoding,
    add_overrides,
    add_scheduler,
    add_threads,
    whole_number,
)
from btgdecoder.cli.signals import handling
from btgdecoder.errors import InputError
from btgdecoder.progress import progress
from btgdecoder.resources import UNLIMITED, Resources, open_resources
from btgdecoder.search.settings import MAX_NBEST
from btgdecoder.storage.files import read_binary, write_binary
from btgdecoder.storage.lines import decode_lines
from btgdecoder.storage.outputs import STANDARD_INPUT, check_outputs

if TYPE_CHECKING:
    from btgdecoder.decoder import Decoder

_STANDARD = "-"
_DEFAULT_NBEST = 100


class _Answer(NamedTuple):
    output: str
    nbest: str
    unknown_words: list[str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-c", "--config", metavar="FILE", help="default: the bundled demo system")
    add("-i", "--input", default=_STANDARD, metavar="FILE", help="default: standard input")
    add("-o", "--output", default=_STANDARD, metavar="FILE", help="default: standard output")
    add("--format", choices=["text", "jsonl"], default="text", help="jsonl adds derivations")
    add("--nbest", type=whole_number(1, MAX_NBEST), metavar="N", help="translations to list")
    add("--nbest-file", metavar="FILE", help="where to list them; - replaces the usual output")
    add("--unknown-file", metavar="FILE", help="list the untranslated words, with their counts")
    add_overrides(parser)
    add_threads(parser)
    add_scheduler(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    if args.nbest and not args.nbest_file and args.format == "text":
        raise InputError(
            "--nbest needs --nbest-file FILE (- for standard output) or --format jsonl"
        )
    paths = [args.output, args.nbest_file, args.unknown_file]
    outputs = [path for path in paths if path != _STANDARD]
    check_outputs(outputs, [STANDARD_INPUT if args.input == _STANDARD else args.input, args.config])

    with ExitStack() as files:
        stream: BinaryIO
        name = "standard input" if args.input == _STANDARD else args.input
        if args.input == _STANDARD:
            # Unbuffered: a thread waiting for input would hold a buffer's lock at exit.
            stream = files.enter_context(open(sys.stdin.fileno(), "rb", 0, closefd=False))
        else:
            stream = files.enter_context(read_binary(args.input))
        resources = files.enter_context(open_resources(args.threads, UNLIMITED, args.scheduler))
        decoder = _load(args)  # Even for a cluster: it checks the config, and compiles text models.
        check_outputs(outputs, decoder.files)
        write_output, write_nbest, write_unknown = (_writer(path, files) for path in paths)
        if args.output == args.nbest_file == _STANDARD:
            write_output = _writer(None, files)
        if set(paths) <= {_STANDARD, None}:
            files.enter_context(_dying_at_interrupt())

        lines = enumerate(decode_lines(stream, name, args.encoding))
        answers = _answers(decoder, args, name, lines, resources)
        if sys.stderr.isatty() and (args.output != _STANDARD or not sys.stdout.isatty()):
            answers = iter(progress(answers, "Translating", unit=" lines"))
        unknown: Counter[str] = Counter()
        for answer in answers:
            write_nbest(answer.nbest)
            write_output(answer.output)
            unknown.update(answer.unknown_words)
        write_unknown("".join(f"{word}\t{count}\n" for word, count in unknown.most_common()))


def _load(args: argparse.Namespace) -> Decoder:
    # Loading makes many objects that last until exit: collecting them would only waste time.
    gc.disable()
    try:
        from btgdecoder.decoder import Decoder

        return Decoder(args.config, args.overrides)
    finally:
        gc.freeze()
        gc.enable()


def _answers(
    decoder: Decoder,
    args: argparse.Namespace,
    name: str,
    lines: Iterator[tuple[int, str]],
    resources: Resources,
) -> Iterator[_Answer]:
    from btgdecoder.translating.batches import decode_each

    answer = functools.partial(_answer, args, name, decoder)
    return decode_each(answer, decoder.system, lines, resources)


def _answer(
    args: argparse.Namespace,
    name: str,
    decoder: Decoder,
    numbered_line: tuple[int, str],
) -> _Answer:
    from btgdecoder.translating.jsonl import json_line
    from btgdecoder.translating.lines import translate_line
    from btgdecoder.translating.nbest import nbest_lines

    (number, line), system, text = numbered_line, decoder.system, decoder.text
    wanted = args.nbest or (_DEFAULT_NBEST if args.nbest_file else 1)
    try:
        result = translate_line(system, text, line, wanted)
    except InputError as error:
        raise error if error.path else InputError(error.problem, name, number + 1) from None
    return _Answer(
        json_line(line, result.translations())
        if args.format == "jsonl"
        else result.texts[0] + "\n",
        nbest_lines(number, result) if args.nbest_file else "",
        result.translation(0).unknown_words if args.unknown_file else [],
    )


def _writer(path: str | None, files: ExitStack) -> Callable[[str], object]:
    if path is None:
        return lambda text: None
    if path != _STANDARD:
        file = files.enter_context(write_binary(path))
        return lambda text: file.write(text.encode())

    def write_at_once(text: str) -> None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()

    return write_at_once


def _dying_at_interrupt() -> AbstractContextManager[None]:
    """With no file to tidy up, Ctrl-C need not wait for a long sentence's kernel to return."""
    return handling(signal.SIG_DFL, signal.SIGINT, signal.SIGTERM)
