"""A language model, opened for the search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.kernels import inner
from btgdecoder.lm.binary import MAGIC, map_binary
from btgdecoder.lm.probing import ABSENT, UNKNOWN, VOCABULARY, Tables, find, hash_word
from btgdecoder.lm.state import STATE, begin_sentence, join, score_words
from btgdecoder.storage.cache import cached
from btgdecoder.storage.files import PathLike, check_expansion, read_binary
from btgdecoder.storage.integrity import MappedFile
from btgdecoder.text.escaping import escape, unescape

if TYPE_CHECKING:
    from btgdecoder.resources import Resources

_COMPILER_VERSION = 2
_MARKERS = ("<s>", "</s>")
_NEWLINE = ord("\n")


@dataclass(frozen=True)
class LanguageModel:
    file: MappedFile  # The probing binary.
    tables: Tables
    end_id: int

    @classmethod
    def load(cls, path: PathLike, resources: Resources | None = None) -> LanguageModel:
        """Map a KenLM probing binary in place, or the one compiled from an ARPA file."""
        with MappedFile(_binary_for(path, resources)) as file:
            cells, levels = map_binary(file, path)
            tables = Tables(cells, levels, len(levels) - 1, UNKNOWN)
            begin_id, end_id = _look_up(tables, "\n".join(_MARKERS)).tolist()
            unigrams = cells[int(levels[1]["start"]) : int(levels[2]["start"])].view(np.float32)
            if (np.flatnonzero(np.isinf(unigrams)) != 2 * begin_id).any():
                raise file.damaged()
        if UNKNOWN in (begin_id, end_id):
            missing = "<s>" if begin_id == UNKNOWN else "</s>"
            raise InputError(f"has no {missing}; estimate it with sentence boundaries", path)
        return cls(file, tables._replace(begin_id=begin_id), end_id)

    @property
    def path(self) -> Path:
        return self.file.path

    def up_to(self, order: int | None) -> LanguageModel:
        """The model without its longer n-grams."""
        order = min(order or self.order, self.order)
        return replace(self, tables=self.tables._replace(order=order))

    @property
    def order(self) -> int:
        return self.tables.order

    @property
    def begin_id(self) -> int:
        return self.tables.begin_id

    def sentence_score(self, words: Sequence[str]) -> float:
        """ln P(words), between <s> and </s>."""
        ids = np.append(self.word_ids(words), np.int32(self.end_id))
        return _score_sentence(self.tables, ids, np.zeros(3, STATE))

    def unigram_costs(self, ids: np.ndarray) -> np.ndarray:
        """-log10 P(word)"""
        cells = self.tables.cells[int(self.tables.levels[1]["start"]) + 2 * ids.astype(np.int64)]
        return np.abs(cells.view(np.float32).astype(np.float64))

    def word_ids(self, words: Sequence[str]) -> np.ndarray:
        """The ids of plain words, in Moses' spelling or else their own; 0 for unknown ones."""
        if not len(words):
            return np.zeros(0, np.int32)
        ids = self.line_ids("\n".join(words))
        if len(ids) != len(words):
            raise ValueError("a word cannot hold a newline")
        return ids

    def line_ids(self, plain: str) -> np.ndarray:
        """`word_ids` for words that are one to a line."""
        escaped = escape(plain)
        ids = _look_up(self.tables, escaped)
        if escaped != plain:
            plain_ids = _look_up(self.tables, plain)
            spelt_plainly = np.flatnonzero((ids == UNKNOWN) & (plain_ids != UNKNOWN)).tolist()
            words = plain.split("\n") if spelt_plainly else []
            for i in spelt_plainly:
                # In a model, <s> is the marker and &amp; is an ampersand: other words than these.
                if words[i] not in _MARKERS and unescape(words[i]) == words[i]:
                    ids[i] = plain_ids[i]
        return ids


def _binary_for(path: PathLike, resources: Resources | None) -> Path:
    with read_binary(path) as stream:
        is_binary = stream.read(len(MAGIC)) == MAGIC
    if is_binary:
        with open(path, "rb") as file:
            if file.read(len(MAGIC)) == MAGIC:
                return Path(path)

    def build(output: Path) -> None:
        if is_binary:
            with read_binary(path) as stream, open(output, "wb") as decompressed:
                while block := stream.read(1 << 20):
                    check_expansion(path, decompressed.tell() + decompressed.write(block))
        else:
            from btgdecoder.lm.compiler import compile_arpa

            compile_arpa(path, output, resources)

    return cached(path, "lm", _COMPILER_VERSION, build)


def _look_up(tables: Tables, lines: str) -> np.ndarray:
    text = (lines + "\n").encode(errors="surrogatepass")
    ids = np.empty(text.count(b"\n"), np.int32)
    _look_up_lines(tables, np.frombuffer(text, np.uint8), ids)
    return ids


@inner
def _look_up_lines(tables: Tables, text: np.ndarray, ids: np.ndarray) -> None:
    start = 0
    for i in range(len(ids)):
        stop = start
        while text[stop] != _NEWLINE:
            stop += 1
        value = find(tables, VOCABULARY, hash_word(text, start, stop))
        ids[i] = UNKNOWN if value == ABSENT else tables.cells[value]
        start = stop + 1


@inner
def _score_sentence(tables: Tables, ids: np.ndarray, states: np.ndarray) -> float:
    begin_sentence(tables, states[0])
    score = score_words(tables, ids, len(ids), states[1])
    return score + join(tables, states[0], states[1], states[2])
