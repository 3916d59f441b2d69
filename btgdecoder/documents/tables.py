"""Pairs from a table as people save it: TSV, CSV or XLSX, for corpora and glossaries alike."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from functools import partial

from btgdecoder.documents.delimited import (
    MAX_TITLE_ROWS,
    DelimitedFile,
    Row,
    read_saved_lines,
    sample,
)
from btgdecoder.documents.headers import choose_columns, is_header, named_columns
from btgdecoder.documents.workbooks import MAX_BYTES, is_workbook, open_sheets
from btgdecoder.errors import InputError
from btgdecoder.progress import log
from btgdecoder.storage.files import PathLike, is_device, read_binary

_BREAK = re.compile(r"[\t\r\n][ \t\r\n]*")
_ADD_HEADER = "add a first row that names two columns 'source' and 'target'"


def open_tables(
    path: PathLike, languages: tuple[str, str], encoding: str, *, glossary: bool = False
) -> list[Table]:
    """The table in a file, or those in a workbook. `languages` are normal tags, or empty."""
    content = _held_content(path)
    if not (content and is_workbook(content)):
        lines = partial(read_saved_lines, path, encoding, content)
        return [Table(DelimitedFile(path, lines, glossary), path, languages, glossary)]
    sheets = [sheet for sheet in open_sheets(content, path) if any(sample(sheet))]
    starts = {sheet: list(itertools.islice(sample(sheet), MAX_TITLE_ROWS)) for sheet in sheets}
    chosen = [sheet for sheet in sheets if any(len(row.filled) > 1 for row in starts[sheet])]
    if len(chosen) > 1:  # Only a header tells a sheet of pairs from one of notes.
        chosen = [s for s in chosen if any(is_header(row.cells, languages) for row in starts[s])]
    if not chosen:
        raise InputError(f"cannot tell which sheet holds the pairs; {_ADD_HEADER}", path)
    for sheet in sheets:
        if sheet not in chosen:
            log.warning(f"{sheet.name}: skipped the sheet; to have it read, {_ADD_HEADER}.")
    return [Table(sheet, sheet.name, languages, glossary) for sheet in chosen]


def _held_content(path: PathLike) -> bytes | None:
    """The bytes of a pipe, which gives them only once, or of a workbook. Other files stream."""
    with read_binary(path) as stream:
        content = bytearray(stream.read(4))
        if not (is_device(path) or is_workbook(bytes(content))):
            return None
        while chunk := stream.read(1 << 20):
            content += chunk
            if len(content) > MAX_BYTES:
                raise InputError("is too much to hold in memory; save it as a CSV file", path)
    return bytes(content)


class Table:
    """Iterates over (line, source, target). Its first rows say which cells those are."""

    def __init__(
        self, rows: Iterable[Row], name: PathLike, languages: tuple[str, str], glossary: bool
    ) -> None:
        self.name = name
        self.languages = "", ""  # As the header names them.
        self._all_rows, self._glossary = rows, glossary
        self._header: list[str] = []
        self._start = 0  # The pairs are below this line.
        self._columns = [0, 1]
        self._allowed = {0, 1}  # The columns that may have text.
        first_rows = list(sample(self._rows()))
        top = first_rows[:MAX_TITLE_ROWS]
        if header := next((row for row in top if is_header(row.cells, languages)), None):
            self._follow_header(header, top[: top.index(header)], languages)
        elif pairs := [row for row in first_rows if len(row.filled) > 1]:
            self._follow_pairs(pairs, [row for row in top if row.number < pairs[0].number])

    def __iter__(self) -> Iterator[tuple[int, str, str]]:
        for row in self._rows():
            # Tables joined with `cat` repeat their header.
            if row.number <= self._start or row.cells == self._header:
                continue
            if problem := self._misfit(row):
                raise InputError(problem, self.name, row.number)
            source, target = (row.cells[i] if i < len(row.cells) else "" for i in self._columns)
            yield row.number, _BREAK.sub(" ", source), _BREAK.sub(" ", target)

    def _rows(self) -> Iterator[Row]:
        return (row for row in self._all_rows if not (self._glossary and _is_comment(row)))

    def _follow_header(self, header: Row, titles: list[Row], languages: tuple[str, str]) -> None:
        columns = choose_columns(named_columns(header.cells, languages), languages)
        if columns is None:
            wanted = " and ".join(
                language or side for language, side in zip(languages, ("source", "target"))
            )
            remedy = "name just two of them 'source' and 'target'"
            if not self._glossary:
                remedy += ", or choose with --source-language and --target-language"
            problem = f"cannot tell which of the columns {_show(header)} hold the {wanted} text"
            raise InputError(f"{problem}; {remedy}", self.name, header.number)
        self._header, self._start = header.cells, header.number
        self._columns = [column.position for column in columns]
        self._allowed = set(range(header.filled[-1] + 1))
        self.languages = columns[0].language, columns[1].language
        for row in titles:
            if set(self._columns) <= set(row.filled):
                problem = f"{_show(header)} looks like a header, but line {row.number} like a pair"
                remedy = f"delete the rows above the header, or {_ADD_HEADER}"
                raise InputError(f"{problem}; {remedy}", self.name, header.number)
            log.info(f"{self.name}:{row.number}: skipped the title {_show(row)}.")
        source, target = (header.cells[position] for position in self._columns)
        log.info(
            f"{self.name}:{header.number}: skipped the header; "
            f"the source is column {source!r} and the target {target!r}."
        )

    def _follow_pairs(self, pairs: list[Row], above: list[Row]) -> None:
        first, second, *_ = sorted({position for row in pairs for position in row.filled})
        # In a glossary, what follows an empty cell may be a note on a term not yet translated.
        self._columns = [first, first + 1 if self._glossary else second]
        self._allowed = set(self._columns)
        self._start = max((row.number for row in above if self._misfit(row)), default=0)
        for row in above:
            if row.number <= self._start:
                log.warning(f"{self.name}:{row.number}: skipped {_show(row)} as a title.")
        if len(named_columns(pairs[0].cells)) == 1 and not self._misfit(pairs[0]):
            log.warning(
                f"{self.name}:{pairs[0].number}: read {_show(pairs[0])} as a pair; "
                "if it is a header, name the columns 'source' and 'target'."
            )

    def _misfit(self, row: Row) -> str | None:
        """What is wrong with a row, if anything."""
        filled = row.filled
        if filled and len(row.cells) == 1:
            text = "a term" if self._glossary else "a sentence"
            problem = (
                f"expected {text}, a tab and its translation, but found no tab or other separator"
            )
            return f"{problem}; add one, or delete the line"
        if self._allowed.issuperset(filled):
            return None
        stray = min(set(filled) - self._allowed) + 1
        if self._header:
            problem = f"column {stray} has text but no name in the header"
            return f"{problem}; name it, or quote the cell that holds a separator"
        expected = " and ".join(str(position + 1) for position in self._columns)
        problem = f"expected a pair in columns {expected}, but column {stray} has text"
        return f"{problem}; keep two columns, or {_ADD_HEADER}"


def _is_comment(row: Row) -> bool:
    """`#include` with a translation is a term, and `#` in a header names the row numbers."""
    first = row.cells[0]
    if not first.startswith("#"):
        return False
    return first[1:2].isspace() or row.filled == [0] or (first == "#" and not is_header(row.cells))


def _show(row: Row) -> str:
    text = ", ".join(row.cells[position] for position in row.filled)
    return repr(text if len(text) <= 80 else text[:77] + "...")
