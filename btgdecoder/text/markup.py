"""Moses' inline markup: `<x translation="forced words">source words</x>`."""

from __future__ import annotations

import re

from btgdecoder.errors import InputError
from btgdecoder.text.escaping import unescape
from btgdecoder.text.spans import Span

_START = re.compile(r"<([A-Za-z][\w.:-]*)\s(?=[^<>]*?\btranslation\s*=)")
_ATTRIBUTE = re.compile(r"""\s*([\w.:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_TAG_END = re.compile(r"\s*>")
_EXAMPLE = 'write <x translation="target words">source words</x>'


def read_markup(line: str, escaped: bool) -> tuple[str, list[Span]]:
    """The line without its markup, and the spans that it forces. Other tags are just text."""
    plain = unescape if escaped else str
    parts: list[str] = []
    spans: list[Span] = []
    position = length = 0
    while start := _START.search(line, position):
        before = plain(line[position : start.start()])
        content, translation, position = _read_element(line, start)
        content = plain(content) if translation else " "
        length += len(before)
        if translation:
            spans.append(Span.forced(length, length + len(content), translation))
        length += len(content)
        parts += before, content
    return "".join(parts) + plain(line[position:]), spans


def _read_element(line: str, start: re.Match[str]) -> tuple[str, str, int]:
    """The content and the translation of the element that opens at `start`, and where it ends."""
    name, position = start[1], start.end()
    attributes = {}
    while attribute := _ATTRIBUTE.match(line, position):
        attributes[attribute[1]] = attribute[2] or attribute[3] or ""
        position = attribute.end()
    place = f"the markup at character {start.start() + 1}"
    tag_end = _TAG_END.match(line, position)
    if not tag_end or "translation" not in attributes:
        raise InputError(f"{place} is malformed; {_EXAMPLE}")
    end = line.find(f"</{name}>", tag_end.end())
    if end < 0:
        raise InputError(f"{place} is never closed; {_EXAMPLE}")
    content = line[tag_end.end() : end]
    if _START.search(content):
        raise InputError(f"{place} holds more markup; close each before the next")
    if not content.strip():
        raise InputError(f"{place} holds no source words; {_EXAMPLE}")
    return content, _likeliest(attributes, place), end + len(f"</{name}>")


def _likeliest(attributes: dict[str, str], place: str) -> str:
    """Moses allows `translation="a||b" prob="0.2||0.8"`."""
    choices = attributes["translation"].split("||")
    best = 0
    if "prob" in attributes:
        try:
            probabilities = [float(number) for number in attributes["prob"].split("||")]
        except ValueError:
            probabilities = []
        if len(probabilities) != len(choices):
            raise InputError(f"{place} needs one number in prob for each translation")
        best = probabilities.index(max(probabilities))
    return " ".join(unescape(choices[best]).split())
