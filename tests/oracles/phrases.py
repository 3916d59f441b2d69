"""Phrase extraction and scoring straight from the definitions, on dictionaries of strings."""

import itertools
import math
from collections import Counter, defaultdict


def spans(length, max_length):
    pairs = itertools.combinations(range(length + 1), 2)
    return [range(start, end) for start, end in pairs if end - start <= max_length]


def blocks(source_length, target_length, links, max_length):
    """The pairs of spans that hold a link, and cut none."""
    pairs = itertools.product(spans(source_length, max_length), spans(target_length, max_length))
    return [
        (f, e)
        for f, e in pairs
        if all((i in f) == (j in e) for i, j in links) and any(i in f for i, _ in links)
    ]


def count_pairs(corpus, max_length):
    """{(source phrase, target phrase): Counter of alignments}, from (source, target, links)."""
    pairs = defaultdict(Counter)
    for source, target, links in corpus:
        for f, e in blocks(len(source), len(target), links, max_length):
            inside = tuple(sorted((i - f.start, j - e.start) for i, j in links if i in f))
            pairs[tuple(source[i] for i in f), tuple(target[j] for j in e)][inside] += 1
    return dict(pairs)


def word_counts(corpus):
    """How often each (source word, target word) is linked; None stands for no word."""
    counts = Counter()
    for source, target, links in corpus:
        counts.update((source[i], target[j]) for i, j in links)
        counts.update((f, None) for i, f in enumerate(source) if i not in {i for i, _ in links})
        counts.update((None, e) for j, e in enumerate(target) if j not in {j for _, j in links})
    return counts


def lexical_weight(counts, source, target, links):
    """lex(target | source)."""

    def probability(e, f):
        return counts[f, e] / sum(count for (given, _), count in counts.items() if given == f)

    factors = []
    for position, e in enumerate(target):
        givens = [source[i] for i, j in links if j == position] or [None]
        factors.append(sum(probability(e, f) for f in givens) / len(givens))
    return math.prod(factors)


def swapped(pairs):
    return [pair[::-1] for pair in pairs]


def phrase_probabilities(counts, smoothing):
    """{(f, e): p(e | f)}, from {(f, e): count}."""
    n = Counter(counts.values())
    discount = {"none": lambda n, count: 0, "good-turing": good_turing, "kneser-ney": kneser_ney}
    totals, withheld, partners = Counter(), Counter(), Counter(e for _, e in counts)
    for (f, _), count in counts.items():
        totals[f] += count
        withheld[f] += discount[smoothing](n, count)
    probabilities = {}
    for (f, e), count in counts.items():
        probabilities[f, e] = (count - discount[smoothing](n, count)) / totals[f]
        if smoothing == "kneser-ney":
            probabilities[f, e] += withheld[f] / totals[f] * partners[e] / len(counts)
    return probabilities


def good_turing(n, count):
    if count >= 10:
        return 0
    shares = [(c + 1) / c * (n[c + 1] + 0.1) / (n[c] + 0.1) for c in range(1, count + 1)]
    return count * (1 - min(1, max(0.01, *shares)))


def kneser_ney(n, count):
    discounts = [0.5, 1, 1.5]
    if n[1] and n[2] and n[3] and n[4]:
        y = n[1] / (n[1] + 2 * n[2])
        estimates = [1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3]]
        discounts = estimates if min(estimates) > 0 else discounts
    return discounts[min(count, 3) - 1]


def significance(corpus, f, e):
    """-ln p by Fisher's exact test, from the sentence pairs that hold each phrase."""

    def holding(side, phrase):
        return {
            number
            for number, words in enumerate(pair[side] for pair in corpus)
            if any(tuple(words[i : i + len(phrase)]) == phrase for i in range(len(words)))
        }

    sources, targets = holding(0, f), holding(1, e)
    return fisher(len(sources & targets), len(sources), len(targets), len(corpus))


def fisher(both, source, target, sentences):
    ways = sum(
        math.comb(source, shared) * math.comb(sentences - source, target - shared)
        for shared in range(both, min(source, target) + 1)
    )
    return math.log(math.comb(sentences, target)) - math.log(ways)
