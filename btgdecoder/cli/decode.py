"""`btg decode`, also known as `decode.py`."""

from __future__ import annotations

import argparse
import functools
import gc
import os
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
from btgdecoder.progress import log, progress
from btgdecoder.resources import UNLIMITED, open_resources
from btgdecoder.search.settings import MAX_NBEST
from btgdecoder.storage.files import read_binary, write_binary
from btgdecoder.storage.lines import decode_lines, read_lines
from btgdecoder.storage.outputs import STANDARD_INPUT, check_outputs

if TYPE_CHECKING:
    from btgdecoder.decoder import Decoder
    from btgdecoder.memory.translation_memory import TranslationMemory

_STANDARD = "-"
_DEFAULT_NBEST = 100


class _Answer(NamedTuple):
    output: bytes
    nbest: bytes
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
    add("--tm", metavar="FILE", help="a translation memory")
    add("--post-edits", metavar="FILE", help="after each line, learn this file's into the memory")
    add_overrides(parser)
    add_threads(parser)
    add_scheduler(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    if args.nbest and not args.nbest_file and args.format == "text":
        raise InputError(
            "--nbest needs --nbest-file FILE (- for standard output) or --format jsonl"
        )
    if args.post_edits and not args.tm:
        raise InputError("--post-edits needs --tm FILE, the memory that is to learn them")
    paths = [args.output, args.nbest_file, args.unknown_file]
    outputs = [path for path in paths if path != _STANDARD]
    inputs = [STANDARD_INPUT if args.input == _STANDARD else args.input, args.config]
    if args.post_edits:
        outputs.append(args.tm)
    check_outputs(outputs, [*inputs, args.post_edits or args.tm])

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
        from btgdecoder.translating.batches import decode_each

        check_outputs(outputs, decoder.files)
        lines: Iterator[tuple[int, str]] = enumerate(decode_lines(stream, name, args.encoding))
        if args.post_edits:
            lines = _compared(lines, name, args)
        memory = open_memory(args.tm, decoder, create=bool(args.post_edits))
        write_output, write_nbest, write_unknown = (_writer(path, files) for path in paths)
        if args.output == args.nbest_file == _STANDARD:
            write_output = _writer(None, files)
        if set(paths) <= {_STANDARD, None}:
            files.enter_context(_dying_at_interrupt())

        answer_to = functools.partial(_answer, args, name, decoder, memory)
        if memory and args.post_edits:
            answers = _post_edited(answer_to, lines, decoder, memory, args)
        else:
            answers = decode_each(answer_to, decoder.system, lines, resources)
        if sys.stderr.isatty() and (args.output != _STANDARD or not sys.stdout.isatty()):
            answers = iter(progress(answers, "Translating", unit=" lines"))
        unknown: Counter[str] = Counter()
        for answer in answers:
            write_nbest(answer.nbest)
            write_output(answer.output)
            unknown.update(answer.unknown_words)
        counts = (f"{word}\t{count}\n" for word, count in unknown.most_common())
        write_unknown("".join(counts).encode())


def _load(args: argparse.Namespace) -> Decoder:
    # Loading makes many objects that last until exit: collecting them would only waste time.
    gc.disable()
    try:
        from btgdecoder.decoder import Decoder

        return Decoder(args.config, args.overrides)
    finally:
        gc.freeze()
        gc.enable()


def open_memory(
    path: str | None, decoder: Decoder, create: bool = False
) -> TranslationMemory | None:
    from btgdecoder.memory.translation_memory import TranslationMemory

    if path is None:
        return None
    memory, wanted = TranslationMemory(path, create=create), decoder.text.languages
    if not (create or memory.view(wanted).size) and (held := memory.file.languages()):
        theirs, ours = (" to ".join(tags).replace("und", "tokens") for tags in (held[0], wanted))
        log.warning(f"{path} has entries for {theirs}, but none for this system's {ours}.")
    return memory


def _compared(
    lines: Iterator[tuple[int, str]], name: str, args: argparse.Namespace
) -> Iterator[tuple[int, str]]:
    """Shifted lines would teach nonsense, so files are compared before anything is learnt."""
    from btgdecoder.text.corpus import require_parallel

    file = STANDARD_INPUT if args.input == _STANDARD else args.input
    if not (os.path.isfile(file) and os.path.isfile(args.post_edits)):
        return lines
    if os.path.samefile(file, args.post_edits):
        raise InputError("is the input itself; name the file of its corrections", args.post_edits)
    held, count = list(lines), sum(1 for _ in read_lines(args.post_edits, args.encoding))
    require_parallel((name, len(held)), (args.post_edits, count))
    return iter(held)


def _post_edited(
    answer_to: Callable[[tuple[int, str]], _Answer],
    lines: Iterator[tuple[int, str]],
    decoder: Decoder,
    memory: TranslationMemory,
    args: argparse.Namespace,
) -> Iterator[_Answer]:
    """A correction is read only once its line's answer is out, so both may come through pipes."""
    name, corrections = args.post_edits, read_lines(args.post_edits, args.encoding)
    for number, line in lines:
        yield answer_to((number, line))
        if (correction := next(corrections, None)) is None:
            raise InputError(
                f"ends before line {number + 1:,} of the input; give one for each", name
            )
        try:
            if line.strip() and correction.strip():
                decoder.learn(line, correction, memory)
        except InputError as error:
            raise error.at(name, number + 1) from None
    if any(map(str.strip, corrections)):
        raise InputError("has more lines than the input; give one for each", name)


def _answer(
    args: argparse.Namespace,
    name: str,
    decoder: Decoder,
    memory: TranslationMemory | None,
    numbered_line: tuple[int, str],
) -> _Answer:
    from btgdecoder.translating.jsonl import json_line
    from btgdecoder.translating.lines import translate_line
    from btgdecoder.translating.nbest import nbest_lines

    number, line = numbered_line
    wanted = args.nbest or (_DEFAULT_NBEST if args.nbest_file else 1)
    try:
        result = translate_line(decoder.system, decoder.text, line, wanted, memory, decoder.corpus)
    except InputError as error:
        raise error.at(name, number + 1) from None
    return _Answer(
        json_line(line, result) if args.format == "jsonl" else f"{result.texts[0]}\n".encode(),
        nbest_lines(number, result) if args.nbest_file else b"",
        result.translation(0).unknown_words if args.unknown_file else [],
    )


def _writer(path: str | None, files: ExitStack) -> Callable[[bytes], object]:
    if path is None:
        return lambda data: None
    if path != _STANDARD:
        return files.enter_context(write_binary(path)).write

    def write_at_once(data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    return write_at_once


def _dying_at_interrupt() -> AbstractContextManager[None]:
    """With no file to tidy up, Ctrl-C need not wait for a long sentence's kernel to return."""
    return handling(signal.SIG_DFL, signal.SIGINT, signal.SIGTERM)
