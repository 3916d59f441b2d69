"""Writing scored phrase pairs in Moses' text format."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.phrases.bitext import Bitext, Side
from btgdecoder.text.printing import MAX_NUMBER_BYTES, put_byte, put_float, put_integer, put_words
from btgdecoder.text.scanning import MINUS, NEWLINE, SPACE

_DIGITS = 6
_BAR = ord("|")
_LINK_BYTES = len("99-99 ")
_SEPARATOR_BYTES = 4 * len("||| ")


class ScoredPairs(NamedTuple):
    examples: np.ndarray  # Where each pair's words and alignment are to be found in the corpus.
    scores: np.ndarray  # p(f|e), lex(f|e), p(e|f), lex(e|f)
    counts: np.ndarray  # Of the target phrase, of the source phrase, and of the pair.


def format_lines(bitext: Bitext, pairs: ScoredPairs) -> tuple[bytes, np.ndarray]:
    """The pairs' lines, in the order of `LC_ALL=C sort`, which Moses' own tools require."""
    buffer = np.empty(_most_bytes(bitext, pairs), np.uint8)
    lines = buffer[: _put_lines(buffer, bitext, pairs)].tobytes().splitlines(keepends=True)
    order = sorted(range(len(lines)), key=lines.__getitem__)
    return b"".join(map(lines.__getitem__, order)), np.array(order, np.int64)


def format_orientations(
    bitext: Bitext, examples: np.ndarray, scores: np.ndarray, with_target: bool
) -> bytes:
    """Lines of a reordering table."""
    buffer = np.empty(_most_bytes(bitext, ScoredPairs(examples, scores, np.empty(0))), np.uint8)
    return buffer[: _put_orientations(buffer, bitext, examples, scores, with_target)].tobytes()


@inner
def _put_orientations(
    buffer: np.ndarray, bitext: Bitext, examples: np.ndarray, scores: np.ndarray, with_target: bool
) -> int:
    at = 0
    for index in range(len(examples)):
        pair = examples[index]
        at = _put_phrase(buffer, at, bitext.source, pair.source_start, pair.source_length)
        at = _put_separator(buffer, at)
        if with_target:
            at = _put_phrase(buffer, at, bitext.target, pair.target_start, pair.target_length)
            at = _put_separator(buffer, at)
        for score in scores[index]:
            at = put_byte(buffer, put_float(buffer, at, score, _DIGITS), SPACE)
        buffer[at - 1] = NEWLINE
    return at


def _most_bytes(bitext: Bitext, pairs: ScoredPairs) -> int:
    def spanned(offsets: np.ndarray, side: str) -> int:
        starts = pairs.examples[f"{side}_start"]
        return int((offsets[starts + pairs.examples[f"{side}_length"]] - offsets[starts]).sum())

    return (
        spanned(bitext.source.spellings.starts, "source")
        + spanned(bitext.target.spellings.starts, "target")
        + spanned(bitext.link_starts, "source") * _LINK_BYTES
        + (pairs.scores.size + pairs.counts.size) * MAX_NUMBER_BYTES
        + len(pairs.examples) * _SEPARATOR_BYTES
    )


@inner
def _put_lines(buffer: np.ndarray, bitext: Bitext, pairs: ScoredPairs) -> int:
    at = 0
    for index in range(len(pairs.examples)):
        pair = pairs.examples[index]
        at = _put_phrase(buffer, at, bitext.source, pair.source_start, pair.source_length)
        at = _put_separator(buffer, at)
        at = _put_phrase(buffer, at, bitext.target, pair.target_start, pair.target_length)
        at = _put_separator(buffer, at)
        for score in pairs.scores[index]:
            at = put_byte(buffer, put_float(buffer, at, score, _DIGITS), SPACE)
        at = _put_separator(buffer, at)
        at = _put_alignment(buffer, at, bitext, pair)
        at = _put_separator(buffer, at)
        for count in pairs.counts[index]:
            at = put_byte(buffer, put_integer(buffer, at, count), SPACE)
        buffer[at - 1] = NEWLINE
    return at


@inlined
def _put_phrase(buffer: np.ndarray, at: int, side: Side, start: int, length: int) -> int:
    return put_words(buffer, at, side.spellings, start, start + length)


@inlined
def _put_alignment(buffer: np.ndarray, at: int, bitext: Bitext, pair: np.record) -> int:
    end = pair.source_start + pair.source_length
    for link in range(bitext.link_starts[pair.source_start], bitext.link_starts[end]):
        at = put_integer(buffer, at, bitext.links[link, 0] - pair.source_start)
        at = put_byte(buffer, at, MINUS)
        at = put_integer(buffer, at, bitext.links[link, 1] - pair.target_start)
        at = put_byte(buffer, at, SPACE)
    return at


@inlined
def _put_separator(buffer: np.ndarray, at: int) -> int:
    for _ in range(3):
        at = put_byte(buffer, at, _BAR)
    return put_byte(buffer, at, SPACE)
