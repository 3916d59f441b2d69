"""A file of terms and the translations that they must get."""

from __future__ import annotations

import bisect
import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import regex

from btgdecoder.documents.languages import normal_tag
from btgdecoder.documents.tables import Table, open_tables
from btgdecoder.errors import InputError
from btgdecoder.progress import log
from btgdecoder.storage.files import PathLike
from btgdecoder.text.diagnosis import Language, reads_better_swapped
from btgdecoder.text.normalizing import HAN_CHARACTER, compose
from btgdecoder.text.segmenting import Token, locate
from btgdecoder.text.spans import Span
from btgdecoder.text.writing import UNDETERMINED, UNSPACED_LETTER, writing_of

MAX_TERM_CHARACTERS = 200

_WORD_EDGE = regex.compile(r"[^\w\s\p{Cf}-]")  # Parts `Git` from `Git's`, but not from `Git-annex`.

Term = tuple[str, ...]


class Glossary:
    """Finds terms in a line: the leftmost first, and of those the longest."""

    def __init__(
        self,
        path: PathLike,
        language: str | None,
        encoding: str = "utf-8",
        target_language: str | None = None,
    ) -> None:
        self._path = path
        self._writing = writing_of(writing_of(language).language) if language else None
        self._lower = self._writing.lower if self._writing else str.lower
        self._translations: dict[Term, str] = {}
        self._prefixes: set[Term] = set()
        for name, entries in read_terms(path, language, target_language, encoding):
            self._add(entries, name)
        if not self._translations:
            log.warning(f"{path}: the glossary has no terms. (A pipe can be read only once.)")

    def _add(self, entries: list[tuple[int, str, str]], path: PathLike) -> None:
        for number, source, translation in entries:
            term = tuple(token.text for token in self._split(source))
            if self._translations.setdefault(term, translation) != translation:
                problem = f"{source!r} is already translated as {self._translations[term]!r}"
                raise InputError(f"{problem}; keep one of the two", path, number)
            lowered = tuple(map(self._lower, term))
            self._prefixes.update(lowered[:length] for length in range(1, len(term) + 1))

    def check_direction(self, sides: Sequence[Language]) -> None:
        """By a system's words, which also tell apart two languages of one script."""
        if reads_better_swapped(
            map(" ".join, self._translations), self._translations.values(), sides
        ):
            raise InputError(
                "the first column must hold the source terms; swap the columns", self._path
            )

    def find(self, line: str, protected: list[Span]) -> Iterator[Span]:
        """The terms of a line. One may cover a protected span, but never a part of one."""
        inside = {place for span in protected for place in range(span.start + 1, span.end)}
        tokens = self._split(line)
        words = functools.cache(lambda: locate(line, self._writing, guess=False))
        first = 0
        while first < len(tokens):
            matches = [
                (last, translation)
                for last, translation in self._matches(tokens, first)
                if tokens[first].start not in inside and tokens[last].end not in inside
                if not self._is_unspaced or _fits(tokens[first].start, tokens[last].end, words())
            ]
            if matches:
                last, translation = matches[-1]
                yield Span.forced(tokens[first].start, tokens[last].end, translation)
                first = last
            first += 1

    def _matches(self, tokens: list[Token], first: int) -> Iterator[tuple[int, str]]:
        written: Term = ()
        lowered: Term = ()
        for last in range(first, len(tokens)):
            written += (tokens[last].text,)
            lowered += (self._lower(tokens[last].text),)
            if lowered not in self._prefixes:
                return
            if written in self._translations:
                yield last, self._translations[written]
            elif self._writing and lowered in self._translations:
                yield last, self._translations[lowered]

    @property
    def _is_unspaced(self) -> bool:
        return self._writing is not None and self._writing.is_unspaced

    def _split(self, text: str) -> list[Token]:
        """Chinese and the like are matched by character, since a term is seldom in a dictionary."""
        cuts: set[int] = set()
        if self._writing:
            cuts.update(place for edge in _WORD_EDGE.finditer(text) for place in edge.span())
            cuts.update(character.start() for character in UNSPACED_LETTER.finditer(text))
        return locate(text, self._writing, sorted(cuts))


def _fits(start: int, end: int, words: list[Token]) -> bool:
    """Whether these characters are whole words, or begin or end one: not 和服 in 和 服务员."""
    first = bisect.bisect_right(words, start, key=lambda word: word.end)
    last = bisect.bisect_left(words, end, key=lambda word: word.start) - 1
    is_han = all(map(HAN_CHARACTER.match, words[first].text))  # Whose characters have meanings.
    edges = words[first].start == start, words[last].end == end
    return any(edges) if first == last and is_han else all(edges)


def read_terms(
    path: PathLike, language: str | None, target_language: str | None, encoding: str
) -> Iterator[tuple[PathLike, list[tuple[int, str, str]]]]:
    """Each of a file's tables: its name, and the line, term and translation of each row."""
    languages = normal_tag(language or ""), normal_tag(target_language or "")
    if (
        language == target_language or UNDETERMINED in languages
    ):  # They cannot tell two columns apart.
        languages = "", ""
    tags = language or "", target_language or ""
    with _naming_the_setting(encoding):
        for table in open_tables(path, languages, encoding, glossary=True):
            entries = list(_read_entries(table))
            if language and not all(writing_of(tag).is_wide for tag in tags):
                _check_direction(entries, language, table.name)
            yield table.name, entries


def _read_entries(table: Table) -> Iterator[tuple[int, str, str]]:
    incomplete = []
    for number, *cells in table:
        term, translation = (" ".join(compose(cell).split()) for cell in cells)
        if len(term) > MAX_TERM_CHARACTERS:
            problem = f"the term is longer than {MAX_TERM_CHARACTERS} characters; shorten it"
            raise InputError(problem, table.name, number)
        if term and translation:
            yield number, term, translation
        elif term or translation:
            incomplete.append(number)
    if incomplete:
        log.warning(
            f"{table.name}:{incomplete[0]}: skipped the row, which lacks the text of a term or of "
            f"its translation ({len(incomplete):,} such in all)."
        )


def _check_direction(entries: list[tuple[int, str, str]], language: str, path: PathLike) -> None:
    """A glossary made for the other direction would match nothing, and nobody would notice."""
    terms = any(HAN_CHARACTER.search(term) for _, term, _ in entries)
    translations = any(HAN_CHARACTER.search(translation) for _, _, translation in entries)
    if terms != translations and terms != writing_of(language).is_wide:
        raise InputError(f"the first column must hold the {language} terms; swap the columns", path)


@contextmanager
def _naming_the_setting(encoding: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if "--encoding" not in error.problem:
            raise
        problem = (
            f"cannot be read as {encoding}; name its encoding, as in "
            "--set text.glossary_encoding=gb18030 (--encoding is for the input only)"
        )
        raise InputError(problem, error.path, error.line) from None
