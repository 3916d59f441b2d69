"""The sentences that no reordering model trains on, so that its accuracy can be reported."""

from __future__ import annotations

import numpy as np

from btgdecoder.text.corpus import AlignedCorpus

NOTHING_TO_LEARN = (
    "the corpus has no two adjacent blocks to learn from; "
    "give tokenised sentences of several words, and their alignment"
)
_SHARE, _MOST = 0.05, 2000


def hold_out(
    corpus: AlignedCorpus, shard: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A shard's usable sentences, shuffled: those to train on, and those held out of shard 0."""
    usable = (corpus.source.lengths > 1) & (np.diff(corpus.link_starts) > 1)
    sentences = rng.permutation(np.flatnonzero(usable))
    count = min(int(_SHARE * len(sentences)), _MOST) if shard == 0 else 0
    return sentences[count:], sentences[:count]
