"""XLIFF 1.2 and 2.x."""

from __future__ import annotations

import bisect
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, cast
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
_FLAGGED = "needs-", "x-"  # A tool's own state may mean anything, "rejected" too.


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

    def placed(self) -> Iterator[tuple[_Element | str, int, int]]:
        """Each child with its start and end. The parser's pieces of one text are joined."""
        start, pieces = self.inside, list[str]()
        for child in self.children:
            if isinstance(child, str):
                pieces.append(child)
                continue
            if pieces:
                yield "".join(pieces), start, child.start
            yield child, child.start, child.end
            start, pieces = child.end, []
        if pieces:
            yield "".join(pieces), start, self.closing

    def outline(self) -> Iterator[tuple[_Element | str, int, int]]:
        """The segments of a seg-source or its target, and all that is around and between them."""
        for child, start, end in self.placed():
            yield child, start, end
            if isinstance(child, _Element) and child.wraps and not child.is_segment:
                yield from child.outline()

    @property
    def marked(self) -> dict[str | None, _Element]:
        marks = (x for x, _, _ in self.outline() if isinstance(x, _Element) and x.is_segment)
        return {mark.attributes.get("mid"): mark for mark in marks}

    @property
    def is_segment(self) -> bool:
        return self.name == "mrk" and self.attributes.get("mtype") == "seg"

    @property
    def wraps(self) -> bool:
        return self.name in ("g", "pc", "mrk") and self.end > self.inside

    @property
    def keeps(self) -> bool:
        given = self.attributes
        return given.get("translate") == "no" or given.get("mtype") == "protected"

    @property
    def is_blank(self) -> bool:
        return all(isinstance(x, str) and x.isspace() for x in self.children)


class _Unit(NamedTuple):
    element: _Element  # A trans-unit, or in version 2 a segment.
    source: _Element
    target: _Element | None
    reflows: bool
    kept: Sequence[range]  # Stretches of the document that are not to be translated, in order.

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
    """Something of a seg-source that its target lacks, and where that goes."""

    start: int
    end: int
    passage: Passage


class _Match(NamedTuple):
    """Where a target has a segment, a code or a tag of its seg-source."""

    start: int
    end: int
    filling: Sequence[Inline] = ()  # What replaces it, if it is untranslated.
    is_code: bool = False


def read(path: PathLike, language: str, encoding: str) -> Document:
    document, root = _parse(path)
    for unit in _units(root):
        if unit.is_open:
            passage = Passage(_content(unit.source, unit.kept), unit.reflows)
            texts, fill = passage.texts, partial(_fill, document.text, unit, passage)
        else:
            gaps = _gaps(unit)
            texts = [text for gap in gaps for text in gap.passage.texts]
            fill = partial(_fill_gaps, document.text, unit, gaps)
            if gaps and not texts:  # Numbers and codes need no translator.
                document.edits += fill([]) or ()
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
        is_doubtful = unit.state.startswith(_FLAGGED) or unit.state == "new"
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
    kept: list[range] = []
    for mark in starts:
        start, stop = mark.start, ends.get(mark.attributes.get("id"), mark.start)
        if kept and start < kept[-1].stop:  # Those that overlap are one.
            kept[-1] = range(kept[-1].start, max(stop, kept[-1].stop))
        elif start < stop:
            kept.append(range(start, stop))
    return kept


def _content(element: _Element, kept: Sequence[range] = ()) -> Iterator[Inline]:
    """What is kept is a code: a word if it is all here, else fixed, so its parts stay together."""

    def keeper(placed: tuple[_Element | str, int, int]) -> range | None:
        index = bisect.bisect_right(kept, placed[1], key=lambda x: x.start)
        return kept[index - 1] if index and placed[2] <= kept[index - 1].stop else None

    for stretch, group in itertools.groupby(element.placed(), keeper):
        children, starts, ends = zip(*group)
        if stretch:
            is_whole = stretch == range(starts[0], ends[-1])
            yield Code(slice(starts[0], ends[-1]), Role.WORD if is_whole else Role.FIXED)
        else:
            for child in children:
                yield from _inline(child, kept)


def _inline(node: _Element | str, kept: Sequence[range] = ()) -> Iterator[Inline]:
    if isinstance(node, str):
        yield node
    elif node.wraps:
        yield Code(slice(node.start, node.inside), Role.OPENS, "", node.keeps)
        yield from _content(node, kept)
        yield Code(slice(node.closing, node.end), Role.CLOSES)
    else:
        given = node.attributes
        is_break = "lb" in (given.get("ctype"), given.get("subType", "").removeprefix("xlf:"))
        role = _ROLES.get(node.name, Role.BREAK if is_break else Role.WORD)
        pair = given.get("startRef") or given.get("rid") or given.get("id", "?")
        yield Code(slice(node.start, node.end), role, pair, node.keeps)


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


