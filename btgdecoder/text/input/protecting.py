"""Finding what must pass through translation unchanged: addresses, code, numbers and tags.

Each pattern is bounded, or stops where the next attempt at it would start, so that a line of any
content is scanned in linear time.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from decimal import Decimal

from btgdecoder.documents.languages import HAN
from btgdecoder.text.normalizing import narrow
from btgdecoder.text.spans import Span
from btgdecoder.text.tokenizing import is_chinese

_LETTER = rf"[^\W{HAN}]"  # Or a digit, or an underscore.
_IN_URL = r"[A-Za-z0-9\u00c0-\u052f._~:/?#@!$&*+,;=%-]"
_URL_START = r"(?:[A-Za-z][A-Za-z0-9+]{1,15}://|www\.|mailto:)"
_URL_PART = rf"{_IN_URL}|\({_IN_URL}*\)|\[{_IN_URL}*\]"
_URL_END = r"(?<![.,;:!?*])"
_PATH_START = r"(?:~/|\.{1,2}/|[A-Za-z]:\\|/(?=[A-Za-z.]))"
_ATTRIBUTE = r"""\s+[A-Za-z_:@][-A-Za-z0-9_:.]*(?:=(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+))?"""
_PICTURE = "[©®™\u2190-\u245f\u2500-\u2bff\U0001f000-\U0001faff]"

_COUNT = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,2}|[0-9]{1,9})(?:\.[0-9]{1,6})?"
_KINDS = {
    "code": r"(?P<ticks>`{1,3})[^`]+(?P=ticks)|<!--[^<>]*-->"
    r"|<(?P<element>code|kbd|pre|samp|script|style)(?:\s[^<>]*)?>[^<]*</(?P=element)>",
    "tag": rf"</?(?P<name>[A-Za-z0-9][-A-Za-z0-9_:.]*)(?:{_ATTRIBUTE})*\s*/?>",
    "link_start": r"!\[",
    "link_end": r"""\]\([^()\s]*(?:\([^()\s]*\)[^()\s]*)?(?:\s"[^"()]*")?\)""",
    # Chinese may be part of an address only if its writer has set the address off from the prose.
    "url": rf"(?<![{HAN}]){_URL_START}(?:{_URL_PART}|(?<=[/=#_])[{HAN}]+)+{_URL_END}"
    rf"|{_URL_START}(?:{_URL_PART})+{_URL_END}|<[A-Za-z][!-;=?-~]*>",
    "path": rf"(?<![\w/]){_PATH_START}(?:[-.~+@*/\\]|{_LETTER}|(?<=[/\\_])[{HAN}]+)+(?<![.])"
    rf"|{_PATH_START}(?:(?:[-.~+@/\\]|{_LETTER}){{0,100}}(?<=[/\\])[{HAN}]{{1,20}}"
    rf"(?=[/\\]|\.[a-z]))+(?:[-.~+@/\\]|{_LETTER})+(?<![.])"
    rf"|(?<=[{HAN}]){_PATH_START}(?:[-.~+@*/\\]|{_LETTER})+(?<![.])",
    "placeholder": r"%(?:[0-9]\$|\(\w{1,40}\))?[-+#0]?[0-9]{0,3}(?:\.[0-9]{1,2})?l{0,2}[A-Za-z@]"
    rf"(?!{_LETTER})|\{{\{{[^{{}}]*\}}\}}|\{{%[^{{}}]*%\}}|[$#%]?\{{[^{{}}\s，。]{{0,40}}\}}"
    r"|&#?[A-Za-z0-9]{1,30};|\[\^?[A-Za-z0-9 ]{0,3}\](?!\()",
    "emphasis": rf"\*{{1,3}}|~~|_{{1,2}}(?!{_LETTER})",
    "picture": rf"[0-9#]\ufe0f?\u20e3"
    rf"|{_PICTURE}(?:{_PICTURE}|[\ufe0f\u200d\U000e0020-\U000e007f])*",
    "myriads": r"(?P<currency>[$€£¥￡￥]?)"
    rf"(?:(?P<low>{_COUNT})\s*[-~～–到至]\s*)?(?P<count>{_COUNT})\s*"
    r"(?P<unit>[十百千]?(?:[万萬]?[亿億]|[万萬]))"
    r"(?P<rest>(?:(?<=[亿億])[0-9]{1,4}[十百千]?[万萬])?(?:[0-9]千|[0-9]{3,4}(?![0-9万萬亿億]))?)",
    "date": r"(?:(?P<year>[0-9]{4})\s*年\s*)?(?P<month>1[0-2]|0?[1-9])\s*月(?!薪|租)份?"
    r"(?:\s*(?P<day>[0-3]?[0-9])\s*[日号號])?",
    "word": rf"(?:(?<!{_LETTER})(?<![.)\]-])(?:--?|[.~+])|[$€£¥￡￥@#\\])?{_LETTER}+"
    rf"(?:(?:[-./\\:@=+&'’]|::|->|\.\.|/\.|=[-/]|(?<=[0-9]),(?=[0-9])){_LETTER}+"
    r"|\((?!s\))[ -'*-~]{0,60}\)|\[[!-Z^-~]{0,30}\](?!\())*"
    r"(?:\+\+|[#℃℉]|°[CF]?|%(?![A-Za-z(])|/(?![^\s，。]))?",
    "symbols": r"[|<>=+^\\@#$`][|=+^>#-]*|&&|[-!]=|->",
}
_PROTECTED = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))

