"""The page, and the calls that only it makes."""

from __future__ import annotations

import re
import threading
from collections import deque
from contextlib import ExitStack
from importlib import resources
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from btgdecoder.documents.formats import CONTEXT_END, SUFFIXES
from btgdecoder.documents.languages import is_right_to_left
from btgdecoder.documents.memory_file import NoSuchEntry
from btgdecoder.explaining.explanation import Explainer, explain_line
from btgdecoder.explaining.page import Page
from btgdecoder.resources import give_back_freed_memory
from btgdecoder.server import limits
from btgdecoder.server.calls import Call, get, post
from btgdecoder.server.languages import name_of
from btgdecoder.server.phrases import choices, describe_sentence, split_line
from btgdecoder.text.source import MAX_SENTENCE_WORDS
from btgdecoder.text.writing import UNDETERMINED

Json = dict[str, Any]

_MOST_ENTRIES, _EXPLAINED = 100, 5
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
# "Why?" frames the page of `btg explain`, which inherits this policy and has its script inline.
_FIGURE_SCRIPT = re.findall("'sha256-.*?'", Page().render())[0]
_POLICY = (
    f"default-src 'none'; script-src 'self' {_FIGURE_SCRIPT}; style-src 'self' 'unsafe-inline'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
_explaining = threading.Lock()  # Forced decoding takes much memory.


def setup(request: Request) -> Json:
    def side(code: str) -> Json:
        direction = "auto" if code == UNDETERMINED else "rtl" if is_right_to_left(code) else "ltr"
        return {"code": code, "name": name_of(code), "dir": direction}

    state = request.app.state
    return {
        "systems": [
            {
                "name": each.name,
                "source": side(each.languages[0]),
                "target": side(each.languages[1]),
            }
            for each in state.systems.current
        ],
        "examples": state.examples,
        "needsKey": state.users.need_keys,
        "isSaved": state.users.are_saved,
        "suffixes": list(SUFFIXES),
        "mostBytes": limits.MAX_UPLOAD_BYTES,
    }


def translate(call: Call) -> list[list[Json]]:
    """The sentences of each line."""
    text = call.fields.text("q", "", limits.MAX_PAGE_CHARACTERS)
    served, tm = call.chosen("system"), call.tm
    return [
        [describe_sentence(served, x, tm) for x in split_line(served, line, tm)] if line else []
        for line in map(str.strip, text.split("\n"))
    ]


def other_translations(call: Call) -> list[str]:
    line, served = call.fields.text("q", most=limits.MAX_PAGE_CHARACTERS), call.chosen("system")
    part, start, end = (call.fields.number(x, MAX_SENTENCE_WORDS) for x in ("part", "start", "end"))
    steadily = served.decoder.system.models.steadily
    return steadily(choices, served, line, part, (start, end), call.tm)


def why(call: Call) -> Json:
    line, tm = call.fields.text("q", most=limits.MAX_EXPLAINED_CHARACTERS), call.tm
    edited = call.fields.text("edited", "", 4 * limits.MAX_EXPLAINED_CHARACTERS) or None
    systems = [call.chosen("system"), *([call.chosen("rival")] if "rival" in call.fields else [])]
    page = Page()
    with _explaining, ExitStack() as steady:
        for model in (file for each in systems for file in each.decoder.system.models.files):
            steady.enter_context(model)
        explainers = [Explainer(each.name, each.decoder, tm) for each in systems]
        page.add(explain_line(explainers, 1, line, edited, _EXPLAINED))
        del explainers
        give_back_freed_memory()  # Their workspaces, which each thread would keep for itself.
    return {"html": page.render()}


def search_memory(call: Call) -> Json:
    """The newest entries that hold the text."""
    count, newest = 0, deque[Json](maxlen=_MOST_ENTRIES)
    for entry in call.memory.find(call.fields.text("q", "")):
        count += 1
        newest.appendleft(entry._asdict() | {"source": entry.source.replace(CONTEXT_END, ": ")})
    return {"count": count, "entries": list(newest)}


def forget(call: Call) -> Json:
    try:
        call.memory.forget(call.fields.number("number", 2**63 - 1))
    except NoSuchEntry:
        raise HTTPException(404, "your memory has no such entry; search it again") from None
    return {"success": True}


def _file_route(name: str, data: bytes) -> Route:
    kind, headers = _TYPES[name.rpartition(".")[2]], {"content-security-policy": _POLICY}
    path = "/" if name == "index.html" else f"/page/{name}"
    return get(path, lambda request: Response(data, headers=headers, media_type=kind))


_FILES = (resources.files(__package__) / "page").iterdir()
ROUTES = [
    *(_file_route(x.name, x.read_bytes()) for x in _FILES if x.name.rpartition(".")[2] in _TYPES),
    get("/page/setup", setup),
    post("/page/translate", translate),
    post("/page/choices", other_translations),
    post("/page/why", why),
    post("/page/memory", search_memory),
    post("/page/forget", forget),
]
