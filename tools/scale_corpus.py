"""Make a large word-aligned corpus out of a small one, to measure how training scales.

    python tools/scale_corpus.py train.zh train.en train.align -o x10 --times 10

Plain copies would add no words, n-grams or phrases. So each copy after the first is changed in
three ways that keep its alignment true. The text is for measuring cost, not translation quality.
"""

import argparse
import itertools
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.storage.files import write_text
from btgdecoder.text.corpus import Text, read_aligned

TRADED = 0.4  # The share of one-to-one word pairs that trade places.
RARE = 50  # Words seen at most so often may be respelt,
RESPELT = 0.24  # and this share of them is. Ten copies then triple the vocabulary.


class Corpus(NamedTuple):
    source: Text
    target: Text
    links: np.ndarray  # Positions in the whole texts, sorted.

    @property
    def pair_of_link(self):
        return np.searchsorted(self.source.starts, self.links[:, 0], side="right") - 1


def read_corpus(source, target, alignment):
    corpus = read_aligned(source, target, alignment)
    starts = np.stack([corpus.source.starts, corpus.target.starts], axis=1)[:-1]
    links = corpus.links + np.repeat(starts, np.diff(corpus.link_starts), axis=0)
    return Corpus(corpus.source, corpus.target, links)


def shuffle_within(groups, random):
    """A permutation that moves each item to the place of another of its group."""
    partners = np.empty(len(groups), np.int64)
    partners[np.argsort(groups, kind="stable")] = np.lexsort((random.random(len(groups)), groups))
    return partners


def splice(corpus, random):
    """Cut each pair where no link crosses, and give it the tail of another, as long as its own."""
    source, target = corpus.links.T
    pairs = corpus.pair_of_link
    before, after = np.maximum.accumulate(target), np.minimum.accumulate(target[::-1])[::-1]
    free = (pairs[:-1] == pairs[1:]) & (source[:-1] < source[1:]) & (before[:-1] < after[1:])
    candidates = random.permutation(np.flatnonzero(free) + 1)
    cut_pairs, first = np.unique(pairs[candidates], return_index=True)
    cuts = np.stack([corpus.source.starts[1:], corpus.target.starts[1:]])
    cuts[:, cut_pairs] = source[candidates[first]], after[candidates[first]]

    donors = shuffle_within(corpus.source.starts[1:] - cuts[0], random)
    source_text, source_moves = exchange_tails(corpus.source, cuts[0], donors)
    target_text, target_moves = exchange_tails(corpus.target, cuts[1], donors)
    links = np.stack([source_moves[source], target_moves[target]], axis=1)
    return Corpus(source_text, target_text, links[np.argsort(links[:, 0], kind="stable")])


def exchange_tails(text, cuts, donors):
    """The new text, and where each word has gone."""
    begins = np.stack([text.starts[:-1], cuts[donors]], axis=1).ravel()
    lengths = np.stack([cuts, text.starts[1:][donors]], axis=1).ravel() - begins
    starts = np.append(0, np.cumsum(lengths))
    origins = np.arange(len(text.words)) + np.repeat(begins - starts[:-1], lengths)
    return Text(text.vocabulary, text.words[origins], starts[::2]), np.argsort(origins)


def trade_words(corpus, random):
    """Let words linked one to one trade places with others that follow the same target word."""
    source, target = corpus.links.T
    single = (np.bincount(source)[source] == 1) & (np.bincount(target)[target] == 1)
    chosen = corpus.links[single & (random.random(len(single)) < TRADED)]
    partners = shuffle_within(corpus.target.words[chosen[:, 1] - 1], random)
    texts = []
    for text, positions in zip((corpus.source, corpus.target), chosen.T):
        words = np.array(text.words)
        words[positions] = words[positions[partners]]
        texts.append(Text(text.vocabulary, words, text.starts))
    return Corpus(*texts, corpus.links)


def respell(text, copy, random):
    """Turn some rare words into words that only this copy has."""
    counts = np.bincount(text.words, minlength=len(text.vocabulary))
    chosen = (counts <= RARE) & (random.random(len(counts)) < RESPELT)
    vocabulary = [f"{word}q{copy}" if new else word for word, new in zip(text.vocabulary, chosen)]
    return Text(vocabulary, text.words, text.starts)


def copies(corpus, times, seed):
    yield corpus
    random = np.random.default_rng(seed)
    for copy in range(1, times):
        source, target, links = trade_words(splice(corpus, random), random)
        yield Corpus(respell(source, copy, random), respell(target, copy, random), links)


def alignment_text(corpus):
    """The links as a text whose words are points, such as 0-1."""
    pairs = corpus.pair_of_link
    source = corpus.links[:, 0] - corpus.source.starts[pairs]
    target = corpus.links[:, 1] - corpus.target.starts[pairs]
    width = int(target.max(initial=0)) + 1
    points, words = np.unique(source * width + target, return_inverse=True)
    vocabulary = [f"{point // width}-{point % width}" for point in points.tolist()]
    return Text(vocabulary, words, np.searchsorted(pairs, np.arange(len(corpus.source) + 1)))


def lines(text):
    words = np.array(text.vocabulary, object)[text.words].tolist()
    for start, end in itertools.pairwise(text.starts.tolist()):
        yield " ".join(words[start:end]) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs=3, type=Path, help="source, target and alignment")
    parser.add_argument("-o", "--output", required=True, type=Path, help="a folder")
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    outputs = [args.output / path.name for path in args.files]
    if len({path.resolve() for path in [*args.files, *outputs]}) < 6:
        parser.error("the three files need different names, and the output another folder")

    with ExitStack() as stack:
        files = [stack.enter_context(write_text(path)) for path in outputs]
        for corpus in copies(read_corpus(*args.files), args.times, args.seed):
            for file, text in zip(files, (corpus.source, corpus.target, alignment_text(corpus))):
                file.write("".join(lines(text)))


if __name__ == "__main__":
    main()
