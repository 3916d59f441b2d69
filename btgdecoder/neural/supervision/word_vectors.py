"""Pretrained word vectors, from a text file as word2vec, GloVe and fastText write it."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.progress import log
from btgdecoder.storage.files import PathLike
from btgdecoder.storage.lines import UNDECODABLE, read_lines, split_ascii
from btgdecoder.text.escaping import unescape

_HEADER = re.compile(r"\s*(\d{1,18})\s+(\d{1,9})\s*", re.ASCII)
_WORD = re.compile(r"\S+", re.ASCII)
_CUT_WORD = re.compile(rf"^([^\s{UNDECODABLE}]+){UNDECODABLE}(?=\s)", re.ASCII)
_LARGEST = 1e12  # Sums of squares must fit a float32.
_BINARY = "a binary word2vec or fastText file must be saved as text first"


@dataclass(frozen=True)
class WordVectors:
    """A file whose beginning is sound. The rest is read when it is known which words are needed."""

    path: PathLike
    encoding: str
    dimension: int
    promised: int | None  # The number of words, if there is a header to give it.

    def for_vocabulary(
        self, vocabulary: Sequence[str], dimension: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """A float32 row for each of a model's word ids, and which of them the file has.

        Those rows are centred and have a mean square length of 1, like a phrase's vector. Wider
        vectors keep their principal components, and narrower ones are padded. Other rows are zero.
        """
        rows, found = self._read(vocabulary)
        if not found.any():
            problem = "has none of the model's words; check its language, tokenisation and case"
            raise InputError(problem, self.path)
        log.info(f"{self.path} has vectors for {found.sum():,} of {len(vocabulary):,} words.")
        known = rows[found]
        known -= known.mean(axis=0, dtype=np.float64)
        if self.dimension > dimension:
            known = _principal_components(known, dimension)
        length = np.sqrt(np.square(known).sum(dtype=np.float64) / len(known))
        vectors = np.zeros((len(rows), dimension), np.float32)
        vectors[found, : known.shape[1]] = known / (length or 1)
        return vectors, found

    def copy_into(self, words: np.ndarray, vocabulary: Sequence[str]) -> np.ndarray:
        """Overwrite the rows of `words` that the file has. Returns θ_L0, where the rest are 0."""
        vectors, found = self.for_vocabulary(vocabulary, words.shape[1])
        words[found] = vectors[found]
        return vectors

    def _read(self, vocabulary: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """A word's first vector counts; one under its escaped spelling only if there is none."""
        wanted = {word: index for index, word in enumerate(vocabulary, 1)}
        rows = np.zeros((len(vocabulary) + 1, self.dimension), np.float32)
        found, count = np.zeros(len(rows), np.bool_), 0
        for number, word, line in itertools.islice(
            _lines(self.path, self.encoding), self.promised is not None, None
        ):
            count += 1
            plain = word if word in wanted else unescape(word)
            if plain not in wanted or (plain != word and found[wanted[plain]]):
                continue
            fields = split_ascii(line)[1:]
            if len(fields) > self.dimension and _numbers(fields[: -self.dimension]) is None:
                continue  # Some of GloVe's words have spaces in them.
            rows[wanted[plain]] = _vector(fields, self.dimension, self.path, number)
            found[wanted[plain]] = True
            wanted.pop(word, None)
        if self.promised is not None and count < self.promised:
            log.warning(f"{self.path} ends after {count:,} of its {self.promised:,} words.")
        return rows, found


Pretrained = tuple[WordVectors | None, WordVectors | None]  # For the source and the target.


def read_word_vectors(path: PathLike, encoding: str = "utf-8") -> WordVectors:
    """A line has a word and its numbers. The first may give the number of words and their width."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError("is not a plain file; name a file of word vectors, as text", path)
    with closing(_lines(path, encoding)) as lines:
        first = next(lines, None)
        if header := first and _HEADER.fullmatch(first[2]):
            first = next(lines, None)
    if first is None:
        raise InputError("has no word vectors; expected lines such as: the 0.1 -0.2", path)
    number, _, line = first
    fields = split_ascii(line)[1:]
    dimension = max(int(header[2]) if header else len(fields), 1)
    _vector(fields, dimension, path, number)
    return WordVectors(path, encoding, dimension, int(header[1]) if header else None)


def _lines(path: PathLike, encoding: str) -> Generator[tuple[int, str, str], None, None]:
    """The number, first word and text of each line that is not blank."""
    try:
        for number, line in enumerate(read_lines(path, encoding, _mend_cut_word), 1):
            if word := _WORD.search(line):
                yield number, word[0], line
    except InputError as error:
        if error.line in (1, 2):
            raise InputError(f"{error.problem}; {_BINARY}", path, error.line) from None
        raise


def _mend_cut_word(line: str) -> str:
    """word2vec cuts a long word at a byte, even within a character. It then matches no word."""
    return _CUT_WORD.sub("\\1\ufffd", line) if UNDECODABLE in line else line


def _vector(fields: list[str], dimension: int, path: PathLike, line: int) -> np.ndarray:
    vector = _numbers(fields)
    if vector is None or len(vector) != dimension:
        problem = f"expected a word and {dimension} numbers such as -0.25, with spaces between"
        raise InputError(f"{problem}; {_BINARY if line <= 2 else 'mend the line'}", path, line)
    if not (np.abs(vector) < _LARGEST).all():
        raise InputError("a number is NaN or far too large; train the vectors again", path, line)
    return vector


def _numbers(fields: list[str]) -> np.ndarray | None:
    try:
        return np.array(fields, np.float64)
    except ValueError:
        return None


def _principal_components(centred: np.ndarray, count: int) -> np.ndarray:
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):  # BLAS sums in an order that depends on its threads.
        _, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
        return centred @ axes[:, ::-1][:, :count].astype(np.float32)
