"""Plain text, by paragraph. A wrapped one is translated whole, and wrapped again."""

from __future__ import annotations

import itertools
import re
import textwrap
from functools import partial

import regex

from btgdecoder.documents.formats.document import Document, Edit
from btgdecoder.documents.formats.inline import Inline, Passage, unwrap
from btgdecoder.storage.files import PathLike

_LINE = re.compile(r"^[^\S\r\n]*(\S(?:[^\r\n]*\S)?)", re.MULTILINE)
_ITEM = re.compile(r"(?:[-*+•>#]+|\w{1,2}[.)]) ")
_ENDS = regex.compile(r"(?r)[\p{Sentence_Terminal}:：]\W{0,9}")
_NARROWEST, _WIDEST = 50, 120  # Of the lines of a wrapped paragraph.


def read(path: PathLike, language: str, encoding: str) -> Document:
    document, paragraphs = Document.read(path, encoding), list[list[re.Match[str]]]()
    document.use_unicode()
    for before, line in itertools.pairwise([None, *_LINE.finditer(document.text)]):
        assert line
        is_next = before and document.text.count("\n", before.end(), line.start()) == 1
        if before and is_next and _goes_on(before[1], line[1], len(paragraphs[-1]) > 1):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    for lines in paragraphs:
        text = unwrap("\n".join(line[1] for line in lines)) if lines[1:] else lines[0][1]
        document.segments += Passage([text], False).segment(
            lines[0].start(), partial(_write, lines)
        )
    return document


def _goes_on(line: str, following: str, is_wrapped: bool) -> bool:
    """Lists, tables, headings and files of one sentence a line keep their lines."""
    if (
        _ITEM.match(following)
        or re.search("\t|   ", line + following)
        or not any(map(str.isalpha, line))
    ):
        return False
    width = len(line) + len(regex.findall(r"\p{East_Asian_Width=Wide}", line))
    is_full = width + len(following.split()[0][:20]) >= _NARROWEST and width <= _WIDEST
    if _ENDS.match(line):
        return is_full and is_wrapped
    is_prose = " " in line and following[0].islower() and not line[0].islower()
    return (is_full or is_prose or (is_wrapped and following[0].islower())) and any(
        map(str.isalpha, following)
    )


def _write(lines: list[re.Match[str]], pieces: list[Inline]) -> list[Edit]:
    text, last = "".join(map(str, pieces)), lines[-1]
    if len(lines) > 1:
        width = max(_NARROWEST, *(len(line[1]) for line in lines))
        rows = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
        text = ("\n" + last[0].removesuffix(last[1])).join(rows)
    return [Edit(lines[0].start(1), last.end(1), [text])]
