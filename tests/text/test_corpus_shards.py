"""Nothing is lost or seen twice when a corpus is cut into shards."""

from collections import Counter

import numpy as np
import pytest

from btgdecoder.neural.supervision.data import LONGEST_SENTENCE, TrainingData
from btgdecoder.neural.supervision.sample import Sample
from btgdecoder.neural.training.trainer import Schedule
from btgdecoder.reordering import dataset
from btgdecoder.reordering.examples import extract_examples
from btgdecoder.text import corpus_shards as shards
from btgdecoder.text.corpus_shards import ArrayStore, Shards, passes_over
from oracles.examples import aligned_corpus, postposition_language


@pytest.fixture
def corpus(monkeypatch):
    """Each sentence starts with a word of its own, and the last is cut into pieces."""
    monkeypatch.setattr(shards, "SHARD_WORDS", 2000)
    triples = [
        ([f"#{number}", *source[1:]], target, links)
        for number, (source, target, links) in enumerate(
            postposition_language(np.random.default_rng(1), 600)
        )
    ]
    long = [f"w{index}" for index in range(2 * LONGEST_SENTENCE + 5)]
    corpus = aligned_corpus([*triples, (long, long, [(i, i) for i in range(len(long))])])
    assert len(Shards(corpus)) > 2
    return corpus


def contents(corpus, sentence):
    pair = corpus.part(sentence, sentence + 1)
    return pair.source.words.tolist(), pair.target.words.tolist(), pair.links.tolist()


def examples_of(data):
    """Each example with its sentence's number in the corpus."""
    found = []
    for shard, (_, examples) in zip(data.sizes, data):
        numbers = data.shards.sentences(shard)
        found += [(numbers[sentence], *rest) for sentence, *rest in examples.tolist()]
    return found


def test_every_pair_is_in_one_shard_and_each_shard_spans_the_corpus(corpus):
    cut, seen = Shards(corpus), []
    for shard in range(len(cut)):
        part, numbers = cut.read(shard), cut.sentences(shard)
        assert [contents(part, i) for i in range(len(part))] == [
            contents(corpus, number) for number in numbers
        ]
        assert numbers.mean() == pytest.approx(len(corpus) / 2, rel=0.1)
        seen += numbers.tolist()
    assert sorted(seen) == list(range(len(corpus)))


def test_every_example_is_trained_on_or_held_out(corpus, tmp_path):
    data = dataset.make_dataset(corpus, store=ArrayStore(tmp_path))
    training = examples_of(data)
    whole = extract_examples(corpus)[["sentence", "order", "split"]].tolist()
    found = [(e[0], e[1], e[3]) for e in training + data.held_out.tolist()]
    assert sorted(found) == sorted(whole)
    assert (data.size, data.inverted) == (len(training), sum(e[1] for e in training))

    covered = {(e[0], position) for e in training for position in range(e[2], e[4])}
    text = corpus.source
    counts = Counter(text.vocabulary[text.words[text.starts[s] + i]] for s, i in covered)
    assert set(data.source_vocabulary) == {word for word, count in counts.items() if count > 1}


def test_a_smaller_sample_lies_in_a_larger_one_across_shards(corpus):
    small, large = (dataset.make_dataset(corpus, max_examples=n) for n in (900, 1800))
    assert (small.size, large.size) == (900, 1800)
    assert 1 < len(small.sizes) < len(large.sizes)
    assert set(examples_of(small)) < set(examples_of(large))
    assert small.held_out.tolist() == large.held_out.tolist()


def test_the_commonest_words_fill_the_vocabulary(corpus, monkeypatch):
    whole = dataset.make_dataset(corpus).source_vocabulary
    monkeypatch.setattr(dataset, "MOST_WORDS", 3)
    assert dataset.make_dataset(corpus).source_vocabulary == whole[:3] != whole


def test_each_pass_of_the_encoder_reads_every_word_but_those_held_out(corpus, tmp_path):
    rng = np.random.default_rng(1)
    sample = Sample(Shards(corpus), ArrayStore(tmp_path), None, rng)
    data = sample.data
    text = data.corpus.source
    firsts = [text.vocabulary[word] for word in text.words[text.starts[data.held_out]]]
    held_out = np.array([int(word[1:]) for word in firsts])
    training = np.setdiff1d(np.arange(len(corpus)), held_out)
    whole = TrainingData(corpus, training, held_out)
    assert data.source_vocabulary == whole.source_vocabulary
    assert data.target_counts.tolist() == whole.target_counts.tolist()

    schedule, seen, steps = Schedule(sample, 320, 2, rng), Counter(), 0
    for batches in schedule:
        steps += 1
        for offsets, length in batches:
            seen.update(data.corpus.source.words[offsets[:, None] + np.arange(length)].flat)
    assert steps == schedule.steps
    assert seen == Counter(
        2 * [word for number in training for word in contents(corpus, number)[0]]
    )


def test_every_model_holds_out_the_same_sentences(corpus):
    data = Sample(Shards(corpus), ArrayStore(), None, np.random.default_rng(7)).data
    numbers = np.unique(dataset.make_dataset(corpus, seed=7).held_out["sentence"])
    held_out = sorted(contents(data.corpus, number) for number in data.held_out)
    assert held_out == sorted(contents(corpus, number) for number in numbers) != []


def test_passes_fall_as_the_corpus_grows_but_never_to_none():
    sizes = 10, 6_000_000, 12_000_000, 35_000_000, 10**10
    assert [passes_over(examples, 4) for examples in sizes] == [4, 4, 2, 1, 1]


def test_a_smaller_corpus_gets_more_passes_up_to_a_limit():
    sizes = 10, 3_000_000, 3_800_000, 5_000_000, 6_000_000, 12_000_000
    assert [passes_over(examples, 4, most=8) for examples in sizes] == [8, 8, 7, 5, 4, 2]
