"""How often a model's likeliest orientation is the true one, given the two true phrase pairs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import by_reference
from btgdecoder.neural.supervision.alignment_index import index_alignment
from btgdecoder.neural.supervision.data import LONGEST_SENTENCE, Batch
from btgdecoder.neural.supervision.hold_out import hold_out
from btgdecoder.neural.supervision.left_to_right import LEFT_BETWEEN, classes_of, sample_derivations
from btgdecoder.reordering.dataset import EncodedCorpus, encode_words
from btgdecoder.reordering.orientation import part
from btgdecoder.storage.model_file import ModelFile
from btgdecoder.text.corpus import AlignedCorpus
from btgdecoder.text.corpus_shards import Shards

GAPS = ("0", "1", "2", "3+")  # Unaligned source words between the two phrases.
_DERIVATIONS = 5  # Of each sentence.


class OrientationCounts(NamedTuple):
    examples: np.ndarray
    correct: np.ndarray


def accuracy_by_gap(
    model: ModelFile, corpus: AlignedCorpus, *, held_out: bool = False, seed: int = 1
) -> OrientationCounts:
    """Counts for each of GAPS. Every model gets the same examples from one corpus and seed.

    With `held_out`, only the sentences are used that training with this seed held out.
    """
    shards, counts = Shards(corpus), np.zeros((2, len(GAPS)), np.int64)
    for shard in map(shards.read, range(1 if held_out else len(shards))):
        sentences = np.arange(len(shard))
        if held_out:
            sentences = hold_out(shard, 0, np.random.default_rng(seed))[1]
        counts += _count_correct(model, shard, sentences, seed)
    return OrientationCounts(*counts)


def _count_correct(
    model: ModelFile, corpus: AlignedCorpus, sentences: np.ndarray, seed: int
) -> np.ndarray:
    """Indexed [examples or correct, gap]."""
    weights, rng = part.load(model), np.random.default_rng(seed)
    scorer = part.make_part(weights, Capacity(phrases=1, options=1, phrase_length=LONGEST_SENTENCE))
    words = encode_words(corpus, model.source_vocabulary, model.target_vocabulary)
    evidence = index_alignment(corpus)
    unaligned = np.append(0, np.cumsum(evidence.last < 0))  # Before each position.
    counts = np.zeros((2, len(GAPS)), np.int64)
    for batch in _batches(corpus, sentences):
        pairs = sample_derivations(corpus, evidence, batch, LEFT_BETWEEN, rng)
        classes = classes_of(pairs, weights.orientations)
        _count(scorer, words, unaligned, pairs, classes, counts)
    return counts


def _batches(corpus: AlignedCorpus, sentences: np.ndarray) -> Iterator[Batch]:
    starts = corpus.source.starts
    for start, end in zip(starts[sentences].tolist(), starts[sentences + 1].tolist()):
        for offset in range(start, end, LONGEST_SENTENCE):
            yield Batch(np.full(_DERIVATIONS, offset), min(end - offset, LONGEST_SENTENCE))


@inner
def _count(
    whole: part.OrientationScratch,
    words: EncodedCorpus,
    unaligned: np.ndarray,
    pairs: np.ndarray,
    classes: np.ndarray,
    counts: np.ndarray,
) -> None:
    scorer = by_reference(whole)
    for index in range(len(pairs)):
        pair, row, truth = pairs[index], index % 2, classes[index]
        target = words.target[pair["target_start"] : pair["target_end"]]
        part.start_phrase(scorer, row, words.source[pair["start"] : pair["end"]], target)
        if truth < 0:
            continue
        previous, best, likeliest = pairs[index - 1], -np.inf, 0
        for orientation in range(scorer.rivals + 1):
            score = part.log_probability(scorer, 1 - row, row, orientation)
            if score > best:
                best, likeliest = score, orientation
        start, end = min(previous["end"], pair["end"]), max(previous["start"], pair["start"])
        gap = min(unaligned[end] - unaligned[start], len(GAPS) - 1)
        counts[0, gap] += 1
        counts[1, gap] += likeliest == truth
