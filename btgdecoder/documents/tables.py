"""Pairs from a table as people save it: TSV, CSV or XLSX, for corpora and glossaries alike."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator

from btgdecoder.documents.columns import differ, named_columns
from btgdecoder.documents.delimited import DelimitedFile
from btgdecoder.documents.headers import Header, find_header
from btgdecoder.documents.rows import TOP_ROWS, Row, sample
from btgdecoder.documents.workbooks import MAX_BYTES, is_workbook, open_sheets
from btgdecoder.errors import InputError
from btgdecoder.progress import log
from btgdecoder.storage.files import PathLike, is_device, read_binary
from btgdecoder.storage.lines import decode_lines, read_lines

_BREAK = re.compile(r"[\t\r\n][ \t\r\n]*")
_ADD_HEADER = "add a first row that names two columns 'source' and 'target'"


def open_tables(
    path: PathLike, languages: tuple[str, str], encoding: str, *, glossary: bool = False
) -> list[Table]:
    """The table in a file, or those in a workbook. `languages` are normal tags, or empty."""
    content = _held_content(path)
    if not (content and is_workbook(content)):

        def lines() -> Iterator[str]:
            if content is None:
                return read_lines(path, encoding)
            return decode_lines(io.BytesIO(content), path, encoding)

        return [Table(DelimitedFile(path, lines, glossary), path, languages, glossary)]
    starts = {sheet: list(sample(sheet)) for sheet in open_sheets(content, path)}
    chosen = [
        s for s, rows in starts.items() if any(len(row.filled) > 1 for row in rows[:TOP_ROWS])
    ]
    if len(chosen) > 1:  # Only a header tells a sheet of pairs from one of notes.
        chosen = [sheet for sheet in chosen if find_header(starts[sheet], languages)[0]]
    if not chosen:
        raise InputError(f"cannot tell which sheet holds the pairs; {_ADD_HEADER}", path)
    for sheet, rows in starts.items():
        if rows and sheet not in chosen:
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
        header, doubted = find_header(first_rows, languages)
        if header:
            self._follow_header(header, first_rows[: first_rows.index(header.row)], languages)
        elif pairs := [row for row in first_rows if len(row.filled) > 1]:
            self._follow_pairs(pairs, first_rows[: first_rows.index(pairs[0])][:TOP_ROWS], doubted)

    def __iter__(self) -> Iterator[tuple[int, str, str]]:
        for row in self._rows():
            # Tables joined with `cat` repeat their header.
            if row.number <= self._start or row.cells == self._header:
                continue
            if problem := self._misfit(row):
                raise InputError(problem, self.name, row.number)
            source, target = (_BREAK.sub(" ", row.cell(position)) for position in self._columns)
            yield row.number, source, target

    def _rows(self) -> Iterator[Row]:
        return (row for row in self._all_rows if not (self._glossary and _is_comment(row)))

    def _follow_header(self, header: Header, titles: list[Row], languages: tuple[str, str]) -> None:
        row, columns, is_certain = header
        if columns is None:
            wanted = f"{languages[0] or 'source'} and {languages[1] or 'target'}"
            remedy = "name just those two, as 'source' and 'target'"
            if not self._glossary:
                remedy += ", or choose with --source-language and --target-language"
            problem = f"cannot tell which of the columns {row} hold the {wanted} text"
            raise InputError(f"{problem}; {remedy}", self.name, row.number)
        self._header, self._start = row.cells, row.number
        self._columns = [column.position for column in columns]
        self._allowed = set(range(row.filled[-1] + 1))
        self.languages = columns[0].language, columns[1].language
        for title in titles:
            if set(self._columns) <= set(title.filled):
                problem = f"{row} looks like a header, but line {title.number} like a pair"
                remedy = f"delete the rows above the header, or {_ADD_HEADER}"
                raise InputError(f"{problem}; {remedy}", self.name, row.number)
            log.info(f"{self.name}:{title.number}: skipped the title {title}.")
        source, target = map(row.cell, self._columns)
        skipped = (
            f"{self.name}:{row.number}: skipped the header; "
            f"the source is column {source!r} and the target {target!r}."
        )
        if is_certain:
            log.info(skipped)
        else:
            log.warning(f"{skipped} If it is a pair, {_ADD_HEADER}.")

    def _follow_pairs(self, pairs: list[Row], above: list[Row], doubted: list[Row]) -> None:
        first, second, *_ = sorted({position for row in pairs for position in row.filled})
        # In a glossary, what follows an empty cell may be a note on a term not yet translated.
        self._columns = [first, first + 1 if self._glossary else second]
        self._allowed = set(self._columns)
        self._start = max((row.number for row in above if self._misfit(row)), default=0)
        for row in above:
            if row.number <= self._start:
                log.warning(f"{self.name}:{row.number}: skipped {row} as a title.")
        for row in doubted:
            if not self._misfit(row):
                log.warning(
                    f"{self.name}:{row.number}: read {row} as a pair; "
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
    numbers_rows = first == "#" and differ(named_columns(row.cells))
    return not numbers_rows and (not first[1:2].strip() or row.filled == [0])
