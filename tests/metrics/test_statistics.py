import numpy as np
import pytest

from btgdecoder.metrics.bleu import bleu
from btgdecoder.metrics.statistics import bleu_statistics
from oracles.tuning import sacrebleu_score, sacrebleu_statistics

WORDS = ["a", "A", "b", "ab", "ba", "É", "é", "的", "<s>", "|||", "a\u00a0b", "b\x1ca", "\x01"]


def random_sentence(random, shortest):
    return " ".join(random.choice(WORDS, random.integers(shortest, 14)))


@pytest.mark.parametrize("seed", range(20))
def test_statistics_and_bleu_are_sacrebleus(seed):
    random = np.random.default_rng(seed)
    references = [random_sentence(random, 1) for _ in range(1 + seed % 4)]
    candidates = ["", *references, *(random_sentence(random, 0) for _ in range(20))]
    statistics = bleu_statistics(candidates, references)
    assert statistics.tolist() == [sacrebleu_statistics(text, references) for text in candidates]
    assert bleu(statistics) == pytest.approx([sacrebleu_score(row) for row in statistics])


def test_of_two_equally_close_references_the_shorter_counts():
    assert bleu_statistics(["a b c"], ["a b c d", "a b"])[0, 1] == 2
