"""A lexicalized reordering table as the search sees it: a row of scores for each table entry."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.phrases.compiling import storage
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.storage.cache import cached
from btgdecoder.storage.files import PathLike, read_binary
from btgdecoder.storage.integrity import MappedFile, seal

VERSION = 2

# Moses adds these endings to the path in its config.
_BINARY_FORMS = {".minlexr": "compact", ".binlexr.idx": "binary"}


def load_orientation_scores(
    path: PathLike, kind: LexicalizedType, table: PhraseTable, *table_paths: PathLike
) -> np.ndarray:
    """Natural logs, as read-only float32 [entries of `table`, kind.width]; 0 for a missing pair.

    `path` is in Moses' text format. It is joined to the phrase table on first use. A pack's
    table comes joined already.
    """

    def join(output: Path) -> None:
        # Imported here so that opening a joined table does not set up the join's kernels.
        from btgdecoder.reordering.lexicalized.joining import join_orientations

        if not join_orientations(path, kind, table, output):
            remedy = "use the reordering table that was trained with it"
            raise InputError(f"has none of the phrases in {table_paths[0]}; {remedy}", path)
        seal(output)

    if form := binary_form(path):
        raise InputError(f"is in Moses' {form} format; use the text table it was made from", path)
    version = 1000 * storage.VERSION + VERSION  # The rows follow the compiled table's order.
    with read_binary(path) as stream:
        is_joined = stream.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX
    entry = f"reordering-{kind.conditioning}"
    joined = path if is_joined else cached(path, entry, version, join, table_paths)
    file = MappedFile(joined)
    file.verify()
    header = np.lib.format.open_memmap(joined, "r")
    scores = np.ndarray(header.shape, header.dtype, file.data, header.offset)
    if len(scores) != len(table.arrays.scores):
        raise InputError("was packed with another phrase table; use the two together", path)
    if scores.shape[1] != kind.width:
        raise InputError(kind.wrong_width(scores.shape[1]), path)
    return scores


def binary_form(path: PathLike) -> str | None:
    """The name of the binarised format that `path` has, or stands for when there is no text."""
    for ending, form in _BINARY_FORMS.items():
        is_named = Path(ending).stem in Path(path).suffixes
        if is_named or (not os.path.exists(path) and os.path.exists(f"{path}{ending}")):
            return f"{form} ({Path(ending).stem})"
    return None
