"""Examples for the joint model: each target word, its source position, and the words before it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from btgdecoder.kernels import kernel
from btgdecoder.neural.joint import COPY, FERTILITIES, NO_JUMP, NO_WORD, REACH, START
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.storage.model_file import UNKNOWN

# The share of unaligned words that go with the last word, as if ending a phrase.
_LEANS_BACK = 0.25
_WORD_DROPOUT = 3  # A word seen n times is hidden from a history with odds of this to n.
_FLOOR = 0.5  # Times its share of all words: what a class has of any prior, even if never linked.
_RIVALS = 2.0  # Translations drawn for each source word.
_STRANGERS = 50  # Words drawn for a batch, whatever its source.


class Continuations(NamedTuple):
    """By target word. Positions count through the batch, and -1 is none."""

    positions: np.ndarray
    previous: np.ndarray
    jumps: np.ndarray
    history: np.ndarray  # [word, how far back]
    truths: np.ndarray  # Places in `classes`.
    classes: np.ndarray  # Those that the softmax ranges over,
    log_weights: np.ndarray  # and how many of all the classes each stands for, as a rival.
    fertilities: np.ndarray  # By source word.
    priors: np.ndarray  # [word, class]: ln P(class | the word's source word).


class Affiliations:
    """Of one shard."""

    # The shares of words that see no history, and only one word of it, as at a phrase's start.
    no_history, short_history = 0.25, 0.3

    def __init__(self, data: TrainingData) -> None:
        self._data, corpus, self._words = data, data.corpus, len(data.target_vocabulary)
        starts = corpus.source.starts, corpus.target.starts
        self._places = _affiliate(corpus.links, corpus.link_starts, *starts)
        ids = {word: index for index, word in enumerate(corpus.target.vocabulary)}
        self._copies = np.array([ids.get(word, -1) for word in corpus.source.vocabulary], np.int32)

        trained = corpus.target.starts[len(data.training)]
        linked = np.flatnonzero(self._places[0, :trained] >= 0).astype(np.int32)
        sources = data.source_words[self._places[0, linked]]
        pairs = sources, self._classes(linked, self._places[0, linked])
        shape = len(data.source_vocabulary) + 1, self._words + COPY + 1
        table = csr_array((np.ones(len(linked), np.float32), pairs), shape)
        self._floors = np.float32(_FLOOR) * (table.sum(axis=0) + 1) / (len(linked) + 1)
        totals = np.repeat(table.sum(axis=1), np.diff(table.indptr))
        self._rows = table.indptr, table.indices, table.data / totals  # P(class | source word)

    def draw(self, batch: Batch, rng: np.random.Generator) -> Continuations:
        data, no_word = self._data, self._words + NO_WORD
        bounds = batch.targets(data.corpus)
        lengths = bounds[:, 1] - bounds[:, 0]
        sentences = np.repeat(np.arange(len(lengths)), lengths)
        ranks = np.arange(len(sentences)) - (np.cumsum(lengths) - lengths)[sentences]
        words = bounds[sentences, 0] + ranks
        leaning = (rng.random(len(lengths)) < _LEANS_BACK)[sentences].astype(np.int64)
        places = self._places[leaning, words]
        own = places - batch.offsets[sentences]
        kept = (places >= 0) & (own >= 0) & (own < batch.length)  # A long sentence is in pieces.

        ids = data.target_words[words]
        hidden = rng.random(len(ids)) * (data.target_counts[ids] + _WORD_DROPOUT) < _WORD_DROPOUT
        ids = np.where(hidden, UNKNOWN, ids)
        chance = rng.random(len(ids))
        sees_one = (chance >= self.no_history) & (np.roll(kept, 1) | (ranks == 0))
        sees_two = sees_one & (chance >= self.no_history + self.short_history) & (ranks > 1)
        last = np.where(ranks == 0, self._words + START, np.roll(ids, 1))
        history = np.where([sees_one, sees_two], [last, np.roll(ids, 2)], no_word).T
        before = np.where(ranks == 0, -1, np.roll(own, 1))
        jumps = np.where(sees_one, np.clip(own - before, -REACH, REACH) + REACH, NO_JUMP)
        previous = np.where(sees_one & (ranks > 0), sentences * batch.length + before, -1)

        sources = (batch.offsets[:, None] + np.arange(batch.length)).ravel()
        links = data.evidence.source_links
        truths, classes, log_weights = self._draw_classes(
            self._classes(words[kept], places[kept]), sources, rng
        )
        return Continuations(
            (sentences * batch.length + own)[kept],
            previous[kept],
            jumps[kept],
            history[kept],
            truths,
            classes,
            log_weights,
            np.minimum(links[sources + 1] - links[sources], FERTILITIES - 1),
            _priors(*self._rows, data.source_words[places[kept]], classes, self._floors),
        )

    def _classes(self, words: np.ndarray, places: np.ndarray) -> np.ndarray:
        corpus = self._data.corpus
        is_copy = self._copies[corpus.source.words[places]] == corpus.target.words[words]
        return np.where(is_copy, self._words + COPY, self._data.target_words[words])

    def _draw_classes(
        self, truths: np.ndarray, sources: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Importance sampling, mostly of what these source words mean elsewhere."""
        words, counts = np.unique(self._data.source_words[sources], return_counts=True)
        expected = _sum_rows(*self._rows, words, counts, len(self._floors))
        chances = np.minimum(_RIVALS * expected + _STRANGERS / len(expected), 1)
        is_drawn = rng.random(len(chances)) < chances
        classes = np.union1d(np.flatnonzero(is_drawn), truths)
        log_weights = np.where(is_drawn[classes], -np.log(chances[classes]), -np.inf)
        return np.searchsorted(classes, truths), classes, log_weights.astype(np.float32)


