"""Examples made ready for a classifier: some held out, and words turned into a model's ids."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.reordering.blocks import INVERTED
from btgdecoder.reordering.examples import extract_examples
from btgdecoder.reordering.model import UNKNOWN
from btgdecoder.text.corpus import AlignedCorpus, Text

DEFAULT_WEIGHT = 3.4  # Of ln P(order), beside the config's other default weights.
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 3000  # Of the sentences.
_LEAST_COUNT = 2  # Rarer words become the unknown word, which is how that gets trained.


class Words(NamedTuple):
    """A corpus in a model's word ids. Sentence i begins at `source[source_starts[i]]`."""

    source: np.ndarray
    source_starts: np.ndarray
    target: np.ndarray
    target_starts: np.ndarray


@dataclass(frozen=True)
class Dataset:
    source_vocabulary: list[str]
    target_vocabulary: list[str]
    words: Words
    training: np.ndarray  # EXAMPLE
    held_out: np.ndarray  # From other sentences. Empty if the corpus is very small.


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
        counts = {
            "examples": (self.straight_right + self.inverted_right, self.straight + self.inverted),
            "straight": (self.straight_right, self.straight),
            "inverted": (self.inverted_right, self.inverted),
        }
        return ", ".join(
            f"{right / seen:.1%} of {seen:,} {name}" if seen else f"no {name}"
            for name, (right, seen) in counts.items()
        )


def make_dataset(
    corpus: AlignedCorpus, rule: str = "sampled", max_examples: int | None = None, seed: int = 1
) -> Dataset:
    """The held-out examples do not depend on `max_examples`, and smaller samples lie in larger."""
    examples = extract_examples(corpus, rule, seed)
    if len(examples) == 0:
        raise InputError(
            "the corpus has no two adjacent blocks to learn from; "
            "give tokenised sentences of several words, and their alignment"
        )
    rng = np.random.default_rng([seed, 1])
    sentences = np.unique(examples["sentence"])
    count = min(int(_HELD_OUT_SHARE * len(sentences)), _MOST_HELD_OUT)
    is_held_out = np.isin(examples["sentence"], rng.choice(sentences, count, replace=False))
    kept = np.flatnonzero(~is_held_out)
    if max_examples is not None:
        kept = np.sort(rng.permutation(kept)[:max_examples])
    training = examples[kept]

    sentence = training["sentence"]
    target_start = np.minimum(training["left_target_start"], training["right_target_start"])
    target_end = np.maximum(training["left_target_end"], training["right_target_end"])
    source = _vocabulary(corpus.source, sentence, training["start"], training["end"])
    target = _vocabulary(corpus.target, sentence, target_start, target_end)
    words = encode_words(corpus, source, target)
    return Dataset(source, target, words, training, examples[is_held_out])


def encode_words(
    corpus: AlignedCorpus, source_vocabulary: list[str], target_vocabulary: list[str]
) -> Words:
    def encode(text: Text, vocabulary: list[str]) -> tuple[np.ndarray, np.ndarray]:
        ids = {word: index for index, word in enumerate(vocabulary, 1)}
        by_corpus_id = np.array([ids.get(word, UNKNOWN) for word in text.vocabulary], np.int32)
        return by_corpus_id[text.words], text.starts

    return Words(
        *encode(corpus.source, source_vocabulary), *encode(corpus.target, target_vocabulary)
    )


def cross_entropy(logits: np.ndarray, examples: np.ndarray) -> float:
    """Equation 15 of the paper: the mean of -ln P(the true order)."""
    return float(np.logaddexp(0, np.where(examples["order"] == INVERTED, -logits, logits)).mean())


def _vocabulary(text: Text, sentence: np.ndarray, start: np.ndarray, end: np.ndarray) -> list[str]:
    """The words that occur often enough within these spans, commonest first."""
    offset, size = text.starts[sentence], len(text.words) + 1
    opened = np.bincount(offset + start, minlength=size) - np.bincount(offset + end, minlength=size)
    counts = np.bincount(text.words[np.cumsum(opened)[:-1] > 0])
    return [
        text.vocabulary[w] for w in np.argsort(-counts, kind="stable") if counts[w] >= _LEAST_COUNT
    ]
