"""YAML into dataclasses, with errors that name the line.

A value is read as the type that its field declares, not as the type that YAML would guess, so
`1e-3` is a number and `no` can be a file name. Only what the schema asks for is ever visited, so
aliases cannot expand without bound.
"""

from __future__ import annotations

import dataclasses
import difflib
import io
import math
import os
import typing
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple

import yaml

from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.lines import read_lines

MAX_CHARACTERS = 50_000
_OVERRIDE = "--set "
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Between(NamedTuple):
    """Inclusive bounds, for use in `Annotated`."""

    least: float
    most: float


class Place(NamedTuple):
    """Where a value was written: a file and line, or a `--set` argument."""

    name: str
    line: int | None

    def error(self, problem: str) -> InputError:
        return InputError(problem, self.name, self.line)


def parse_file(path: PathLike) -> yaml.Node:
    return parse_lines(read_lines(path), path)


def parse_lines(lines: Iterable[str], path: PathLike) -> yaml.Node:
    text = ""
    for line in lines:
        text += line + "\n"
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"is over {MAX_CHARACTERS:,} characters; is it really a config?", path)
    return _parse(text, str(path))


def apply_override(root: yaml.Node, override: str) -> None:
    """Put the value of `key.path=value` into a parsed file. A list's items are keys 0, 1, ..."""
    name = _OVERRIDE + override
    dotted, equals, text = override.partition("=")
    if not equals or len(text) > MAX_CHARACTERS:
        raise InputError("expected KEY=VALUE, as in search.beam=100", name)
    node, keys = root, dotted.strip().split(".")
    for depth, key in enumerate(keys, 1):
        last = depth == len(keys)
        child = _parse(text if last else "{}", name)
        if isinstance(node, yaml.SequenceNode) and key in map(str, range(len(node.value))):
            child = node.value[int(key)] = child if last else node.value[int(key)]
        elif isinstance(node, yaml.MappingNode) and key.isdecimal() and not node.value:
            section = ".".join(keys[: depth - 1])
            raise InputError(f"the config has no list {section}; set all of it, as [1, 2]", name)
        elif isinstance(node, yaml.MappingNode):
            present = [value for label, value in node.value if label.value == key]
            if last or not present or _is_null(present[0]):
                node.value = [pair for pair in node.value if pair[0].value != key]
                node.value.append((yaml.ScalarNode("", key, child.start_mark), child))
            else:
                child = present[0]
        else:
            section = ".".join(keys[: depth - 1]) or "the config"
            problem = f"{section} has no {key!r}"
            if isinstance(node, yaml.SequenceNode):
                problem += f"; it is a list, so name an item, as in {section}.0, or set all of it"
            raise InputError(problem, name)
        node = child


def _parse(text: str, name: str) -> yaml.Node:
    stream = io.StringIO(text if text.strip() else "null")
    stream.name = name
    try:
        return yaml.compose(stream, yaml.SafeLoader) or _parse("", name)
    except yaml.MarkedYAMLError as error:
        problem = f"not valid YAML ({error.problem}); check indentation, tabs, colons and quotes"
        raise _place(error.problem_mark).error(problem) from None
    except (yaml.YAMLError, RecursionError):
        raise InputError("holds control characters or too deep a nesting", name) from None


def _place(mark: Any) -> Place:
    return Place(mark.name, None if mark.name.startswith(_OVERRIDE) else mark.line + 1)


def _is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.tag.endswith(":null")


