"""Start tags as they are written, in HTML and XML alike."""

from __future__ import annotations

import html
import re

from btgdecoder.documents.formats.document import Edit

FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # By XML.
_NAME = re.compile(r"<[^\s/>]+")
_ATTRIBUTE = re.compile(r"""[\s/]*([^\s/>][^\s/>=]*)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")


def escape(text: str, quote: bool = False) -> str:
    return html.escape(text, quote)


def set_attribute(text: str, start: int, name: str, value: str) -> Edit:
    """In the tag that starts there. One that it lacks comes last."""
    quoted, position = f'"{html.escape(value)}"', _NAME.match(text, start).end()  # type: ignore[union-attr]
    while attribute := _ATTRIBUTE.match(text, position):
        if attribute[1].lower() == name.lower():
            return Edit(attribute.end(1), attribute.end(), [f"={quoted}"])
        position = attribute.end()
    return Edit(position, position, [f" {name}={quoted}"])
