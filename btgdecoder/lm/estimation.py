"""Interpolated modified Kneser-Ney estimation (Chen and Goodman, 1998), as `lmplz` does it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.files import PathLike, read_binary, write_binary
from btgdecoder.lm import DEFAULT_ORDER
from btgdecoder.lm.counting import BEGIN, MARKERS, Ngrams, count_ngrams, pack
from btgdecoder.lm.probing import MAX_ORDER
from btgdecoder.lm.writer import Section, write_arpa
from btgdecoder.progress import log, progress
from btgdecoder.text.escaping import escape
from btgdecoder.text.lines import read_lines, split_ascii

_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


def estimate_language_model(
    texts: Sequence[PathLike],
    output: PathLike,
    *,
    order: int = DEFAULT_ORDER,
    prune: Sequence[int] = (),
    encoding: str = "utf-8",
) -> None:
    """Write an ARPA model of tokenised texts, compressed if `output` ends in .gz.

    An n-gram seen `prune[n - 1]` times or fewer is left out. The last value serves higher orders.
    """
    thresholds = prune_thresholds(order, prune)
    for path in texts:
        with read_binary(path):  # A wrong path should not wait for the files before it.
            pass
    with write_binary(output) as stream:
        lines = (line for path in texts for line in read_lines(path, encoding))
        with progress(lines, "Counting n-grams", unit=" lines") as bar:
            counts = count_ngrams(filter(None, map(split_ascii, bar)), order)
        if not counts.vocabulary:
            problem = "no words to estimate a language model from; give one sentence a line"
            raise InputError(problem, ", ".join(map(str, texts)) or None)
        kept = [n.counts > most for n, most in zip(counts.orders, thresholds, strict=True)]
        kept[0][: len(MARKERS)] = True
        sizes = [int(mask.sum()) for mask in kept]
        spellings = [*MARKERS, *map(escape, counts.vocabulary)]
        write_arpa(stream, spellings, counts.orders, sizes, _sections(counts.orders, kept))
    log.info("%s: %s", output, ", ".join(f"{n:,} {i}-grams" for i, n in enumerate(sizes, 1)))


def prune_thresholds(order: int, prune: Sequence[int]) -> list[int]:
    if not 2 <= order <= MAX_ORDER:
        raise InputError(f"a language model's order must be from 2 to {MAX_ORDER}, not {order}")
    values = list(prune) or [0]
    if len(values) > order or values != sorted(values) or values[0] < 0:
        raise InputError(
            f"--prune takes up to {order} counts, one per order, that never decrease, "
            f"as in 0 0 1; not {' '.join(map(str, values))}"
        )
    return values + values[-1:] * (order - len(values))


def _sections(orders: list[Ngrams], kept: list[np.ndarray]) -> Iterator[Section]:
    """Each order in turn. Its back-offs are known once the order above is estimated."""
    # Below the unigrams lies the uniform distribution over all words that can be predicted.
    lower = np.array([1 / (np.count_nonzero(kept[0]) - 1)])
    for i, (suffixes, adjusted) in enumerate(_adjusted_counts(orders)):
        contexts = orders[i].prefixes
        discounted = (adjusted - _discounts(adjusted, i + 1)[np.minimum(adjusted, 3)]) * kept[i]
        totals = np.maximum(np.bincount(contexts, adjusted, len(lower)), 1)
        # What discounting and pruning take from a context goes to the order below.
        backoffs = 1 - np.bincount(contexts, discounted, len(lower)) / totals
        if i > 0:
            yield Section(np.flatnonzero(kept[i - 1]), lower, backoffs)
        lower = discounted / totals[contexts] + backoffs[contexts] * lower[suffixes]
        if i == 0:
            lower[BEGIN] = 1  # Never predicted, and listed only for its back-off.
    yield Section(np.flatnonzero(kept[-1]), lower, None)


def _adjusted_counts(orders: list[Ngrams]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each order: every n-gram's suffix, as an index into the order below, and its count.

    Below the top order, that count is the number of distinct words seen before the n-gram. One that
    begins with <s> has none, and keeps its own count.
    """
    suffixes = np.zeros(len(orders[0].keys), np.int64)
    for ngrams, longer in zip(orders, orders[1:], strict=False):
        longer_suffixes = np.searchsorted(
            ngrams.keys, pack(suffixes[longer.prefixes], longer.words)
        )
        adjusted = np.bincount(longer_suffixes, minlength=len(ngrams.keys))
        if ngrams is not orders[0]:
            adjusted = np.where(adjusted > 0, adjusted, ngrams.counts)
        yield suffixes, adjusted
        suffixes = longer_suffixes
    yield suffixes, orders[-1].counts


def _discounts(adjusted: np.ndarray, order: int) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    k = np.arange(1, 4)
    n = np.bincount(np.minimum(adjusted, 5), minlength=5)  # n[k] n-grams have count k.
    if n[k].all():
        discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
        if (discounts > 0).all():
            return np.append(0.0, discounts)
    log.info("Too little varied text to estimate %d-gram discounts: using 0.5, 1, 1.5.", order)
    return np.array(_FALLBACK_DISCOUNTS)
