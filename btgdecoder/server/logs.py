"""The server's log, which holds no user's text and no key."""

from __future__ import annotations

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from btgdecoder.progress import log

server_log = log.getChild("server")


def describe(error: BaseException) -> str:
    """Its kind and place. Its message could quote a request."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


@contextmanager
def serving_logs() -> Iterator[None]:
    """No progress bars for requests, and nothing from the parser of forms, which quotes them."""
    level = log.level
    server_log.setLevel(log.getEffectiveLevel())
    log.setLevel(logging.WARNING)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        log.setLevel(level)
        server_log.setLevel(logging.NOTSET)
