"""Translation memories in TMX, read a unit at a time."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from xml.parsers import expat

from btgdecoder.errors import InputError
from btgdecoder.files import PathLike, read_binary
from btgdecoder.text.lines import MAX_LINE_CHARACTERS

# These hold the markup of the original document, not text. <hi> holds text.
_NATIVE_CODE = {"bpt", "ept", "it", "ph", "ut"}
_LINE_BREAK = re.compile(r"[ \t]*[\r\n][ \t\r\n]*")
_CHUNK_BYTES = 1 << 20


def primary_language(tag: str) -> str:
    """`zh` for `zh-CN`."""
    return _normal_tag(tag).partition("-")[0]


def _normal_tag(tag: str) -> str:
    return tag.strip().lower().replace("_", "-")


def read_tmx(
    path: PathLike, source: str, target: str, encoding: str = "utf-8"
) -> Iterator[tuple[str, str]]:
    """Each unit's text in two languages; empty where the unit lacks one."""
    for unit in _Parser(path, encoding).units():
        yield _segment(unit, source, target), _segment(unit, target, source)


def tmx_languages(
    path: PathLike, source: str | None, target: str | None, encoding: str = "utf-8"
) -> tuple[str, str]:
    """Check the languages asked for, and take the others from the file if it leaves no doubt."""
    parser = _Parser(path, encoding)
    tags = sorted({tag for unit in parser.units() for tag in unit})
    languages = set(map(primary_language, tags))
    named = [_normal_tag(tag) for tag in (source, target) if tag]
    if not named and primary_language(parser.source_language) in languages:
        source = primary_language(parser.source_language)
        named = [source]
    others = languages - set(map(primary_language, named))
    if len(named) == len(others) == 1:
        source, target = source or min(others), target or min(others)
    if not (source and target and all(any(_covers(one, tag) for tag in tags) for one in named)):
        found = ", ".join(tags[:20]) or "no language"
        problem = f"has text in {found}; choose two with --source-language and --target-language"
        raise InputError(problem, path)
    return _normal_tag(source), _normal_tag(target)


def _covers(language: str, tag: str) -> bool:
    return f"{tag}-".startswith(f"{language}-")


def _segment(unit: dict[str, str], language: str, other: str) -> str:
    near = (text for tag, text in unit.items() if _covers(language, tag) and tag != other)
    return unit[language] if language in unit else next(near, "")


class _Parser:
    """Expat's handlers. Entity declarations are refused, so nothing expands or is fetched."""

    def __init__(self, path: PathLike, encoding: str) -> None:
        self.source_language = ""
        self._path, self._encoding = path, encoding
        self._open: list[str] = []
        self._finished: list[dict[str, str]] = []
        self._unit: dict[str, str] = {}
        self._language = self._text = ""
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._characters
        self._expat.EntityDeclHandler = self._expat.SkippedEntityHandler = self._refuse_entity

    def units(self) -> Iterator[dict[str, str]]:
        try:
            for chunk in self._chunks():
                self._expat.Parse(chunk)
                yield from self._finished
                self._finished.clear()
            self._expat.Parse(b"", True)
            yield from self._finished
        except expat.ExpatError as error:
            problem = f"not well-formed XML ({expat.ErrorString(error.code)})"
            raise self._error(f"{problem}; export it again, or give its --encoding") from None
        except (LookupError, ValueError):
            raise self._error("cannot be decoded; name its encoding with --encoding") from None

    def _chunks(self) -> Iterator[bytes | str]:
        with read_binary(self._path) as stream:
            chunks = iter(lambda: stream.read(_CHUNK_BYTES), b"")
            # XML declares its encoding, but Expat knows only UTF-8, UTF-16 and one-byte ones.
            declared = self._encoding == "utf-8"
            yield from chunks if declared else codecs.iterdecode(chunks, self._encoding)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if not self._open and name != "tmx":
            raise self._error(f"is XML but not TMX: it starts with <{name[:40]}>")
        if len(self._open) > 100:
            raise self._error("elements are nested over 100 deep; export it again")
        self._open.append(name)
        if name == "header":
            self.source_language = attributes.get("srclang", "")
        elif name == "tuv":
            self._language = _normal_tag(attributes.get("xml:lang", attributes.get("lang", "")))

    def _end(self, name: str) -> None:
        self._open.pop()
        if name == "seg":
            self._unit.setdefault(self._language, _LINE_BREAK.sub(" ", self._text).strip())
            self._text = ""
        elif name == "tu":
            self._finished.append(self._unit)
            self._unit = {}

    def _characters(self, text: str) -> None:
        if "seg" in self._open and _NATIVE_CODE.isdisjoint(self._open):
            self._text += text
            if len(self._text) > MAX_LINE_CHARACTERS:
                raise self._error(f"segment is over {MAX_LINE_CHARACTERS:,} characters; split it")

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise self._error(f"uses the entity {name[:40]!r}, which TMX forbids; write its text")

    def _error(self, problem: str) -> InputError:
        return InputError(problem, self._path, self._expat.CurrentLineNumber)
