"""Telling a header from a pair.

`zh, en` names two languages, but so does `it, es`, which is also English with its German. A row
that rests on such ordinary words is judged by the evidence for it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from btgdecoder.documents.columns import Column, choose_columns, differ, named_columns
from btgdecoder.documents.languages import compatible, is_written_in_latin
from btgdecoder.documents.rows import TOP_ROWS, Row, mostly

_POSSIBLE, _LIKELY, _CERTAIN = 0, 1, 2  # In points of evidence.
_NOT_LATIN = re.compile(r"[^\W\d\0-\u02ff\u1e00-\u1eff]")
_UNLIKELY_WORD = re.compile(r"eng?|[^aeiouy]+", re.IGNORECASE)  # `en` is far more often a code.


class Header(NamedTuple):
    row: Row
    columns: list[Column] | None  # The source and the target, if it leaves no doubt.
    is_certain: bool


def find_header(rows: list[Row], languages: Sequence[str]) -> tuple[Header | None, list[Row]]:
    """The header among a table's first rows, and the pairs that might have been one."""
    doubted = []
    first = next((row for row in rows if len(row.filled) > 1), None)
    for index, row in enumerate(rows[:TOP_ROWS]):
        columns, below = named_columns(row.cells, languages), rows[index + 1 :]
        evidence = _evidence(row, columns, below, languages)
        if not differ(columns):
            if row is first and len(columns) == 1 and evidence >= _POSSIBLE:
                doubted.append(row)  # Its other cell may be a name that we do not know.
            continue
        chosen = choose_columns(columns, below, languages)
        if differ([column for column in columns if not (column.is_code or column.is_vague)]):
            return Header(row, chosen, True), []
        is_on_top = not any(_is_pair(above, columns) for above in rows[:index])
        # A header that does not fit is an error, which a mere pair must not cause.
        if is_on_top and evidence >= (_LIKELY if chosen or len(row.filled) > 2 else _CERTAIN):
            return Header(row, chosen, evidence >= _CERTAIN), []
        if evidence >= (_POSSIBLE if is_on_top else _CERTAIN):
            doubted.append(row)
    return None, doubted


def _is_pair(row: Row, columns: list[Column]) -> bool:
    return sum(bool(row.cell(column.position)) for column in columns) > 1


def _evidence(row: Row, columns: list[Column], below: list[Row], languages: Sequence[str]) -> int:
    """The points for taking a row for a header, less those against."""
    codes = {row.cells[column.position]: column for column in columns if column.is_code}
    # Beside a code, a vague name is no evidence: `from, de` is English with its French.
    points = sum(not (column.is_code or (codes and column.is_vague)) for column in columns)
    points += len(row.filled) > 2  # A pair has two cells.
    if codes:
        points += all(map(str.isupper, codes)) - all(map(str.istitle, codes))  # `EN`, but `No`.
    for code, column in codes.items():
        is_asked = any(compatible(column.language, language) for language in languages)
        points += bool(is_asked or _UNLIKELY_WORD.fullmatch(code))
        # Latin letters prove nothing, but they are not Nepali, and others are not German.
        needs_latin = is_written_in_latin(column.language)
        if mostly(_NOT_LATIN.search, below, column.position):
            points += -1 if needs_latin else 1
        elif not needs_latin:
            points -= 1
    return points
