"""A parallel corpus as users keep it: pairs of files, tables, TMX files and catalogues."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from btgdecoder.documents.formats import BILINGUAL, CONTEXT_END, suffix_of
from btgdecoder.documents.languages import compatible, normal_tag, primary_language
from btgdecoder.documents.memory_file import MemoryFile, is_memory_file
from btgdecoder.documents.tables import Table, open_tables
from btgdecoder.documents.tmx import TMX_NAME, read_tmx, tmx_languages
from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike, is_device, listed
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.catalogues import read_catalogues
from btgdecoder.text.corpus import require_parallel
from btgdecoder.text.identifying import identify_language, is_traditional
from btgdecoder.text.writing import UNDETERMINED, system_languages

Pair = tuple[str, str]
Paths = PathLike | Sequence[PathLike] | None


@dataclass(frozen=True)
class _Origin:
    """One pair of files, table or memory."""

    name: PathLike
    read: Callable[[], Iterator[Pair]]
    tags: Pair = ("", "")  # As far as the file itself names its languages.
    swapped: bool = False
    has_corrections: bool = False
    in_context: Sequence[Pair] = ()
    catalogues: dict[Path, int] = field(default_factory=dict)  # With their numbers of pairs.

    @property
    def languages(self) -> Pair:
        return primary_language(self.tags[0]), primary_language(self.tags[1])

    def __iter__(self) -> Iterator[Pair]:
        return ((right, left) for left, right in self.read()) if self.swapped else self.read()


@dataclass(frozen=True)
class ParallelText:
    """Iterates over (source line, target line). Make one with `open_parallel`."""

    paths: tuple[PathLike, ...]  # Each source with its target, and then the corpora.
    tags: Pair  # The languages as a TMX file would name them, as in zh-cn.
    encoding: str
    _origins: tuple[_Origin, ...]

    @property
    def languages(self) -> Pair:
        source, target = system_languages(*self.tags)
        return source, "zh-Hant" if target == "zh" and self._is_traditional else target

    @property
    def corrections(self) -> Iterator[Pair]:
        """The pairs that come from a memory of ours."""
        return itertools.chain.from_iterable(x for x in self._origins if x.has_corrections)

    @property
    def in_context(self) -> list[Pair]:
        """For exact matches alone: sources that follow their contexts."""
        return [pair for each in self._origins if not each.swapped for pair in each.in_context]

    def files_of_pairs(self) -> Iterator[int]:
        """For each pair, a number for its catalogue; or -1, if it comes from none."""
        numbers = itertools.count()
        for origin in self._origins:
            for size in origin.catalogues.values():
                yield from itertools.repeat(next(numbers), size)
            yield from () if origin.catalogues else (-1 for _ in origin)

    @cached_property
    def _is_traditional(self) -> bool:
        return is_traditional(line for _, line in self)

    def __iter__(self) -> Iterator[Pair]:
        return itertools.chain.from_iterable(self._origins)


def open_parallel(
    source: Paths = None,
    target: Paths = None,
    corpus: Paths = None,
    *,
    source_language: str | None = None,
    target_language: str | None = None,
    encoding: str = "utf-8",
    identify: Callable[[Iterable[str]], str] = identify_language,
) -> ParallelText:
    """Check a whole corpus and find its languages. Each argument is one path or several."""
    sources, targets, corpora = map(listed, (source, target, corpus))
    if len(sources) != len(targets) or not (sources or corpora):
        raise InputError("give either --source and --target, equally often, or --corpus")
    asked = normal_tag(source_language or ""), normal_tag(target_language or "")
    origins = []
    for sides in zip(sources, targets):
        count_parallel(*sides, encoding=encoding)
        origins.append(_Origin(sides[0], partial(_read_sides, *sides, encoding)))
    for path in corpora:
        origins += _open_corpus(path, asked, encoding)
    origins = _in_one_direction(origins)
    guesses = [(identify(a for a, _ in each), identify(b for _, b in each)) for each in origins]

    def tag(side: int) -> str:
        named = (origin.tags[side] for origin in origins if origin.tags[side])
        # A later file may have its sides swapped, which is then what the user should hear.
        others = [each for each in guesses[1:] if each[side] != guesses[0][1 - side]]
        guessed = (each[side] for each in (guesses[0], *others) if each[side] != UNDETERMINED)
        return asked[side] or next(itertools.chain(named, guessed), UNDETERMINED)

    listed_files = [file for origin in origins for file in origin.catalogues]
    files = [path for path in corpora if not (os.path.isdir(path) or suffix_of(path) in BILINGUAL)]
    paths = *itertools.chain(*zip(sources, targets)), *files, *listed_files
    text = ParallelText(paths, (tag(0), tag(1)), encoding, tuple(origins))
    for origin, guess in zip(origins, guesses):
        _check_sides(origin.name, guess, tuple(map(primary_language, text.tags)))
    return text


def count_parallel(*paths: PathLike, encoding: str = "utf-8") -> int:
    """The number of lines in each of some files, which must agree."""
    for path in paths:
        require_rereadable(path)
    counts = [(path, sum(1 for _ in read_lines(path, encoding))) for path in paths]
    require_parallel(*counts)
    return counts[0][1]


def require_rereadable(path: PathLike) -> None:
    if is_device(path):
        raise InputError("is a pipe or device, but must be read twice; save it as a file", path)


def _open_corpus(path: PathLike, asked: Pair, encoding: str) -> Iterator[_Origin]:
    if os.path.isdir(path) or suffix_of(path) in BILINGUAL:
        yield _open_catalogues(path, asked)
        return
    require_rereadable(path)
    if TMX_NAME.search(os.fspath(path)):
        tags = tmx_languages(path, *asked, encoding)
        yield _Origin(path, partial(read_tmx, path, *tags, encoding), tags)
        return
    if is_memory_file(path):
        yield _open_memory(path, asked)
        return
    for table in open_tables(path, asked, encoding):
        # Every row is read, since a bad one is better found before the work than during it.
        if not sum(bool(source and target) for _, source, target in table):
            problem = "has no row with both a text and its translation"
            raise InputError(f"{problem}; export it again, or leave it out", table.name)
        yield _Origin(table.name, partial(_read_table, table), table.languages)


def _open_catalogues(path: PathLike, asked: Pair) -> _Origin:
    catalogues, swapped = read_catalogues(path, asked)
    pairs = [pair for each in catalogues.values() for pair in each.pairs]
    source, target = (max(tags) for tags in zip(*(each.languages for each in catalogues.values())))
    sizes = {file: len(each.pairs) for file, each in catalogues.items()}
    in_context = [pair for each in catalogues.values() for pair in each.in_context]
    tags = (target, source) if swapped else (source, target)
    return _Origin(path, pairs.__iter__, tags, swapped, False, in_context, sizes)


def _open_memory(path: PathLike, asked: Pair) -> _Origin:
    def fits(tags: Pair) -> bool:
        pairs = zip(asked, tags)
        return all(
            tag in ("", UNDETERMINED) or not x or compatible(x, normal_tag(tag)) for x, tag in pairs
        )

    file = MemoryFile(path)
    held = file.languages()
    if len(chosen := list(filter(fits, held))) != 1:
        found = ", ".join(" to ".join(tags) for tags in held[:10]) or "nothing"
        raise InputError(
            f"holds {found}; choose with --source-language and --target-language", path
        )
    source, target = ("" if tag == UNDETERMINED else normal_tag(tag) for tag in chosen[0])
    # Read now: entries that are learnt meanwhile must not shift a later pass.
    entries = (entry for entry in file.entries() if entry[2:4] == chosen[0])
    pairs = {entry.source: entry.target for entry in entries}.items()  # The newest wins.
    plain = [pair for pair in pairs if CONTEXT_END not in pair[0]]
    in_context = [pair for pair in pairs if CONTEXT_END in pair[0]]
    return _Origin(path, plain.__iter__, (source, target), False, True, in_context)


def _read_sides(source: PathLike, target: PathLike, encoding: str) -> Iterator[Pair]:
    return zip(read_lines(source, encoding), read_lines(target, encoding))


def _read_table(table: Table) -> Iterator[Pair]:
    return ((source, target) for _, source, target in table)


def _in_one_direction(origins: list[_Origin]) -> list[_Origin]:
    """Turn the files that name their languages to agree with the first. Refuse other languages."""
    first = next((origin.languages for origin in origins if all(origin.tags)), None)
    origins = [
        replace(origin, tags=(origin.tags[1], origin.tags[0]), swapped=True)
        if origin.languages != first == origin.languages[::-1]
        else origin
        for origin in origins
    ]
    for one, other in itertools.combinations(origins, 2):
        if any(a and b and a != b for a, b in zip(one.languages, other.languages)):
            problem = f"is not in the same two languages as {one.name}; leave one of them out"
            raise InputError(problem, other.name)
    return origins


def _check_sides(name: PathLike, guessed: Pair, languages: tuple[str, ...]) -> None:
    """Refuse a file whose sides are the other way round. Chinese on the wrong one is proof."""
    if UNDETERMINED not in guessed and guessed[::-1] == languages != guessed:
        problem = f"is from {guessed[0]} to {guessed[1]}, but the corpus is the other way round"
        if "zh" not in guessed:
            raise InputError(f"{problem}; swap the sides, or check --source-language", name)
    for side, role in enumerate(("source", "target")):
        if languages[side] == guessed[1 - side] == "zh" != guessed[side]:
            problem = f"the corpus's {role} is Chinese, but here the other side is"
            raise InputError(f"{problem}; swap the sides, or check --source-language", name)
