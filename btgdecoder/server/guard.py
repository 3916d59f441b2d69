"""What every request passes before its route, and every failure after it."""

from __future__ import annotations

import asyncio
import ipaddress
import re
import time
from collections.abc import Collection
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from btgdecoder.errors import BtgError, InputError
from btgdecoder.server import limits
from btgdecoder.server.logs import describe, server_log

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")
_LINGER_SECONDS = 2
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; sandbox",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}
_REMEDIES = {404: "no such route; see docs/server.md", 405: "wrong method; see the Allow header"}


class Guard:
    """`hosts` are the names by which the server may be called, beside `localhost` and numbers."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app, self._hosts, self._under_way = app, {"localhost", *map(str.lower, hosts)}, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status, start, body = 0, time.perf_counter(), _Body(scope, receive)

        async def send_guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            self._check_sender(Headers(scope=scope))
            if scope["method"] == "POST":
                await self._admit(scope, body, send_guarded)
            else:
                await self._app(scope, receive, send_guarded)
        except Exception as error:
            await _refuse(_as_refusal(error), body, send_guarded)
        # Of the address, only a route's own name: the rest is the user's.
        route = scope["path"] if "endpoint" in scope else "-"
        route = route.rpartition("/")[0] if scope.get("path_params") else route
        elapsed = 1000 * (time.perf_counter() - start)
        server_log.info(f"{time.strftime('%F %T')} {route} {status} {elapsed:.0f} ms")

    def _check_sender(self, headers: Headers) -> None:
        """Another site's page sends its own Origin or, if it has pointed its name here, Host."""
        host = headers.get("host", "").lower()
        name = (found := _HOST.fullmatch(host)) and (found[1] or found[2])
        if not (name and (name in self._hosts or _is_address(name))):
            remedy = "call it by its IP address, or start it with --allow-host"
            raise HTTPException(403, f"this server does not go by that name; {remedy}")
        if headers.get("origin", f"http://{host}").lower() not in (
            f"http://{host}",
            f"https://{host}",
        ):
            raise HTTPException(403, "other sites' pages may not call this server; use its own")

    async def _admit(self, scope: Scope, body: _Body, send: Send) -> None:
        if self._under_way >= limits.MAX_UNDER_WAY:
            raise HTTPException(503, "the server is busy; try again shortly")
        self._under_way += 1
        try:
            await self._app(scope, await body.read(), send)
        finally:
            self._under_way -= 1


class _Body:
    def __init__(self, scope: Scope, receive: Receive) -> None:
        is_file = scope["path"] == "/translate_file"
        self._most = limits.MAX_UPLOAD_BYTES if is_file else limits.MAX_BODY_BYTES
        self._declared = int(Headers(scope=scope).get("content-length", 0))
        self._receive, self._has_more = receive, True

    async def read(self) -> Receive:
        """All of it, within the limits, to be received again."""

        async def again() -> Message:
            return {"type": "http.request", "body": data}

        try:
            data = await asyncio.wait_for(self._gather(), limits.MAX_BODY_SECONDS)
        except asyncio.TimeoutError:
            problem = f"the request took over {limits.MAX_BODY_SECONDS} seconds to arrive"
            raise HTTPException(408, f"{problem}; send it again") from None
        return again

    async def discard(self) -> None:
        while self._has_more:
            self._has_more = (await self._receive()).get("more_body", False)

    async def _gather(self) -> bytes:
        data = bytearray()
        while max(len(data), self._declared) <= self._most:
            if not self._has_more:
                return bytes(data)
            message = await self._receive()
            self._has_more = message.get("more_body", False)
            if message["type"] == "http.disconnect":
                raise HTTPException(400, "the request was cut short; send it again")
            data += message["body"]
        raise HTTPException(413, f"the request is over {self._most >> 20} MB; split it")


def _is_address(name: str) -> bool:
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def _as_refusal(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, InputError) and error.path is None:  # Else it is a file of the server's.
        return HTTPException(400, error.problem)
    server_log.error(f"btg: {error if isinstance(error, BtgError) else describe(error)}")
    return HTTPException(500, "the server failed; its log says where")


async def _refuse(refusal: HTTPException, body: _Body, send: Send) -> None:
    status, headers = refusal.status_code, dict(refusal.headers or {})
    if status == 503:
        headers["retry-after"] = "1"
    is_bare = ";" not in refusal.detail  # Starlette's own.
    problem = _REMEDIES.get(status, refusal.detail) if is_bare else refusal.detail
    response = JSONResponse({"error": problem}, status, headers)
    await send({"type": "http.response.start", "status": status, "headers": response.raw_headers})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    # Closing on a client that is still sending would reset it, and it would never read why.
    with suppress(asyncio.TimeoutError):
        await asyncio.wait_for(body.discard(), _LINGER_SECONDS)
    await send({"type": "http.response.body"})
