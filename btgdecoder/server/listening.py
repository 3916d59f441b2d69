"""The socket, and uvicorn on it."""

from __future__ import annotations

import errno
import ipaddress
import os
import signal
import socket

import uvicorn
from starlette.types import ASGIApp

from btgdecoder.errors import InputError

_IDLE_SECONDS = 75  # Longer than proxies keep a connection, so that none is closed as they use it.


def listen(host: str, port: int, has_keys: bool) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(f"--host {host!r} is no known address; give this machine's") from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    if not (has_keys or ipaddress.ip_address(address[0]).is_loopback):
        raise InputError(f"other machines could reach {host}; give --api-key-file too")
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        flag = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        problem = f"cannot listen on {host}, port {port} ({os.strerror(error.errno or 0)})"
        raise InputError(f"{problem}; choose another {flag}") from None
    # Or each answer's body would wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: object) -> None:
        """Finish what is under way, unless Ctrl-C comes next. No thread could be interrupted."""
        self.should_exit = True
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def make_server(app: ASGIApp) -> uvicorn.Server:
    settings = uvicorn.Config(
        app,
        timeout_keep_alive=_IDLE_SECONDS,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
    )
    return _Server(settings)
