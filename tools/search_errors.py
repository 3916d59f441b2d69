"""Measure what search settings cost in BLEU and in model score, and what reranking would win back.

Each SETTINGS argument is a `search` section, such as '{preset: fast, beam: 4}'. Reranking takes the
best of the forest's 200 best strings by their true scores, with every vector composed exactly.
"""

from __future__ import annotations

import argparse
import time

import numpy as np
import sacrebleu

from btgdecoder import Decoder
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.source import Source

RERANKED = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", "--config", required=True)
    parser.add_argument("--source", required=True, help="tokenised")
    parser.add_argument("--reference", required=True, help="tokenised")
    parser.add_argument("--rerank", action="store_true")
    parser.add_argument("settings", nargs="+")
    args = parser.parse_args()
    sources = [Source(line.split()) for line in read_lines(args.source)]
    references = [list(read_lines(args.reference))]
    metric = sacrebleu.BLEU(tokenize="none", force=True, references=references)

    def describe(choices: list[tuple[str, float]]) -> str:
        texts, totals = zip(*choices)
        return (
            f"BLEU {metric.corpus_score(texts, None).score:.2f}, mean score {np.mean(totals):.3f}"
        )

    for settings in args.settings:
        system = Decoder(args.config, [f"search={settings}"]).system
        system.search(sources[0])
        started, firsts, bests = time.process_time(), [], []
        for source in sources:
            found = system.search(source, RERANKED if args.rerank else 1)
            for choices, index in (firsts, 0), (bests, found.totals.argmax()):
                choices.append((found.texts[index], found.totals[index]))
        speed = len(sources) / (time.process_time() - started)
        print(f"{settings}: {describe(firsts)}, {speed:.0f} sentences/CPU s", flush=True)
        if args.rerank:
            changed = sum(first != best for first, best in zip(firsts, bests))
            print(f"  reranked: {describe(bests)}, {changed} sentences changed")


if __name__ == "__main__":
    main()
