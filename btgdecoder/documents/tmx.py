"""Translation memories in TMX, read a unit at a time."""

from __future__ import annotations

import codecs
import io
import itertools
import re
import sys
from collections.abc import Collection, Iterator
from xml.parsers import expat

from btgdecoder.documents.languages import HAN, compatible, normal_tag, primary_language
from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike, read_binary
from btgdecoder.storage.lines import MAX_LINE_CHARACTERS

TMX_NAME = re.compile(r"\.tmx(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
MAX_UNIT_BYTES = 16 << 20
_CHUNK_BYTES = 1 << 20

# These hold the markup of the original document, not text. <hi> holds text.
_PLACEHOLDERS = {"ph", "ut"}
_NATIVE_CODE = {"bpt", "ept", "it", *_PLACEHOLDERS}
_BLOCK_TAG = re.compile(r"</?(?:br|div|h[1-6]|li|p|t[dhr])\b", re.IGNORECASE)

# A tab stands for whatever parts two words without being a space, until its neighbours are known.
_GAP = "\t"
_WHITE_SPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_UNSPACED = f"{HAN}\u0e00-\u0e7f\u3000-\u30ff\uff00-\uffef"  # With Thai, kana and punctuation.
_NEEDS_NO_SPACE = re.compile(rf"[{_UNSPACED}(\[].|.[{_UNSPACED})\].,;:!?]")

# XML forbids these characters, but exporters write them. A run of zeros is damage, and stays.
_FORBIDDEN_BYTES = re.compile(rb"[\x01-\x08\x0b\x0c\x0e-\x1f]|\x00(?!\x00)|\xef\xbf[\xbe\xbf]")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCES = re.compile(rb"(?:&#(?:x[0-9a-fA-F]{1,16}|[0-9]{1,16});)+")
# How a file in UTF-16 starts, by appendix F of the XML specification.
_UTF_16 = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16", b"<\0": "utf-16le", b"\0<": "utf-16be"}


def read_tmx(
    path: PathLike, source: str, target: str, encoding: str = "utf-8"
) -> Iterator[tuple[str, str]]:
    """Each unit's text in two languages; empty where the unit lacks one."""
    for unit in _TmxParser(path, encoding).units():
        yield _segment(unit, source, target), _segment(unit, target, source)


def tmx_languages(
    path: PathLike, source: str, target: str, encoding: str = "utf-8"
) -> tuple[str, str]:
    """Check the tags asked for, and fill an empty one from the file if it leaves no doubt."""
    parser = _TmxParser(path, encoding)
    units = {frozenset(unit) for unit in parser.units()}
    tags = set[str]().union(*units)
    if not (source or target):
        source = parser.source_language
    if not (source and target):
        others = {tag for tag in tags if not compatible(source or target, tag)}
        # Beside pt-BR, pt-PT is the other side only if there is no other language.
        foreign = set(map(primary_language, others)) - {primary_language(source or target)}
        if len(foreign or others) == 1:
            other = min(foreign or others)
            source, target = source or other, target or other
    for one, other in (source, target), (target, source):
        if not one or max((len(_tags_for(one, other, unit)) for unit in units), default=0) != 1:
            found = ", ".join(sorted(tags)[:20]) or "no language"
            remedy = "choose two with --source-language and --target-language"
            raise InputError(f"has text in {found}; {remedy}", path)
    return source, target


def _segment(unit: dict[str, str], language: str, other: str) -> str:
    return next((unit[tag] for tag in _tags_for(language, other, unit)), "")


def _tags_for(language: str, other: str, tags: Collection[str]) -> list[str]:
    if language in tags:
        return [language]
    return [tag for tag in tags if compatible(language, tag) and tag != other]


def _close_gap(gap: re.Match[str]) -> str:
    neighbours = gap.string[gap.start() - 1] + gap.string[gap.end()]
    return "" if not gap[0].strip(_GAP) and _NEEDS_NO_SPACE.match(neighbours) else " "


def _mend(xml: bytes) -> bytes:
    """Put a gap for each forbidden character, whether it is written out or as a reference."""
    return _REFERENCES.sub(_mend_references, _FORBIDDEN_BYTES.sub(_GAP.encode(), xml))


def _mend_references(run: re.Match[bytes]) -> bytes:
    numbers = run[0][2:-1].split(b";&#")
    codes = (int(number[1:], 16) if b"x" in number else int(number) for number in numbers)
    text = "".join(chr(code) if code <= sys.maxunicode else "\uffff" for code in codes)
    if not _FORBIDDEN.search(text):
        return run[0]
    # Java and .NET write an emoji as its two UTF-16 surrogates, which this joins.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return b"".join(b"&#%d;" % ord(character) for character in _FORBIDDEN.sub(_GAP, text))


class _TmxParser:
    """Expat's handlers. Entity declarations are refused, so nothing expands or is fetched."""

    def __init__(self, path: PathLike, encoding: str) -> None:
        self.source_language = ""
        self._path, self._encoding = path, encoding
        self._open: list[str] = []
        self._finished: list[dict[str, str]] = []
        self._unit: dict[str, str] = {}
        self._language, self._keeps_space = "", False
        self._text = io.StringIO()

    def units(self) -> Iterator[dict[str, str]]:
        with read_binary(self._path) as stream:
            try:
                yield from self._parse(iter(lambda: stream.read(_CHUNK_BYTES), b""))
            except expat.ExpatError as error:
                problem = f"not well-formed XML ({expat.ErrorString(error.code)})"
                raise self._error(f"{problem}; export it again, or give its --encoding") from None
            except (LookupError, ValueError):
                raise self._error("cannot be decoded; name its encoding with --encoding") from None

    def _parse(self, chunks: Iterator[bytes]) -> Iterator[dict[str, str]]:
        first = next(chunks, b"")
        chunks = itertools.chain([first], chunks)
        # Expat reads UTF-8 and one-byte encodings as declared. The others become UTF-8 first.
        encoding = _UTF_16.get(first[:2], self._encoding)
        self._expat = self._new_expat(None if encoding == "utf-8" else "utf-8")
        if encoding != "utf-8":
            texts = codecs.iterdecode(chunks, encoding, "surrogatepass")
            chunks = (text.encode(errors="xmlcharrefreplace") for text in texts)
        rest, unfinished = b"", 0
        for chunk in chunks:
            xml, bracket, rest = (rest + chunk).rpartition(b">")  # So that no reference is cut.
            self._expat.Parse(_mend(xml + bracket))
            # Expat holds a whole attribute or comment in memory before it calls any handler.
            unfinished = 0 if self._finished else unfinished + len(chunk)
            if unfinished > MAX_UNIT_BYTES:
                raise self._error(f"no unit ends within {MAX_UNIT_BYTES >> 20} MB; export it again")
            yield from self._finished
            self._finished.clear()
        self._expat.Parse(_mend(rest), True)
        yield from self._finished

    def _new_expat(self, encoding: str | None) -> expat.XMLParserType:
        parser = expat.ParserCreate(encoding)
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        return parser

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if not self._open and name != "tmx":
            raise self._error(f"is XML but not TMX: it starts with <{name[:40]}>")
        if len(self._open) > 100:
            raise self._error("elements are nested over 100 deep; export it again")
        if name in _NATIVE_CODE:  # Its gap is not the writer's white space.
            self._keeps_space = False
        if name == "header":
            self.source_language = normal_tag(attributes.get("srclang", ""))
        elif name == "tuv":
            self._language = normal_tag(attributes.get("xml:lang", attributes.get("lang", "")))
        elif name == "seg":
            self._keeps_space = attributes.get("xml:space") == "preserve"
        elif name in _PLACEHOLDERS:
            self._characters(_GAP)
        self._open.append(name)

    def _end(self, name: str) -> None:
        self._open.pop()
        if name == "seg":
            text = self._text.getvalue()
            text = text if self._keeps_space else _WHITE_SPACE.sub(_close_gap, text.strip())
            self._unit.setdefault(self._language, text)
            self._text = io.StringIO()
        elif name == "tu":
            self._finished.append(self._unit)
            self._unit = {}

    def _characters(self, text: str) -> None:
        if "seg" not in self._open:
            return
        if _NATIVE_CODE.isdisjoint(self._open):
            self._text.write(text)
        elif _BLOCK_TAG.match(text):  # Bold may start inside a word, but a list item cannot.
            self._text.write(_GAP)
        if self._text.tell() > MAX_LINE_CHARACTERS:
            raise self._error(f"segment is over {MAX_LINE_CHARACTERS:,} characters; split it")

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise self._error(f"uses the entity {name[:40]!r}, which TMX forbids; write its text")

    def _error(self, problem: str) -> InputError:
        return InputError(problem, self._path, self._expat.CurrentLineNumber)
