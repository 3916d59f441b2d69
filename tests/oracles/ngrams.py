"""Language models as dictionaries: {n-gram: (log10 probability, log10 back-off)}."""

import math
from collections import Counter, defaultdict


def read_arpa(text):
    rows = (line.split("\t") for line in text.split("\n") if "\t" in line)
    return {
        tuple(words.split(" ")): (float(probability), float(backoff[0]) if backoff else 0.0)
        for probability, words, *backoff in rows
    }


def format_arpa(model, order):
    sections = [[ngram for ngram in model if len(ngram) == n] for n in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(s)}" for n, s in enumerate(sections, 1))]
    for n, section in enumerate(sections, 1):
        lines += ["", f"\\{n}-grams:"]
        for ngram in section:
            probability, backoff = model[ngram]
            lines.append(f"{probability}\t{' '.join(ngram)}" + f"\t{backoff}" * (backoff != 0))
    return "\n".join([*lines, "", "\\end\\", ""])


def log10_probability(model, ngram):
    """Of an n-gram's last word, given the others."""
    if ngram in model:
        return model[ngram][0]
    if len(ngram) == 1:
        return -100.0
    return model.get(ngram[:-1], (0, 0))[1] + log10_probability(model, ngram[1:])


def word_scores(model, words, context=()):
    """The natural log probability of each word after `context` and the words before it."""
    known = (*context, *(word if (word,) in model else "<unk>" for word in words))
    stops = range(len(context) + 1, len(known) + 1)
    return [math.log(10) * log10_probability(model, known[:stop]) for stop in stops]


def sentence_score(model, words):
    return sum(word_scores(model, [*words, "</s>"], ["<s>"]))


def ngrams_of(words, order):
    tokens = ("<s>", *words, "</s>")
    return [tokens[i : i + n] for n in range(1, order + 1) for i in range(len(tokens) - n + 1)]


def random_model(random, sentences, order, keep=lambda ngram: True):
    """Arbitrary numbers for the sentences' n-grams. `keep` prunes those above the unigrams."""
    ngrams = dict.fromkeys(ngram for words in sentences for ngram in ngrams_of(words, order))
    return {
        ngram: (
            round(random.uniform(-4, -1.5), 4),
            round(random.uniform(-1, 0.2), 4)
            if len(ngram) < order and random.random() < 0.6
            else 0,
        )
        for ngram in [("<unk>",), *ngrams]
        if len(ngram) == 1 or keep(ngram)
    }


def kneser_ney(sentences, order, thresholds):
    counts = Counter(ngram for words in sentences for ngram in ngrams_of(words, order))
    preceded = Counter(ngram[1:] for ngram in counts)
    adjusted = {
        ngram: count if len(ngram) == order or ngram[0] == "<s>" else preceded[ngram]
        for ngram, count in counts.items()
    }
    adjusted["<s>",] = adjusted["<unk>",] = 0
    markers = {("<s>",), ("</s>",), ("<unk>",)}
    kept = {ngram for ngram in counts if counts[ngram] > thresholds[len(ngram) - 1]} | markers

    probabilities = {(): 1 / (sum(len(ngram) == 1 for ngram in kept) - 1)}
    backoffs = {}
    for n in range(1, order + 1):
        followers = defaultdict(dict)
        for ngram, count in adjusted.items():
            if len(ngram) == n:
                followers[ngram[:-1]][ngram] = count
        discount = discounts([count for ngram, count in adjusted.items() if len(ngram) == n])
        for context, seen in followers.items():
            total = sum(seen.values())
            taken = sum(discount[min(c, 3)] if ngram in kept else c for ngram, c in seen.items())
            backoffs[context] = taken / total
            for ngram in kept.intersection(seen):
                own = (seen[ngram] - discount[min(seen[ngram], 3)]) / total
                probabilities[ngram] = own + backoffs[context] * probabilities[ngram[1:]]
    probabilities["<s>",] = 1
    return {g: (math.log10(probabilities[g]), math.log10(backoffs.get(g, 1))) for g in kept}


def discounts(counts):
    n = Counter(counts)
    if n[1] and n[2] and n[3]:
        y = n[1] / (n[1] + 2 * n[2])
        found = [1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3]]
        if min(found) > 0:
            return [0, *found]
    return [0, 0.5, 1, 1.5]
