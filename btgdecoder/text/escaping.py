"""Moses' spelling of the characters that its file formats reserve."""

from __future__ import annotations

import re

_ENTITIES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_CHARACTERS = {entity: character for character, entity in _ENTITIES.items()}
_ENTITY = re.compile("|".join(_CHARACTERS))


def escape(text: str) -> str:
    for character, entity in _ENTITIES.items():  # The ampersand goes first.
        text = text.replace(character, entity)
    return text


def unescape(text: str) -> str:
    return _ENTITY.sub(lambda match: _CHARACTERS[match[0]], text)
