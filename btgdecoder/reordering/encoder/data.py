"""A corpus as the trainers read it: their own word ids, in batches of sentences of one length."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from btgdecoder.reordering.encoder.choices import PhrasePairs
from btgdecoder.reordering.encoder.evidence import gather_evidence
from btgdecoder.reordering.encoder.spelling import Speller
from btgdecoder.reordering.model import UNKNOWN
from btgdecoder.text.corpus import AlignedCorpus, Text

# The losses take cubic time, so longer sentences are cut into pieces.
LONGEST_SENTENCE = 80
_MOST_SOURCE_WORDS, _MOST_TARGET_WORDS = 30_000, 10_000


class Batch(NamedTuple):
    offsets: np.ndarray  # Where each sentence starts in the corpus.
    length: int


class TrainingData:
    """`corpus` has the sentences chosen for `training`, then those `held_out`."""

    def __init__(self, corpus: AlignedCorpus, training: np.ndarray, held_out: np.ndarray) -> None:
        self.corpus = corpus = _select(corpus, np.concatenate([training, held_out]))
        self.training, self.held_out = np.split(np.arange(len(corpus)), [len(training)])
        self.source_vocabulary, self.source_words = _renumber(
            corpus.source, len(training), _MOST_SOURCE_WORDS
        )
        self.target_vocabulary, self.target_words = _renumber(
            corpus.target, len(training), _MOST_TARGET_WORDS
        )
        self.source_counts = np.bincount(self.source_words)
        self.target_counts = np.bincount(self.target_words, minlength=1)
        self.evidence = gather_evidence(corpus)
        self.phrase_pairs = PhrasePairs(corpus, self.evidence)
        ends = Counter(end for word in corpus.source.vocabulary for end in word[:1] + word[-1:])
        shared = sorted(ord(character) for character, count in ends.items() if count > 2)
        self.characters = np.array(shared, np.int32)
        self._spellings = Speller(self.characters)(corpus.source.vocabulary)

    def spellings(self, positions: np.ndarray) -> np.ndarray:
        return self._spellings[self.corpus.source.words[positions]]

    def batches(self, sentences: np.ndarray, words: int, rng: np.random.Generator) -> list[Batch]:
        """These sentences, shuffled, in batches of about so many words."""
        by_length: dict[int, list[int]] = {}
        starts, shuffled = self.corpus.source.starts, rng.permutation(sentences)
        for start, end in zip(starts[shuffled].tolist(), starts[shuffled + 1].tolist()):
            for offset in range(start, end, LONGEST_SENTENCE):
                by_length.setdefault(min(end - offset, LONGEST_SENTENCE), []).append(offset)
        batches = []
        for length, offsets in by_length.items():
            # Products are fastest on four rows at a time.
            size = max(words // length // 4 * 4, 1)
            cuts = range(0, len(offsets), size)
            batches += [Batch(np.array(offsets[cut : cut + size]), length) for cut in cuts]
        return [batches[index] for index in rng.permutation(len(batches))]


def _select(corpus: AlignedCorpus, sentences: np.ndarray) -> AlignedCorpus:
    def take(items: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lengths = np.diff(starts)[sentences]
        new_starts = np.append(0, np.cumsum(lengths))
        shifts = np.repeat(starts[sentences] - new_starts[:-1], lengths)
        return items[np.arange(len(shifts)) + shifts], new_starts

    source, target = (
        Text(text.vocabulary, *take(text.words, text.starts))
        for text in (corpus.source, corpus.target)
    )
    return AlignedCorpus(source, target, *take(corpus.links, corpus.link_starts))


def _renumber(text: Text, sentences: int, most: int) -> tuple[list[str], np.ndarray]:
    """The commonest words that recur in the first `sentences`, and the text in their ids."""
    counts = np.bincount(text.words[: text.starts[sentences]], minlength=len(text.vocabulary))
    kept = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts > 1))]
    ids = np.full(len(counts), UNKNOWN, np.int32)
    ids[kept] = np.arange(1, len(kept) + 1)
    return [text.vocabulary[word] for word in kept], ids[text.words]
