"""gettext's plural forms, and the format strings that `msgfmt -c` compares."""

from __future__ import annotations

import functools
import gettext
import re
from collections.abc import Sequence

_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_PERCENT = r"%(?:\([^()]*\)|\d+\$)?[-+ #0'I]*[\d*]*(?:\.[\d*]+)?[hlLqjzt]*.?"
_BRACES = r"\{\{|\}\}|\{[^{}]*\}|[{}]"
_DIRECTIVES = {
    **dict.fromkeys(["python-brace", "perl-brace", "csharp", "c++", "rust"], _BRACES),
    **dict.fromkeys(["qt", "qt-plural", "kde", "kde-kuit", "smalltalk"], r"%L?(?:\d+|n)"),
    **dict.fromkeys(["lisp", "scheme"], r"~[\d,:@#v']*.?"),
    "java": f"{_BRACES}|(?<!')'(?!')",
    "sh": r"\$\{?\w*",
    "ruby": rf"%[{{<]\w+[}}>]\w?|{_PERCENT}",
}
_HAS_NO_NAME = re.compile(r"%(?![({<%]|L?\d+$|\d+\$)|~|\{[:}]")
_PLACEHOLDER = re.compile(r"%(?:\(\w+\)|\d+\$)?'?\d*l{0,2}[zj]?[dius]|%L?[n1]|\{\w*(?::[,dn]+)?\}")
_COUNTS = re.compile(r"(?i)count|num|total|\bn\b|[diun]\}?$|^%L?1$")


@functools.lru_cache(64)
def numbers_by_form(rule: str) -> list[list[int]]:
    """The small numbers that take each form, with 0 last; nothing if it is no sound rule."""
    if not (found := _RULE.search(rule)):
        return []
    forms: list[list[int]] = [[] for _ in range(int(found[1]))]
    try:
        form_of = gettext.c2py(found[2])  # It parses the expression, and allows only arithmetic.
        for number in [*range(1, 1000), 0]:
            forms[form_of(number)].append(number)
    except (ValueError, ArithmeticError, IndexError):
        return []
    return forms


def usual_rule(language: str) -> str:
    from babel.core import UnknownLocaleError
    from babel.messages.plurals import get_plural

    try:
        return get_plural(language.replace("-", "_")).plural_forms
    except (UnknownLocaleError, ValueError):
        return get_plural("en").plural_forms


def directives(text: str, flags: Sequence[str]) -> list[list[str]]:
    """Equal for two strings that a program may use in place of each other."""
    found = []
    for flag in flags:
        if flag.endswith("-format") and not flag.startswith("no-"):
            pattern = _DIRECTIVES.get(flag.removesuffix("-format"), _PERCENT)
            each = [x for x in re.findall(pattern, text, re.DOTALL) if x != "%%"]
            found += [sorted(set(each)), list(filter(_HAS_NO_NAME.match, each))]
    return found


def source_of_form(singular: str, plural: str, numbers: Sequence[int]) -> str:
    """A form for 1 and 21 needs the number, which `One file` lacks."""
    ours, theirs = (sorted(_PLACEHOLDER.findall(text)) for text in (singular, plural))
    may_omit = list(numbers) == [1] and set(ours) <= set(theirs) and "%(" in plural
    return (
        singular if 1 in numbers and len(numbers) < 900 and (ours == theirs or may_omit) else plural
    )


def count_in(plural: str) -> str:
    """The placeholder that holds the number; empty if that is not plain."""
    found = _PLACEHOLDER.findall(plural)
    counts = list(filter(_COUNTS.search, found)) or found
    is_plain = len(counts) == 1 == found.count(counts[0]) and not re.search(r"\b\d+\b", plural)
    return counts[0] if is_plain else ""
