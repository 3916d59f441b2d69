"""A corpus as the trainers read it: their own word ids, in batches of sentences of one length."""

from __future__ import annotations

import math
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from btgdecoder.neural.spelling import Speller
from btgdecoder.neural.supervision.alignment_index import AlignmentIndex, index_alignment
from btgdecoder.storage.model_file import UNKNOWN
from btgdecoder.text.corpus import AlignedCorpus, Text

# The losses take cubic time, so longer sentences are cut into pieces.
LONGEST_SENTENCE = 80
_MOST_SOURCE_WORDS, _MOST_TARGET_WORDS = 30_000, 10_000

Index = TypeVar("Index")


class Batch(NamedTuple):
    offsets: np.ndarray  # Where each sentence starts in the corpus.
    length: int

    def targets(self, corpus: AlignedCorpus) -> np.ndarray:
        """Where each sentence's translation starts and ends."""
        sentences = np.searchsorted(corpus.source.starts, self.offsets, "right") - 1
        return corpus.target.starts[np.column_stack([sentences, sentences + 1])]


class TrainingData:
    """`corpus` has the sentences chosen for `training`, then those `held_out`.

    If they are one shard of several, `counts` gives `count_words` summed over all the shards.
    """

    def __init__(
        self,
        corpus: AlignedCorpus,
        training: np.ndarray,
        held_out: np.ndarray,
        counts: list[np.ndarray] | None = None,
    ) -> None:
        counts = counts or count_words(corpus, training)
        self.source_vocabulary, self._source_ids = _renumber(
            corpus.source, counts[0], _MOST_SOURCE_WORDS
        )
        self.target_vocabulary, self._target_ids = _renumber(
            corpus.target, counts[1], _MOST_TARGET_WORDS
        )
        self.vocabularies = self.source_vocabulary, self.target_vocabulary
        self.source_counts, self.target_counts = (
            np.bincount(ids, trained + held, minlength=1)
            for ids, trained, held in zip(
                (self._source_ids, self._target_ids), counts, count_words(corpus, held_out)
            )
        )
        ends = Counter(end for word in corpus.source.vocabulary for end in word[:1] + word[-1:])
        shared = sorted(ord(character) for character, count in ends.items() if count > 2)
        self.characters = np.array(shared, np.int32)
        self._spellings = Speller(self.characters)(corpus.source.vocabulary)
        self._indexing = threading.Lock()
        self.load(corpus, training, held_out)

    def load(self, corpus: AlignedCorpus, training: np.ndarray, held_out: np.ndarray) -> None:
        """Take another shard in place of this one."""
        self._indexes: dict[Any, Any] = {}
        if hasattr(self, "evidence"):
            del self.evidence  # There is no room for two shards' worth.
        self.corpus = corpus = _select(corpus, np.concatenate([training, held_out]))
        self.training, self.held_out = np.split(np.arange(len(corpus)), [len(training)])
        self.source_words = self._source_ids[corpus.source.words]
        self.target_words = self._target_ids[corpus.target.words]
        self.evidence: AlignmentIndex = index_alignment(corpus)

    def once(self, build: Callable[[TrainingData], Index]) -> Index:
        """A head's own index of this shard, built when it is first asked for."""
        with self._indexing:
            if build not in self._indexes:
                self._indexes[build] = build(self)
            return self._indexes[build]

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
            size = _batch_size(words, length)
            cuts = range(0, len(offsets), size)
            batches += [Batch(np.array(offsets[cut : cut + size]), length) for cut in cuts]
        return [batches[index] for index in rng.permutation(len(batches))]


def count_words(corpus: AlignedCorpus, sentences: np.ndarray) -> list[np.ndarray]:
    """For each language, how often each of the corpus's words occurs in these sentences."""
    chosen = np.zeros(len(corpus), np.bool_)
    chosen[sentences] = True
    return [
        np.bincount(text.words[np.repeat(chosen, text.lengths)], minlength=len(text.vocabulary))
        for text in (corpus.source, corpus.target)
    ]


def count_pieces(lengths: np.ndarray) -> np.ndarray:
    """How many pieces of each length, from 1 up, sentences of these lengths are cut into."""
    whole, rest = np.divmod(lengths, LONGEST_SENTENCE)
    return np.append(np.bincount(rest, minlength=LONGEST_SENTENCE)[1:], whole.sum())


def count_batches(pieces: np.ndarray, words: int) -> int:
    """How many `TrainingData.batches` makes of them."""
    return sum(
        math.ceil(count / _batch_size(words, length)) for length, count in enumerate(pieces, 1)
    )


def _batch_size(words: int, length: int) -> int:
    return max(words // length // 4 * 4, 1)  # Products are fastest on four rows at a time.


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


def _renumber(text: Text, counts: np.ndarray, most: int) -> tuple[list[str], np.ndarray]:
    """The commonest words that recur, and the id that this gives each of the text's words."""
    kept = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts > 1))]
    ids = np.full(len(counts), UNKNOWN, np.int32)
    ids[kept] = np.arange(1, len(kept) + 1)
    return [text.vocabulary[word] for word in kept], ids
