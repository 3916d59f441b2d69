"""The routes together, behind their guard."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NoReturn

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request

from btgdecoder.server import editor, files, libretranslate, xmlrpc
from btgdecoder.server.calls import Lanes
from btgdecoder.server.guard import Guard
from btgdecoder.server.systems import Systems
from btgdecoder.server.users import Users


def make_app(
    systems: Systems,
    users: Users,
    threads: int,
    hosts: Collection[str] = (),
    examples: Sequence[str] = (),
) -> Starlette:
    """`threads` work on one batch or document. The page offers `examples` to click."""
    app = Starlette(
        routes=[*libretranslate.ROUTES, *files.ROUTES, *xmlrpc.ROUTES, *editor.ROUTES],
        middleware=[Middleware(Guard, hosts=hosts)],
        exception_handlers={HTTPException: _leave_to_guard},
    )
    app.router.redirect_slashes = False
    app.state.systems, app.state.users, app.state.threads = systems, users, threads
    app.state.downloads, app.state.examples = files.Downloads(), examples
    app.state.lanes = Lanes.of(threads)
    return app


async def _leave_to_guard(request: Request, error: Exception) -> NoReturn:
    raise error
