"""The sheets of an XLSX workbook as rows of text."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from btgdecoder.documents.delimited import Row
from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike

MAX_BYTES = 256 << 20  # Unpacked. A workbook's strings are all held in memory.
_MAX_EXPANSION = 100  # Real sheets unpack to about ten times their size.
_MAX_ROWS = 1 << 20  # Excel's own limit.
_CELL_BYTES = 20  # The least that a cell takes in XML.

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ESCAPED_CONTROL = re.compile(r"_x00[01][0-9A-F]_")
_TOO_LARGE = "unpacks to too much to be read as a workbook; save the table as CSV"

# They are about styles and extensions that openpyxl would lose in saving, which we never do.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def is_workbook(start: bytes) -> bool:
    return start.startswith((_ZIP, _OLD_OFFICE))


def open_sheets(content: bytes, path: PathLike) -> list[Sheet]:
    """The sheets that are not hidden."""
    import openpyxl

    file = io.BytesIO(content)
    with _naming_damage(path):
        # Zipfile never unpacks more than the size that a member declares.
        members = zipfile.ZipFile(file).infolist()
        if sum(member.file_size for member in members) > MAX_BYTES or any(
            member.file_size > _MAX_EXPANSION * member.compress_size + (1 << 20)
            for member in members
        ):
            raise InputError(_TOO_LARGE, path)
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    return [Sheet(sheet, path) for sheet in book.worksheets if sheet.sheet_state == "visible"]


class Sheet:
    """Iterates over rows."""

    def __init__(self, sheet: Any, path: PathLike) -> None:
        self.name = f"{path}[{sheet.title}]"
        self._sheet = sheet
        sheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows off.

    def __iter__(self) -> Iterator[Row]:
        size = 0
        with _naming_damage(self.name):
            for number, cells in enumerate(self._sheet.iter_rows(), 1):
                texts = list(map(_text, cells))
                # A small file can still repeat a long string, or put a cell very far away.
                size += _CELL_BYTES * len(texts) + sum(map(len, texts))
                if size > MAX_BYTES or number > _MAX_ROWS:
                    raise InputError(_TOO_LARGE, self.name, number)
                yield Row(number, [*texts, "", ""])  # Unlike a line, a row never lacks a cell.


def _text(cell: Any) -> str:
    """Errors have none. Nor have dates and formatted numbers: 50% is stored as 0.5."""
    if cell.value is None or cell.data_type in ("e", "d"):
        return ""
    if cell.data_type == "b":
        return str(cell.value).upper()
    if cell.data_type == "n":
        return f"{cell.value:.15g}" if cell.number_format in ("General", "0", "@") else ""
    return _ESCAPED_CONTROL.sub(" ", cell.value).strip(" ")


@contextmanager
def _naming_damage(name: PathLike) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:  # Openpyxl passes on whatever a damaged file makes its parsers raise.
        problem = "is damaged, has a password or is not an XLSX workbook"
        raise InputError(f"{problem}; save the table as XLSX or CSV", name) from None
