"""Moses' inline markup: `<x translation="forced words">source words</x>`, zones and walls."""

from __future__ import annotations

import re
from typing import NamedTuple

from btgdecoder.errors import InputError
from btgdecoder.text.escaping import unescape
from btgdecoder.text.spans import Span

_TRANSLATIONS = ("translation", "english")  # The second is Moses' older name for the first.
_START = re.compile(
    r"<(?P<closing>/?)(?P<ordering>zone|wall)(?=[\s/>])"
    rf"""|<(?P<name>[A-Za-z][\w.:-]*)\s(?=[^<>]*?(?<=[\s"'])(?:{"|".join(_TRANSLATIONS)})\s*=)"""
)
_ATTRIBUTE = re.compile(r"""\s*([\w.:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_TAG_END = re.compile(r"\s*/?>")
_EXAMPLES = {"zone": "<zone>source words</zone>", "wall": "<wall/>"}


class Markup(NamedTuple):
    """A line without its markup. Places are counted in the characters of `text`."""

    text: str
    forced: list[Span]
    zones: list[tuple[int, int]]
    walls: list[tuple[int, int]]  # `<wall/>` is empty; `<wall>words</wall>` walls in every word.


def read_markup(line: str, escaped: bool) -> Markup:
    """Tags that are not markup are just text."""
    plain = unescape if escaped else str
    text, position = "", 0
    forced: list[Span] = []
    closed: dict[str, list[tuple[int, int]]] = {"zone": [], "wall": []}
    opened: list[tuple[re.Match[str], int]] = []
    while tag := _START.search(line, position):
        text += plain(line[position : tag.start()])
        attributes, position = _read_attributes(tag)
        if name := tag["ordering"]:
            if not tag["closing"]:
                opened.append((tag, len(text)))
            if tag["closing"] or line.endswith("/>", 0, position):
                if not opened or opened[-1][0]["ordering"] != name:
                    raise _error(tag, f"closes a {name} that is not the last one opened")
                closed[name].append((opened.pop()[1], len(text)))
            continue
        content, position = _read_content(tag, position)
        if translation := _likeliest(tag, attributes):
            forced.append(Span.forced(len(text), len(text) + len(plain(content)), translation))
        text += plain(content) if translation else " "
    if opened:
        raise _error(opened[-1][0], "is never closed")
    return Markup(text + plain(line[position:]), forced, closed["zone"], closed["wall"])


def _error(tag: re.Match[str], problem: str, remedy: str = "") -> InputError:
    example = _EXAMPLES.get(tag["ordering"], '<x translation="target words">source words</x>')
    remedy = remedy or f"write {example}"
    return InputError(f"the markup at character {tag.start() + 1} {problem}; {remedy}")


def _read_attributes(tag: re.Match[str]) -> tuple[dict[str, str], int]:
    """Those of the tag that starts here, and where it ends."""
    attributes, position = {}, tag.end()
    while attribute := _ATTRIBUTE.match(tag.string, position):
        attributes[attribute[1]] = attribute[2] or attribute[3] or ""
        position = attribute.end()
    end = _TAG_END.match(tag.string, position)
    if "span" in attributes:
        raise _error(tag, "places itself with span=", "put it where its words are instead")
    if not end or (tag["name"] and ("/" in end[0] or attributes.keys().isdisjoint(_TRANSLATIONS))):
        raise _error(tag, "is malformed")
    return attributes, end.end()


def _read_content(tag: re.Match[str], start: int) -> tuple[str, int]:
    """The source words of a forced translation, and where their closing tag ends."""
    closing = f"</{tag['name']}>"
    end = tag.string.find(closing, start)
    if end < 0:
        raise _error(tag, "is never closed")
    content = tag.string[start:end]
    if _START.search(content):
        raise _error(tag, "holds more markup", "close each before the next")
    if not content.strip():
        raise _error(tag, "holds no source words")
    return content, end + len(closing)


def _likeliest(tag: re.Match[str], attributes: dict[str, str]) -> str:
    """Moses allows `translation="a||b" prob="0.2||0.8"`."""
    choices = "||".join(filter(None, map(attributes.get, _TRANSLATIONS))).split("||")
    best = 0
    if "prob" in attributes:
        try:
            probabilities = [float(number) for number in attributes["prob"].split("||")]
        except ValueError:
            probabilities = []
        if len(probabilities) != len(choices):
            raise _error(tag, "has a bad prob", "give one number for each translation")
        best = probabilities.index(max(probabilities))
    return " ".join(unescape(choices[best]).split())
