"""Examples made ready for a classifier: some held out, and words turned into a model's ids."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.features.orders import INVERTED
from btgdecoder.neural.supervision.hold_out import NOTHING_TO_LEARN, hold_out
from btgdecoder.neural.training.tally import describe_accuracy
from btgdecoder.progress import progress
from btgdecoder.reordering.examples import extract_examples
from btgdecoder.storage.model_file import UNKNOWN
from btgdecoder.text.corpus import AlignedCorpus, Text
from btgdecoder.text.corpus_shards import ArrayStore, Shards

DEFAULT_WEIGHT = 3.4  # Of ln P(order), beside the config's other default weights.
_LEAST_COUNT = 2  # Rarer words become the unknown word, which is how that gets trained.
MOST_WORDS = 100_000  # In each language's vocabulary.


class EncodedCorpus(NamedTuple):
    """A corpus in a model's word ids. Sentence i begins at `source[source_starts[i]]`."""

    source: np.ndarray
    source_starts: np.ndarray
    target: np.ndarray
    target_starts: np.ndarray


class ExampleShard(NamedTuple):
    words: EncodedCorpus
    examples: np.ndarray  # EXAMPLE, with the sentences numbered as in `words`.


@dataclass(frozen=True)
class Dataset:
    """Iterating gives the examples to train on, a shard at a time."""

    source_vocabulary: list[str]
    target_vocabulary: list[str]
    sizes: dict[int, int]  # The number of examples in each shard that has any.
    inverted: int
    validation: ExampleShard  # From other sentences. Empty if the corpus is very small.
    shards: Shards
    store: ArrayStore

    def __iter__(self) -> Iterator[ExampleShard]:
        vocabularies = self.source_vocabulary, self.target_vocabulary
        for shard in self.sizes:
            words = encode_words(self.shards.read(shard), *vocabularies)
            yield ExampleShard(words, self.store.get("examples", shard))

    @property
    def size(self) -> int:
        return sum(self.sizes.values())

    @property
    def held_out(self) -> np.ndarray:
        """The validation examples, with the sentences numbered as in the whole corpus."""
        examples = self.validation.examples.copy()
        examples["sentence"] = self.shards.sentences(0)[examples["sentence"]]
        return examples


@dataclass(frozen=True)
class Accuracy:
    """How many examples of each order there were, and how many of them a classifier got right."""

    straight: int
    straight_right: int
    inverted: int
    inverted_right: int

    @classmethod
    def of(cls, logits: np.ndarray, examples: np.ndarray) -> Accuracy:
        inverted, said_inverted = examples["order"] == INVERTED, logits > 0
        masks = ~inverted, ~inverted & ~said_inverted, inverted, inverted & said_inverted
        return cls(*(int(mask.sum()) for mask in masks))

    @property
    def overall(self) -> float:
        return (self.straight_right + self.inverted_right) / (self.straight + self.inverted)

    def __str__(self) -> str:
        right = self.straight_right, self.inverted_right
        return describe_accuracy(("straight", "inverted"), (self.straight, self.inverted), right)


def make_dataset(
    corpus: AlignedCorpus,
    rule: str = "sampled",
    max_examples: int | None = None,
    seed: int = 1,
    store: ArrayStore | None = None,
) -> Dataset:
    """The held-out examples do not depend on `max_examples`, and smaller samples lie in larger."""
    shards, store, rng = Shards(corpus), store or ArrayStore(), np.random.default_rng(seed)
    counts = [np.zeros(len(text.vocabulary), np.int64) for text in (corpus.source, corpus.target)]
    sizes: dict[int, int] = {}
    inverted = 0
    for shard in progress(range(len(shards)), "Examples"):
        part = shards.read(shard)
        examples = extract_examples(part, rule, [seed, 0, shard])
        if shard == 0:
            is_held_out = np.isin(examples["sentence"], hold_out(part, shard, rng)[1])
            examples, held_out = examples[~is_held_out], examples[is_held_out]
        if max_examples is not None:
            wanted = max_examples - sum(sizes.values())
            examples = examples[np.sort(rng.permutation(len(examples))[:wanted])]
        if len(examples):
            store.put("examples", shard, examples)
            sizes[shard] = len(examples)
            inverted += int(np.count_nonzero(examples["order"] == INVERTED))
            _count_words(part, examples, counts)
        del part, examples
        if sum(sizes.values()) == max_examples:
            break
    if not sizes:
        raise InputError(NOTHING_TO_LEARN)
    source, target = map(_vocabulary, (corpus.source, corpus.target), counts)
    validation = ExampleShard(encode_words(shards.read(0), source, target), held_out)
    return Dataset(source, target, sizes, inverted, validation, shards, store)


def most_words(shards: Shards) -> int:
    """A bound on the two vocabularies' joint size, which is known before any example is."""
    if len(shards) > 1:
        texts = shards.corpus.source, shards.corpus.target
        return sum(min(len(text.vocabulary), MOST_WORDS) for text in texts)
    counts = np.bincount(shards.corpus.source.words), np.bincount(shards.corpus.target.words)
    return sum(min(int(np.sum(count >= _LEAST_COUNT)), MOST_WORDS) for count in counts)


def encode_words(
    corpus: AlignedCorpus, source_vocabulary: list[str], target_vocabulary: list[str]
) -> EncodedCorpus:
    def encode(text: Text, vocabulary: list[str]) -> tuple[np.ndarray, np.ndarray]:
        ids = {word: index for index, word in enumerate(vocabulary, 1)}
        by_corpus_id = np.array([ids.get(word, UNKNOWN) for word in text.vocabulary], np.int32)
        return by_corpus_id[text.words], text.starts

    return EncodedCorpus(
        *encode(corpus.source, source_vocabulary), *encode(corpus.target, target_vocabulary)
    )


def cross_entropy(logits: np.ndarray, examples: np.ndarray) -> float:
    """Equation 15 of the paper: the mean of -ln P(the true order)."""
    return float(np.logaddexp(0, np.where(examples["order"] == INVERTED, -logits, logits)).mean())


def _count_words(corpus: AlignedCorpus, examples: np.ndarray, counts: list[np.ndarray]) -> None:
    """Add the words that lie within any of the examples to each language's `counts`."""
    target_start = np.minimum(examples["left_target_start"], examples["right_target_start"])
    target_end = np.maximum(examples["left_target_end"], examples["right_target_end"])
    spans = (examples["start"], examples["end"]), (target_start, target_end)
    for text, (start, end), total in zip((corpus.source, corpus.target), spans, counts):
        offset, size = text.starts[examples["sentence"]], len(text.words) + 1
        opened = np.bincount(offset + start, minlength=size)
        opened -= np.bincount(offset + end, minlength=size)
        total += np.bincount(text.words[np.cumsum(opened)[:-1] > 0], minlength=len(total))


def _vocabulary(text: Text, counts: np.ndarray) -> list[str]:
    """The words that occur often enough, commonest first."""
    commonest = np.argsort(-counts, kind="stable")[:MOST_WORDS]
    return [text.vocabulary[word] for word in commonest if counts[word] >= _LEAST_COUNT]
