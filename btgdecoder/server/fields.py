"""A request's named values, whether they came as JSON, a form, XML-RPC or the address's query."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException
from starlette.requests import Request

from btgdecoder.errors import InputError
from btgdecoder.server.limits import MAX_FIELDS, MAX_NESTING, MAX_TEXTS, MAX_TOTAL_CHARACTERS
from btgdecoder.translating.lines import check_line


class Upload(NamedTuple):
    name: str
    data: bytes


class Fields(dict[str, Any]):
    """No error quotes a value."""

    def text(self, name: str, default: str | None = None, most: int = MAX_TOTAL_CHARACTERS) -> str:
        value = default if self.get(name) in (None, "") else self[name]
        if not isinstance(value, str):
            problem = "is missing" if value is None else "is not text"
            raise InputError(f"{name} {problem}; send it as a string")
        if len(value) > most:
            raise InputError(f"{name} is over {most:,} characters; send less at a time")
        check_line(value)
        return value

    def texts(self, name: str) -> list[str]:
        """One text, or a list of them."""
        texts = self.get(name)
        if not isinstance(texts, list):
            return [self.text(name)]
        if not (0 < len(texts) <= MAX_TEXTS and all(isinstance(text, str) for text in texts)):
            raise InputError(f"{name} is no list of 1 to {MAX_TEXTS:,} strings; send such a list")
        if sum(map(len, texts)) > MAX_TOTAL_CHARACTERS:
            problem = f"{name} is over {MAX_TOTAL_CHARACTERS:,} characters in all"
            raise InputError(f"{problem}; send less at a time")
        for text in texts:
            check_line(text)
        return texts

    def number(self, name: str, most: int) -> int:
        """0 if it is left out."""
        digits = str(self.get(name) or 0)
        if not (digits.isdecimal() and len(digits) < 20 and int(digits) <= most):
            raise InputError(f"{name} is out of range; send a whole number from 0 to {most:,}")
        return int(digits)

    def flag(self, name: str) -> bool:
        return str(self.get(name)).lower() in ("true", "1")


async def read_fields(request: Request) -> Fields:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    body = await request.body()
    if kind == "multipart/form-data":
        return await _read_parts(request)
    return _read_json(body) if kind.endswith("json") else read_form(body)


async def _read_parts(request: Request) -> Fields:
    try:
        async with request.form(max_files=1, max_fields=MAX_FIELDS) as form:
            parts = [
                (name, x if isinstance(x, str) else Upload(x.filename or "", await x.read()))
                for name, x in form.multi_items()
            ]
    except (HTTPException, ValueError):
        remedy = f"send at most one file and {MAX_FIELDS} fields, and long text as JSON"
        raise InputError(f"the multipart form is malformed or too large; {remedy}") from None
    return _gathered(parts)


def read_form(data: bytes) -> Fields:
    """Starlette's own reader would take `curl -d q=中文` for Latin-1, and hide bad UTF-8."""
    try:
        return _gathered(parse_qsl(data.decode(), True, errors="strict", max_num_fields=MAX_FIELDS))
    except UnicodeError:
        raise InputError("the form is not UTF-8; encode it so") from None
    except ValueError:
        raise InputError(f"the form has over {MAX_FIELDS} fields; send a batch as JSON") from None


def _gathered(pairs: Iterable[tuple[str, Any]]) -> Fields:
    """A name that is repeated has a list."""
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return Fields({name: values if values[1:] else values[0] for name, values in lists.items()})


def _read_json(body: bytes) -> Fields:
    too_deep = InputError(f"the JSON nests over {MAX_NESTING} deep; send one flat object")
    try:
        found = json.loads(body)
    except RecursionError:
        raise too_deep from None
    except ValueError:
        found = None
    if not isinstance(found, dict):
        raise InputError('the body is no JSON object in UTF-8; send one, as in {"q": "text"}')
    level: list[Any] = [found]
    for _ in range(MAX_NESTING):
        values = (x for each in level for x in (each.values() if isinstance(each, dict) else each))
        level = [value for value in values if isinstance(value, dict | list)]
    if level:
        raise too_deep
    return Fields(found)
