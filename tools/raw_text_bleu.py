"""What the raw-text layer costs or gains in BLEU, against translating tokenised text.

python tools/raw_text_bleu.py -c config.yaml --source raw.zh --reference raw.en
"""

from __future__ import annotations

import argparse
import time

from sacrebleu.metrics import BLEU

from btgdecoder import Decoder
from btgdecoder.cli.arguments import add_overrides, add_threads
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.source import Source


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", "--config", required=True, help="a system for raw text")
    parser.add_argument("--source", required=True)
    parser.add_argument("--reference", required=True)
    add_overrides(parser)
    add_threads(parser)
    args = parser.parse_args()
    decoder = Decoder(args.config, args.overrides)
    lines, references = list(read_lines(args.source)), list(read_lines(args.reference))
    decoder.translate(lines[0])  # Compiling is not timed.

    start = time.process_time()
    sources = (Source(decoder.text.source_words(line)) for line in lines)
    plain = [found.texts[0] for found in map_in_order(decoder.system.search, sources, args.threads)]
    middle = time.process_time()
    finished = list(decoder.translate_stream(lines, args.threads))
    end = time.process_time()

    tokenised = [" ".join(decoder.text.target_words(line)) for line in references]
    tokenizer = "zh" if decoder.text.settings.target_language == "zh" else "13a"
    for name, metric, outputs, expected in (
        ("tokenised path", BLEU(tokenize="none", force=True), plain, tokenised),
        ("raw, lower-cased", BLEU(tokenize=tokenizer, lowercase=True), finished, references),
        ("raw, cased", BLEU(tokenize=tokenizer), finished, references),
    ):
        print(f"{name:18}{metric.corpus_score(outputs, [expected])}  {metric.get_signature()}")
    print(f"CPU seconds: tokenised {middle - start:.1f}, raw {end - middle:.1f}")


if __name__ == "__main__":
    main()
