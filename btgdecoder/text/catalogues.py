"""Choosing the catalogues of one language among those of a folder."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from btgdecoder.documents.formats import BILINGUAL, format_of, suffix_of
from btgdecoder.documents.formats.document import Catalogue, files_in
from btgdecoder.documents.languages import language_named, normal_tag, primary_language
from btgdecoder.errors import InputError
from btgdecoder.progress import log
from btgdecoder.storage.files import PathLike
from btgdecoder.text.writing import writing_of

_TAG = re.compile(r"[a-z]{2,3}(?:[-_][A-Za-z0-9]{2,4})*(?:@\w+)?")


def read_catalogues(path: PathLike, asked: tuple[str, str]) -> tuple[dict[Path, Catalogue], bool]:
    """A file, or a folder's files in the languages asked for; and whether they go the other way."""
    ways = [False, True] if all(asked) and len({*map(primary_language, asked)}) > 1 else [False]
    # English is gettext's usual source, so its own catalogues only respell it.
    for swapped in ways[::-1] if primary_language(asked[1]) == "en" else ways:
        if found := _chosen(path, asked[::-1] if swapped else asked, must_be_named=swapped):
            return found, swapped
    wanted = f" into {asked[1]}" if asked[1] else ""
    raise InputError(f"has no finished translation{wanted}; check the path and languages", path)


def _chosen(path: PathLike, asked: tuple[str, str], must_be_named: bool) -> dict[Path, Catalogue]:
    found = (
        dict(_in_folder(path, asked[1])) if os.path.isdir(path) else {Path(path): _read(Path(path))}
    )
    tags = [each.languages[1] for each in found.values()]
    if not asked[1]:
        _require_one(tags, path)
    return {
        file: catalogue
        for (file, catalogue), tag in zip(found.items(), tags)
        if catalogue.pairs and all(map(_fits, catalogue.languages, asked, (False, True)))
        if tag or not (must_be_named or any(tags))
    }


def _require_one(tags: list[str], path: PathLike) -> None:
    if len(held := sorted({writing_of(tag).tag for tag in tags if tag})) > 1:
        raise InputError(f"holds {', '.join(held[:12])}; choose with --target-language", path)


def _in_folder(folder: PathLike, wanted: str) -> Iterator[tuple[Path, Catalogue]]:
    """Of a catalogue's regional versions, only the nearest. A file's place saves reading it."""
    placed = {file: _language_by_place(file) for file in files_in(folder, BILINGUAL)}
    if not wanted:
        _require_one(list(placed.values()), folder)
    versions: dict[tuple[str, ...], list[tuple[str, Path, Catalogue]]] = defaultdict(list)
    for file, place in placed.items():
        is_compiled = suffix_of(file) == ".mo" and file.with_suffix(".po") in placed
        if is_compiled or not _fits(place, wanted, True):
            continue
        try:
            catalogue = _read(file)
        except InputError as error:
            log.warning(f"Left out {error}")
            continue
        if _fits(tag := catalogue.languages[1], wanted, True) or not wanted:
            others = (part for part in file.with_suffix("").parts if normal_tag(part) != tag)
            versions[tuple(others)].append((tag, file, catalogue))
        else:  # So that files which name no language are not taken for the wanted one.
            yield file, catalogue._replace(pairs=[])
    for files in versions.values():
        nearest = min((tag != wanted, len(tag), tag) for tag, *_ in files)[2]
        yield from (each[1:] for each in files if each[0] == nearest or not wanted)


def _read(file: Path) -> Catalogue:
    catalogue: Catalogue = format_of(file).read_catalogue(file)
    source, header = catalogue.languages
    names = (name for name in (file.stem, file.absolute().parent.name) if _is_usual_tag(name))
    target = _language_by_place(file) or language_named(header) or header or next(names, "")
    return catalogue._replace(languages=(normal_tag(source), normal_tag(target)))


def is_placed_for(file: Path, language: str) -> bool:
    return _fits(_language_by_place(file), normal_tag(language), True)


def _language_by_place(file: Path) -> str:
    """As in de/LC_MESSAGES/app.po, which is what gettext goes by."""
    *_, language, folder, _ = "", "", *file.absolute().parts
    return language if folder == "LC_MESSAGES" and _TAG.fullmatch(language) else ""


def _is_usual_tag(name: str) -> bool:
    return bool(_TAG.fullmatch(name) and not name[2:3].isalpha() and language_named(name[:2]))


def _fits(tag: str, wanted: str, is_target: bool) -> bool:
    """zh_Hans fits zh-CN, and pt fits pt-BR; but pt_PT does not, nor does sr@latin fit sr."""
    if not (tag and wanted):
        return True
    one, other = writing_of(tag), writing_of(wanted)
    if not is_target:
        return one.language == other.language
    regions = {
        part for x in (tag, wanted) for part in normal_tag(x).split("-")[1:] if len(part) == 2
    }
    return one == other and "@" not in tag and len(regions) < 2
