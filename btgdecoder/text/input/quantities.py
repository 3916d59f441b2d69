"""Chinese and Japanese dates and counts, written as the target language writes them."""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Iterator
from decimal import Decimal

from babel import Locale, dates, numbers

from btgdecoder.documents.languages import HAN
from btgdecoder.text.normalizing import narrow
from btgdecoder.text.spans import Span

_COUNT = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,2}|[0-9]{1,9})(?:\.[0-9]{1,6})?"
_QUANTITY = re.compile(
    r"(?<![0-9])(?:(?P<currency>[$€£¥￡￥]?)"
    rf"(?:(?P<low>{_COUNT})\s?[-~～–到至]\s?)?(?P<count>{_COUNT})\s?"
    r"(?P<unit>[十百千]?(?:[万萬]?[亿億]|[万萬]))"
    r"(?P<rest>(?:(?<=[亿億])[0-9]{1,4}[十百千]?[万萬])?(?:[0-9]千|[0-9]{1,4})?)(?![0-9万萬亿億])"
    r"|(?:(?P<year>[12][0-9]{3})\s?年\s?)?(?P<month>1[0-2]|0?[1-9])\s?月(?!薪|租)份?"
    r"(?:\s?(?P<day>[0-3]?[0-9])\s?[日号號])?(?![0-9]))"
    rf"|^[\s#>*-]{{0,20}}(?P<item>[0-9]{{1,3}})(?:、(?!\s*[0-9])|[.)）](?=[{HAN}]))"
)
_MAY_HOLD_QUANTITY = re.compile(
    r"[0-9０-９]\s?[十百千万萬亿億月、.)）．]"
)  # Far quicker to rule out.
_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_LEAP_YEAR = 2000


def find_quantities(line: str, target: Locale) -> Iterator[Span]:
    for match in _QUANTITY.finditer(narrow(line)) if _MAY_HOLD_QUANTITY.search(line) else ():
        if match["item"]:  # Of a list.
            space = "" if line[match.end() : match.end() + 1].isspace() else " "
            span = Span.forced(match.start("item"), match.end(), f"{match['item']}.{space}")
            span.alone = span.silent = True
            yield span
        elif text := _date(match, target) if match["month"] else _amount(match, target):
            yield Span.forced(*match.span(), text)


def _date(date: re.Match[str], target: Locale) -> str:
    year, month, day = date.group("year", "month", "day")
    try:
        value = datetime.date(int(year or _LEAP_YEAR), int(month), int(day or 1))
    except ValueError:
        return ""
    if year and day:
        return dates.format_date(value, "long", target)
    pattern = "yMMMM" if year else "MMMMd" if day else None
    if pattern in target.datetime_skeletons:
        return dates.format_date(value, target.datetime_skeletons[pattern].pattern, target)
    return "" if pattern else dates.format_date(value, "LLLL", target)


def _amount(amount: re.Match[str], target: Locale) -> str:
    """Chinese counts in ten thousands: copying the 3 of 3万 would give the wrong number."""
    terms = [(amount["count"], amount["unit"]), *re.findall(r"(\d+)(\D*)", amount["rest"])]
    if amount["rest"].isdigit() and len(amount["rest"]) == 1:  # 2万5 is 25,000.
        terms[1] = f"0.{amount['rest']}", amount["unit"]
    values = [sum((_value(*term) for term in terms), Decimal(0))]
    if amount["low"]:  # The unit serves both ends of 3到5万, but not of 5000到3万.
        shared = _value(amount["low"], amount["unit"])
        values.insert(0, shared if shared < values[0] else _value(amount["low"], ""))
    to = " to " if target.language == "en" else "–"
    return to.join(amount["currency"] + _number(value, target) for value in values)


def _value(count: str, unit: str) -> Decimal:
    return Decimal(count.replace(",", "")) * math.prod(_UNITS[character] for character in unit)


def _number(value: Decimal, target: Locale) -> str:
    if 10**6 <= value < 10**15:
        # Three decimals are all that Babel writes, so a finer number goes in full.
        rounded = numbers.format_compact_decimal(
            value, format_type="long", locale=target, fraction_digits=3
        )
        if len(value.normalize().as_tuple().digits) <= sum(map(str.isdigit, rounded)):
            return rounded
    return numbers.format_decimal(value.normalize(), locale=target, decimal_quantization=False)
