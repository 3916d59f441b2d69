"""Reordering examples by their definition, and small aligned corpora to test with."""

import itertools

import numpy as np

from btgdecoder.text.corpus import AlignedCorpus, Text


def spans(length):
    return itertools.combinations(range(length + 1), 2)


def all_examples(links, source_length, target_length):
    """Every (order, start, split, end, left target span, right target span) of a sentence pair."""
    blocks = [
        (start, end, low, high)
        for start, end in spans(source_length)
        for low, high in spans(target_length)
        if any(start <= i < end for i, _ in links)
        and all((start <= i < end) == (low <= j < high) for i, j in links)
    ]
    return {
        (int(right[3] == left[2]), left[0], left[1], right[1], *left[2:], *right[2:])
        for left in blocks
        for right in blocks
        if left[1] == right[0] and (left[3] == right[2] or right[3] == left[2])
    }


def aligned_corpus(triples):
    """From (source words, target words, links) for each sentence pair."""
    sources, targets, links = zip(*triples)
    points = [point for own in links for point in sorted(set(own))]
    starts = np.cumsum([0] + [len(set(own)) for own in links])
    texts = Text.from_sentences(sources), Text.from_sentences(targets)
    return AlignedCorpus(*texts, np.array(points, np.int32).reshape(-1, 2), starts)


def postposition_language(rng, sentences):
    """Triples for a language that says "noun p" where its translation says "P NOUN"."""
    for _ in range(sentences):
        source, target, links = [], [], []
        for _ in range(rng.integers(2, 6)):
            i, noun, marker = len(source), f"n{rng.integers(12)}", f"p{rng.integers(3)}"
            if rng.random() < 0.4:
                source += [noun, marker]
                target += [marker.upper(), noun.upper()]
                links += [(i, i + 1), (i + 1, i)]
            else:
                source.append(noun)
                target.append(noun.upper())
                links.append((i, i))
        yield source, target, links


def write_corpus(folder, triples):
    """Write three files, and return the command-line flags that name them."""
    flags = []
    for name, column in zip(("source", "target", "alignment"), zip(*triples)):
        if name == "alignment":
            column = [[f"{i}-{j}" for i, j in links] for links in column]
        (folder / name).write_text("".join(" ".join(line) + "\n" for line in column), "utf-8")
        flags += [f"--{name}", str(folder / name)]
    return flags


def write_vectors(path, words, dimension):
    """Random vectors in word2vec's text format."""
    rows = np.random.default_rng(0).normal(size=(len(words), dimension))
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, rows)]
    path.write_text("\n".join([f"{len(words)} {dimension}", *lines, ""]), encoding="utf-8")
    return path
