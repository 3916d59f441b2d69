"""The key that a menu's label marks: `_Cancel`, `E&xport`, `取消(_C)`."""

from __future__ import annotations

import re
from typing import NamedTuple

import regex

_MOST_WORDS, _MOST_CHARACTERS = 8, 100  # Of a label.
_MARKS = re.compile("[_&~]")
_APPENDED = re.compile(r" ?[(（](?P<mark>[_&~])(?P<key>[A-Za-z0-9])[)）]")
# Not file_name, R&D, &amp; or a=1&b=2. Inside a word, `_` counts only after a capital.
_INSIDE = regex.compile(
    r"(?:(?<=^|[\s(>\-]|\b\p{L}')[_&~]|(?<=\b\p{Lu}[\p{Ll}\-]*)_(?=\p{Ll})"
    r"|(?<=(?:^|\s)[\p{L}\-]+)[&~](?=\p{Ll})|(?<=\p{Lo}\p{M}*)[_&~](?=\p{Lo}))"
    r"(?=(?P<key>\p{L})[\p{L}\p{M}'’\-]*(?:[\s:,?!…)<\\]|\.\W|\.?$))"
)


class Accelerator(NamedTuple):
    mark: str
    key: str
    position: int  # Of the key, in the line without its mark.


def take_accelerator(line: str) -> tuple[str, Accelerator | None]:
    """A label without its accelerator, so that the word can be looked up."""
    if len(line) > _MOST_CHARACTERS or not _MARKS.search(line) or line.count(" ") >= _MOST_WORDS:
        return line, None
    match = _APPENDED.search(line) or _INSIDE.search(line)
    if not match:
        return line, None
    start, end = match.span()
    mark = match[0] if end == start + 1 else match["mark"]
    rest = line[:start] + line[end:]
    # A second mark makes emphasis, and a backquote makes code.
    if "`" in rest or (mark != "&" and re.search(rf"{mark}(?!\w)|(?<!\w){mark}", rest)):
        return line, None
    return rest, Accelerator(mark, match["key"], start)
