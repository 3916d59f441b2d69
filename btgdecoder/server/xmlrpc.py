"""The `translate` call of Moses' server."""

from __future__ import annotations

import itertools
from typing import Any, NoReturn
from xml.parsers import expat
from xmlrpc.client import (
    INVALID_METHOD_PARAMS,
    INVALID_XMLRPC,
    METHOD_NOT_FOUND,
    Fault,
    dumps,
    loads,
)

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from btgdecoder.documents.formats.tags import FORBIDDEN
from btgdecoder.errors import InputError
from btgdecoder.server import limits
from btgdecoder.server.calls import Call, answer
from btgdecoder.server.fields import Fields
from btgdecoder.translating.lines import LineResult

Struct = dict[str, Any]


async def endpoint(request: Request) -> Response:
    try:
        fields = _read_call(await request.body())
        return await answer(request, fields, lambda call: _written((translate(call),)))
    except Fault as fault:
        return _written(fault)
    except InputError as error:
        if error.path:
            raise
        return _written(Fault(INVALID_METHOD_PARAMS, error.problem))


def translate(call: Call) -> Struct:
    fields = call.fields
    text = fields.text("text", "" if "text" in fields else None)
    n = fields.number("nbest", limits.MAX_LIST_SIZE)
    if n * len(text) > limits.MAX_LISTED_CHARACTERS:
        raise InputError("text is too long for such an n-best list; ask for a shorter one")
    for name in [*filter(fields.flag, ("sg", "topt")), *filter(fields.get, ("weights", "lambda"))]:
        raise InputError(f"{name} is not supported; leave it out")
    result = call.candidates(default="")[0].decoder.result(text, max(n, 1), call.tm)
    reply = {"text": result.texts[0], **_alignments(result, 0, fields)}
    if n:
        reply["nbest"] = [
            {"hyp": hypothesis, "totalScore": total, **_alignments(result, row, fields)}
            for row, (hypothesis, total) in enumerate(zip(result.texts, result.totals.tolist()))
        ]
        if fields.flag("add-score-breakdown"):
            for entry, breakdown in zip(reply["nbest"], _breakdowns(result)):
                entry.update(breakdown)
    return reply


def _alignments(result: LineResult, row: int, fields: Fields) -> Struct:
    """Positions count the models' words, through all of a line's sentences. Ends are included."""
    wanted = list(filter(fields.flag, ("align", "word-align")))
    if not wanted:
        return {}
    sources, targets, phrases, links = list[str](), list[str](), list[Struct](), list[Struct]()
    for sentence in result.translation(row).sentences:
        i, j = len(sources), len(targets)
        phrases += [
            {
                "src-start": i + phrase.source[0],
                "src-end": i + phrase.source[1] - 1,
                "tgt-start": j + phrase.target[0],
                "tgt-end": j + phrase.target[1] - 1,
            }
            for phrase in sentence.phrases
        ]
        links += [{"source-word": i + x, "target-word": j + y} for x, y in sentence.alignment]
        sources += sentence.source_words
        targets += sentence.words
    found = {"align": phrases, "word-align": links}
    return {name: found[name] for name in wanted} | {"src-words": sources, "tgt-words": targets}


def _breakdowns(result: LineResult) -> list[Struct]:
    labels = [each.label for each in result.system.layout.features for _ in each.scores]
    breakdowns = []
    for values in result.features.tolist():
        groups = itertools.groupby(zip(labels, values), key=lambda pair: pair[0])
        scores = {label: [value for _, value in group] for label, group in groups}
        line = " ".join(f"{k}= {' '.join(f'{x:.7g}' for x in v)}" for k, v in scores.items())
        # Moses wraps each feature's values in a second array.
        breakdowns.append({"fvals": line, "scores": {k: [v] for k, v in scores.items()}})
    return breakdowns


def _read_call(body: bytes) -> Fields:
    try:
        _check_shape(body)
        parameters, method = loads(body)
    except _Unsafe as refusal:
        raise Fault(INVALID_XMLRPC, str(refusal)) from None
    except Exception:  # The reader raises whatever a malformed value leads it to.
        raise Fault(INVALID_XMLRPC, "the body is no XML-RPC call; send one") from None
    if method != "translate":
        raise Fault(METHOD_NOT_FOUND, "no such method; call translate")
    if len(parameters) != 1 or not isinstance(parameters[0], dict):
        raise InputError("translate takes one struct; put the sentence in its member text")
    return Fields(parameters[0])


class _Unsafe(Exception):
    """XML that is not to be read any further."""


def _check_shape(body: bytes) -> None:
    parser, depth, elements = expat.ParserCreate(), 0, itertools.count(1)

    def refuse_doctype(*_: object) -> NoReturn:
        raise _Unsafe("a DOCTYPE could declare entities; leave it out")

    def start(*_: object) -> None:
        nonlocal depth
        depth += 1
        if depth > limits.MAX_NESTING or next(elements) > limits.MAX_XML_ELEMENTS:
            problem = f"over {limits.MAX_XML_ELEMENTS:,} elements, or {limits.MAX_NESTING} levels"
            raise _Unsafe(f"the XML has {problem}; send one flat struct")

    def end(*_: object) -> None:
        nonlocal depth
        depth -= 1

    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.Parse(body, True)


def _written(reply: tuple[Struct] | Fault) -> Response:
    # A correction may hold what XML cannot, and a parser turns a bare CR into LF.
    text = FORBIDDEN.sub("\ufffd", dumps(reply, methodresponse=True)).replace("\r", "&#13;")
    return Response(text, media_type="text/xml")


ROUTES = [Route("/RPC2", endpoint, methods=["POST"])]
