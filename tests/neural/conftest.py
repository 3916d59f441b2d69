import numpy as np
import pytest

from btgdecoder.text.corpus import AlignedCorpus, Text


def aligned(pairs):
    """A corpus from (source words, target words, links) triples."""
    sources, targets, links = zip(*pairs)
    flat = np.array([link for own in links for link in sorted(set(own))], np.int32).reshape(-1, 2)
    starts = np.cumsum([0, *(len(set(own)) for own in links)])
    return AlignedCorpus(Text.from_sentences(sources), Text.from_sentences(targets), flat, starts)


def noisy_pair(rng, length):
    """Few word types; links near the diagonal or reversed, with gaps and strays."""
    target_length = length + int(rng.integers(3))
    places = np.arange(length)
    for _ in range(2):
        start, end = np.sort(rng.integers(length + 1, size=2))
        places[start:end] = places[start:end][::-1].copy()
    links = [(i, int(j)) for i, j in enumerate(places) if rng.random() < 0.85]
    links += [(int(rng.integers(length)), int(rng.integers(target_length)))] * int(rng.integers(2))
    source = [f"s{word}" for word in rng.integers(5, size=length)]
    return source, [f"t{word}" for word in rng.integers(5, size=target_length)], links


@pytest.fixture(scope="session")
def make_corpus():
    return aligned


@pytest.fixture(scope="session")
def noisy_pairs():
    rng = np.random.default_rng(0)
    return [noisy_pair(rng, 2 + index % 5) for index in range(45)]
