"""Language tags such as zh-CN, and the names that people write for them."""

from __future__ import annotations

import functools
import re
import unicodedata

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003ffff"  # For use in a character class.

_TAG = re.compile(r"([a-z]{2,3})((?:-[a-z0-9]{2,4})*)")
_NAMED_IN = ["en", "zh", "zh_Hant", "de", "es", "fr", "it", "ja", "ko", "nl", "pt", "ru"]
_INFORMAL = {"cn": "zh", "jp": "ja", "汉语": "zh", "漢语": "zh", "mandarin": "zh"}
_DOT_NET = {"zh-chs": "zh-hans", "zh-cht": "zh-hant"}
_USUAL_TAGS = {"zh-hans": "zh-cn", "zh-hant": "zh-tw"}


def normal_tag(tag: str) -> str:
    """`zh-cn` for `zh_CN` or `zho-CN`."""
    tag = re.split("[.@]", _folded(tag))[0]  # As in de_DE.UTF-8.
    language, dash, rest = _DOT_NET.get(tag, tag).partition("-")
    return (_two_letter_codes().get(language, language) if language[2:] else language) + dash + rest


def primary_language(tag: str) -> str:
    """`zh` for `zh-CN`."""
    return normal_tag(tag).partition("-")[0]


def compatible(one: str, other: str) -> bool:
    """Whether two normal tags may mean the same: pt and pt-br do, but pt-pt and pt-br do not."""
    return f"{one}-".startswith(f"{other}-") or f"{other}-".startswith(f"{one}-")


def language_named(name: str) -> str:
    """The normal tag for `German`, `德文`, `deu` or `de_AT`; empty if it names no language."""
    name = _normal_name(name)
    tag = _TAG.fullmatch(name)
    if tag and tag[1] in _tags_by_name():
        return _tags_by_name()[tag[1]] + tag[2]
    return _tags_by_name().get(name, "")


def is_written_in_latin(tag: str) -> bool:
    from babel.core import get_global

    return "_Latn" in get_global("likely_subtags").get(primary_language(tag), "_Latn")


def is_right_to_left(tag: str) -> bool:
    from babel.core import get_global

    likely = get_global("likely_subtags").get(primary_language(tag), "")
    return any(script in likely for script in ("_Arab", "_Hebr", "_Syrc", "_Thaa", "_Nkoo"))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower().replace("_", "-")


def _normal_name(name: str) -> str:
    return re.sub("[文語]$", "语", _folded(name))  # 英文, 英語 and 英语 are one name.


@functools.cache
def _two_letter_codes() -> dict[str, str]:
    from babel.core import get_global

    return {old: new for old, new in get_global("language_aliases").items() if len(new) == 2}


@functools.cache
def _tags_by_name() -> dict[str, str]:
    """Only languages with two-letter codes: the others' codes and names are often mere words."""
    from babel.core import Locale, get_global

    aliases = get_global("language_aliases")
    names = [(alias, code) for alias, code in aliases.items() if len(alias) == 3]
    for locale in _NAMED_IN:
        for code, name in Locale.parse(locale).languages.items():
            names += [(code, code), (name, code)]
    tags = {_normal_name(name): normal_tag(code) for name, code in names}
    common = {name: tag for name, tag in tags.items() if len(primary_language(tag)) == 2}
    return {name: _USUAL_TAGS.get(tag, tag) for name, tag in common.items()} | _INFORMAL
