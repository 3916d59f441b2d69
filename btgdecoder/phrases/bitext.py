"""A word-aligned corpus laid out for extraction: positions count from the start of the corpus."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.kernels import inlined
from btgdecoder.phrases.ragged import Ragged, take_rows
from btgdecoder.text.corpus import AlignedCorpus, Text
from btgdecoder.text.escaping import escape
from btgdecoder.text.printing import Spellings, spell

MAX_POSITION = np.iinfo(np.int32).max


class Side(NamedTuple):
    """One language's text. Each array has an element for each position."""

    words: np.ndarray  # Numbered in the order in which they sort in a table.
    words_left: np.ndarray  # In the sentence, this one included.
    first_link: np.ndarray  # The lowest position linked to this one; MAX_POSITION if none is.
    last_link: np.ndarray  # The highest; -1 if none is.
    lexical_weights: np.ndarray  # This word's factor in the lexical weight of any pair it is in.
    spellings: Spellings  # As in a table, with a space after each word.


class Bitext(NamedTuple):
    source: Side
    target: Side
    links: np.ndarray  # Sorted (source, target) positions.
    link_starts: np.ndarray  # Source position p has the links link_starts[p]..link_starts[p + 1].


@inlined
def in_sentence(side: Side, position: int, step: int) -> bool:
    """Whether a word's sentence has another before it (step -1) or after it (step 1)."""
    earlier = min(position, position + step)
    return earlier >= 0 and side.words_left[earlier] > 1


def lay_out(corpus: AlignedCorpus) -> Bitext:
    sentence_starts = np.stack([corpus.source.starts[:-1], corpus.target.starts[:-1]], axis=1)
    offsets = np.repeat(sentence_starts, np.diff(corpus.link_starts), axis=0)
    links = (corpus.links + offsets).astype(np.int32)
    return Bitext(
        _lay_out_side(corpus.source, corpus.target, links),
        _lay_out_side(corpus.target, corpus.source, links[:, ::-1]),
        links,
        np.searchsorted(links[:, 0], np.arange(len(corpus.source.words) + 1)),
    )


def _lay_out_side(text: Text, other: Text, links: np.ndarray) -> Side:
    size = len(text.words)
    words_left = np.repeat(text.starts[1:], text.lengths) - np.arange(size)
    first_link, last_link = np.full(size, MAX_POSITION, np.int32), np.full(size, -1, np.int32)
    np.minimum.at(first_link, links[:, 0], links[:, 1])
    np.maximum.at(last_link, links[:, 0], links[:, 1])
    written = [f"{escape(word)} " for word in text.vocabulary]
    ranks = np.argsort(sorted(range(len(written)), key=written.__getitem__)).astype(np.int32)
    return Side(
        ranks[text.words],
        words_left.astype(np.int32),
        first_link,
        last_link,
        _lexical_weights(text, other, links),
        Spellings(*take_rows(Ragged(*spell(written)), text.words)),
    )


def _lexical_weights(text: Text, other: Text, links: np.ndarray) -> np.ndarray:
    """For each position, the mean of w(its word | a word linked to it), or w(its word | nothing).

    A phrase pair holds all the links of its words, so these factors are the same in every pair.
    """
    positions, other_positions = links.T
    link_counts = np.bincount(positions, minlength=len(text.words))
    givens = other.words[other_positions]
    word_pairs = givens.astype(np.int64) << 32 | text.words[positions]
    _, numbers, together = np.unique(word_pairs, return_inverse=True, return_counts=True)
    # As in Moses, a given word that is unaligned counts once, as linked to nothing.
    uses = np.maximum(np.bincount(other_positions, minlength=len(other.words)), 1)
    probabilities = together[numbers] / np.bincount(other.words, uses)[givens]
    weights = np.bincount(positions, probabilities, len(text.words)) / np.maximum(link_counts, 1)
    unaligned = text.words[link_counts == 0]
    weights[link_counts == 0] = np.bincount(unaligned)[unaligned] / len(unaligned)
    return weights
