"""Left-to-right derivations sampled from a word alignment.

A derivation is a run of PAIR records in target order, which opens with the empty pair at the
sentence's start. Each later pair makes an example with the one before it.
"""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inner
from btgdecoder.neural.supervision.alignment_index import AlignmentIndex
from btgdecoder.neural.supervision.data import Batch
from btgdecoder.neural.supervision.derivations import cut_into_phrases, share_unaligned
from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS
from btgdecoder.text.corpus import AlignedCorpus

# How often the classifier sees unaligned source words left between two phrases.
LEFT_BETWEEN = 0.1
_GROWTH = 0.35
_LENGTH, _CUT, _TARGET_CUT, _LEAVE = range(4)  # A word's draws; `share_unaligned` reads the third.

# Positions count from the start of the corpus. Ranks give the target order.
PAIR = np.dtype(
    [(name, np.int64) for name in ("start", "end", "target_start", "target_end", "rank")]
)


def sample_derivations(
    corpus: AlignedCorpus,
    evidence: AlignmentIndex,
    batch: Batch,
    left_between: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """One derivation for each sentence of the batch, end to end."""
    pairs = np.empty(len(batch.offsets) * (batch.length + 1), PAIR)
    draws = rng.random((len(batch.offsets), batch.length, 4))
    count = _sample(evidence, batch.offsets, batch.targets(corpus), draws, left_between, pairs)
    return pairs.take(np.argsort(pairs["rank"][:count]))


def classes_of(pairs: np.ndarray, orientations: str) -> np.ndarray:
    """Each pair's orientation to the one before it; -1 for the pair that opens a derivation."""
    start, end = pairs["start"], pairs["end"]
    previous_start, previous_end = np.roll(start, 1), np.roll(end, 1)
    index = ORIENTATION_SETS[orientations].index
    if orientations == "leftright":
        classes = np.where(start >= previous_end, index("right"), index("left"))
    else:
        others = np.where(end == previous_start, index("swap"), index("discontinuous"))
        classes = np.where(start == previous_end, index("monotone"), others)
    return np.where(start == end, -1, classes)


@inner
def _sample(
    evidence: AlignmentIndex,
    offsets: np.ndarray,
    targets: np.ndarray,
    draws: np.ndarray,
    left_between: float,
    pairs: np.ndarray,
) -> int:
    """Fill `pairs` in source order, and return how many there are."""
    count = 0
    for index in range(len(offsets)):
        offset, (low, high), own = offsets[index], targets[index], draws[index]
        opening = pairs[count]
        opening["start"] = opening["end"] = offset
        opening["target_start"] = opening["target_end"] = low
        opening["rank"] = index << 32
        room = pairs[count + 1 :]
        phrases = room[: cut_into_phrases(evidence, offset, own[:, _LENGTH], _GROWTH, True, room)]
        _attach_source_words(phrases, offset, own, left_between)
        for pair in phrases:
            pair["rank"] = opening["rank"] + 1 + pair["target_start"] - low
            pair["target_start"] = share_unaligned(evidence, pair["target_start"], low, high, own)
            pair["target_end"] = share_unaligned(evidence, pair["target_end"], low, high, own)
        count += 1 + len(phrases)
    return count


@inner
def _attach_source_words(
    phrases: np.ndarray, offset: int, draws: np.ndarray, left_between: float
) -> None:
    """Share each run of words outside the phrases between its neighbours, or leave it there."""
    for after in range(len(phrases) + 1):
        is_first, is_last = after == 0, after == len(phrases)
        start = offset if is_first else phrases[after - 1]["end"]
        end = offset + len(draws) if is_last else phrases[after]["start"]
        if start == end or draws[start - offset, _LEAVE] < left_between:
            continue
        cut = start + int(draws[start - offset, _CUT] * (end - start + 1))
        if not is_first:
            phrases[after - 1]["end"] = end if is_last else cut
        if not is_last:
            phrases[after]["start"] = start if is_first else cut
