"""What the trainer reads from an alignment, against the definitions."""

import itertools
from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.special import logsumexp

from btgdecoder.features.orders import INVERTED
from btgdecoder.neural.supervision import derivations
from btgdecoder.neural.supervision.alignment_index import (
    find_blocks,
    index_alignment,
    sum_crossings,
)
from btgdecoder.neural.supervision.choices import PhrasePairs
from btgdecoder.neural.supervision.data import TrainingData
from btgdecoder.neural.training.inside_outside import make_chart, tree_loss
from oracles.encoder import trees


@pytest.fixture(scope="module")
def corpus(make_corpus, noisy_pairs):
    return make_corpus(noisy_pairs)


@pytest.fixture(scope="module")
def evidence(corpus):
    return index_alignment(corpus)


def is_pair(links, start, end, target_start, target_end):
    sides = [(start <= i < end, target_start <= j < target_end) for i, j in links]
    return (True, True) in sides and all(inside == also for inside, also in sides)


def pairs_sorted(links, tree):
    """The word pairs that a tree's inversions put in order, less those they put out of order."""
    reach = defaultdict(list)
    for i, j in links:
        reach[i].append(j)
    total = 0
    for start, split, end in tree:
        for a, b in itertools.product(range(start, split), range(split, end)):
            if reach[a] and reach[b]:
                moves = min(reach[a]) - min(reach[b]), max(reach[a]) - max(reach[b])
                total += (min(moves) >= 0) - (max(moves) <= 0)
    return total


def test_blocks_are_the_spans_of_phrase_pairs(corpus, evidence, noisy_pairs):
    for offset, (source, target, links) in zip(corpus.source.starts, noisy_pairs):
        [blocks] = find_blocks(evidence, np.array([offset]), len(source))
        for span in itertools.combinations(range(len(source) + 1), 2):
            others = itertools.combinations(range(len(target) + 1), 2)
            assert blocks[span] == any(is_pair(links, *span, *x) for x in others)


def test_tree_loss_and_gradient_match_enumeration(corpus, evidence, noisy_pairs):
    rng, chart = np.random.default_rng(0), make_chart(6)
    for offset, (source, _, links) in zip(corpus.source.starts, noisy_pairs):
        scores = chart.scores[:] = rng.normal(size=(7, 7, 7)).astype(np.float32)
        every = list(trees(0, len(source)))
        merits = [(pairs_sorted(links, tree), -len(tree)) for tree in every]
        best = max(merits)
        right = [tree for tree, merit in zip(every, merits) if merit == best]
        loss, gradient = 0.0, Counter()
        for sign, group in ((1, every), (-1, right)):
            totals = np.array([sum(scores[i, j, k] for i, k, j in tree) for tree in group])
            loss += sign * logsumexp(totals)
            for tree, probability in zip(group, np.exp(totals - logsumexp(totals))):
                gradient.update(dict.fromkeys(tree, sign * probability))

        [crossings] = sum_crossings(evidence, np.array([offset]), len(source))
        assert tree_loss(chart, crossings, len(source)) == pytest.approx(loss, abs=1e-4)
        for i, k, j in itertools.combinations(range(len(source) + 1), 3):
            assert chart.gradient[i, j, k] == pytest.approx(gradient[i, k, j], abs=1e-4)


def test_choices_set_a_true_translation_against_others_of_its_phrase(corpus, noisy_pairs):
    translations = defaultdict(set)
    for shift, (source, target, links) in zip(corpus.target.starts, noisy_pairs):
        spans = (itertools.combinations(range(len(side) + 1), 2) for side in (source, target))
        for (start, end), (first, last) in itertools.product(*spans):
            if is_pair(links, start, end, first, last):
                translations[tuple(source[start:end])].add((shift + first, shift + last))

    chosen = np.flatnonzero(corpus.source.lengths == 6)
    drawn = PhrasePairs(TrainingData(corpus, np.arange(len(corpus)), np.arange(0))).draw(
        corpus.source.starts[chosen], 6, np.random.default_rng(0)
    )
    assert len(drawn.starts) > 30
    assert np.mean(drawn.target_starts[:, 1:] != drawn.target_starts[:, :1]) > 0.5
    for sentence, start, end, firsts, lasts in zip(*drawn):
        source, _, links = noisy_pairs[chosen[sentence]]
        shift = corpus.target.starts[chosen[sentence]]
        assert is_pair(links, start, end, firsts[0] - shift, lasts[0] - shift)
        assert set(zip(firsts, lasts)) <= translations[tuple(source[start:end])]


def test_every_step_of_a_derivation_is_a_phrase_pair(corpus, evidence, noisy_pairs):
    rng, orders = np.random.default_rng(0), set()
    steps, roots = np.zeros(12, derivations.STEP), np.zeros(6, np.int64)
    for index, (source, _, links) in enumerate(noisy_pairs):
        offset, (low, high) = corpus.source.starts[index], corpus.target.starts[index : index + 2]
        draws = rng.random((len(source), 3))
        count = derivations.sample_derivation(evidence, offset, draws, steps, roots)
        for order, left, right, start, end, *edges in steps[:count].tolist():
            first, last = (
                derivations.share_unaligned(evidence, x, low, high, draws) for x in edges
            )
            assert low <= first < last <= high
            assert is_pair(links, start - offset, end - offset, first - low, last - low)
            if order != derivations.PHRASE:
                left, right = steps[left], steps[right]
                assert (left["start"], left["end"], right["end"]) == (start, right["start"], end)
                assert (order == INVERTED) == (right["target_end"] <= left["target_start"])
            orders.add(order)
    assert len(orders) == 3


def test_a_mirrored_corpus_keeps_its_links(make_corpus, noisy_pairs):
    mirrored = make_corpus(noisy_pairs).mirrored()
    expected = make_corpus(
        (f[::-1], e[::-1], [(len(f) - 1 - i, len(e) - 1 - j) for i, j in links])
        for f, e, links in noisy_pairs
    )
    np.testing.assert_array_equal(mirrored.links, expected.links)
    for ours, theirs in (mirrored.source, expected.source), (mirrored.target, expected.target):
        assert [ours.vocabulary[x] for x in ours.words] == [
            theirs.vocabulary[x] for x in theirs.words
        ]