_LINE_MARKER = re.compile(r"\s*(?:(?:[-*+](?:\s+\[[ xX]\])?|[>•]|#{1,6}|[0-9]{1,3}[.)])\s+){1,8}")
_CHINESE_NUMBERING = re.compile(rf"\s*([0-9]{{1,3}})(?:、(?!\s*[0-9])|[.)）](?=[{HAN}]))")
_BLOCK_TAGS = frozenset(
    {"blockquote", "body", "br", "caption", "dd", "div", "dl", "dt", "head", "hr", "html", "li"}
    | {"ol", "p", "table", "td", "th", "title", "tr", "ul", "h1", "h2", "h3", "h4", "h5", "h6"}
)
_CHINESE_PROSE = re.compile(f"[{HAN}\u3001-\u3020，；：！？（）“”]")

# Prose in languages with spaces: words, compounds, and/or, e.g., 64-bit, 1st, 1990s.
_ORDINARY = re.compile(
    r"[^\W\d_]+(?:[-/&'’][^\W\d_]+)*|(?:[^\W\d_]{1,2}\.)+[^\W\d_]"
    r"|\w+(?:-[a-z]{2,}|['’]s)+|[0-9]+(?:st|nd|rd|th|s)"
)
_CAMEL_CASE = re.compile(r"[A-Z]*[a-z]+[A-Z][A-Za-z]*")
_LEADING_NUMBER = re.compile(r"[0-9]+(?=-)")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}


def is_foreign(line: str, language: str) -> bool:
    """Is there nothing here for a Chinese system to translate, as in a line of a program?"""
    return is_chinese(language) and not _CHINESE_PROSE.search(narrow(line))


def find_protected(line: str, language: str, target_language: str | None) -> Iterator[Span]:
    """The spans of a raw line that its translation must contain as they are, in order."""
    narrowed = narrow(line)
    position = 0
    if marker := _LINE_MARKER.match(narrowed):
        position = len(marker[0].rstrip())
        indent = marker[0].removesuffix(marker[0].lstrip())
        yield Span(0, position, indent + " ".join(marker[0].split()), literal=True, alone=True)
    if not is_chinese(target_language) and (number := _CHINESE_NUMBERING.match(narrowed, position)):
        position = number.end()
        space = "" if narrowed[position : position + 1].isspace() else " "
        yield Span(number.start(1), position, f"{number[1]}.{space}", literal=True, alone=True)
    in_table = narrowed.lstrip().startswith("|") and narrowed.rstrip().endswith("|")
    for match in _PROTECTED.finditer(narrowed, position):
        span = Span(match.start(), match.end(), match[0], literal=True)
        match match.lastgroup:
            case "code":
                span.text = line[span.start : span.end]
            case "tag":
                _describe_tag(span, match["name"].lower())
            case "link_start":
                span.pair, span.opens = "[", True
            case "link_end":
                span.pair, span.closes = "[", True
            case "emphasis":
                span.pair = span.text
                span.opens = bool(line[span.end : span.end + 1].strip())
                span.closes = bool(line[span.start - 1 : span.start].strip())
            case "symbols":
                span.alone = in_table and span.text == "|"
            case "date" if target_language == "en":
                span = Span.forced(*match.span(), _english_date(match))
            case "date":
                continue
            case "myriads" if target_language == "en":
                span = Span.forced(*match.span(), _english_amount(match))
            case "myriads":
                first = "low" if match["low"] else "count"
                span.end, span.text = match.end(first), match["currency"] + match[first]
            case "word" if not is_chinese(language) and _is_prose(span.text):
                if not (number := _LEADING_NUMBER.match(span.text)):
                    continue
                span.end, span.text = span.start + number.end(), number[0]
            case "word":
                span.is_name = is_chinese(language)
        yield span


def join_names(line: str, spans: list[Span]) -> Iterator[Span]:
    """Latin words in a row within Chinese are one name or command: `Red Hat 9`, `git pull`."""
    run: list[Span] = []
    for span in [*spans, None]:
        if run and not (span and span.is_name and line[run[-1].end : span.start].isspace()):
            text = " ".join(name.text for name in run)
            yield Span(run[0].start, run[-1].end, text, literal=True)
            run = []
        if span and span.is_name:
            run.append(span)
        elif span:
            yield span


def _describe_tag(span: Span, name: str) -> None:
    if name in _BLOCK_TAGS:
        span.alone = True
    elif not span.text.endswith("/>"):
        span.pair = f"<{name}>"
        span.closes = span.text.startswith("</")
        span.opens = not span.closes


def _is_prose(word: str) -> bool:
    return bool(_ORDINARY.fullmatch(word)) and not _CAMEL_CASE.fullmatch(word)


def _english_date(date: re.Match[str]) -> str:
    text = _MONTHS[int(date["month"]) - 1]
    if date["day"]:
        text += f" {int(date['day'])}" + ("," if date["year"] else "")
    return f"{text} {date['year']}" if date["year"] else text


def _english_amount(amount: re.Match[str]) -> str:
    """Chinese counts in ten thousands: copying the 3 of 3万 would give the wrong number."""
    terms = [(amount["count"], amount["unit"]), *re.findall(r"(\d+)(\D*)", amount["rest"])]
    values = [sum((_value(*term) for term in terms), Decimal(0))]
    if amount["low"]:  # The unit serves both ends of 3到5万, but not of 5000到3万.
        shared = _value(amount["low"], amount["unit"])
        values.insert(0, shared if shared < values[0] else _value(amount["low"], ""))
    return " to ".join(amount["currency"] + _in_thousands(value) for value in values)


def _value(count: str, unit: str) -> Decimal:
    return Decimal(count.replace(",", "")) * math.prod(_UNITS[character] for character in unit)


def _in_thousands(value: Decimal) -> str:
    for power, name in (12, " trillion"), (9, " billion"), (6, " million"):
        if value >= 10**power:
            return f"{(value / 10**power).normalize():,f}{name}"
    return f"{value.normalize():,f}"
