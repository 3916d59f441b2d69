"""A filter that costs what CTranslate2 costs with a small Transformer, for `benchmark.py`.

It has 6+2 layers, 256 wide, and decodes greedily in int8 on one core. Its weights are random, so
its output is nonsense, and each length is forced to that of the real text, in subwords.
"""

from __future__ import annotations

import argparse
import statistics
import sys
from pathlib import Path

import ctranslate2
import numpy as np
from ctranslate2.specs import TransformerSpec, model_spec

LAYERS, HEADS, WIDTH, FEED_FORWARD = (6, 2), 8, 256, 1536
SUBWORDS = ["<unk>", "<s>", "</s>", *map(str, range(3, 16_000))]
SUBWORDS_A_WORD = 1.1
BATCH = 32


def shape_of(name: str) -> tuple[int, ...]:
    if not name.endswith("weight"):
        return (WIDTH,)  # Of a layer normalisation.
    shapes = {
        "embeddings": (len(SUBWORDS), WIDTH),
        "projection": (len(SUBWORDS), WIDTH),
        "ffn/linear_0": (FEED_FORWARD, WIDTH),
        "ffn/linear_1": (WIDTH, FEED_FORWARD),
        "self_attention/linear_0": (3 * WIDTH, WIDTH),  # Queries, keys and values.
        "/attention/linear_1": (2 * WIDTH, WIDTH),  # The source's keys and values.
    }
    return next((shape for part, shape in shapes.items() if part in name), (WIDTH, WIDTH))


def save_model(folder: Path) -> None:
    def fill(layer: object, name: str, value: object) -> None:
        if value is None:
            weights = rng.standard_normal(shape_of(name), np.float32) / WIDTH**0.5
            setattr(layer, name.rpartition("/")[2], weights)

    rng, spec = np.random.default_rng(0), TransformerSpec.from_config(LAYERS, HEADS)
    model_spec.visit_spec(spec, fill)
    spec.register_source_vocabulary(SUBWORDS)
    spec.register_target_vocabulary(SUBWORDS)
    spec.validate()
    spec.optimize("int8")
    spec.save(str(folder))


def subwords_in(line: str) -> int:
    return max(round(SUBWORDS_A_WORD * len(line.split())), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a folder, which is filled if it is empty")
    parser.add_argument("source", type=Path, help="tokenised, with every line of the input")
    parser.add_argument("reference", type=Path, help="tokenised; it gives the lengths")
    args = parser.parse_args()
    if not any(args.model.iterdir()):
        save_model(args.model)
    translator = ctranslate2.Translator(str(args.model), compute_type="int8", intra_threads=1)
    sides = (path.read_text("utf-8").split("\n") for path in (args.source, args.reference))
    references, lines = dict(zip(*sides)), [line.rstrip("\n") for line in sys.stdin]

    by_length, outputs = sorted(lines, key=subwords_in), {}
    for start in range(0, len(lines), BATCH):
        batch = by_length[start : start + BATCH]
        # A batch can be held to only one length. The mean keeps the number of subwords right.
        length = round(statistics.mean(subwords_in(references[line]) for line in batch))
        results = translator.translate_batch(
            [SUBWORDS[3 : 3 + subwords_in(line)] for line in batch],
            beam_size=1,
            min_decoding_length=length,
            max_decoding_length=length,
        )
        outputs.update(zip(batch, results))
    for line in lines:
        print(*outputs[line].hypotheses[0])


if __name__ == "__main__":
    main()
