"""What a memory offers a sentence, by reading every entry."""

import itertools
import math
from collections import Counter

import numpy as np


def occurrences(sentences, ngram):
    """(entry, position), newest first."""
    return [
        (entry, start)
        for entry, words in enumerate(sentences)
        for start in range(len(words))
        if words[start : start + len(ngram)] == ngram
    ][::-1]


def consistent_target(links, target, start, end):
    """The words that a source span is linked to, unless a link leads from them out of it."""
    linked = [j for i, j in links if start <= i < end]
    if not linked or max(linked) - min(linked) > 2 * (end - start) + 3:
        return None
    inside = range(min(linked), max(linked) + 1)
    if any(j in inside and not start <= i < end for i, j in links):
        return None
    return tuple(target[j] for j in inside)


def phrase_pairs(entries, words, widest):
    """For each (start, end, target): the log of its share of the occurrences."""
    pairs = Counter()
    for start, end in itertools.combinations(range(len(words) + 1), 2):
        found = occurrences([source for source, _, _ in entries], words[start:end])
        for entry, place in found[::-1] if end - start <= widest else ():
            _, target, links = entries[entry]
            if phrase := consistent_target(links, target, place, place + end - start):
                pairs[start, end, phrase] += 1 / (len(found) + 1)
    return {pair: math.log(share) for pair, share in pairs.items()}


def mixture(entries, words, chances):
    """The belief that each word is drawn from the memory, and the memory's share."""
    text, rates = [word for source, _, _ in entries for word in [*source, None]], []
    for word in words:
        distances = [len(text) - place for _, place in occurrences([text], [word])[:8]]
        nearby = sum(300 / (300 + distance) ** 2 for distance in distances)
        reach = distances[-1] if len(distances) == 8 < text.count(word) else len(text) + 1
        rates.append((nearby + len(distances) / (300 + reach)) / 2)
    share, rates = 0.25, np.array(rates)
    for _ in range(5):
        beliefs = share * rates / (share * rates + (1 - share) * chances)
        share = (beliefs.sum() + 1) / (len(words) + 4)
    return beliefs, share


def agreement(entries, words, beliefs, phrase):
    def share(word, translation):
        found = occurrences([source for source, _, _ in entries], [word])[:8]
        return sum(translation in linked(*entries[n][1:], i) for n, i in found) / (len(found) + 1)

    def linked(target, links, i):
        """The first three of the words that lie among its links, and it among theirs."""
        ours = [j for other, j in links if other == i]
        span = range(min(ours), max(ours) + 1)[:3] if ours else []
        theirs = {j: [other for other, k in links if k == j] for j in span}
        return [target[j] for j in span if theirs[j] and min(theirs[j]) <= i <= max(theirs[j])]

    return sum(max(b * share(word, x) for word, b in zip(words, beliefs)) for x in phrase)


def ngram_scores(targets, phrase, surprisal_of):
    def age(ngram):
        return next((len(targets) - 1 - entry for entry, _ in occurrences(targets, ngram)), None)

    words = sum(
        math.log1p(math.exp(surprisal_of(word)) / (100 * (age([word]) + 10)))
        for word in phrase
        if age([word]) is not None
    )
    ages = [age(list(bigram)) for bigram in itertools.pairwise(phrase)]
    return words, sum(20 / (20 + each) for each in ages if each is not None)


def judgement(targets, machine):
    """How much the system needs the memory, and ln of the corrections' length over its own."""
    compared = [(ours, theirs) for ours, theirs in zip(machine[-100:], targets[-100:]) if ours]
    compared = [x for x in compared if max(map(len, x)) <= 2 * min(map(len, x)) + 3]
    lengths = [200 + sum(len(pair[side]) for pair in compared) for side in (0, 1)]
    misses = 79 + sum(word not in ours for ours, theirs in compared for word in theirs)
    need = np.clip((misses / lengths[1] - 0.33) / 0.13, 0, 1.5)
    return need, math.log(lengths[1] / lengths[0])


def neighbours(sources, words, chances):
    """The similarity of each entry that is read, if they are at most 64."""
    ngrams = [words[i : i + n] for n in (1, 2) for i in range(len(words) - n + 1)]
    found = {entry for ngram in ngrams for entry, _ in occurrences(sources, ngram)[:8]}
    rarities = dict(zip(words, np.clip(-np.log(chances) - 3, 0.1, 8)))
    return {
        entry: sum(rarities.get(word, 0) for word in set(sources[entry]))
        / sum(rarities.values())
        * (2 / (1 + len(sources[entry]) / len(words)))
        for entry in found | set(range(len(sources))[-16:])
    }


def neighbour_scores(entries, machine, similarities, need, words, ngram):
    """Of a word or bigram: added lately, added for the sentence's own words, and kept."""
    sums, total = np.zeros(3), 0.4
    for entry, similarity in similarities.items():
        source, target, links = entries[entry]
        theirs, ours = (occurrences([x], ngram) for x in (target, machine[entry] or target))
        similarity *= 1 if machine[entry] else min(need, 1)
        total += similarity * bool(theirs or ours)
        if theirs and ours:
            sums[2] += similarity
        elif theirs:
            places = range(theirs[-1][1], theirs[-1][1] + len(ngram))
            linked = [sorted(i for i, j in links if j == place) for place in places]
            share = np.mean([bool(own) and source[own[0]] in words for own in linked])
            sums[:2] += similarity * np.array([20 / (19 + len(entries) - entry), share])
    return sums / total
