"""A made-up language pair with a known alignment, for tests that need a whole small system.

The source puts "de" and a modifier before its noun; the target puts the modifier after it.
"""

import numpy as np

from btgdecoder.cli import main


def write_toy_system(folder):
    """Write train, dev and test (.f, .e, .align), a table, a language model and flat.yaml."""
    random = np.random.default_rng(0)
    for name, size in {"train": 300, "dev": 25, "test": 25}.items():
        for suffix, lines in zip(["f", "e", "align"], zip(*(_pair(random) for _ in range(size)))):
            (folder / f"{name}.{suffix}").write_text("\n".join(lines) + "\n")
    source, target, links = (str(folder / f"train.{suffix}") for suffix in ["f", "e", "align"])
    corpus = ["--source", source, "--target", target, "--alignment", links]
    assert main(["extract", *corpus, "-o", str(folder / "table.gz"), "--quiet"]) == 0
    assert main(["lm", "--text", target, "-o", str(folder / "lm.arpa"), "--quiet"]) == 0
    (folder / "flat.yaml").write_text("phrase_table: table.gz\nlanguage_model: lm.arpa\n")
    return folder


def _pair(random):
    source, order = [], []
    for _ in range(random.integers(2, 4)):
        start = len(source)
        verb, modifier, noun = random.integers(25, size=3)
        source += [f"v{verb}", f"m{modifier}", "de", f"n{noun}"]
        order += [start, start + 3, start + 2, start + 1]
    target = [f"{source[position]}x" for position in order]
    links = [f"{position}-{place}" for place, position in enumerate(order)]
    return " ".join(source), " ".join(target), " ".join(links)
