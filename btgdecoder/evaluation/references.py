"""Reading reference translations."""

from __future__ import annotations

from collections.abc import Sequence

from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.corpus import require_parallel


def read_references(paths: Sequence[PathLike], encoding: str = "utf-8") -> list[list[str]]:
    """The references of each sentence. A blank line is a missing one, so a list may be empty."""
    if not paths:
        raise InputError("no reference was given; name at least one file")
    files = [list(read_lines(path, encoding)) for path in paths]
    require_parallel(*zip(paths, map(len, files)))
    sentences = [[line for line in lines if line.strip()] for lines in zip(*files)]
    if not any(sentences):
        raise InputError("holds no text; give one reference translation a line", paths[0])
    return sentences
