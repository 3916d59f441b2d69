"""LibreTranslate's files: one is uploaded, and its translation is fetched from a secret address."""

from __future__ import annotations

import re
import secrets
import tempfile
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from btgdecoder.documents.formats import SUFFIXES, suffix_of
from btgdecoder.errors import InputError
from btgdecoder.server import limits
from btgdecoder.server.calls import Call, blaming, get, post
from btgdecoder.server.fields import Upload
from btgdecoder.server.languages import AUTO, detect, guess_system
from btgdecoder.text.writing import UNDETERMINED
from btgdecoder.translating.documents import open_document, translate_segments

_LONGEST_NAME = 200
_NOT_IN_NAMES = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Downloads:
    """Kept in memory, so that none outlasts the server. The oldest give way."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[float, Upload]] = {}
        self._lock = threading.Lock()

    def add(self, file: Upload) -> str:
        token = secrets.token_urlsafe(24)
        with self._lock:
            self._files[token] = time.monotonic(), file
            self._trim()
        return token

    def find(self, token: str) -> Upload | None:
        with self._lock:
            self._trim()
            return self._files[token][1] if token in self._files else None

    def _trim(self) -> None:
        size, earliest = 0, time.monotonic() - limits.MAX_KEPT_SECONDS
        for count, (token, (added, file)) in enumerate(reversed(list(self._files.items()))):
            if size > limits.MAX_KEPT_BYTES or count >= limits.MAX_KEPT_FILES or added < earliest:
                del self._files[token]
            size += len(file.data)


def translate_file(call: Call) -> dict[str, Any]:
    if not isinstance(upload := call.fields.get("file"), Upload):
        raise InputError("file is missing; send one as multipart/form-data")
    name = _NOT_IN_NAMES.sub("", re.split(r"[/\\]", upload.name)[-1])[-_LONGEST_NAME:]
    if (suffix := suffix_of(name)) not in SUFFIXES:
        raise InputError(f"the file is of no known format; it must end in {', '.join(SUFFIXES)}")
    served, *_ = systems = call.candidates()
    if "system" in call.fields:
        served = call.chosen("system")
    with tempfile.TemporaryDirectory(prefix="btg-") as folder:
        # The user's name for it never reaches the disk.
        source = Path(folder, f"source{suffix}")
        source.write_bytes(upload.data)
        with blaming(source, name):
            if call.fields["source"] == AUTO:
                segments = open_document(source, (UNDETERMINED, served.languages[1])).segments
                texts = [text for segment in segments for text in segment.texts]
                served, _ = guess_system(systems, detect(texts, systems))
            decoder = served.decoder
            decoder.require_raw()
            document = open_document(source, decoder.text.languages)
            translate = partial(decoder.draft, tm=call.tm)
            data, report = translate_segments(document, translate, call.threads)
        name = f"{name[: -len(suffix)]}.{served.languages[1]}{suffix.replace('.pot', '.po')}"
        token = call.request.app.state.downloads.add(Upload(name, data or upload.data))
    return {
        "translatedFileUrl": f"{call.request.base_url}download_file/{token}",
        "name": name,
        "counts": report.counts,
        "doubts": [{"line": doubt.line, "text": doubt.text} for doubt in report.doubts],
    }


def download_file(request: Request) -> Response:
    file = request.app.state.downloads.find(request.path_params["token"])
    if file is None:
        raise HTTPException(404, "this translation is no longer kept; send the file again")
    # Clients that cannot read the second name take the first.
    plain = re.sub(r"[^\w.-]", "_", file.name, flags=re.ASCII)
    names = f"filename=\"{plain}\"; filename*=UTF-8''{quote(file.name, safe='')}"
    headers = {"content-disposition": f"attachment; {names}"}
    return Response(file.data, headers=headers, media_type="application/octet-stream")


ROUTES = [post("/translate_file", translate_file), get("/download_file/{token}", download_file)]
