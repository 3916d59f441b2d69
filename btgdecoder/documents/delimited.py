"""The rows of a text file whose cells are parted by tabs, commas or semicolons.

With commas or semicolons, quotation marks mean what they do in CSV. With tabs they are usually
text, so they are taken for a spreadsheet's quoting only where there is evidence of it.
"""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Callable, Iterable, Iterator

from btgdecoder.documents.columns import differ, named_columns
from btgdecoder.documents.rows import TOP_ROWS, Row, sample
from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.lines import MAX_LINE_CHARACTERS

_DECLARATION = re.compile(r'"?sep=([^"])"?[,;\t ]*', re.IGNORECASE)  # Excel obeys such a line.
_QUOTED = re.compile(r'"([^"]*(?:""[^"]*)*)"')
_EXCEL_QUOTES = re.compile(r'[",]')


class DelimitedFile:
    """Iterates over rows. In a glossary, `# ` starts a comment and any cell may be quoted."""

    def __init__(self, path: PathLike, lines: Callable[[], Iterator[str]], glossary: bool) -> None:
        self._path, self._lines, self._glossary = path, lines, glossary
        first_line = next(lines(), "")
        declared = _DECLARATION.fullmatch(first_line)
        self._skipped_lines = 1 if declared else 0
        self._separator = declared[1] if declared else self._find_separator(first_line)
        self._unquote: Callable[[str], str] = str
        if self._separator == "\t":
            quoted = glossary or _is_quoted_by_rule(self._sample("\t"))
            self._unquote = _unquote if quoted else _unquote_if_doubled

    def __iter__(self) -> Iterator[Row]:
        return self._rows(self._separator, self._unquote)

    def _find_separator(self, first_line: str) -> str:
        """Text is full of commas, has few semicolons and no tabs: the rarest that fits is right."""
        samples = {"\t": self._sample("\t")}
        if _split_share(samples["\t"]) > 0.5:
            return "\t"
        samples |= {separator: self._sample(separator) for separator in ";,"}
        for separator, rows in samples.items():
            # At its commas, `Hi, Ben, come in;Hallo` would seem to name Hindi and Bengali.
            clean = (cells for cells in rows[:TOP_ROWS] if ";" not in "".join(cells))
            if any(differ(named_columns(cells)) for cells in clean):
                return separator
        shares = {separator: _split_share(rows) for separator, rows in samples.items()}
        below_titles = itertools.dropwhile(lambda cells: len(cells) < 2, samples[","])
        commas_fit = all(len(cells) > 1 and sum(map(bool, cells)) <= 2 for cells in below_titles)
        if commas_fit and min(shares[";"], shares[","]) > 0.5:
            problem = "cannot tell whether commas or semicolons part the columns"
            raise InputError(f"{problem}; make the first line 'sep=,' or 'sep=;'", self._path, 1)
        if shares[";"] > 0.5:
            return ";"
        return max(shares, key=lambda separator: (shares[separator], separator in first_line))

    def _sample(self, separator: str) -> list[list[str]]:
        rows: list[list[str]] = []
        try:
            for row in sample(self._rows(separator, str)):
                rows.append(row.cells)
        except InputError:  # It counts as a row that was not split, and is reported if it recurs.
            rows.append([""])
        return rows

    def _rows(self, separator: str, unquote: Callable[[str], str]) -> Iterator[Row]:
        numbered = enumerate(self._lines(), 1)
        lines: Iterator[tuple[int, str]] = itertools.islice(numbered, self._skipped_lines, None)
        width = 2
        while first := next(lines, None):
            number, line = first
            if self._glossary and line.startswith("# "):
                continue
            if separator == "\t" and "\t" not in line:
                line = line.replace(" ||| ", "\t")
            cells = [cell.strip(" ") for cell in line.split(separator)]
            if '"' in line:
                lines, ahead = itertools.tee(lines)
                record, taken = _read_record(line, (text for _, text in ahead), separator)
                if record and (separator != "\t" or _needs_quoting(record, taken, width)):
                    cells = [cell.strip(" ") for cell in record]
                    for _ in taken[1:]:
                        next(lines)
                elif separator == "\t":
                    cells = list(map(unquote, cells))
                else:
                    problem = "a quoted cell does not end where it should"
                    remedy = 'put the whole cell in quotation marks, and write "" for " inside it'
                    raise InputError(f"{problem}; {remedy}", self._path, number)
                del ahead  # Or it would hold on to every line that follows.
            if len(cells) > 1:
                width = len(cells)
            yield Row(number, cells)


def _read_record(first: str, more: Iterable[str], separator: str) -> tuple[list[str], list[str]]:
    """The cells of a CSV record, none if it is malformed, and the lines that it takes."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        size = 0
        for line in itertools.chain([first], more):
            taken.append(line)
            yield line.replace("\r", " ").rstrip(" ") + "\n"
            size += len(line) + 1
            if size > MAX_LINE_CHARACTERS:
                return

    try:
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
        return next(reader), taken
    except csv.Error:
        return [], taken


def _needs_quoting(record: list[str], lines: list[str], width: int) -> bool:
    """Whether tab-separated lines make sense only if a tab or a line break is quoted."""
    if len(lines) == 1:
        return len(record) == width < len(lines[0].rstrip().split("\t"))
    # A stray mark that is closed some rows later would take those rows' tabs into its cell.
    if any("\t" in cell for cell in record):
        return False
    return len(record) == width or any("\t" not in line for line in lines if line.strip())


def _split_share(rows: list[list[str]]) -> float:
    """The share of rows that a separator splits, leaving no tab. Comments say nothing."""
    rows = [cells for cells in rows if not cells[0].startswith("#")]
    return sum(len(cells) > 1 and "\t" not in "".join(cells) for cells in rows) / max(len(rows), 1)


def _is_quoted_by_rule(rows: list[list[str]]) -> bool:
    """Programs quote all text or, like Excel, just the cells with a comma or a quotation mark."""
    rows = [row for row in rows if len(row) > 1 and not re.search("[\t\n]", "".join(row))]
    rows = rows[1:] if rows and differ(named_columns(rows[0])) else rows
    cells = [cell for row in rows for cell in row if '"' in cell or any(map(str.isalpha, cell))]
    quoted = [cell for cell in cells if _QUOTED.fullmatch(cell)]
    needing = [cell for cell in cells if _EXCEL_QUOTES.search(_unquote(cell))]
    # One or two quotations that happen to hold a comma prove nothing.
    return bool(quoted) and (quoted == cells or (quoted == needing and len(quoted) > 2))


def _unquote(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"').strip(" ") if quoted else cell


def _unquote_if_doubled(cell: str) -> str:
    """Only a spreadsheet doubles the marks inside a quotation."""
    return _unquote(cell) if '""' in cell[1:-1] else cell
