"""LibreTranslate's API, but for its files."""

from __future__ import annotations

from functools import partial
from typing import Any

from starlette.requests import Request

from btgdecoder.documents.formats import SUFFIXES
from btgdecoder.documents.formats.document import Document
from btgdecoder.documents.formats.html import find_segments
from btgdecoder.errors import InputError
from btgdecoder.memory.translation_memory import TranslationMemory
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.server.calls import Call, blaming, get, post
from btgdecoder.server.languages import AUTO, detect, guess_system, name_of
from btgdecoder.server.limits import MAX_ALTERNATIVES, MAX_LISTED_CHARACTERS
from btgdecoder.server.systems import Served
from btgdecoder.translating.documents import translate_segments
from btgdecoder.translating.lines import MAX_CHARACTERS

Json = dict[str, Any]

# Weblate will not save a service that refuses this, whatever languages the service lists.
_WEBLATE_PROBE = {"q": ["test"], "source": "en", "target": "de"}


def translate(call: Call) -> Json:
    fields = call.fields
    texts, n = fields.texts("q"), 1 + fields.number("alternatives", MAX_ALTERNATIVES)
    if n * sum(map(len, texts)) > MAX_LISTED_CHARACTERS:
        raise InputError("q is too long for so many alternatives; ask for fewer")
    if (form := fields.text("format", "text")) not in ("text", "html"):
        raise InputError("format is unknown; send text or html")
    try:
        systems = call.candidates()
    except InputError:
        if _WEBLATE_PROBE.items() <= fields.items():
            return {"translatedText": texts}
        raise
    served, detected, is_done = systems[0], None, False
    if fields["source"] == AUTO:
        found = detect(texts if form == "text" else _prose(texts), systems)
        served, detected = guess_system(systems, found)
        if detected != found and found.language == served.languages[1]:
            detected, is_done = found, True  # It is in the target language already.
    work = partial(_text, n=n) if form == "text" else _html
    each = map_in_order(partial(work, served, call.tm), texts, min(call.threads, len(texts)))
    lists = [[text] for text in texts] if is_done else list(each)
    columns: dict[str, list[Any]] = {"translatedText": [listed[0] for listed in lists]}
    if n > 1:
        columns["alternatives"] = [listed[1:] for listed in lists]
    if detected:
        columns["detectedLanguage"] = [detected._asdict()] * len(texts)
    return columns if isinstance(fields["q"], list) else {k: v[0] for k, v in columns.items()}


def _text(served: Served, tm: TranslationMemory | None, text: str, n: int) -> list[str]:
    # A system for tokenised text would take a line break for a space.
    lines = [text] if served.is_raw else text.split("\n")
    lists = [served.decoder.result(line, n, tm).texts for line in lines]
    ranks = range(max(map(len, lists)))
    return ["\n".join(each[min(rank, len(each) - 1)] for each in lists) for rank in ranks]


def _html(served: Served, tm: TranslationMemory | None, text: str) -> list[str]:
    served.decoder.require_raw()
    with blaming("q", "q"):
        document = _parsed(text, served.languages[1])
        data, _ = translate_segments(document, partial(served.decoder.draft, tm=tm))
    return [text if data is None else data.decode()]


def _parsed(text: str, language: str) -> Document:
    document = Document("q", text, "utf-8")
    find_segments(document, language)
    return document


def _prose(pages: list[str]) -> list[str]:
    with blaming("q", "q"):
        return [text for x in pages for each in _parsed(x, "en").segments for text in each.texts]


def detect_language(call: Call) -> list[Json]:
    return [detect(call.fields.texts("q"), call.systems)._asdict()]


def suggest(call: Call) -> Json:
    source, correction = call.fields.text("q"), call.fields.text("s")
    served, *_ = systems = call.candidates()
    if call.fields["source"] == AUTO:
        served, _ = guess_system(systems, detect([source], systems))
    served.decoder.learn(source, correction, call.memory)
    return {"success": True}


def languages(request: Request) -> list[Json]:
    """A language that is only written is listed too: clients look for both of a pair."""
    pairs = [each.languages for each in request.app.state.systems.current]
    return [
        {"code": code, "name": name_of(code), "targets": sorted({y for x, y in pairs if x == code})}
        for code in dict.fromkeys(code for pair in pairs for code in pair)
    ]


def settings(request: Request) -> Json:
    """What apps ask before they show their controls."""
    state = request.app.state
    sides = zip(("source", "target"), state.systems.current[0].languages)
    return {
        "apiKeys": state.users.need_keys,
        "keyRequired": state.users.need_keys,
        "charLimit": MAX_CHARACTERS,
        "frontendTimeout": 150,  # Milliseconds to wait after a keystroke.
        "suggestions": True,
        "filesTranslation": True,
        "supportedFilesFormat": list(SUFFIXES),
        "language": {side: {"code": code, "name": name_of(code)} for side, code in sides},
    }


ROUTES = [
    post("/translate", translate),
    post("/detect", detect_language),
    post("/suggest", suggest),
    get("/languages", languages),
    get("/frontend/settings", settings),
    get("/health", lambda request: {"status": "ok"}),
]
