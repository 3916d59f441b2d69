"""Tokenised text and its word alignment, as flat integer arrays."""

from __future__ import annotations

import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.files import PathLike
from btgdecoder.text.lines import read_lines, split_ascii

_LINKS = re.compile(r"\s*(?:\d{1,9}-\d{1,9}(?:\s+|$))*", re.ASCII)


@dataclass(frozen=True)
class Text:
    """Sentence i is `words[starts[i]:starts[i + 1]]`; word w is spelt `vocabulary[w]`."""

    vocabulary: list[str]
    words: np.ndarray  # int32
    starts: np.ndarray  # int64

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


@dataclass(frozen=True)
class AlignedCorpus:
    """Pair i has the (source, target) positions `links[link_starts[i]:link_starts[i + 1]]`.

    A sentence's links are sorted and distinct.
    """

    source: Text
    target: Text
    links: np.ndarray  # int32, two columns
    link_starts: np.ndarray  # int64

    def __len__(self) -> int:
        return len(self.source)


def read_text(path: PathLike, encoding: str = "utf-8") -> Text:
    return Text.from_sentences(map(split_ascii, read_lines(path, encoding)))


def require_parallel(*files: tuple[PathLike, int]) -> None:
    """Refuse files, given with their numbers of lines, that differ in length."""
    first, expected = files[0]
    for path, lines in files[1:]:
        if lines != expected:
            problem = f"has {lines:,} lines but {first} has {expected:,}; they must match"
            raise InputError(f"{problem} line for line", path)


def read_aligned(
    source: PathLike, target: PathLike, alignment: PathLike, encoding: str = "utf-8"
) -> AlignedCorpus:
    source_text, target_text = read_text(source, encoding), read_text(target, encoding)
    require_parallel((source, len(source_text)), (target, len(target_text)))
    links, counts = _read_links(alignment, encoding)
    require_parallel((source, len(source_text)), (alignment, len(counts)))

    sentences = np.repeat(np.arange(len(counts)), counts)
    lengths = np.stack([source_text.lengths, target_text.lengths], axis=1)
    outside = np.flatnonzero((links >= lengths[sentences]).any(axis=1))
    if len(outside):
        (i, j), sentence = links[outside[0]], int(sentences[outside[0]])
        raise InputError(
            f"point {i}-{j} lies outside a pair of {lengths[sentence, 0]} and "
            f"{lengths[sentence, 1]} words; write source-target, from 0, for this tokenisation",
            alignment,
            sentence + 1,
        )
    position = source_text.starts[sentences] + links[:, 0]
    _, kept = np.unique(position * (lengths.max(initial=0) + 1) + links[:, 1], return_index=True)
    starts = np.searchsorted(sentences[kept], np.arange(len(counts) + 1))
    return AlignedCorpus(source_text, target_text, links[kept], starts)


def _read_links(path: PathLike, encoding: str) -> tuple[np.ndarray, np.ndarray]:
    positions, counts = array("i"), array("q")
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not _LINKS.fullmatch(line):
            raise InputError("expected alignment points such as 0-0 1-2", path, number)
        positions.extend(map(int, line.replace("-", " ").split()))
        counts.append(line.count("-"))
    return np.array(positions, np.int32).reshape(-1, 2), np.array(counts, np.int64)
