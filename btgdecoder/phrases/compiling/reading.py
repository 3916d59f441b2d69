"""Reading a phrase table in Moses' text format: a kernel splits the lines, NumPy checks them."""

from __future__ import annotations

import itertools
from array import array
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.kernels import inlined, inner
from btgdecoder.phrases.compiling.storage import LINK_BASE, MAX_PHRASE_WORDS
from btgdecoder.sorting.ragged import Ragged, starts_of
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.scanning import (
    MINUS,
    Chunk,
    WordIndex,
    intern,
    make_room,
    new_word_index,
    next_field,
    parse_digits,
    parse_float,
    read_chunks,
)
from btgdecoder.text.escaping import unescape

LOWEST_SCORE = -100.0

_SOURCE, _TARGET, _SCORES, _ALIGNMENT, _SEPARATORS = range(5)
_BAR = ord("|")
_NOT_A_LINK = -1
_MAX_FIELDS = 8  # Moses writes seven.


class Entries(NamedTuple):
    """Some of a table's lines, in the order of the file."""

    sources: Ragged  # int32, as are the next two
    targets: Ragged
    links: Ragged  # Source position * LINK_BASE + target position.
    scores: np.ndarray  # float32 [entries, scores], natural logs


class WordNumbers:
    """One language's words, without Moses' escaping, numbered as they first appear."""

    def __init__(self) -> None:
        self.ids: dict[str, int] = {}
        self.spellings = new_word_index()
        self._id_of_spelling = array("i")  # Two spellings may be of one word.

    def number(self, lines: str) -> np.ndarray:
        """The ids of plain words that are one to a line."""
        ids = (self.ids.setdefault(word, len(self.ids)) for word in lines.split("\n"))
        return np.fromiter(ids, np.int32)

    def ids_of(self, spellings: np.ndarray) -> np.ndarray:
        _, text, starts, (size,) = self.spellings
        for start, end in itertools.pairwise(starts[len(self._id_of_spelling) : size + 1].tolist()):
            word = unescape(text[start:end].tobytes().decode())
            self._id_of_spelling.append(self.ids.setdefault(word, len(self.ids)))
        return np.frombuffer(self._id_of_spelling, np.int32)[spellings]


class _Fields(NamedTuple):
    """The fields of a chunk's lines, each kind end to end."""

    source_words: np.ndarray
    target_words: np.ndarray
    scores: np.ndarray
    links: np.ndarray
    counts: np.ndarray  # For each line: how many items each field has, and how many separators.


def read_entries(path: PathLike, source: WordNumbers, target: WordNumbers) -> Iterator[Entries]:
    score_count = 0
    for chunk in read_chunks(path, "Reading the phrase table"):
        for words in source, target:
            words.spellings = make_room(words.spellings, len(chunk.data))
        fields = _split(chunk, source.spellings, target.spellings)
        counts = fields.counts[fields.counts.any(axis=1)]  # Without blank lines.
        if len(counts):
            score_count = score_count or int(counts[0, _SCORES])
            _check(fields, score_count, path, chunk.first_line)
            yield Entries(
                Ragged(source.ids_of(fields.source_words), starts_of(counts[:, _SOURCE])),
                Ragged(target.ids_of(fields.target_words), starts_of(counts[:, _TARGET])),
                Ragged(fields.links, starts_of(counts[:, _ALIGNMENT])),
                floored_logs(fields.scores).reshape(-1, score_count),
            )
    if not score_count:
        raise InputError("has no phrase pairs; make a table with btg extract", path)


def floored_logs(probabilities: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(probabilities), LOWEST_SCORE).astype(np.float32)


