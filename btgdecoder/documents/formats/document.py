"""A document is its own text, and edits to it. What no edit covers is kept byte for byte."""

from __future__ import annotations

import bisect
import codecs
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from btgdecoder.documents.formats import suffix_of
from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike, read_binary

MAX_BYTES, MAX_DEPTH = 64 << 20, 200
LINE_END = re.compile(r"\r\n?|\n")
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

Markup = str | slice  # New text, or a stretch of the document with any edits inside it.


class Edit(NamedTuple):
    start: int
    end: int
    parts: Sequence[Markup]


class Draft(NamedTuple):
    """A translation of one text."""

    text: str
    origin: str = "machine"
    confidence: float = 0.0


class Segment(NamedTuple):
    """What is translated or left as a whole: a paragraph, an entry, an attribute."""

    position: int
    texts: Sequence[str]
    fill: Callable[[Sequence[Draft]], Sequence[Edit] | None]  # None if they would break the file.
    context: str = ""


class Catalogue(NamedTuple):
    """People's translations in a bilingual file."""

    languages: tuple[str, str]  # As far as it names them.
    pairs: list[tuple[str, str]]
    in_context: Sequence[tuple[str, str]] = ()  # Some of them again, each after its context.


@dataclass
class Document:
    path: PathLike
    text: str
    encoding: str
    mark: bytes = b""  # Of byte order.
    languages: tuple[str, str] = "", ""  # As far as it names them.
    segments: list[Segment] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)  # Beside the segments', such as its language.

    @classmethod
    def read(cls, path: PathLike, encoding: str, declaration: bytes = b"") -> Document:
        """`declaration` is a pattern for the format's own way of naming its encoding."""
        with read_binary(path) as stream:
            data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"is over {MAX_BYTES >> 20} MB; split it", path)
        mark = next(filter(data.startswith, _MARKS), b"")
        declared = declaration and re.search(declaration, data[: 1 << 16], re.IGNORECASE)
        encoding = _MARKS.get(mark) or (declared[1].decode() if declared else encoding)
        try:
            "é".encode(encoding, "xmlcharrefreplace")  # As `render` will.
            text = data[len(mark) :].decode(encoding)
            if "\0" in text:
                raise UnicodeDecodeError(encoding, data, data.find(0), 0, "")
        except LookupError:
            raise InputError(f"{encoding!r} is no known encoding; save it as UTF-8", path) from None
        except UnicodeError as error:
            remedy = "save it as UTF-8" + ("" if mark or declared else ", or name its --encoding")
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(f"not {encoding} text; {remedy}", path, line) from None
        return cls(path, text, encoding, mark)

    def line_of(self, position: int) -> int:
        return len(LINE_END.findall(self.text, 0, position)) + 1

    def error(self, problem: str, position: int) -> InputError:
        return InputError(problem, self.path, self.line_of(position))

    def use_unicode(self) -> None:
        """For a format that cannot write a character by its number."""
        if not codecs.lookup(self.encoding).name.startswith("utf"):
            self.encoding = "utf-8"

    def render(self, edits: Iterable[Edit]) -> bytes:
        def copy(start: int, end: int, first: int) -> Iterator[str]:
            index = bisect.bisect_left(starts, start, first)
            while index < len(ordered) and (edit := ordered[index]).end <= end:
                yield self.text[start : edit.start]
                for part in edit.parts:
                    if isinstance(part, str):
                        yield LINE_END.sub(newline, part)
                    else:
                        yield from copy(part.start, part.stop, index + 1)
                start, index = edit.end, bisect.bisect_left(starts, edit.end, index + 1)
            yield self.text[start:end]

        ordered = sorted(edits, key=lambda edit: edit.start)
        starts = [edit.start for edit in ordered]
        newline = found[0] if (found := LINE_END.search(self.text)) else "\n"
        text = "".join(copy(0, len(self.text), 0))
        return self.mark + text.encode(self.encoding, "xmlcharrefreplace")


def files_in(folder: PathLike, suffixes: Container[str]) -> list[Path]:
    """At any depth, in order. Hidden ones are left out, and links to folders are not followed."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(path for path in found if suffix_of(path) in suffixes and path.is_file())
