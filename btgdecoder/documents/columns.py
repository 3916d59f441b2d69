"""What the cells of a header name, and which two columns hold the text."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from btgdecoder.documents.languages import compatible, language_named
from btgdecoder.documents.rows import Row, mostly

SOURCE, EITHER, TARGET = -1, 0, 1  # In the order of a pair.
_LONGEST_NAME = 50


def _words(spaced: str, unspaced: str) -> re.Pattern[str]:
    """Matches in `source_text`, but not in `resource`."""
    return re.compile(rf"(?<![a-z])(?:{spaced})s?(?![a-z])|{unspaced}")


_SOURCE = _words(
    "source|src|original|orig|quelle|quelltext|ausgangstext|origen",
    "原文|原句|源(?:[语語]言?|文本?)?",
)
_TARGET = _words(
    "target|tgt|trg|translation|translated|ziel|zieltext|übersetzung|cible|traduction|traducción",
    "[译譯訳]文|翻[译譯訳]|[译譯]名|目[标標](?:[语語]言?|文本?)?",
)
# These name the text only for want of better: a glossary's `Reference` is where a term was found.
_NUMBERED = "(?:text|sentence|sent|language|lang)"
_VAGUE_SOURCE = _words(
    f"input|from|origin|prompt|question|l1|{_NUMBERED}(?:[ _]?1|[ _]a)", "[输輸]入"
)
_VAGUE_TARGET = _words(
    "output|to|destination|dest|dst|reference|ref|response|completion|answer"
    f"|l2|{_NUMBERED}(?:[ _]?2|[ _]b)",
    "[输輸]出|[参參]考",
)
_SIDES = {_SOURCE: SOURCE, _TARGET: TARGET, _VAGUE_SOURCE: SOURCE, _VAGUE_TARGET: TARGET}
_LANGUAGE = _words("language|lang", "[语語]言|(?<=[源标標])[语語]")
# Alone, these name the source, as in `Term, Translation`. In `English term` they add nothing.
_TEXT = _words(
    "text|texte|sentence|phrase|term|terme|word|begriff",
    "文本|句子|[术術用][语語]|[词詞][语語条條汇彙]",
)
_FILLER = _words("segment|string", "名[称稱]")
_CODE = re.compile("[A-Za-z]{2,3}")
_BRACKET = re.compile(r"[(\[（]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


class Column(NamedTuple):
    position: int
    side: int
    language: str  # A normal tag, or empty.
    is_code: bool  # Just two or three letters, which may as well be a word.
    is_vague: bool  # It may only describe the text, as `Source language` and `Reference` do.


def named_columns(cells: Sequence[str], languages: Sequence[str] = ()) -> list[Column]:
    """The cells that name a side or a language. `languages` are those that the user asked for."""
    columns = list(filter(None, itertools.starmap(_column, enumerate(cells))))
    if sum(map(bool, cells)) <= 2:
        return columns
    # Among more columns, `id`, `source_id` and `No.` are numbers, not Indonesian and Norwegian.
    numbers = {"id", "no"} - set(() if _has_both_sides(columns) else languages)
    return [
        column
        for column in columns
        if column.language not in numbers
        or not cells[column.position].lower().rstrip(".").endswith(column.language)
    ]


def differ(columns: list[Column]) -> bool:
    """A header names different things. `中文, Chinese` names one twice, as any pair does."""
    return any(_differ(columns[0], other) for other in columns[1:])


def _differ(one: Column, other: Column) -> bool:
    if one.language and other.language:
        return not compatible(one.language, other.language) or one.side * other.side < 0
    return one.side != other.side


def choose_columns(
    columns: list[Column], below: list[Row], languages: Sequence[str]
) -> list[Column] | None:
    """The source and the target, if the header and any languages asked for leave no doubt."""
    columns = _text_columns(columns, below)
    with_language = [column for column in columns if column.language]
    asked = [_in_language(columns, language) for language in languages]
    if len(with_language) > 1:
        if not _has_both_sides(columns):
            columns = with_language
        elif not any(column.side for column in with_language):  # Source, Target, Chinese, English
            columns = with_language if any(asked) else []
    columns = sorted(columns, key=lambda column: column.side)
    chosen: list[Column] = []
    for side, language, found, other in zip((SOURCE, TARGET), languages, asked, reversed(asked)):
        free = [c for c in columns if c not in other and not (language and c.language)]
        fitting = [column for column in found or free if column not in chosen]
        fitting = [column for column in fitting if column.side == side] or fitting
        if not fitting or (len(fitting) > 1 and (found or len(columns) > 2)):
            return None
        chosen.append(fitting[0])
    return chosen


def _text_columns(columns: list[Column], below: list[Row]) -> list[Column]:
    """Leave out the columns that only describe the text, as far as others can hold it."""
    labels = [c for c in columns if mostly(partial(_is_label, c), below, c.position)]
    clear = [column for column in columns if not column.is_vague]
    if len(text := [column for column in clear if column not in labels]) > 1:
        return text
    if clear and any(len(row.filled) > 2 for row in below):  # Term, Equivalent, Reference
        columns = clear
    # Under a clear name, what look like labels may be a glossary of languages.
    return [c for c in columns if not (c in labels and (c.is_vague or c.is_code))]


def _is_label(column: Column, cell: str) -> bool:
    """Whether a cell says which language its row is in."""
    language = language_named(cell)
    return bool(language) and column.language in ("", language)


def _has_both_sides(columns: list[Column]) -> bool:
    return {SOURCE, TARGET} <= {column.side for column in columns}


def _in_language(columns: list[Column], language: str) -> list[Column]:
    near = [column for column in columns if language and compatible(language, column.language)]
    return [column for column in near if column.language == language] or near


def _column(position: int, cell: str) -> Column | None:
    """A name is a side, a language or both, as in `Source text (zh)`, and nothing else."""
    if not 0 < len(cell) <= _LONGEST_NAME:
        return None
    name, *remarks = _BRACKET.split(_CAMEL_HUMP.sub(" ", cell).lower())
    rest = name
    for words in (*_SIDES, _TEXT, _LANGUAGE, _FILLER):
        rest = words.sub("", rest)
    rest = rest.strip(' _-:：#*"')
    language = language_named(rest or "".join(remarks).strip(" )]）"))
    side = next((side for words, side in _SIDES.items() if words.search(name)), EITHER)
    if not (side or language) and _TEXT.search(name):
        side = SOURCE
    if not (language or (side and not rest)):
        return None
    is_code = bool(language and _CODE.fullmatch(cell))
    is_vague = bool(
        _VAGUE_SOURCE.search(name)
        or _VAGUE_TARGET.search(name)
        or (_LANGUAGE.search(name) and not language)
    )
    return Column(position, side, language, is_code, is_vague)
