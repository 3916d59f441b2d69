"""Tokenised text and its word alignment, as flat integer arrays.

Read with a `folder`, a corpus keeps its arrays in files there, and only its vocabulary in memory.
It then pickles as its paths, and a process that is sent it many times opens it once. The pages
that a stage touches count as its memory until `release_pages`, which `part` calls itself.
"""

from __future__ import annotations

import functools
import io
import itertools
import secrets
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike, atomic_path
from btgdecoder.storage.lines import read_lines
from btgdecoder.storage.mapped import map_array, release_pages

Rows = tuple[np.ndarray, np.ndarray]  # int32 values, then each row's length or where it starts.


@dataclass(frozen=True)
class Text:
    """Sentence i is `words[starts[i]:starts[i + 1]]`; word w is spelt `vocabulary[w]`."""

    vocabulary: list[str]
    words: np.ndarray  # int32
    starts: np.ndarray  # int64
    _home: Path | None = field(default=None, init=False, repr=False, compare=False)

    @classmethod
    def from_sentences(cls, sentences: Iterable[Iterable[str]]) -> Text:
        ids: dict[str, int] = defaultdict(itertools.count().__next__)
        words, starts = array("i"), array("q", [0])
        for sentence in sentences:
            words.extend(map(ids.__getitem__, sentence))
            starts.append(len(words))
        return cls(list(ids), np.array(words, np.int32), np.array(starts, np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def part(self, first: int, end: int) -> Text:
        """A copy in memory of the sentences from `first` up to `end`, with the same word ids."""
        return Text(self.vocabulary, *_copy_rows(self.words, self.starts, first, end))

    def mirrored(self) -> Text:
        return Text(self.vocabulary, _reverse_rows(self.words, self.starts), self.starts)

    def release_pages(self) -> None:
        release_pages(self.words, self.starts)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._home is None:
            return Text, (self.vocabulary, self.words, self.starts)
        return _open_text, (self._home,)


@dataclass(frozen=True)
class AlignedCorpus:
    """Pair i has the (source, target) positions `links[link_starts[i]:link_starts[i + 1]]`.

    A sentence's links are sorted and distinct.
    """

    source: Text
    target: Text
    links: np.ndarray  # int32, two columns
    link_starts: np.ndarray  # int64
    _homes: tuple[Path, ...] = field(default=(), init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.source)

    def part(self, first: int, end: int) -> AlignedCorpus:
        """A copy in memory of the pairs from `first` up to `end`, with the same word ids."""
        links = _copy_rows(self.links, self.link_starts, first, end)
        return AlignedCorpus(self.source.part(first, end), self.target.part(first, end), *links)

    def mirrored(self) -> AlignedCorpus:
        """With both sides of each pair running from the last word to the first."""
        lengths = np.stack([self.source.lengths, self.target.lengths], axis=1, dtype=np.int32)
        ends = np.repeat(lengths - 1, np.diff(self.link_starts), axis=0)
        links = ends - _reverse_rows(self.links, self.link_starts)
        return AlignedCorpus(
            self.source.mirrored(), self.target.mirrored(), links, self.link_starts
        )

    def release_pages(self) -> None:
        self.source.release_pages()
        self.target.release_pages()
        release_pages(self.links, self.link_starts)

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._homes:
            return AlignedCorpus, (self.source, self.target, self.links, self.link_starts)
        return _open_aligned, self._homes


def read_text(path: PathLike, encoding: str = "utf-8", folder: PathLike | None = None) -> Text:
    from btgdecoder.text.numbering import Numbering  # Scoring translations needs no Numba.

    numbering, home = Numbering(), _new_home(folder)
    rows = _collect(numbering.read(read_lines(path, encoding)), home)
    listing = numbering.listing()
    if home is not None:
        with atomic_path(home / "vocabulary") as scratch:
            scratch.write_bytes(listing.encode())
    return _text_at(home, listing, rows)


def require_parallel(*files: tuple[PathLike, int]) -> None:
    """Refuse files, given with their numbers of lines, that differ in length."""
    first, expected = files[0]
    for path, lines in files[1:]:
        if lines != expected:
            problem = f"has {lines:,} lines but {first} has {expected:,}; they must match"
            raise InputError(f"{problem} line for line", path)


def read_aligned(
    source: PathLike,
    target: PathLike,
    alignment: PathLike,
    encoding: str = "utf-8",
    folder: PathLike | None = None,
) -> AlignedCorpus:
    from btgdecoder.text.numbering import read_points

    texts = read_text(source, encoding, folder), read_text(target, encoding, folder)
    pairs = len(texts[0])
    require_parallel((source, pairs), (target, len(texts[1])))

    def links() -> Iterator[Rows]:
        end, misfit = 0, None
        for points, counts in read_points(alignment, encoding):
            first, end = end, end + len(counts)
            if misfit or end > pairs:
                continue  # Files of unlike length explain a misfit, so read on to find out.
            lengths = np.stack([np.diff(text.starts[first : end + 1]) for text in texts], axis=1)
            release_pages(*(text.starts for text in texts))
            misfit = _first_misfit(points, counts, lengths, alignment, first)
            if not misfit:
                yield _sorted_links(points, counts, lengths)
        require_parallel((source, pairs), (alignment, end))
        if misfit:
            raise misfit

    home = _new_home(folder)
    return _aligned_at(home, *texts, _collect(links(), home))


def _first_misfit(
    points: np.ndarray, counts: np.ndarray, lengths: np.ndarray, path: PathLike, lines_before: int
) -> InputError | None:
    outside = np.flatnonzero(points >= np.repeat(lengths, counts, axis=0)) // 2
    if not len(outside):
        return None
    i, j = points[outside[0]]
    sentence = int(np.searchsorted(np.cumsum(counts), outside[0], "right"))
    return InputError(
        f"point {i}-{j} lies outside a pair of {lengths[sentence, 0]} and "
        f"{lengths[sentence, 1]} words; write source-target, from 0, for this tokenisation",
        path,
        lines_before + sentence + 1,
    )


def _sorted_links(points: np.ndarray, counts: np.ndarray, lengths: np.ndarray) -> Rows:
    sentences = np.repeat(np.arange(len(counts)), counts)
    width = lengths.max(initial=0)
    _, kept = np.unique(
        (sentences * width + points[:, 0]) * width + points[:, 1], return_index=True
    )
    return points.take(kept, axis=0), np.bincount(sentences[kept], minlength=len(counts))


def _reverse_rows(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    ends = np.repeat(starts[:-1] + starts[1:] - 1, np.diff(starts))
    return values[ends - np.arange(len(values))]


def _copy_rows(values: np.ndarray, starts: np.ndarray, first: int, end: int) -> Rows:
    bounds = starts[first : end + 1]
    rows = values[bounds[0] : bounds[-1]].copy(), bounds - bounds[0]
    release_pages(values, starts)
    return rows


def _new_home(folder: PathLike | None) -> Path | None:
    """No name is used twice, so what a process has opened is never out of date."""
    return None if folder is None else Path(folder).absolute() / f"corpus-{secrets.token_hex(8)}"


def _collect(runs: Iterable[Rows], home: Path | None) -> Rows:
    """Join runs of rows, given with their lengths, in the files of `home` or else in memory."""
    held = io.BytesIO(), io.BytesIO()
    with _files_in(home, held) as (values_file, starts_file):
        total = np.int64(0)
        starts_file.write(total.tobytes())
        for values, lengths in runs:
            values_file.write(values.tobytes())
            starts_file.write((total + np.cumsum(lengths)).tobytes())
            total += len(values)
    if home is not None:
        return _map_rows(home)
    values, starts = (np.asarray(stream.getbuffer()) for stream in held)
    return values.view(np.int32), starts.view(np.int64)


@contextmanager
def _files_in(home: Path | None, otherwise: tuple[BinaryIO, ...]) -> Iterator[tuple[BinaryIO, ...]]:
    if home is None:
        yield otherwise
        return
    with atomic_path(home) as scratch:
        scratch.mkdir()
        with open(scratch / "values", "wb") as values, open(scratch / "starts", "wb") as starts:
            yield values, starts


def _map_rows(home: Path) -> Rows:
    return map_array(home / "values", np.int32), map_array(home / "starts", np.int64)


def _text_at(home: Path | None, listing: str, rows: Rows) -> Text:
    text = Text(listing.split("\n")[:-1], *rows)
    object.__setattr__(text, "_home", home)  # Not an argument, so that `replace` drops it.
    return text


def _aligned_at(home: Path | None, source: Text, target: Text, rows: Rows) -> AlignedCorpus:
    corpus = AlignedCorpus(source, target, rows[0].reshape(-1, 2), rows[1])
    if home is not None:
        object.__setattr__(corpus, "_homes", (source._home, target._home, home))
    return corpus


# Only the latest are kept: a file's space is not freed while a long-lived worker maps it.
@functools.lru_cache(2)
def _open_text(home: Path) -> Text:
    return _text_at(home, (home / "vocabulary").read_bytes().decode(), _map_rows(home))


@functools.lru_cache(1)
def _open_aligned(source: Path, target: Path, home: Path) -> AlignedCorpus:
    return _aligned_at(home, _open_text(source), _open_text(target), _map_rows(home))
