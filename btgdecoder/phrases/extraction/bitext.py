"""Part of a word-aligned corpus, laid out for extraction: positions count from the part's start."""

from __future__ import annotations

import itertools
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined
from btgdecoder.sorting.ragged import Ragged
from btgdecoder.sorting.spilling import OnDisk, spill
from btgdecoder.storage.printing import Spellings, spell
from btgdecoder.text.corpus import AlignedCorpus, Text
from btgdecoder.text.escaping import escape

_UNLINKED = np.iinfo(np.int32).max


class JointVocabulary(NamedTuple):
    """The words of both languages, and `|||`, numbered in the order in which a table sorts them."""

    separator: int
    source_numbers: OnDisk  # By the corpus's ids.
    target_numbers: OnDisk
    text: OnDisk
    starts: OnDisk

    def spellings(self) -> Spellings:
        """As in a table, with a space after each word."""
        return Spellings(self.text.mapped(), self.starts.mapped())


class CorpusSlice(NamedTuple):
    """The sentence pairs from `first` up to `end`."""

    number: int
    first: int
    end: int


class TextSide(NamedTuple):
    """One language's text. Each array has an element for each position."""

    words: np.ndarray
    words_left: np.ndarray  # In the sentence, this one included.
    first_link: np.ndarray  # The lowest position linked to this one; above all if none is.
    last_link: np.ndarray  # The highest; -1 if none is.


class Bitext(NamedTuple):
    source: TextSide
    target: TextSide
    links: np.ndarray  # Sorted (source, target) positions.
    link_starts: np.ndarray  # Source position p has the links link_starts[p]..link_starts[p + 1].


class Corpus(NamedTuple):
    """A corpus as its shards see it."""

    aligned: AlignedCorpus
    vocabulary: JointVocabulary
    parts: list[CorpusSlice]

    def source(self, part: CorpusSlice) -> Ragged:
        return _sentences(self.aligned.source, self.vocabulary.source_numbers, part)

    def target(self, part: CorpusSlice) -> Ragged:
        return _sentences(self.aligned.target, self.vocabulary.target_numbers, part)

    def number_source(self, sentences: Sequence[Sequence[str]]) -> Ragged:
        """Other sentences in the source language. A word that the corpus lacks is -1."""
        numbers = dict(zip(self.aligned.source.vocabulary, self.vocabulary.source_numbers.read()))
        text = Text.from_sentences(sentences)
        table = np.array([numbers.get(word, -1) for word in text.vocabulary], np.int32)
        return Ragged(table[text.words], text.starts)

    def lay_out(self, part: CorpusSlice) -> Bitext:
        source, target = self.source(part), self.target(part)
        aligned = self.aligned.part(part.first, part.end)
        sentence_starts = np.stack([source.starts[:-1], target.starts[:-1]], axis=1)
        offsets = np.repeat(sentence_starts, np.diff(aligned.link_starts), axis=0)
        links = (aligned.links + offsets).astype(np.int32)
        return Bitext(
            _lay_out_side(source, links),
            _lay_out_side(target, links[:, ::-1]),
            links,
            np.searchsorted(links[:, 0], np.arange(len(source.values) + 1)),
        )


def items_before(corpus: AlignedCorpus, pair: int) -> int:
    """The words, links and sentence pairs before this pair."""
    starts = corpus.source.starts, corpus.target.starts, corpus.link_starts
    return pair + sum(int(array[pair] - array[0]) for array in starts)


def divide(corpus: AlignedCorpus, items: int, folder: Path) -> Corpus:
    """Into parts of about so many words, links and sentence pairs."""
    pairs, bounds = range(len(corpus)), {len(corpus)}
    for wanted in range(0, items_before(corpus, len(corpus)), items):
        bounds.add(bisect_left(pairs, wanted, key=lambda pair: items_before(corpus, pair)))
        corpus.release_pages()
    parts = [CorpusSlice(i, *ends) for i, ends in enumerate(itertools.pairwise(sorted(bounds)))]
    return Corpus(corpus, _number_words(corpus, folder / "vocabulary"), parts)


def _number_words(corpus: AlignedCorpus, path: Path) -> JointVocabulary:
    words = itertools.chain(corpus.source.vocabulary, corpus.target.vocabulary)
    written = [*(f"{escape(word)} " for word in words), "||| "]
    order = sorted(range(len(written)), key=written.__getitem__)
    numbers = np.argsort(order).astype(np.int32)
    sides = np.split(numbers[:-1], [len(corpus.source.vocabulary)])
    spellings = spell(map(written.__getitem__, order))
    return JointVocabulary(int(numbers[-1]), *spill(path, [*sides, *spellings]))


def _sentences(text: Text, numbers: OnDisk, part: CorpusSlice) -> Ragged:
    sentences = text.part(part.first, part.end)
    return Ragged(numbers.mapped()[sentences.words], sentences.starts)


def words_left(sentences: Ragged) -> np.ndarray:
    """For each word, how many its sentence has from there on."""
    ends = np.repeat(sentences.starts[1:], sentences.lengths)
    return (ends - np.arange(len(ends))).astype(np.int32)


def _lay_out_side(sentences: Ragged, links: np.ndarray) -> TextSide:
    size = len(sentences.values)
    first_link, last_link = np.full(size, _UNLINKED, np.int32), np.full(size, -1, np.int32)
    np.minimum.at(first_link, links[:, 0], links[:, 1])
    np.maximum.at(last_link, links[:, 0], links[:, 1])
    return TextSide(sentences.values, words_left(sentences), first_link, last_link)


@inlined
def in_sentence(side: TextSide, position: int, step: int) -> bool:
    """Whether a word's sentence has another before it (step -1) or after it (step 1)."""
    earlier = min(position, position + step)
    return earlier >= 0 and side.words_left[earlier] > 1
