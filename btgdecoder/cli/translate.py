"""`btg translate`: a document, or a folder of them."""

from __future__ import annotations

import argparse
import json
import os
import re
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from btgdecoder.cli.arguments import DEMO_AS_RAW, add_encoding, add_overrides, add_threads
from btgdecoder.cli.decode import open_memory
from btgdecoder.documents.formats import SUFFIXES, suffix_of
from btgdecoder.errors import BtgError, InputError
from btgdecoder.progress import log
from btgdecoder.storage.outputs import check_outputs

if TYPE_CHECKING:
    from btgdecoder.translating.documents import DocumentReport

_FOR_PROGRAMS = re.compile(r"(?:robots|ads|security|CMakeLists|constraints|.*requirements.*)\.txt")
_COUNTED = {
    "memory": "from memory",
    "close match": "from close matches",
    "machine": "from the machine",
    "left": "left untranslated, since their translations would break the file",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", help=f"a folder, or a file: {' '.join(SUFFIXES)}")
    add("-o", "--output", required=True, metavar="OUTPUT", help="likewise")
    add("-c", "--config", metavar="FILE", help="default: the bundled demo system")
    add("--tm", metavar="FILE", help="a translation memory")
    add_overrides(parser)
    add_threads(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.decoder import Decoder
    from btgdecoder.text.catalogues import is_placed_for
    from btgdecoder.translating.documents import DocumentReport, OtherLanguages

    files = _files(Path(args.input), Path(args.output))
    decoder = Decoder(args.config, [*(() if args.config else DEMO_AS_RAW), *args.overrides])
    decoder.require_raw()
    check_outputs(files.values(), [*files, *decoder.files, args.tm])
    memory, total = open_memory(args.tm, decoder), DocumentReport()
    errors, foreign = list[BtgError](), list[BtgError]()
    settings = {"tm": memory, "threads": args.threads, "encoding": args.encoding}
    for source, output in files.items():
        try:
            if len(files) > 1 and not is_placed_for(source, decoder.text.languages[1]):
                raise OtherLanguages("is another language's; use another system", source)
            total.add(decoder.translate_document(source, output, **settings))
        except OtherLanguages as error:
            foreign.append(error)
        except InputError as error:
            if len(files) == 1:
                raise
            errors.append(error)
            log.error(f"btg: {error}")
    if len(foreign) == len(files):
        raise foreign[0]
    if foreign:
        log.info(f"Passed over {len(foreign):,} files for other languages.")
    _summarize(total)
    if errors:
        raise InputError(f"{len(errors):,} of {len(files):,} files were not translated; see above")


def _files(source: Path, output: Path) -> dict[Path, Path]:
    """Each with where its translation goes."""
    from btgdecoder.documents.formats.document import files_in

    def named(path: Path) -> Path:
        return path.with_suffix(".po") if suffix_of(path) == ".pot" else path

    if not source.is_dir():
        return {source: output / named(source).name if output.is_dir() else output}
    if os.path.isfile(output) or source.resolve() == output.resolve():
        raise InputError("must be a folder, and another than the input", output)
    is_inside = output.resolve().is_relative_to(source.resolve())
    paths = [
        path
        for path in files_in(source, SUFFIXES)
        if not _FOR_PROGRAMS.fullmatch(path.name)
        if not (is_inside and path.resolve().is_relative_to(output.resolve()))
    ]
    if not paths:
        raise InputError(f"has no file that ends in {', '.join(SUFFIXES)}; check the path", source)
    # A template gives way to a catalogue of the same name.
    return {
        x: output / named(x).relative_to(source)
        for x in paths
        if named(x) == x or named(x) not in paths
    }


def _summarize(report: DocumentReport) -> None:
    shown = [key for key in _COUNTED if report.counts[key] or key in ("memory", "machine")]
    counts = ", ".join(f"{report.counts[key]:,} {_COUNTED[key]}" for key in shown)
    log.info(f"{report.counts.total():,} segments: {counts}.")
    if report.doubts:
        log.info("Review these first:")
    for confidence, path, line, text in report.doubts:
        quoted = json.dumps(textwrap.shorten(text, 200, placeholder="…")[:60], ensure_ascii=False)
        log.info(f"  {path}:{line}: {confidence:.2f} {quoted}")
