"""Scoring a sentence in pieces, joined in any order (Heafield and others, IWSLT 2011).

A piece's state keeps only what a join can still use. On the left: the first words whose n-grams
extend left, and whose scores are therefore provisional. On the right: the last words that extend
right, newest first. A state is *closed* once no word added on its right could become provisional;
an open one holds all its words on both sides.

States with equal `left_key` and `right_key` behave alike in every join, and what a join returns
depends only on the two keys that meet. Scores are natural logs; inside a state they are log10.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from btgdecoder.kernels import inlined, inner
from btgdecoder.lm.probing import (
    ABSENT,
    MAX_ORDER,
    Float32,
    Tables,
    as_int,
    backoff_at,
    expect,
    extend_key,
    extends_left,
    extends_right,
    find,
    probability_at,
    unigram,
)

_WIDTH = MAX_ORDER - 1
_LN_10 = math.log(10)
_NO_WORDS = np.uint64(0x9E3779B97F4A7C15)  # The right key that longer ones are extended from.

STATE = np.dtype(
    [
        ("left_key", np.uint64),
        ("right_key", np.uint64),
        ("estimate", np.float32),  # The part of the piece's score that is provisional.
        ("left_length", np.uint8),
        ("right_length", np.uint8),
        ("closed", np.bool_),
        ("left_ngrams", np.uint64, _WIDTH),  # Keys of the first word, the first two, and so on.
        ("left_probabilities", np.float32, _WIDTH),
        ("right_words", np.int32, _WIDTH),
        ("right_backoffs", np.float32, _WIDTH),  # Of the last word, the last two, and so on.
    ],
    align=True,
)
State = Any  # One record of that type.


@inner
def begin_sentence(tables: Tables, out: State) -> None:
    """The state of <s>, which is context and has no score."""
    _seal_left(tables, out, 0, True)
    out.right_words[0] = tables.begin_id
    out.right_backoffs[0] = backoff_at(tables, unigram(tables, tables.begin_id))
    _seal_right(out, 0, 1, _NO_WORDS)


@inner
def score_words(tables: Tables, ids: np.ndarray, count: int, out: State) -> float:
    """Score `ids[:count]` alone, its first words with the short context that they have."""
    score, waiting, context, closed = 0.0, 0, 0, False
    for i in range(count):
        word = ids[i]
        value = unigram(tables, word)
        key, probability, backoff, kept, extends = _add_context(
            tables, np.uint64(word), 1, probability_at(tables, value),
            extends_left(tables, value), out, context, out,
        )  # fmt: skip
        score += probability + backoff
        if extends and not closed:
            out.left_ngrams[waiting], out.left_probabilities[waiting] = key, probability
            waiting += 1
        for j in range(kept, 0, -1):
            out.right_words[j] = out.right_words[j - 1]
            out.right_backoffs[j] = out.right_backoffs[j - 1]
        out.right_words[0], out.right_backoffs[0] = word, backoff_at(tables, value)
        context = kept + 1 if kept or extends_right(tables, value) else 0
        closed = closed or not extends or context <= i
    _seal_left(tables, out, waiting, closed)
    _seal_right(out, 0, context, _NO_WORDS)
    return score * _LN_10


@inner
def join(tables: Tables, left: State, right: State, out: State) -> float:
    """The change in score when `right` follows `left`. `out` must be a third record."""
    waiting, closed = as_int(left.left_length), left.closed
    if waiting == 0 and not closed:  # No words at all.
        _copy_left(right, out)
        _copy_right(right, out)
        return 0.0
    if left.right_length and right.left_length:
        _expect_ngrams(tables, left, right)
    _copy_left(left, out)
    _copy_right(left, out)

    change, context = 0.0, as_int(left.right_length)
    for i in range(right.left_length):
        if context == 0:
            break
        provisional = right.left_probabilities[i]
        key, probability, backoff, context, extends = _add_context(
            tables, right.left_ngrams[i], i + 1, provisional, True, left, context, out
        )
        change += probability + backoff - provisional
        if extends and not closed:
            out.left_ngrams[waiting], out.left_probabilities[waiting] = key, probability
            waiting += 1
        closed = closed or not extends or context < left.right_length

    if not left.closed:
        _seal_left(tables, out, waiting, closed or right.closed)
    if right.closed or context == 0:
        for j in range(context):  # The next word of `right` backs off from all that remains.
            change += out.right_backoffs[j]
        _copy_right(right, out)
    else:
        _prepend_right(right, out, context)
    return change * _LN_10


@inlined
def _expect_ngrams(tables: Tables, left: State, right: State) -> None:
    """Fetch the likeliest n-grams across a junction all at once, not each after the last."""
    key = extend_key(right.left_ngrams[0], left.right_words[0])
    expect(tables, 2, key)
    if left.right_length > 1:
        expect(tables, 3, extend_key(key, left.right_words[1]))
    if right.left_length > 1:
        expect(tables, 3, extend_key(right.left_ngrams[1], left.right_words[0]))


@inlined
def _add_context(
    tables: Tables,
    key: np.uint64,
    length: int,
    probability: Float32,
    extends: bool,
    before: State,
    context: int,
    out: State,
) -> tuple[np.uint64, Float32, float, int, bool]:
    """Grow an n-gram leftwards into the last `context` words of `before`, as far as it is listed.

    Returns its key and probability, the back-off owed for the unmatched context, how many of those
    words the next word can use, and whether it could grow further still. `out.right_backoffs`
    holds the back-offs of this word's contexts on entry, and of the next word's on return.
    """
    matched = kept = 0
    while extends and matched < context:
        key = extend_key(key, before.right_words[matched])
        order = length + matched + 1
        value = find(tables, order, key)
        if value == ABSENT:
            extends = False
            break
        probability = probability_at(tables, value)
        extends = False
        if order < tables.order:
            out.right_backoffs[matched] = backoff_at(tables, value)
            extends = extends_left(tables, value)
            if extends_right(tables, value):
                kept = matched + 1
        matched += 1
    backoff = 0.0
    for j in range(matched, context):
        backoff += out.right_backoffs[j]
    return key, probability, backoff, kept, extends


@inlined
def _prepend_right(newer: State, out: State, kept: int) -> None:
    """Put the words of an open state before the `kept` older ones on the right side of `out`."""
    added = as_int(newer.right_length)
    for j in range(kept - 1, -1, -1):
        out.right_words[added + j] = out.right_words[j]
        out.right_backoffs[added + j] = out.right_backoffs[j]
    for j in range(added):
        out.right_words[j] = newer.right_words[j]
        out.right_backoffs[j] = newer.right_backoffs[j]
    _seal_right(out, added, added + kept, newer.right_key)


@inlined
def _seal_left(tables: Tables, out: State, length: int, closed: bool) -> None:
    out.left_length = length
    out.closed = closed or length == tables.order - 1
    longest, estimate = np.uint64(0), 0.0
    for i in range(length):
        longest = out.left_ngrams[i]
        estimate += out.left_probabilities[i]
    out.left_key = extend_key(longest, 2 * length + out.closed)
    out.estimate = estimate * _LN_10


@inlined
def _seal_right(out: State, hashed: int, length: int, key: np.uint64) -> None:
    """`key` covers the first `hashed` words already."""
    for i in range(hashed, length):
        key = extend_key(key, out.right_words[i])
    out.right_length, out.right_key = length, key


@inlined
def _copy_left(source: State, out: State) -> None:
    out.left_key, out.estimate = source.left_key, source.estimate
    out.left_length, out.closed = source.left_length, source.closed
    for i in range(_WIDTH):
        out.left_ngrams[i] = source.left_ngrams[i]
        out.left_probabilities[i] = source.left_probabilities[i]


@inlined
def _copy_right(source: State, out: State) -> None:
    out.right_key, out.right_length = source.right_key, source.right_length
    for i in range(_WIDTH):
        out.right_words[i] = source.right_words[i]
        out.right_backoffs[i] = source.right_backoffs[i]