class WholeHistories(Affiliations):
    """For a model that is only ever shown whole translations."""

    no_history = short_history = 0.0


@kernel
def _sum_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    factors: np.ndarray,
    width: int,
) -> np.ndarray:
    total = np.zeros(width)
    for row, factor in zip(rows, factors):
        for index in range(starts[row], starts[row + 1]):
            total[columns[index]] += factor * values[index]
    return total


@kernel
def _priors(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    classes: np.ndarray,
    floors: np.ndarray,
) -> np.ndarray:
    places = np.full(len(floors), -1, np.int32)
    places[classes] = np.arange(len(classes))
    log_floors = np.log(floors[classes])
    priors = np.empty((len(rows), len(classes)), np.float32)
    for word, row in enumerate(rows):
        for place in range(len(classes)):
            priors[word, place] = log_floors[place]
        for index in range(starts[row], starts[row + 1]):
            if places[columns[index]] >= 0:
                priors[word, places[columns[index]]] = np.log(
                    values[index] + floors[columns[index]]
                )
    return priors


@kernel
def _affiliate(
    links: np.ndarray, link_starts: np.ndarray, source_starts: np.ndarray, target_starts: np.ndarray
) -> np.ndarray:
    """Each target word's first link, or -1 in a sentence with none.

    An unaligned word takes the next word's in row 0, and the last one's in row 1.
    """
    places = np.full((2, target_starts[-1]), -1, np.int32)
    for sentence in range(len(link_starts) - 1):
        own = places[:, target_starts[sentence] : target_starts[sentence + 1]]
        for source, word in links[link_starts[sentence] : link_starts[sentence + 1]]:
            place = source_starts[sentence] + source
            if own[0, word] < 0 or place < own[0, word]:
                own[:, word] = place
        for row in (own[0, ::-1], own[0, ::1], own[1, ::1], own[1, ::-1]):
            for word in range(1, len(row)):
                if row[word] < 0:
                    row[word] = row[word - 1]
    return places
