"""Reading a reordering table in Moses' text format, with words numbered as in a phrase table."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.kernels import inner
from btgdecoder.phrases.compiling.reading import floored_logs, is_separator
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType
from btgdecoder.phrases.table import PhraseTable
from btgdecoder.sorting.ragged import starts_of
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.scanning import (
    WordIndex,
    indexed_words,
    intern,
    make_room,
    new_word_index,
    next_field,
    parse_float,
    read_chunks,
)
from btgdecoder.text.escaping import unescape

_SOURCE, _TARGET, _SCORES, _SURPLUS = range(4)


class OrientationLines(NamedTuple):
    """Line n has the source `words[bounds[2n]:bounds[2n + 1]]`, and then its target, if any."""

    words: np.ndarray  # int32: the phrase table's ids, or -1
    bounds: np.ndarray
    scores: np.ndarray  # float32 [lines, scores], natural logs


def read_orientations(
    path: PathLike, kind: LexicalizedType, table: PhraseTable
) -> Iterator[OrientationLines]:
    ids = np.empty((0, 2), np.int32)  # Of each indexed word, as a source and as a target word.
    for index, words, scores, counts in _checked_chunks(path, kind):
        recent = index._replace(starts=index.starts[len(ids) :], size=index.size - len(ids))
        new = list(map(unescape, indexed_words(recent)))
        ids = np.vstack(
            [ids, np.column_stack([table.source_ids.ids(new), table.target_ids.ids(new)])]
        )
        lengths = counts[counts.any(axis=1), :_SCORES].ravel()  # Without blank lines.
        sides = np.repeat(np.arange(len(lengths)) % 2, lengths)
        yield OrientationLines(
            ids[words[: len(sides)], sides],
            starts_of(lengths),
            floored_logs(scores).reshape(-1, kind.width),
        )


def check_first_lines(path: PathLike, kind: LexicalizedType) -> None:
    with closing(_checked_chunks(path, kind)) as chunks:
        next(chunks, None)


def _checked_chunks(
    path: PathLike, kind: LexicalizedType
) -> Generator[tuple[WordIndex, np.ndarray, np.ndarray, np.ndarray], None, None]:
    """The words seen so far; and a chunk's words, its scores, and each line's items by field."""
    index = new_word_index()
    for chunk in read_chunks(path, "Reading the reordering table"):
        index = make_room(index, len(chunk.data))
        words, scores = (np.empty(len(chunk.data) // 2, dtype) for dtype in (np.int32, np.float64))
        counts = np.zeros((chunk.line_count, _SURPLUS + 1), np.int32)
        _split_lines(chunk.data, kind.conditioning == "fe", index, words, scores, counts)
        scores = scores[: counts[:, _SCORES].sum()]
        _check(counts, scores, kind, path, chunk.first_line)
        yield index, words, scores, counts


def _check(
    counts: np.ndarray, scores: np.ndarray, kind: LexicalizedType, path: PathLike, first_line: int
) -> None:
    """Report the first line that is wrong, by the first thing wrong with it."""
    score_lines = np.repeat(np.arange(len(counts)), counts[:, _SCORES])
    misfit = counts.any(axis=1) & ((counts[:, _SCORES] != kind.width) | (counts[:, _SURPLUS] > 0))
    wrong = np.union1d(np.flatnonzero(misfit), score_lines[~(np.isfinite(scores) & (scores >= 0))])
    if not len(wrong):
        return
    line = int(wrong[0])
    if counts[line, _SURPLUS] or not counts[line, _SCORES]:
        fields = (
            "source ||| target ||| scores" if kind.conditioning == "fe" else "source ||| scores"
        )
        problem = f"expected {fields}, for {kind}; check the path, and the type's -fe or -f"
    elif misfit[line]:
        problem = kind.wrong_width(int(counts[line, _SCORES]))
    else:
        problem = "a score is negative or not a number; expected probabilities such as 0.25"
    raise InputError(problem, path, first_line + line)


@inner
def _split_lines(
    data: np.ndarray,
    has_target: bool,
    index: WordIndex,
    words: np.ndarray,
    scores: np.ndarray,
    counts: np.ndarray,
) -> None:
    line, field, end, word_count, score_count = 0, _SOURCE, 0, 0, 0
    while end < len(data):
        start, end = next_field(data, end)
        if start == end:
            line, field, end = line + 1, _SOURCE, end + 1
        elif is_separator(data, start, end):
            field = _SCORES if field == _SOURCE and not has_target else min(field + 1, _SURPLUS)
        else:
            counts[line, field] += 1
            if field < _SCORES:
                words[word_count] = intern(index, data, start, end)
                word_count += 1
            elif field == _SCORES:
                scores[score_count] = parse_float(data, start, end)
                score_count += 1
