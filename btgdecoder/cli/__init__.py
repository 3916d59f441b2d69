"""The `btg` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`.

These modules parse, call and print. They import the rest of the package inside `run`, so that
`--help` is instant and each command loads only what it needs.
"""

from __future__ import annotations

import argparse
import importlib
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from btgdecoder import __version__
from btgdecoder.cli.signals import Terminated, handling, terminate
from btgdecoder.errors import BtgError, InputError
from btgdecoder.progress import log

COMMANDS = {
    "decode": "translate text",
    "translate": "translate documents: PO, XLIFF, Markdown, HTML, subtitles, plain text",
    "serve": "serve a web page, LibreTranslate's API and Moses' XML-RPC",
    "train": "turn parallel text into tuned systems",
    "learn": "add corrections to a translation memory",
    "memory": "list, forget or export a translation memory's entries",
    "compare": "score systems by BLEU and test their differences",
    "explain": "show why a sentence was translated as it was",
    "tune": "tune a system's weights by MERT or MIRA",
    "pack": "write a whole system as one small file",
    "tokenize": "tokenise raw text",
    "clean": "drop empty, over-long and lopsided sentence pairs",
    "align": "align the words of parallel text",
    "extract": "extract and score a phrase table",
    "lm": "estimate a language model",
    "train-reordering": "train a reordering, word-choice or right-to-left model",
    "random-search": "choose the paper network's hyper-parameters",
    "vectors": "explore a neural model's phrase vectors",
    "import": "write a config for a Moses system",
    "cache": "list or clear the compiled models",
}
# What a shell reports for SIGINT, SIGPIPE and SIGTERM.
_INTERRUPTED, _PIPE_CLOSED, _TERMINATED = 130, 141, 143


class _StoreOnce(argparse.Action):
    """Stores a flag's value. Argparse's own action would keep the last of several, in silence."""

    given = False

    def __call__(
        self, parser: object, namespace: argparse.Namespace, values: Any, flag: str | None = None
    ) -> None:
        if self.given:
            raise argparse.ArgumentError(self, "given more than once; keep one")
        self.given = True
        setattr(namespace, self.dest, values)


class _ArgumentParser(argparse.ArgumentParser):
    """Good for one command line, since its flags remember that they were given."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for action in (None, "store"):
            self.register("action", action, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `btg` and return its exit status."""
    handler = logging.StreamHandler(sys.stderr)
    level = log.level
    log.addHandler(handler)
    try:
        args = _parse(list(sys.argv[1:] if arguments is None else arguments))
        log.setLevel(logging.WARNING if args.quiet else logging.INFO)
        with handling(terminate, signal.SIGTERM):
            args.run(args)
        sys.stdout.flush()
    except BtgError as error:
        return _fail(str(error), error.status)
    except Terminated:
        return _TERMINATED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output again as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        return _fail(f"{error.filename or 'output'}: {error.strerror or error}", 1)
    except MemoryError:
        return _fail("out of memory; use less data, a narrower search or fewer threads", 1)
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
    return 0


def decode_main() -> int:
    """Run `decode.py`, which is `btg decode`."""
    return main(["decode", *sys.argv[1:]])


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = _ArgumentParser(
        prog="btg", description="Phrase-based translation with BTG reordering."
    )
    parser.add_argument("--version", action="version", version=f"btg {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        # An abbreviation that works today would break when a later flag shares its prefix.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if arguments[:1] == [name]:
            module_name = "import_moses" if name == "import" else name.replace("-", "_")
            module = importlib.import_module(f"{__name__}.{module_name}")
            module.add_arguments(command)
            command.add_argument("--quiet", action="store_true", help="no progress or messages")
            command.set_defaults(run=module.run)
    return parser.parse_args(arguments)


def _fail(message: str, status: int) -> int:
    print("btg: " + " ".join(message.splitlines()), file=sys.stderr)
    return status
