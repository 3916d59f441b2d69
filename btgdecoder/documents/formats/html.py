"""HTML pages and fragments."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from functools import partial
from html.parser import HTMLParser
from typing import NamedTuple

from btgdecoder.documents.formats.document import MAX_DEPTH, Document, Edit, Segment
from btgdecoder.documents.formats.inline import Code, Inline, Passage, Role, written
from btgdecoder.documents.formats.tags import escape, set_attribute
from btgdecoder.documents.languages import is_right_to_left
from btgdecoder.storage.files import PathLike

_CHARSET = rb"""<meta\s[^<>]{0,200}?charset\s*=\s*["']?([\w\-]+)"""
_PHP = re.compile(r"<\?(?:(?!<\?).)*?\?>", re.DOTALL)  # The parser would end it at its first >.
_KEPT_CLASSES = re.compile(r"(?<!\S)(?:notranslate(?!\S)|material-(?:icons|symbols))")
KEPT = {"code", "kbd", "math", "pre", "samp", "script", "style", "svg", "textarea", "tt", "var"}
_INLINE = {"a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "data", "del", "dfn", "em"}
_INLINE |= {"button"}
_INLINE |= {"font", "i", "ins", "label", "mark", "nobr", "q", "s", "small", "span", "strike"}
_INLINE |= {"strong", "sub", "sup", "time", "u", "code", "kbd", "math", "samp", "svg", "tt", "var"}
EMPTY = {"br": Role.BREAK, "img": Role.WORD, "wbr": Role.SILENT}
_VOID = {*EMPTY, "area", "base", "col", "embed", "hr", "input", "link", "meta", "source", "track"}
# The elements whose end tag may be left out, and the start tags that then end them.
_ENDED_BY = {
    "p": "p div h1 h2 h3 h4 h5 h6 ul ol li dl dt dd table tr td th pre blockquote section form hr",
    "li": "li",
    "option": "option optgroup",
    "tr": "tr",
    "head": "body",
    **dict.fromkeys(["dt", "dd"], "dt dd"),
    **dict.fromkeys(["td", "th"], "td th tr"),
}
_READ_OUT = "alt", "title", "placeholder", "aria-label"
_SUMMARIES = re.compile("(?:og:|twitter:)?(?:title|description)|keywords")

Attributes = dict[str, str]


class _Event(NamedTuple):
    start: int
    kind: str  # start, end, text or other.
    name: str = ""  # Or the text.
    attributes: Attributes = {}  # noqa: RUF012


class _Events(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.found: list[_Event] = []
        self._lines = [0, *(line.end() for line in re.finditer("\n", text))]

    def _note(self, kind: str, name: str = "", attributes: Attributes | None = None) -> None:
        line, column = self.getpos()
        self.found.append(_Event(self._lines[line - 1] + column, kind, name, attributes or {}))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note("empty" if tag in _VOID else "start", tag, {k: v or "" for k, v in attrs[::-1]})

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note("empty", tag, {k: v or "" for k, v in attrs[::-1]})

    def handle_endtag(self, tag: str) -> None:
        self._note("end", tag)

    def handle_data(self, data: str) -> None:
        self._note("text", data)

    def handle_comment(self, data: str) -> None:
        self._note("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def read(path: PathLike, language: str, encoding: str) -> Document:
    document = Document.read(path, encoding, _CHARSET)
    find_segments(document, language)
    return document


def find_segments(document: Document, language: str) -> None:
    text, parser = document.text, _Events(document.text)
    try:
        parser.feed(_PHP.sub(lambda code: code[0].replace(">", " ", code[0].count(">") - 1), text))
        parser.close()
    except AssertionError:  # How it refuses an unknown section.
        position = parser.found[-1].start if parser.found else 0
        raise document.error("a <![ section is not HTML; remove it", position) from None
    opened, passage, first = [("", False)], list[Inline](), 0  # With whether each is kept.
    for event, after in itertools.pairwise([*parser.found, _Event(len(text), "other")]):
        start, kind, name, attributes = event
        while kind in ("start", "empty") and name in _ENDED_BY.get(opened[-1][0], "").split():
            opened.pop()
        keeps = is_kept(name, attributes, opened[-1][1]) if kind != "text" else opened[-1][1]
        within_code = any(each in KEPT and each in _INLINE for each, _ in opened)
        if kind == "start":
            opened.append((name, keeps))
            if len(opened) > MAX_DEPTH:
                raise document.error(f"elements nest over {MAX_DEPTH} deep; close some", start)
        elif kind == "end" and any(each == name for each, _ in opened):
            while opened.pop()[0] != name:
                pass
        if not is_kept("", attributes, keeps and name != "textarea"):
            document.segments += _attributes(text, event)
        if kind == "start" and name == "html":
            document.edits += _language_edits(text, event, language)

        markup = slice(start, after.start)
        if kind == "text":
            passage.append(Code(markup, Role.SILENT) if keeps else name)
        elif name in _INLINE and kind != "empty":
            role = Role.OPENS if kind == "start" else Role.CLOSES
            passage.append(Code(markup, role, name, keeps and attributes.get("translate") != "yes"))
        elif kind == "other" or name in EMPTY or name in _INLINE or within_code:
            passage.append(Code(markup, EMPTY.get(name, Role.SILENT)))
        else:
            document.segments += Passage(passage).segment(first, partial(_replace, first, start))
            passage, first = [], after.start
    document.segments += Passage(passage).segment(first, partial(_replace, first, len(text)))


def is_kept(name: str, attributes: Attributes, inherited: bool = False) -> bool:
    """Whether an element's text is not to be translated."""
    wish = attributes.get("translate", "inherit").lower()
    if wish == "no" or _KEPT_CLASSES.search(attributes.get("class", "")):
        return True
    return name in ("script", "style") or (wish not in ("yes", "") and (name in KEPT or inherited))


def _replace(start: int, end: int, pieces: list[Inline]) -> list[Edit]:
    return [Edit(start, end, written(pieces, lambda x: escape(x).replace("\xa0", "&nbsp;")))]


def _attributes(text: str, event: _Event) -> Iterator[Segment]:
    def write(name: str, pieces: list[Inline]) -> list[Edit]:
        return [set_attribute(text, event.start, name, "".join(map(str, pieces)))]

    given, names = event.attributes, list(_READ_OUT)
    if event.name == "meta" and _SUMMARIES.fullmatch(given.get("name", given.get("property", ""))):
        names.append("content")
    # The value of a button with a name is sent with its form.
    if given.get("type") in ("submit", "reset", "button") and "name" not in given:
        names.append("value")
    if event.name in ("optgroup", "option", "track"):
        names.append("label")
    for name in filter(given.get, names if event.name not in ("link", "style") else ()):
        if "<?" not in given[name]:
            yield from Passage([given[name]]).segment(event.start, partial(write, name))


def _language_edits(text: str, root: _Event, language: str) -> list[Edit]:
    values = {"lang": language} | {key: language for key in root.attributes if key == "xml:lang"}
    if is_right_to_left(language) or "dir" in root.attributes:
        values["dir"] = "rtl" if is_right_to_left(language) else "ltr"
    return [set_attribute(text, root.start, *each) for each in values.items()]
