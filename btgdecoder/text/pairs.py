"""A parallel corpus as users keep it: two files, one TSV file or one TMX file."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from btgdecoder.errors import InputError
from btgdecoder.files import PathLike
from btgdecoder.text.corpus import require_parallel
from btgdecoder.text.lines import read_lines
from btgdecoder.text.tmx import primary_language, read_tmx, tmx_languages
from btgdecoder.text.tokenizing import guess_language

_TMX_NAME = re.compile(r"\.tmx(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"([^"]*(?:""[^"]*)*)"')
_SAMPLE_PAIRS = 1000


@dataclass(frozen=True)
class ParallelText:
    """Iterates over (source line, target line). Make one with `open_parallel`."""

    paths: tuple[PathLike, ...]
    tags: tuple[str, str]  # The languages as a TMX file would name them, as in zh-cn.
    encoding: str

    @property
    def languages(self) -> tuple[str, str]:
        return primary_language(self.tags[0]), primary_language(self.tags[1])

    def __iter__(self) -> Iterator[tuple[str, str]]:
        if len(self.paths) == 2:
            return zip(*(read_lines(path, self.encoding) for path in self.paths))
        if _TMX_NAME.search(os.fspath(self.paths[0])):
            return read_tmx(self.paths[0], *self.tags, self.encoding)
        return _read_tsv(self.paths[0], self.encoding)


def open_parallel(
    source: PathLike | None = None,
    target: PathLike | None = None,
    corpus: PathLike | None = None,
    *,
    source_language: str | None = None,
    target_language: str | None = None,
    encoding: str = "utf-8",
) -> ParallelText:
    """Check a whole corpus, given as `source` and `target` or as `corpus`; find its languages."""
    paths: tuple[PathLike, ...]
    if source and target and not corpus:
        paths = source, target
        count_parallel(*paths, encoding=encoding)
    elif corpus and not (source or target):
        paths = (corpus,)
        require_rereadable(corpus)
        if _TMX_NAME.search(os.fspath(corpus)):
            tags = tmx_languages(corpus, source_language, target_language, encoding)
            return ParallelText(paths, tags, encoding)
        for _ in _read_tsv(corpus, encoding):
            pass
    else:
        raise InputError("give either --source and --target, or --corpus with a TSV or TMX file")
    sample = list(itertools.islice(ParallelText(paths, ("", ""), encoding), _SAMPLE_PAIRS))
    tags = (
        source_language or guess_language(line for line, _ in sample),
        target_language or guess_language(line for _, line in sample),
    )
    return ParallelText(paths, tags, encoding)


def count_parallel(*paths: PathLike, encoding: str = "utf-8") -> int:
    """The number of lines in each of some files, which must agree."""
    for path in paths:
        require_rereadable(path)
    counts = [(path, sum(1 for _ in read_lines(path, encoding))) for path in paths]
    require_parallel(*counts)
    return counts[0][1]


def require_rereadable(path: PathLike) -> None:
    if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
        raise InputError("is a pipe or device, but must be read twice; save it as a file", path)


def _read_tsv(path: PathLike, encoding: str) -> Iterator[tuple[str, str]]:
    sample = itertools.islice(_read_rows(path, encoding), _SAMPLE_PAIRS)
    all_quoted = all(_QUOTED_CELL.fullmatch(cell) for row in sample for cell in row if cell)
    for source, target in _read_rows(path, encoding):
        yield _unquote(source, all_quoted), _unquote(target, all_quoted)


def _read_rows(path: PathLike, encoding: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        cells = line.split("\t") if line.strip() else ["", ""]
        if len(cells) < 2 or any(cell.strip() for cell in cells[2:]):
            found = f"{len(cells)} columns" if len(cells) > 2 else "no tab"
            problem = f"expected a source sentence, a tab and its translation, but found {found}"
            raise InputError(f"{problem}; keep two columns, or name a TMX file *.tmx", path, number)
        yield cells[0], cells[1]


def _unquote(cell: str, all_quoted: bool) -> str:
    """A spreadsheet quotes every cell, or those with a quotation mark, which it doubles."""
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted and (all_quoted or '"' in quoted[1]) else cell
