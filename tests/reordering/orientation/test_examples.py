"""Sampled derivations, against the alignment that they come from."""

import itertools

import numpy as np
import pytest

from btgdecoder.neural.jumps import JUMPS, REACH, SPANS
from btgdecoder.neural.supervision.alignment_index import index_alignment
from btgdecoder.neural.supervision.data import Batch, TrainingData
from btgdecoder.neural.supervision.left_to_right import classes_of, sample_derivations
from btgdecoder.neural.training.heads.jumps import JumpHead
from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS
from oracles.orientation import orientation_of

BUSH = (
    ["布什", "与", "沙龙", "举行", "了", "会谈"],
    ["Bush", "held", "a", "talk", "with", "Sharon"],
    [(0, 0), (1, 4), (2, 5), (3, 1), (4, 1), (5, 3)],
)


def sample(corpus, sentence=0, left_between=0.0, times=300):
    """The distinct derivations, as (start, end, target start, target end) within the sentence."""
    start, low = corpus.source.starts[sentence], corpus.target.starts[sentence]
    batch = Batch(np.full(times, start), corpus.source.lengths[sentence])
    rng = np.random.default_rng(0)
    pairs = sample_derivations(corpus, index_alignment(corpus), batch, left_between, rng)
    spans = pairs.view(np.int64).reshape(-1, 5)[:, :4] - [start, start, low, low]
    runs = np.split(spans, np.flatnonzero(spans[:, 0] == spans[:, 1]))[1:]
    assert len(runs) == times
    return {tuple(map(tuple, run[1:].tolist())) for run in runs}


def source_spans(derivations):
    return {tuple(pair[:2] for pair in derivation) for derivation in derivations}


def test_the_slides_sentence(make_corpus):
    derivations = sample(make_corpus([BUSH]))
    assert ((0, 1, 0, 1), (3, 6, 1, 4), (1, 3, 4, 6)) in derivations
    held = {pair for derivation in derivations for pair in derivation if pair[:2] == (3, 5)}
    assert held == {(3, 5, 1, 2), (3, 5, 1, 3)}  # With the unaligned "a", and without.


def test_an_unaligned_word_joins_either_neighbour_or_is_left_between(make_corpus):
    corpus = make_corpus([(["a", "的", "b"], ["A", "B"], [(0, 0), (2, 1)])])
    covering = {((0, 3),), ((0, 1), (1, 3)), ((0, 2), (2, 3))}
    assert source_spans(sample(corpus)) == covering
    assert source_spans(sample(corpus, left_between=0.3)) == covering | {((0, 1), (2, 3))}


def test_a_word_that_fits_no_phrase_is_taken_for_unaligned(make_corpus):
    links = [(0, 0), (0, 11), *((word, word) for word in range(1, 11))]
    for derivation in sample(make_corpus([(["a"] * 11, ["A"] * 12, links)])):
        assert derivation[0][0] == 0 and derivation[0][1] > 1 and derivation[0][2] == 1
    tangle = list(itertools.product(range(9), repeat=2))
    assert sample(make_corpus([(["a"] * 9, ["A"] * 9, tangle)])) == {()}


def test_derivations_cover_the_source_in_target_order(noisy_corpus):
    corpus = noisy_corpus
    for sentence, length in enumerate(corpus.source.lengths):
        links = corpus.links[corpus.link_starts[sentence] : corpus.link_starts[sentence + 1]]
        for derivation in filter(None, sample(corpus, sentence, times=20)):
            covered = [word for start, end, _, _ in derivation for word in range(start, end)]
            assert sorted(covered) == list(range(length))
            assert all(a[3] <= b[2] for a, b in itertools.pairwise(derivation))
            for start, end, first, last in derivation:
                sources = links[(first <= links[:, 1]) & (links[:, 1] < last), 0]
                assert len(sources) and start <= sources.min() and sources.max() < end


@pytest.mark.parametrize("orientations", ["msd", "leftright"])
def test_classes_are_those_of_the_search(noisy_corpus, orientations):
    corpus, rng = noisy_corpus, np.random.default_rng(1)
    batch = Batch(corpus.source.starts[:-1][corpus.source.lengths == 20], 20)
    pairs = sample_derivations(corpus, index_alignment(corpus), batch, 0.3, rng)
    spans = pairs[["start", "end"]].tolist()
    expected = [
        -1 if span[0] == span[1] else orientation_of(orientations, spans[k - 1], span)
        for k, span in enumerate(spans)
    ]
    assert classes_of(pairs, orientations).tolist() == expected
    assert len(set(expected)) == 1 + len(ORIENTATION_SETS[orientations])


def test_moves_are_counted_from_the_first_gap_to_the_last(make_corpus):
    # Two phrases of 7 words, swapped, can be cut no other way.
    links = [(i, j) for i in range(14) for j in range(14) if i // 7 != j // 7]
    corpus = make_corpus([BUSH, (["a"] * 14, ["A"] * 14, links)])
    data = TrainingData(corpus, np.arange(2), np.arange(0))
    counts = JumpHead(data).examples(Batch(np.array([6, 6]), 14), np.random.default_rng(0))
    expected = np.zeros_like(counts[0])
    expected[JUMPS, [0, 14, 7], REACH + np.array([7, -14, 7])] = 1
    expected[SPANS, [0, 7], REACH + 7] = 1
    np.testing.assert_array_equal(counts, [expected, expected])
