"""One spelling for what Unicode, and Chinese, can spell in several ways."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Callable, Sequence

from btgdecoder.documents.languages import HAN

HAN_CHARACTER = re.compile(f"[{HAN}]")

# Composing sorts accents in quadratic time, so it is given a few characters at once.
_COMPOSABLE = re.compile(f".?[^\0-\x7f{HAN}]{{1,30}}")

_FULL_WIDTH_RUN = re.compile("[\uff01-\uff5e]+")
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_CHINESE_PUNCTUATION = "，；：！？（）"
_PROSE_IN_RUN = re.compile("((?<![０-９])，|，(?![０-９])|；|（(?!）)|(?<!（)）)")


class _Folding(dict[int, str]):
    """A table for `str.translate` that gives each character its compatibility form."""

    def __missing__(self, code: int) -> str:
        self[code] = unicodedata.normalize("NFKC", chr(code))
        return self[code]


_FOLDING = _Folding(
    {ord(quote): '"' for quote in "“”"}
    | {ord(quote): "'" for quote in "‘’"}
    | {ord(invisible): "" for invisible in "\xad\u200b\u200e\u200f\u2060\ufeff"}
)


def compose(line: str) -> str:
    """Join letters and their accents (NFC)."""
    if unicodedata.is_normalized("NFC", line):
        return line
    return _COMPOSABLE.sub(lambda run: unicodedata.normalize("NFC", run[0]), line)


def fold(line: str) -> str:
    """A composed line in compatibility forms (NFKC), with straight quotes and no invisibles."""
    return line if line.isascii() else line.translate(_FOLDING)


def fold_origins(line: str) -> Sequence[int]:
    """For each character of `fold(line)`, the position in `line` that it comes from."""
    if line.isascii() or all(len(_FOLDING[ord(character)]) == 1 for character in set(line)):
        return range(len(line))
    return [position for position, old in enumerate(line) for _ in _FOLDING[ord(old)]]


def narrow(line: str) -> str:
    """Full-width forms as ASCII, but for the punctuation of Chinese prose. Keeps positions."""
    return _FULL_WIDTH_RUN.sub(_narrow_run, line)


def _narrow_run(run: re.Match[str]) -> str:
    parts = _PROSE_IN_RUN.split(run[0])
    for index, part in enumerate(parts):
        if inside := part.strip(_CHINESE_PUNCTUATION):
            inside += "（）" if inside + "（）" in part else ""
            parts[index] = part.replace(inside, inside.translate(_TO_ASCII))
    return "".join(parts)


def simplify(line: str) -> str:
    """Traditional characters as simplified ones. Keeps positions, and simplified text as it is."""
    converted = _converter("t2s")(line)
    if converted == line:
        return line
    # Some characters that OpenCC replaces, such as 乾 and 覆, are good simplified Chinese too.
    changed = (old for old, new in zip(line, converted) if old != new)
    if all(_encodable(old, "gb2312") and old not in "後於麽" for old in changed):
        return line
    # Taiwan's variants (著 for 着) would be misread in a line that is partly simplified.
    if not any(map(_is_only_simplified, set(line))):
        converted = _converter("tw2s")(line)
    return converted if len(converted) == len(line) else line


def _is_only_simplified(character: str) -> bool:
    if not HAN_CHARACTER.match(character):
        return False
    return character == "么" or (
        _encodable(character, "gb2312") and not _encodable(character, "big5")
    )


def _encodable(character: str, encoding: str) -> bool:
    return bool(character.encode(encoding, "ignore"))


@functools.cache
def _converter(name: str) -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC(name).convert
