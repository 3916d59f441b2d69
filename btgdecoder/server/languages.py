"""Choosing a system by the languages that a client names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from btgdecoder.errors import InputError
from btgdecoder.server.systems import Served
from btgdecoder.text.identifying import identify_language
from btgdecoder.text.writing import UNDETERMINED, system_languages, writing_of

AUTO = "auto"
MAX_CODE_LENGTH = 35
_OWN_CODES = {"zt": "zh-Hant", "pb": "pt-BR"}  # LibreTranslate's.
_SURE = 90.0  # The least that `identify_language` accepts, in per cent.


class Detection(NamedTuple):
    language: str
    confidence: float


def name_of(code: str) -> str:
    locale = writing_of(code).locale
    return (locale and locale.english_name) or ("Tokenised text" if code == UNDETERMINED else code)


def systems_for(systems: Sequence[Served], source: str, target: str) -> list[Served]:
    """Best first. An empty code means any; a system that names no language comes last, for any."""
    codes = [_OWN_CODES.get(code.lower(), code) for code in (source, target)]
    wanted = list(zip(codes, system_languages(*codes)))
    found = [
        each
        for each in systems
        if all(not x or own in (tag, UNDETERMINED) for own, (x, tag) in zip(each.languages, wanted))
    ]
    if not found:
        pairs = ", ".join(dict.fromkeys(" to ".join(each.languages) for each in systems))
        raise InputError(
            f"no system here translates {source or AUTO!r} to {target or AUTO!r}; ask for {pairs}"
        )
    if source or target:
        found.sort(key=lambda each: each.languages.count(UNDETERMINED))
    return found


def detect(texts: Sequence[str], systems: Sequence[Served]) -> Detection:
    """In doubt, the first system's source, with no confidence."""
    language = identify_language(texts)
    if language == UNDETERMINED:
        return Detection(systems[0].languages[0], 0.0)
    return Detection(language, _SURE)


def guess_system(systems: Sequence[Served], detected: Detection) -> tuple[Served, Detection]:
    """Close languages are easily mistaken, so one that no system reads is only a doubt."""
    for each in systems:
        if each.languages[0] in (detected.language, UNDETERMINED):
            return each, detected
    return systems[0], Detection(systems[0].languages[0], 0.0)