def _check(fields: _Fields, score_count: int, path: PathLike, first_line: int) -> None:
    """Report the first line that is wrong, by the first thing wrong with it."""
    sources, targets, scores, links, separators = fields.counts.T
    used = fields.counts.any(axis=1)
    lines = np.arange(len(sources))
    score_lines, link_lines = np.repeat(lines, scores), np.repeat(lines, links)
    source_ends, target_ends = np.divmod(fields.links, LINK_BASE)
    outside = (source_ends >= sources[link_lines]) | (target_ends >= targets[link_lines])
    faults = {
        f"more than {_MAX_FIELDS} fields; put each pair on its own line, ended by LF or CRLF": (
            lines[separators >= _MAX_FIELDS]
        ),
        "expected source ||| target ||| scores; is this a whole Moses phrase table?": (
            lines[used & ((separators < _SCORES) | (scores == 0))]
        ),
        "a phrase is empty; remove the line, or spell the word ||| as &#124;&#124;&#124;": (
            lines[used & (np.minimum(sources, targets) == 0)]
        ),
        f"a phrase has more than {MAX_PHRASE_WORDS} words; remove the line": (
            lines[np.maximum(sources, targets) > MAX_PHRASE_WORDS]
        ),
        "a score is not a finite number; expected probabilities such as 0.25 or 1e-05": (
            score_lines[~np.isfinite(fields.scores)]
        ),
        "a score is negative; expected probabilities, not their logarithms": (
            score_lines[fields.scores < 0]
        ),
        f"expected {score_count} scores, as in the first entry; is the line cut short?": (
            lines[used & (scores != score_count)]
        ),
        "expected alignment points such as 0-0 1-2, within the two phrases": (
            link_lines[(fields.links == _NOT_A_LINK) | outside]
        ),
    }
    found = {problem: int(where[0]) for problem, where in faults.items() if len(where)}
    if found:
        problem = min(found, key=found.__getitem__)
        raise InputError(problem, path, first_line + found[problem])


def _split(chunk: Chunk, source_index: WordIndex, target_index: WordIndex) -> _Fields:
    most_items = len(chunk.data) // 2
    items = [np.empty(most_items, dtype) for dtype in (np.int32, np.int32, np.float64, np.int32)]
    counts = np.zeros((chunk.line_count, _SEPARATORS + 1), np.int32)
    totals = np.zeros(len(items), np.int64)
    _split_lines(chunk.data, source_index, target_index, _Fields._make([*items, counts]), totals)
    filled = [array[:total] for array, total in zip(items, totals, strict=True)]
    return _Fields._make([*filled, counts])


@inner
def _split_lines(
    data: np.ndarray,
    source_index: WordIndex,
    target_index: WordIndex,
    fields: _Fields,
    totals: np.ndarray,
) -> None:
    line, field, end = 0, _SOURCE, 0
    while end < len(data):
        start, end = next_field(data, end)
        if start == end:
            fields.counts[line, _SEPARATORS] = field
            line, field, end = line + 1, _SOURCE, end + 1
        elif is_separator(data, start, end):
            field += 1
        elif field <= _ALIGNMENT:
            if field == _SOURCE:
                fields.source_words[totals[field]] = intern(source_index, data, start, end)
            elif field == _TARGET:
                fields.target_words[totals[field]] = intern(target_index, data, start, end)
            elif field == _SCORES:
                fields.scores[totals[field]] = parse_float(data, start, end)
            else:
                link = _parse_link(data, start, end)
                if link == _NOT_A_LINK and parse_float(data, start, end) >= 0:
                    continue  # Old tables have counts in this place.
                fields.links[totals[field]] = link
            totals[field] += 1
            fields.counts[line, field] += 1


@inlined
def is_separator(data: np.ndarray, start: int, end: int) -> bool:
    return end - start == 3 and data[start] == data[start + 1] == data[start + 2] == _BAR


@inlined
def _parse_link(data: np.ndarray, start: int, end: int) -> int:
    source, hyphen = parse_digits(data, start)
    if not (start < hyphen < end - 1 and data[hyphen] == MINUS):
        return _NOT_A_LINK
    target, stop = parse_digits(data, hyphen + 1)
    if stop != end or max(source, target) >= LINK_BASE:
        return _NOT_A_LINK
    return source * LINK_BASE + target
