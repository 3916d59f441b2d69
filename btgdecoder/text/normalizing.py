"""One key for what Unicode, and Chinese, can spell in several ways."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Callable

from btgdecoder.documents.languages import HAN

HAN_CHARACTER = re.compile(f"[{HAN}]")

# Composing sorts accents in quadratic time, so it is given a few characters at once.
_COMPOSABLE = re.compile(f".?[^\0-\x7f{HAN}]{{1,30}}")

_FULL_WIDTH_RUN = re.compile("[\uff01-\uff5e]+")
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_CHINESE_PUNCTUATION = "，；：！？（）"
_PROSE_IN_RUN = re.compile("((?<![０-９])，|，(?![０-９])|；|（(?!）)|(?<!（)）)")


class _Folding(dict[int, str]):
    """A table for `str.translate` that undoes what is only a matter of fonts.

    NFKC goes further, and changes meanings: it makes 106 of 10⁶.
    """

    def __missing__(self, code: int) -> str:
        character = chr(code)
        folded = unicodedata.normalize("NFKC", character)
        is_font = unicodedata.decomposition(character).startswith(_FONTS)
        is_shape = is_font or "\u2f00" <= character <= "\u2fd5" or "ﬀ" <= character <= "ﬆ"
        self[code] = folded if is_shape and " " not in folded else character
        return self[code]


_FONTS = "<wide", "<narrow", "<font", "<small", "<vert", "<init", "<medial", "<final", "<isol"
_STRAIGHT = dict(zip(map(ord, "“”״‘’ʼ׳\u2011\u2010־\u037e"), "\"\"\"''''---;"))
_INVISIBLE = "\xad\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u2060\u2066\u2067\u2068\u2069\ufeff"
_FOLDING = _Folding(_STRAIGHT | dict.fromkeys(map(ord, _INVISIBLE), ""))
_PLAIN = {code: chr(narrow) for code, narrow in _TO_ASCII.items()} | _STRAIGHT


def compose(line: str) -> str:
    """Join letters and their accents (NFC)."""
    if unicodedata.is_normalized("NFC", line):
        return line
    return _COMPOSABLE.sub(lambda run: unicodedata.normalize("NFC", run[0]), line)


def fold(text: str) -> str:
    """The spelling by which text is looked up, with its case kept."""
    return text if text.isascii() else compose(text.translate(_FOLDING))


def plain(line: str) -> str:
    """Full-width forms as ASCII, and quotes straight. Keeps positions."""
    return line if line.isascii() else line.translate(_PLAIN)


def narrow(line: str) -> str:
    """Full-width forms as ASCII, but for the punctuation of Chinese prose. Keeps positions."""
    return line if line.isascii() else _FULL_WIDTH_RUN.sub(_narrow_run, line)


def _narrow_run(run: re.Match[str]) -> str:
    if run[0] in _CHINESE_PUNCTUATION:  # As most are.
        return run[0]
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