class Reader:
    """Converts nodes, and remembers the place of every key that it meets."""

    def __init__(self) -> None:
        self.places: dict[str, Place] = {}

    def read(self, node: yaml.Node, kind: Any, key: str = "") -> Any:
        place = self.places[key] = _place(node.start_mark)
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if origin in (UnionType, typing.Union):
            return self.read(node, _alternative(node, arguments), key)
        if origin is tuple:
            if not isinstance(node, yaml.SequenceNode):
                return (self.read(node, arguments[0], key),)
            items = enumerate(node.value)
            return tuple(self.read(item, arguments[0], f"{key}.{index}") for index, item in items)
        if origin is dict:
            named = self._items(node, key)
            return {name: self.read(value, arguments[1], own) for name, own, _, value in named}
        if dataclasses.is_dataclass(kind):
            return self._read_section(node, kind, key)
        if kind is NoneType:
            return None
        try:
            if not isinstance(node, yaml.ScalarNode) or _is_null(node):
                raise ValueError
            return _convert(node.value, kind, place)
        except (ValueError, KeyError):
            found = f", not {node.value[:40]!r}" if isinstance(node.value, str) else ""
            raise place.error(f"{key} must be {_describe(kind)}{found}") from None

    def take(self, section: yaml.Node, key: str, kind: Any) -> Any:
        """Read one key, if it is there, and remove it from its section."""
        for label, value in section.value if isinstance(section, yaml.MappingNode) else ():
            if label.value == key:
                section.value.remove((label, value))
                return None if _is_null(value) else self.read(value, kind, key)
        return None

    def _items(self, node: yaml.Node, section: str) -> Iterator[tuple[str, str, Place, yaml.Node]]:
        """The name, whole key, place and value of each of a section's lines."""
        if not isinstance(node, yaml.MappingNode) and not _is_null(node):
            problem = f"{section or 'a config'} must be lines of the form `key: value`"
            raise self.places[section].error(problem)
        seen = set()
        for label, value in node.value if isinstance(node, yaml.MappingNode) else ():
            name = label.value if isinstance(label, yaml.ScalarNode) else "?"
            key, place = f"{section}.{name}".lstrip("."), _place(label.start_mark)
            if name in seen:
                raise place.error(f"{key[:60]} is given twice; keep one")
            seen.add(name)
            yield name, key, place, value

    def _read_section(self, node: yaml.Node, kind: Any, section: str) -> Any:
        hints = typing.get_type_hints(kind, include_extras=True)
        fields = {field.name: field for field in dataclasses.fields(kind) if field.compare}
        values = {}
        for name, key, place, value in self._items(node, section):
            if name not in fields:
                nearest = difflib.get_close_matches(name, fields, 1, 0.0)[0]
                raise place.error(f"unknown key {key[:60]!r}; did you mean {nearest!r}?")
            values[name] = self.read(value, hints[name], key)
        for name, field in fields.items():
            required = field.default is field.default_factory is dataclasses.MISSING
            if required and name not in values:
                raise self.places[section].error(f"{name} is missing; add it")
        return kind(**values)


def _alternative(node: yaml.Node, kinds: tuple[Any, ...]) -> Any:
    if _is_null(node) and NoneType in kinds:
        return NoneType
    if isinstance(node, yaml.SequenceNode):
        return next((kind for kind in kinds if typing.get_origin(kind) is tuple), kinds[0])
    return kinds[0]


def _convert(text: str, kind: Any, place: Place) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if b"\0" in os.fsencode(text):  # That and a lone surrogate can be written as YAML's escapes.
        raise ValueError
    if origin is Annotated:
        value, bounds = _convert(text, arguments[0], place), arguments[1]
        valid = bounds.least <= value <= bounds.most
    elif origin is Literal:
        value, valid = text, text in arguments
    elif kind is Path:
        folder = "" if place.line is None else os.path.dirname(os.path.realpath(place.name))
        value, valid = Path(os.path.abspath(os.path.join(folder, os.path.expanduser(text)))), True
    else:
        value = _TRUTH[text.lower()] if kind is bool else kind(text)
        valid = kind is not float or math.isfinite(value)
    if not valid:
        raise ValueError
    return value


def _describe(kind: Any) -> str:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is Annotated:
        return f"{_describe(arguments[0])} from {arguments[1].least:,} to {arguments[1].most:,}"
    if origin is Literal:
        return "one of " + ", ".join(arguments)
    names = {bool: "true or false", int: "a whole number", float: "a number", Path: "a file name"}
    return names.get(kind, "text")
