"""Reading text a line at a time. Only \\n ends a line, so parallel files stay parallel.

In a file with no \\n at all, as Excel for Mac saves one, \\r does.
"""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike, describe_model, read_binary

MAX_LINE_CHARACTERS = 1_000_000

# Stands in for undecodable bytes until the line that holds them, and so its number, is known.
UNDECODABLE = "\udcff"
codecs.register_error("btgdecoder", lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined]

Mend = Callable[[str], str]

_ASCII_WORD = re.compile(r"[^ \t\n\r\f\v]+")


def read_lines(path: PathLike, encoding: str = "utf-8", mend: Mend = str) -> Iterator[str]:
    """The lines of a file, plain or compressed, without line ends or byte-order marks.

    `mend` sees each line before it is checked, with UNDECODABLE in place of bad bytes.
    """
    with read_binary(path) as stream:
        yield from decode_lines(stream, path, encoding, mend)


def decode_lines(
    stream: BinaryIO, name: PathLike, encoding: str = "utf-8", mend: Mend = str
) -> Iterator[str]:
    """The lines of an open stream, each as soon as it arrives. `name` is for messages."""
    try:
        text = io.TextIOWrapper(stream, encoding=encoding, errors="btgdecoder", newline="\n")
    except LookupError:
        raise InputError(f"unknown --encoding {encoding!r}; try gb18030 or utf-16") from None
    number = 1
    try:
        while line := mend(text.readline(MAX_LINE_CHARACTERS + 1)):
            if "\0" in line:
                raise UnicodeError
            line.encode()  # Fails at a surrogate, which some codecs let through.
            if len(line) > MAX_LINE_CHARACTERS:
                problem = f"line is longer than {MAX_LINE_CHARACTERS:,} characters; split it"
                raise InputError(problem + ", and end lines with LF" * ("\r" in line), name, number)
            # Files joined with `cat` have a byte-order mark wherever one of them begins.
            content = line.rstrip("\r\n").removeprefix("\ufeff")
            yield from content.split("\r") if number == 1 and line[-1] != "\n" else [content]
            number += 1
    except UnicodeError:
        problem = f"not {encoding} text; name its encoding, as in --encoding gb18030 or utf-16"
        if found := describe_model(name):
            problem = f"is {found.name}, not text; check the name"
        raise InputError(problem, name, number) from None
    finally:
        if not stream.closed:
            text.detach()


def as_line(text: str) -> str:
    """With its line end, and no other: a catalogue's strings may hold some."""
    return re.sub(r"\r*\n", " ", text.strip("\n")) + "\n"


def require_text(line: str) -> None:
    """Refuse half of a surrogate pair, which a Python string can hold and no file can."""
    try:
        line.encode()
    except UnicodeEncodeError as error:
        problem = f"character {error.start + 1} is a lone surrogate, not text"
        raise InputError(f"{problem}; decode the input with its right encoding") from None


def split_ascii(line: str) -> list[str]:
    """Split on ASCII white space only, as Moses, KenLM and word aligners do."""
    return _ASCII_WORD.findall(line)
