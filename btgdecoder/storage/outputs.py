"""Refusing, before any work, an output that cannot be written or would lose a file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike, is_device

STANDARD_INPUT = 0  # Among the inputs, for a file that the shell has opened with <.
_STANDARD_OUTPUT = 1


def check_outputs(
    outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | int | None]
) -> None:
    """Each output must be a file of its own. None stands for a flag that was not given."""
    read = {_identity(name) for name in inputs if name is not None}
    if os.path.isfile(_STANDARD_OUTPUT) and _identity(_STANDARD_OUTPUT) in read:
        raise InputError("standard output leads into one of the inputs; send it to another file")
    written = set()
    for name in outputs:
        if name is None or is_device(name):  # A device or a pipe holds nothing to lose.
            continue
        file = os.path.realpath(name)
        if os.path.isdir(file):
            raise InputError("is a folder; name a file to write", name or file)
        folder = next(parent for parent in Path(file).parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"cannot be written in {folder}; name another place", name)
        if _identity(name) in read:
            raise InputError("is also an input, which would be lost; name another file", name)
        if _identity(name) in written:
            raise InputError("is named twice; give each output a file of its own", name)
        written.add(_identity(name))


def _identity(file: PathLike | int) -> object:
    """The same for every name of a file: links, and other capitals where those are ignored."""
    try:
        status = os.stat(file)
    except OSError:
        return file if isinstance(file, int) else os.path.realpath(file)
    return status.st_dev, status.st_ino


def check_page_name(path: str) -> None:
    """`--html a.out b.out`, with the page's name forgotten, must not overwrite a.out."""
    if (
        os.path.isfile(path)
        and os.path.getsize(path)
        and not path.lower().endswith((".html", ".htm"))
    ):
        raise InputError("exists and is not a page; write --html report.html", path)
