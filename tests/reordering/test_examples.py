from collections import Counter

import numpy as np
import pytest

from btgdecoder.errors import InputError
from btgdecoder.features.orders import STRAIGHT
from btgdecoder.reordering.dataset import Accuracy, make_dataset
from btgdecoder.reordering.examples import EXAMPLE, MAX_BLOCK, extract_examples
from oracles.examples import aligned_corpus, all_examples, postposition_language


def random_triples(rng, count):
    for _ in range(count):
        n, m = rng.integers(0, 8, 2)
        links = [(i, j) for i in range(n) for j in range(m) if rng.random() < 0.8 / max(n, m)]
        yield ["f"] * n, ["e"] * m, links


def sizes(example):
    _, start, _, end, left_low, left_high, right_low, right_high = example
    return end - start, left_high - left_low + right_high - right_low


@pytest.mark.parametrize("rule", ["sampled", "classic"])
def test_one_true_example_for_each_split_that_has_any(rule):
    triples = list(random_triples(np.random.default_rng(1), 300))
    examples = extract_examples(aligned_corpus(triples), rule)
    assert len(set(examples["order"])) == 2
    for sentence, (source, target, links) in enumerate(triples):
        possible = all_examples(links, len(source), len(target))
        found = [example[1:] for example in examples[examples["sentence"] == sentence].tolist()]
        assert set(found) <= possible
        assert [example[2] for example in found] == sorted({example[2] for example in possible})
        if rule == "classic":
            for example in found:
                rivals = [sizes(other) for other in possible if other[2] == example[2]]
                assert sizes(example) == (min if example[0] == STRAIGHT else max)(rivals)


@pytest.mark.parametrize(
    "links", [[(0, 1), (1, 2), (3, 4), (4, 5)], [(0, 5), (1, 4), (3, 2), (4, 1)]]
)
def test_sampling_weighs_by_length_alike_for_both_orders_and_tries_every_cut(links):
    examples = extract_examples(aligned_corpus([(["f"] * 5, ["e"] * 7, links)] * 20_000))
    aligned = {j for _, j in links}
    possible = {e for e in all_examples(links, 5, 7) if {min(e[4:]), max(e[4:]) - 1} <= aligned}
    assert {example[1:] for example in examples.tolist()} == possible
    weights = {(e[1], e[3]): 1 / (e[3] - e[1]) ** 2 for e in possible if e[2] == 2}
    seen = Counter(examples[examples["split"] == 2][["start", "end"]].tolist())
    for span, weight in weights.items():
        assert seen[span] / 20_000 == pytest.approx(weight / sum(weights.values()), abs=0.01)


def test_blocks_of_a_very_long_sentence_are_bounded():
    reversed_links = [(i, 499 - i) for i in range(500)]
    examples = extract_examples(
        aligned_corpus([(["f"] * 500, ["e"] * 500, reversed_links)]), "classic"
    )
    assert len(examples) == 499
    assert (examples["end"] - examples["start"]).max() == 2 * MAX_BLOCK


def test_held_out_examples_come_from_other_sentences_whatever_the_sample():
    corpus = aligned_corpus(postposition_language(np.random.default_rng(1), 100))
    whole, small, large = (make_dataset(corpus, max_examples=n) for n in (None, 20, 60))
    assert len(set(whole.held_out["sentence"])) == 5
    [(_, all_of)], [(_, few)], [(_, more)] = whole, small, large
    assert not set(whole.held_out["sentence"]) & set(all_of["sentence"])
    assert small.held_out.tolist() == whole.held_out.tolist()
    assert len(few) == 20
    assert set(few.tolist()) < set(more.tolist())


def test_a_word_seen_once_is_unknown():
    links = [(0, 0), (1, 1)]
    dataset = make_dataset(aligned_corpus([("ab", "xy", links), ("cb", "xz", links)]))
    assert (dataset.source_vocabulary, dataset.target_vocabulary) == (["b"], ["x"])
    assert next(iter(dataset)).words.source.tolist() == [0, 1, 0, 1]


def test_a_corpus_without_examples_is_refused():
    with pytest.raises(InputError, match="no two adjacent blocks"):
        make_dataset(aligned_corpus([("a", "x", [(0, 0)]), ("ab", "xy", [])]))


def test_accuracy_is_reported_by_class():
    examples = np.zeros(5, EXAMPLE)
    examples["order"] = [0, 0, 0, 0, 1]
    accuracy = Accuracy.of(np.array([-1, -1, -1, 1, 1]), examples)
    assert str(accuracy) == "80.0% of 5 examples, 75.0% of 4 straight, 100.0% of 1 inverted"
    assert str(Accuracy.of(np.array([-1]), examples[:1])).endswith("no inverted")
