"""Small word-aligned corpora, as lists of (source words, target words, links)."""

import random

from btgdecoder.cli import main
from btgdecoder.phrases import training
from btgdecoder.sorting import spilling
from btgdecoder.text.corpus import read_aligned

WORDS = ["a", "a\x01", "的", "|||", "&amp;", "~", "<s>", "x\u2028y"]


def random_corpus(seed, sentences=60):
    rng = random.Random(seed)
    corpus = []
    for _ in range(sentences):
        source, target = (rng.choices(WORDS[: seed + 3], k=rng.randint(0, 8)) for _ in "fe")
        points = [(i, j) for i in range(len(source)) for j in range(len(target))]
        density = rng.choice([0.05, 0.3, 0.5])
        links = [(i, j) for i, j in points if rng.random() < density / (1 + (i - j) ** 2)]
        corpus.append((source, target, links))
    return corpus


def save(corpus, folder):
    rows = [(f, e, [f"{i}-{j}" for i, j in links]) for f, e, links in corpus]
    paths = [folder / name for name in ("source", "target", "alignment")]
    for column, path in enumerate(paths):
        path.write_bytes("".join(" ".join(row[column]) + "\n" for row in rows).encode())
    return paths


def train(corpus, folder, **settings):
    training.train_phrase_table(read_aligned(*save(corpus, folder)), folder / "table", **settings)
    return (folder / "table").read_bytes()


def extract(paths, output, *more):
    source, target, alignment = map(str, paths)
    files = ["--source", source, "--target", target, "--alignment", alignment, "-o", str(output)]
    return main(["extract", *files, *more])


def use_small_shards(monkeypatch, shards=6):
    """Make about so many, however little data there is."""

    def plan(resources, total, *more):
        return spilling.plan_shards(resources, total, *more)[0], total // shards + 1

    monkeypatch.setattr(training, "plan_shards", plan)
