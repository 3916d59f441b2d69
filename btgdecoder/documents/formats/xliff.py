"""XLIFF 1.2 and 2.x."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple
from xml.parsers import expat

from btgdecoder.documents.formats.document import (
    MAX_DEPTH,
    Catalogue,
    Document,
    Draft,
    Edit,
    Segment,
)
from btgdecoder.documents.formats.inline import Code, Inline, Passage, Role, unwrap, written
from btgdecoder.documents.formats.tags import escape, set_attribute
from btgdecoder.documents.languages import primary_language
from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike

_ENCODING = rb"""^<\?xml\s[^>]*encoding\s*=\s*["']([\w\-]+)"""
_TAG = re.compile(r"""<(?:[^>"']|"[^"]*"|'[^']*')*>""")
_ROLES = {"bpt": Role.OPENS, "bx": Role.OPENS, "sc": Role.OPENS, "sm": Role.OPENS}
_ROLES |= {"ept": Role.CLOSES, "ex": Role.CLOSES, "ec": Role.CLOSES, "em": Role.CLOSES}
_ROLES["it"] = Role.FIXED
_UNTRANSLATED = "new", "needs-translation", "initial"


@dataclass(slots=True)
class _Element:
    tag: str
    attributes: dict[str, str]
    start: int
    inside: int  # Where its start tag ends,
    closing: int = 0  # where its end tag starts,
    end: int = 0  # and where that ends.
    children: list[_Element | str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    def named(self, *names: str) -> list[_Element]:
        return [x for x in self.children if isinstance(x, _Element) and x.name in names]

    def descendants(self) -> Iterator[_Element]:
        for child in self.children:
            if isinstance(child, _Element):
                yield from (child, *child.descendants())

    @property
    def marked(self) -> dict[str | None, _Element]:
        """The segments of a seg-source or its target."""
        marks = (x for x in self.named("mrk") if x.attributes.get("mtype") == "seg")
        return {mark.attributes.get("mid"): mark for mark in marks}


class _Unit(NamedTuple):
    element: _Element  # A trans-unit, or in version 2 a segment.
    source: _Element
    target: _Element | None
    reflows: bool
    kept: Sequence[range]  # Stretches of the document that are not to be translated.

    @property
    def state(self) -> str:
        owner = self.target if self.element.name == "trans-unit" else self.element
        return owner.attributes.get("state", "") if owner else ""

    @property
    def is_open(self) -> bool:
        return self.awaits(self.source, self.target)

    def awaits(self, source: _Element, target: _Element | None) -> bool:
        """Whether it, or a part of it, is untranslated. Tools fill a target with its source."""
        is_approved = self.element.attributes.get("approved") == "yes"
        if is_approved or self.state in ("final", "signed-off"):
            return False
        text = _plain(target).strip() if target else ""
        if self.state in _UNTRANSLATED:
            return text in ("", _plain(source).strip())
        return not (text or (target and target.named("x", "ph", "g", "pc")))


class _Gap(NamedTuple):
    """A marked segment that a target lacks, and where its translation goes."""

    start: int
    end: int
    passage: Passage


def read(path: PathLike, language: str, encoding: str) -> Document:
    document, root = _parse(path)
    for unit in _units(root):
        if unit.is_open:
            passage = Passage(_free_content(unit), unit.reflows)
            texts, fill = passage.texts, partial(_fill, document.text, unit, passage)
        else:
            gaps = _gaps(document.text, unit)
            texts = [text for gap in gaps for text in gap.passage.texts]
            fill = partial(_fill_gaps, document.text, unit, gaps)
        if texts:
            document.segments.append(Segment(unit.element.start, texts, fill))
    is_old = not root.attributes.get("version", "1").startswith("2")
    name = "target-language" if is_old else "trgLang"
    for element in root.named("file") if is_old else [root]:
        if not element.attributes.get(name):
            document.edits.append(set_attribute(document.text, element.start, name, language))
    return document


def read_catalogue(path: PathLike) -> Catalogue:
    (document, root), pairs = _parse(path), list[tuple[str, str]]()
    for unit in _units(root):
        is_doubtful = unit.state.startswith("needs-") or unit.state == "new"
        is_doubtful |= "needs-review" in unit.element.attributes.get("subState", "")
        if unit.target and not (is_doubtful or unit.is_open):
            pairs += _pairs(unit.source, unit.target, unit.reflows)
    return Catalogue(document.languages, pairs)


def _parse(path: PathLike) -> tuple[Document, _Element]:
    def here() -> int:
        """Expat counts bytes."""
        before, last[0] = last[0], parser.CurrentByteIndex
        last[1] += len(data[before : last[0]].decode())
        return last[1]

    def start(tag: str, attributes: dict[str, str]) -> None:
        position = here()
        if len(opened) > MAX_DEPTH:
            raise document.error(f"elements nest over {MAX_DEPTH} deep; export it again", position)
        element = _Element(tag, attributes, position, _TAG.match(text, position).end())  # type: ignore[union-attr]
        opened[-1].children.append(element)
        opened.append(element)

    def end(_: str) -> None:
        element = opened.pop()
        element.closing = element.end = element.inside
        if text[element.inside - 2] != "/":
            element.closing = here()
            element.end = text.index(">", element.closing) + 1

    def refuse_entity(name: str, *_: object) -> None:
        problem = f"the entity {name} is not expanded; export it without entities"
        raise InputError(problem, path, parser.CurrentLineNumber)

    document = Document.read(path, "utf-8", _ENCODING)
    text, data, last = document.text, document.text.encode(), [0, 0]
    parser, opened = expat.ParserCreate("utf-8"), [_Element("", {}, 0, 0)]
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda piece: opened[-1].children.append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        problem = f"not well-formed XML ({expat.ErrorString(error.code)}); export it again"
        raise InputError(problem, path, error.lineno) from None
    if not (roots := opened[0].named("xliff")):
        raise InputError("has no <xliff> element; export it as XLIFF", path, 1)
    document.languages = _languages(document, roots[0])
    return document, roots[0]


def _languages(document: Document, root: _Element) -> tuple[str, str]:
    found = [root.attributes.get(name, "") for name in ("srcLang", "trgLang")]
    for file in root.named("file"):
        for side, name in enumerate(("source-language", "target-language")):
            tag = file.attributes.get(name) or found[side]
            if found[side] and primary_language(tag) != primary_language(found[side]):
                problem = f"has both {found[side]} and {tag} as {name}; export one at a time"
                raise document.error(problem, file.start)
            found[side] = tag
    return found[0], found[1]


def _units(
    element: _Element, translates: bool = True, reflows: bool = True, kept: Sequence[range] = ()
) -> Iterator[_Unit]:
    given = element.attributes
    translates = given.get("translate", "yes" if translates else "no") == "yes"
    reflows = given.get("xml:space", "default" if reflows else "preserve") == "default"
    if element.name not in ("trans-unit", "segment"):
        kept = _kept(element) if element.name == "unit" else ()
        for child in element.named(
            "file", "body", "group", "unit", "bin-unit", "trans-unit", "segment"
        ):
            yield from _units(child, translates, reflows, kept)
    elif translates and (sources := element.named("source", "seg-source")):
        reflows &= sources[0].attributes.get("xml:space") != "preserve"
        yield _Unit(element, sources[-1], next(iter(element.named("target")), None), reflows, kept)


def _kept(unit: _Element) -> list[range]:
    """From each `<sm translate="no"/>` to its `<em/>`, which may be in a later segment."""
    sources = (x for part in unit.named("segment", "ignorable") for x in part.named("source"))
    marks = [mark for source in sources for mark in source.descendants()]
    ends = {x.attributes.get("startRef"): x.end for x in marks if x.name == "em"}
    starts = (x for x in marks if x.name == "sm" and x.attributes.get("translate") == "no")
    return [range(x.start, ends.get(x.attributes.get("id"), x.start)) for x in starts]


def _free_content(unit: _Unit) -> Iterator[Inline]:
    """The source. What is kept from an earlier segment, or into a later one, is a fixed code."""
    source = unit.source
    start = max((x.stop for x in unit.kept if source.start in x), default=source.inside)
    end = min((x.start for x in unit.kept if source.closing in x), default=source.closing)
    if start >= end:
        return
    yield Code(slice(source.inside, start), Role.FIXED)
    position = source.inside
    for piece in _content(source):  # Text has no place of its own, but lies after a code.
        if isinstance(piece, Code) and isinstance(piece.markup, slice):
            position = piece.markup.stop
            if start < position <= end:
                yield piece
        elif start <= position <= end:
            yield piece
    yield Code(slice(end, source.closing), Role.FIXED)


def _content(element: _Element) -> Iterator[Inline]:
    for child in element.children:
        if isinstance(child, str):
            yield child
            continue
        given = child.attributes
        keeps = given.get("translate") == "no" or given.get("mtype") == "protected"
        if child.name in ("g", "pc", "mrk") and child.end > child.inside:
            yield Code(slice(child.start, child.inside), Role.OPENS, "", keeps)
            yield from _content(child)
            yield Code(slice(child.closing, child.end), Role.CLOSES)
        else:
            is_break = "lb" in (given.get("ctype"), given.get("subType", "").removeprefix("xlf:"))
            role = _ROLES.get(child.name, Role.BREAK if is_break else Role.WORD)
            pair = given.get("startRef") or given.get("rid") or given.get("id", "?")
            yield Code(slice(child.start, child.end), role, pair, keeps)


def _plain(element: _Element) -> str:
    return "".join(piece for piece in _content(element) if isinstance(piece, str))


def _fill(text: str, unit: _Unit, passage: Passage, drafts: Sequence[Draft]) -> list[Edit] | None:
    pieces = passage.translated([draft.text for draft in drafts])
    if pieces is None:
        return None
    edits, state = [], _state(drafts)
    tag = unit.source.tag.removesuffix(unit.source.name) + "target"
    given = dict(unit.target.attributes) if unit.target else {}
    given |= {
        k: v for k, v in unit.source.attributes.items() if k.startswith(("xml:space", "xmlns"))
    }
    if unit.element.name == "trans-unit":
        given["state"] = state
        is_known = all(draft.origin == "memory" for draft in drafts)
        given["state-qualifier"] = "leveraged-tm" if is_known else "leveraged-mt"
    else:
        review = {} if state == "translated" else {"subState": "btg:needs-review"}
        states = {"state": "translated"} | review
        edits = [set_attribute(text, unit.element.start, *each) for each in states.items()]
    opening = "".join(f' {key}="{escape(value, quote=True)}"' for key, value in given.items())
    parts = [f"<{tag}{opening}>", *written(pieces, escape), f"</{tag}>"]
    if unit.target:
        return [*edits, Edit(unit.target.start, unit.target.end, parts)]
    before = text[unit.element.inside : unit.source.start]
    return [
        *edits,
        Edit(unit.source.end, unit.source.end, [before[len(before.rstrip()) :], *parts]),
    ]


def _gaps(text: str, unit: _Unit) -> list[_Gap]:
    """It has none if the target has words outside its segments, which may translate any of them."""
    source, target = unit.source, unit.target
    if not (target and (theirs := target.marked)):
        return []
    outside = replace(target, children=[x for x in target.children if x not in theirs.values()])
    if any(map(str.isalpha, _plain(outside))):
        return []
    gaps, position = [], target.inside
    for mid, mark in source.marked.items():
        own, pieces = theirs.get(mid), list(_content(replace(mark, children=[mark])))
        if own:
            position = own.end
        elif position == target.inside:
            pieces.append(" " * text[mark.end].isspace())
        else:
            pieces.insert(0, " " * text[mark.start - 1].isspace())
        passage = Passage(pieces, unit.reflows)
        if passage.texts and unit.awaits(mark, own):
            gaps.append(_Gap(own.start if own else position, position, passage))
    return sorted(gaps, key=lambda gap: (gap.start, gap.end))


def _fill_gaps(
    text: str, unit: _Unit, gaps: Sequence[_Gap], drafts: Sequence[Draft]
) -> list[Edit] | None:
    assert unit.target
    edits, translations = [], (draft.text for draft in drafts)
    for start, end, passage in gaps:
        pieces = passage.translated(list(itertools.islice(translations, len(passage.texts))))
        if pieces is None:
            return None
        edits.append(Edit(start, end, written(pieces, escape)))
    if not unit.state.startswith("needs-review"):  # The other segments may still need theirs.
        edits.append(set_attribute(text, unit.target.start, "state", _state(drafts)))
    return edits


def _state(drafts: Sequence[Draft]) -> str:
    is_sure = all(draft.confidence == 1 for draft in drafts)
    return "translated" if is_sure else "needs-review-translation"


def _pairs(source: _Element, target: _Element, reflows: bool) -> Iterator[tuple[str, str]]:
    """One for each marked segment, or else for the whole."""
    marked = source.marked, target.marked
    sides = [(each, marked[1][mid]) for mid, each in marked[0].items() if mid in marked[1]]
    for pair in sides or [(source, target)]:
        numbers: dict[str, int] = {}
        one, other = ("".join(_as_text(side, numbers)) for side in pair)
        yield (unwrap(one).strip(), unwrap(other).strip()) if reflows else (one, other)


def _as_text(element: _Element, numbers: dict[str, int]) -> Iterator[str]:
    """With codes as `Passage` shows them, numbered as in the source."""
    for child in element.children:
        if isinstance(child, str):
            yield child
        elif child.name in ("mrk", "sm", "em"):
            yield from _as_text(child, numbers)
        else:
            given = child.attributes
            key = given.get("startRef") or given.get("rid") or given.get("id", "")
            name = f"g{numbers.setdefault(key, len(numbers) + 1)}"
            if child.name in ("g", "pc"):
                yield from (f"<{name}>", *_as_text(child, numbers), f"</{name}>")
            else:
                yield _ROLES.get(child.name, Role.WORD).value.replace("#", name)
