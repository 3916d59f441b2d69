"""Estimating a language model from text of any length: count, smooth, write."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.lm import DEFAULT_ORDER
from btgdecoder.lm.counting import count_ngrams, write_tokens
from btgdecoder.lm.probing import MAX_ORDER
from btgdecoder.lm.smoothing import smooth
from btgdecoder.lm.writer import write_arpa, write_spellings
from btgdecoder.progress import log, progress
from btgdecoder.resources import INTERPRETER, Resources
from btgdecoder.sorting.fixed import FixedRun
from btgdecoder.storage.files import PathLike, check_readable, write_binary
from btgdecoder.storage.lines import read_lines
from btgdecoder.storage.outputs import check_outputs
from btgdecoder.text.numbering import Numbering

# Small shards sort faster, but each reads a piece of every other: beyond this many, they grow.
_SHARDS = 64
_MIN_SHARD_ROWS, _USUAL_SHARD_ROWS, _MAX_SHARD_ROWS = 1 << 17, 1 << 19, 1 << 28
# The most that a thread holds for a row of its shard, a word of the vocabulary, and a byte of one.
_ROW_BYTES, _WORD_BYTES, _SPELLING_BYTES = 200, 200, 8
_BUFFER_BYTES = 20 << 20


def estimate_language_model(
    texts: Sequence[PathLike],
    output: PathLike,
    *,
    order: int = DEFAULT_ORDER,
    prune: Sequence[int] = (),
    encoding: str = "utf-8",
    resources: Resources | None = None,
) -> None:
    """Write an ARPA model of tokenised texts, compressed if `output` ends in .gz.

    An n-gram seen `prune[n - 1]` times or fewer is left out. The last value serves higher orders.
    """
    thresholds, resources = prune_thresholds(order, prune), resources or Resources()
    _fit(resources, Numbering())
    check_outputs([output], texts)
    for path in texts:
        check_readable(path)
    with write_binary(output) as stream, resources.scratch(output) as folder:
        lines = (line for path in texts for line in read_lines(path, encoding))
        spellings = folder / "spellings"
        tokens, resources, most_rows = _read(lines, order, spellings, resources)
        if not tokens.size:
            problem = "no words to estimate a language model from; give one sentence a line"
            raise InputError(problem, ", ".join(map(str, texts)) or None)
        shard_rows = min(max(tokens.size // _SHARDS, _USUAL_SHARD_ROWS), most_rows)
        orders = count_ngrams(tokens, thresholds, shard_rows, resources)
        sizes = [ngrams.kept for ngrams in orders]
        write_arpa(stream, spellings, sizes, smooth(orders, resources), resources)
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


def _read(
    lines: Iterable[str], order: int, spellings: Path, resources: Resources
) -> tuple[FixedRun, Resources, int]:
    """Write the vocabulary and, beside it, the tokens. Returns those, and what `_fit` does."""
    numbering = Numbering()

    def numbered() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        with progress(lines, "Reading text", unit=" lines") as bar:
            for words, lengths in numbering.read(bar):
                _fit(resources, numbering)
                yield words, lengths

    tokens = write_tokens(numbered(), order, spellings.with_name("tokens"))
    write_spellings(numbering.listing(), spellings)
    return tokens, *_fit(resources, numbering)


def _fit(resources: Resources, words: Numbering) -> tuple[Resources, int]:
    """The threads that fit in memory with this vocabulary, and the most rows for each."""
    fixed = _BUFFER_BYTES + _WORD_BYTES * len(words) + _SPELLING_BYTES * words.spelling_bytes
    work = f"a vocabulary of {len(words):,} words or more" if len(words) else "a language model"
    resources = resources.fitting(fixed + _ROW_BYTES * _MIN_SHARD_ROWS, 0, work)
    each = (resources.memory - INTERPRETER) // resources.threads
    return resources, min((each - fixed) // _ROW_BYTES, _MAX_SHARD_ROWS)
