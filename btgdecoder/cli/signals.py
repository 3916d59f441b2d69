"""What a command does when it is told to stop."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn


class Terminated(KeyboardInterrupt):
    """SIGTERM, as batch systems send it. It unwinds like Ctrl-C, so that spill files go."""


def terminate(number: int, frame: object) -> NoReturn:
    raise Terminated


@contextmanager
def handling(handler: Any, *numbers: int) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        numbers = ()  # Only the main thread may set a handler.
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)
