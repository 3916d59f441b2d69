"""From a request to a plain function of its fields and its user's memory, run on a thread."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from btgdecoder.errors import Changed, InputError
from btgdecoder.memory.translation_memory import TranslationMemory
from btgdecoder.server.fields import Fields, read_fields, read_form
from btgdecoder.server.languages import AUTO, MAX_CODE_LENGTH, systems_for
from btgdecoder.server.systems import Served
from btgdecoder.storage.files import PathLike

Result = TypeVar("Result")

_SHORT_BYTES, _SLOW_ROUTES = 4096, ("/page/why", "/page/memory")


class Lanes(NamedTuple):
    """A sentence waits behind no document. More threads would only fight over the interpreter."""

    short: ThreadPoolExecutor
    long: ThreadPoolExecutor

    @classmethod
    def of(cls, threads: int) -> Lanes:
        return cls(ThreadPoolExecutor(threads + 1), ThreadPoolExecutor(threads + 1))


@dataclass(frozen=True)
class Call:
    request: Request
    fields: Fields
    memory: TranslationMemory
    systems: list[Served]
    threads: int

    @property
    def tm(self) -> TranslationMemory | None:
        """The memory to translate with. An empty one would only cost time."""
        return self.memory if self.memory.file.state().last else None

    def candidates(self, default: str | None = None) -> list[Served]:
        """The systems for its `source` and `target`."""
        source, target = (
            self.fields.text(x, default, MAX_CODE_LENGTH) for x in ("source", "target")
        )
        return systems_for(self.systems, "" if source == AUTO else source, target)

    def chosen(self, name: str) -> Served:
        """The system whose place among the configs is in this field."""
        return self.systems[self.fields.number(name, len(self.systems) - 1)]


async def answer(request: Request, fields: Fields, work: Callable[[Call], Result]) -> Result:
    def attempt() -> Result:
        return work(Call(request, fields, memory, state.systems.current, state.threads))

    def run() -> Result:
        with suppress(Changed):  # A model was overwritten in place, and not yet loaded again.
            return attempt()
        state.systems.refresh()
        try:
            return attempt()
        except Changed:
            raise HTTPException(503, "a model is being replaced; try again shortly") from None

    state, fields = request.app.state, Fields(read_form(request.scope["query_string"]) | fields)
    memory = state.users.memory_of(fields.text("api_key", "") or _header_key(request))
    size = len(await request.body()) + len(request.scope["query_string"])
    is_long = size > _SHORT_BYTES or request.scope["path"] in _SLOW_ROUTES
    return await asyncio.wrap_future(state.lanes[is_long].submit(run))


def post(path: str, work: Callable[[Call], Any]) -> Route:
    """A route that takes JSON or a form, and gives JSON."""

    async def endpoint(request: Request) -> Response:
        fields = await read_fields(request)
        return await answer(request, fields, lambda call: JSONResponse(work(call)))

    return Route(path, endpoint, methods=["POST"])


def get(path: str, work: Callable[[Request], Any]) -> Route:
    """A route that needs no key, and waits for no thread."""

    async def endpoint(request: Request) -> Response:
        result = work(request)
        return result if isinstance(result, Response) else JSONResponse(result)

    return Route(path, endpoint)


@contextmanager
def blaming(path: PathLike, name: str) -> Iterator[None]:
    """An error in the file at `path` is the request's, which knows that file as `name`."""
    try:
        yield
    except InputError as error:
        if str(error.path) != str(path):
            raise
        raise InputError(str(InputError(error.problem, name, error.line))) from None


def _header_key(request: Request) -> str:
    """A bearer token, or else a password, which XML-RPC clients take in their address."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(value).decode().partition(":")
            return password or user
    return value.strip()