def _gaps(unit: _Unit) -> list[_Gap]:
    """It has none if the target has words outside its segments, which may translate any of them."""
    source, target = unit.source, unit.target
    if not (target and target.marked and unit.awaits(source, None)):
        return []
    texts = {start: (x, end) for x, start, end in target.outline() if isinstance(x, str)}
    if any(letter.isalpha() for text, _ in texts.values() for letter in text):
        return []
    ours, theirs = _identified(source), _identified(target)
    owns = {x.start: theirs[key] for key, x in ours.items() if key in theirs}
    if not any(_lacks(unit, x, owns.get(x.start)) for x in ours.values() if x.is_segment):
        return []
    # Formatting that the person added, or put around other segments, is theirs alone.
    free = [
        x for key, x in theirs.items() if x.wraps and not _is_in_place(ours.get(key), x, target)
    ]
    exits = {x.closing: x.end for x in free}
    marks = [x.start for x in theirs.values() if x.is_segment]
    outside = {start for _, start, _ in target.outline()} - {x.start for x in free}
    gaps, position, missing = [], target.inside, list[Inline]()
    for step in (*_compare(unit, source, owns, outside), _Match(target.closing, target.closing)):
        if not isinstance(step, _Match):
            if not (missing and missing[-1] == step):  # The spaces around a code that is left out.
                missing.append(step)
            continue
        is_near = bisect.bisect_left(marks, position) == bisect.bisect_left(marks, step.start)
        if step.is_code and not (is_near and position <= step.start):
            continue  # The person moved it, so it does not show where a segment goes.
        if any(isinstance(piece, Code) for piece in missing):
            while position in exits:  # Formatting that the person added is not for what follows.
                position = exits[position]
            if position in texts:  # Their space stands for the source's, on one side of the gap.
                between, end = texts[position]
                if missing[0] == between != missing[-1]:
                    position, missing = end, missing[1:]
                elif isinstance(missing[-1], str):
                    missing.pop()
            gaps.append(_Gap(position, position, Passage(missing, unit.reflows)))
        if step.filling:
            gaps.append(_Gap(step.start, step.end, Passage(step.filling, unit.reflows)))
        position, missing = step.end, []
    return sorted(gaps, key=lambda gap: (gap.start, gap.end))


def _is_in_place(ours: _Element | None, theirs: _Element, target: _Element) -> bool:
    """Whether it is around the same segments on both sides, of those that the target has."""
    return ours is not None and theirs.marked.keys() == ours.marked.keys() & target.marked.keys()


def _identified(element: _Element) -> dict[tuple[str, str, int], _Element]:
    """By what a source and its target agree on. An id may be absent or repeated, so they count."""
    found, counts = {}, Counter[tuple[str, str]]()
    for each in element.descendants():
        given = each.attributes
        key = "seg" if each.is_segment else each.name, given.get("mid") or given.get("id", "")
        counts[key] += 1
        found[key[0], key[1], counts[key]] = each
    return found


def _lacks(unit: _Unit, mark: _Element, own: _Element | None) -> bool:
    """Of a segment with no words, a copy is the translation."""
    if own is None:
        return True
    if any(map(str.isalpha, _plain(mark))):
        return unit.awaits(mark, own)
    return own.is_blank and not mark.is_blank


def _compare(
    unit: _Unit, parent: _Element, owns: dict[int, _Element], outside: set[int], keeps: bool = False
) -> Iterator[_Match | Inline]:
    """A seg-source in order: where the target has a part of it, or else that part.

    `owns` has the target's elements by where the source's start, and `outside` the starts of those
    that are in no segment. Nothing is ever put into a person's segment.
    """
    for child, start, end in parent.placed():
        if isinstance(child, str):
            yield child
            continue
        own, copy = owns.get(start), [Code(slice(start, end), Role.FIXED)]
        whole = copy if keeps else _unused(child, own, owns)
        is_wrapper = child.wraps and not child.is_segment
        is_begun = is_wrapper and any(x in owns for _, x, _ in child.outline())
        if not (own or is_begun):
            yield from whole
        elif not (own and own.start in outside):  # Its tags were dropped, or put into a segment.
            if is_wrapper and child.marked:
                yield from _compare(unit, child, owns, outside, keeps or child.keeps)
        elif child.is_segment:
            yield _Match(own.start, own.end, whole if _lacks(unit, child, own) else ())
        elif not (is_wrapper and child.marked):
            yield _Match(own.start, own.end, is_code=True)
        elif own.is_blank and not is_begun:
            yield _Match(own.start, own.end, whole)
        else:
            yield _Match(own.start, own.inside)
            yield from _compare(unit, child, owns, outside, keeps or child.keeps)
            yield _Match(own.closing, own.end)


def _unused(part: _Element, own: _Element | None, owns: dict[int, _Element]) -> list[Inline]:
    """A part of the source, less the codes that the target has outside its `own` for that part."""
    used = set()
    for each in part.descendants():
        if (theirs := owns.get(each.start)) and not (own and own.start <= theirs.start < own.end):
            used |= {each.start, each.closing} if each.wraps else {each.start}
    return [
        x for x in _inline(part) if isinstance(x, str) or cast(slice, x.markup).start not in used
    ]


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
    # The state is also that of the person's segments, so even a correction never raises it.
    is_lowered = _state(drafts) != "translated" and not unit.state.startswith(_FLAGGED)
    if is_lowered or unit.state in _UNTRANSLATED:
        edits.append(set_attribute(text, unit.target.start, "state", "needs-review-translation"))
    return edits


def _state(drafts: Sequence[Draft]) -> str:
    is_sure = all(draft.confidence == 1 for draft in drafts)
    return "translated" if is_sure else "needs-review-translation"


def _pairs(source: _Element, target: _Element, reflows: bool) -> Iterator[tuple[str, str]]:
    """One for each marked segment, or else for the whole."""
    marked = source.marked, target.marked
    sides = [(each, marked[1][mid]) for mid, each in marked[0].items() if mid in marked[1]]
    for pair in sides or [(source, target)]:
        if not _plain(pair[1]).strip():  # Tools copy the codes into an untranslated segment.
            continue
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
