"""Telling a header row from a pair, and finding the two columns that it names.

`原文, 译文` and `zh, English` are headers because their cells name different things. `原文, source`
and `中文, Chinese` name one thing twice, as a text and its translation do.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from btgdecoder.documents.languages import compatible, language_named

SOURCE, EITHER, TARGET = -1, 0, 1  # In the order of a pair.
_LONGEST_NAME = 50


def _words(spaced: str, unspaced: str) -> re.Pattern[str]:
    """Matches in `source_text`, but not in `resource`."""
    return re.compile(rf"(?<![a-z])(?:{spaced})s?(?![a-z])|{unspaced}")


_SOURCE = _words(
    "source|src|original|quelle|quelltext|ausgangstext|origen",
    "原文|原句|源(?:[语語]言?|文本?)?",
)
_TARGET = _words(
    "target|tgt|trg|translation|translated|ziel|zieltext|übersetzung|cible|traduction|traducción",
    "[译譯訳]文|翻[译譯訳]|[译譯]名|目[标標](?:[语語]言?|文本?)?",
)
# Alone, these name the source, as in `Term, Translation`. In `English term` they add nothing.
_TEXT = _words(
    "text|texte|sentence|phrase|term|terme|word|begriff",
    "文本|句子|[术術用][语語]|[词詞][语語条條汇彙]",
)
_FILLER = _words("language|lang|segment|string", "[语語]言|名[称稱]")
_BRACKET = re.compile(r"[(\[（]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


class Column(NamedTuple):
    position: int
    side: int
    language: str  # A normal tag, or empty.


def named_columns(cells: Sequence[str], languages: Sequence[str] = ()) -> list[Column]:
    """The cells that name a side or a language. `languages` are those that the user asked for."""
    columns = filter(None, itertools.starmap(_column, enumerate(cells)))
    # Among more than two columns, `id` and `no` are row numbers, not Indonesian and Norwegian.
    numbers = {"id", "no"} - set(languages) if sum(map(bool, cells)) > 2 else set()
    return [
        column for column in columns if cells[column.position].lower().strip(".") not in numbers
    ]


def is_header(cells: Sequence[str], languages: Sequence[str] = ()) -> bool:
    columns = named_columns(cells, languages)
    return any(_differ(columns[0], other) for other in columns[1:])


def choose_columns(columns: list[Column], languages: Sequence[str]) -> list[Column] | None:
    """The source and the target, if the header and any languages asked for leave no doubt."""
    if {SOURCE, TARGET} <= {column.side for column in columns}:
        columns = [column for column in columns if column.side]
    elif sum(bool(column.language) for column in columns) > 1:
        columns = [column for column in columns if column.language]
    asked = [_in_language(columns, language) for language in languages]
    rest = sorted((c for c in columns if [c] not in asked), key=lambda column: column.side)
    if not all(asked) and len(rest) != asked.count([]):
        return None
    chosen = []
    for language, found in zip(languages, asked):
        column = found[0] if found else rest.pop(0)
        in_other_language = language and column.language and not found
        if len(found) > 1 or in_other_language or column in chosen:
            return None
        chosen.append(column)
    return chosen


def _in_language(columns: list[Column], language: str) -> list[Column]:
    near = [column for column in columns if language and compatible(language, column.language)]
    return [column for column in near if column.language == language] or near


def _differ(one: Column, other: Column) -> bool:
    if one.language and other.language:
        return not compatible(one.language, other.language) or one.side * other.side < 0
    return one.side != other.side


def _column(position: int, cell: str) -> Column | None:
    """A name is a side, a language or both, as in `Source text (zh)`, and nothing else."""
    if not 0 < len(cell) <= _LONGEST_NAME:
        return None
    name, *remarks = _BRACKET.split(_CAMEL_HUMP.sub(" ", cell).lower())
    side = SOURCE if _SOURCE.search(name) else TARGET if _TARGET.search(name) else EITHER
    rest = name
    for words in (_SOURCE, _TARGET, _TEXT, _FILLER):
        rest = words.sub("", rest)
    rest = rest.strip(' _-:：#*"')
    language = language_named(rest or "".join(remarks).strip(" )]）"))
    if not (side or language) and _TEXT.search(name):
        side = SOURCE
    return Column(position, side, language) if language or (side and not rest) else None
