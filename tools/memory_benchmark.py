"""What a translation memory gains and costs.

python tools/memory_benchmark.py -c config.yaml --text test.zh test.en \\
    --unrelated news.zh news.en --large train.zh train.en
"""

from __future__ import annotations

import argparse
import itertools
import re
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sacrebleu.metrics import BLEU

from btgdecoder import Decoder, TranslationMemory
from btgdecoder.cli.arguments import add_overrides
from btgdecoder.storage.lines import read_lines
from btgdecoder.translating.teaching import learn_pairs

Pairs = list[tuple[str, str]]
_LARGE, _TERMS = 100_000, 100
_INVENTED = "zorvane", "quillet frame"


class Term(NamedTuple):
    source: str
    old: str
    line: str
    reference: str
    later: list[str]  # The lines that hold it.


def bleu(outputs: list[str], pairs: Pairs) -> str:
    references = [reference for _, reference in pairs]
    return f"{BLEU(lowercase=True, force=True).corpus_score(outputs, [references]).score:.2f}"


def translate(decoder: Decoder, pairs: Pairs, tm: TranslationMemory | None) -> list[str]:
    return [decoder.translate(line, tm=tm) for line, _ in pairs]


def post_edit(decoder: Decoder, pairs: Pairs) -> None:
    tm, outputs, returned = TranslationMemory(), [], 0
    for line, correction in pairs:
        outputs.append(decoder.translate(line, tm=tm))
        decoder.learn(line, correction, tm)
        returned += decoder.translate(line, tm=tm) == correction
    print(f"BLEU with post-edits: {bleu(outputs, pairs)}")
    print(f"Corrections that come back: {returned:,} of {len(pairs):,}")


def terms(decoder: Decoder, pairs: Pairs) -> Iterator[Term]:
    """Long words that both the system and a reference give for one source word."""
    lines, first = defaultdict(list), {}
    for line, reference in pairs:
        for sentence in decoder.nbest(line, 1)[0].sentences:
            for word in set(sentence.source_words):
                lines[word].append(line)
            links = Counter(i for i, _ in sentence.alignment)
            for i, j in sentence.alignment:
                word, old = sentence.source_words[i], sentence.words[j]
                is_plain = links[i] == 1 and len(old) > 4 and old.isalpha() and old != word
                if is_plain and reference.lower().split().count(old) == 1:
                    first.setdefault(word, (line, reference, old, len(lines[word])))
    for word, (line, reference, old, seen) in first.items():
        if 3 <= len(later := lines[word][seen:]) <= 30:
            yield Term(word, old, line, reference, later)


def uses(decoder: Decoder, term: Term, new: str, is_known: bool, is_light: bool) -> list[bool]:
    """Correct one line, and see which later ones have the new translation."""

    def source(line: str) -> str:
        return line if is_known else line.replace(term.source, "魑魅")

    text, tm = decoder.translate(term.line) if is_light else term.reference, TranslationMemory()
    decoder.learn(source(term.line), re.sub(rf"(?i)\b{term.old}\b", new, text), tm)
    return [new in decoder.translate(source(each), tm=tm).lower() for each in term.later]


def change_terms(decoder: Decoder, pairs: Pairs) -> None:
    chosen = list(zip(itertools.islice(terms(decoder, pairs), _TERMS), itertools.cycle(_INVENTED)))
    for is_known, is_light in itertools.product((False, True), (True, False)):
        used = [x for each in chosen for x in uses(decoder, *each, is_known, is_light)]
        print(
            f"{len(chosen)} terms for {'known' if is_known else 'unknown'} words, put once into "
            f"{'our translation' if is_light else 'the reference'}: "
            f"{statistics.mean(used):.1%} of {len(used):,}"
        )


def time_large(decoder: Decoder, pairs: Pairs, large: Pairs, path: Path) -> None:
    def seconds(work, *arguments) -> float:
        start = time.perf_counter()
        work(*arguments)
        return time.perf_counter() - start

    filling = seconds(
        learn_pairs, decoder.system, decoder.text, large, len(large), TranslationMemory(path)
    )
    opening = seconds(lambda: decoder.translate(pairs[0][0], tm=TranslationMemory(path)))
    print(f"{len(large):,} entries: learnt in {filling:.0f} s, {path.stat().st_size >> 20} MB")
    print(f"Opening it and translating a line: {opening:.2f} s")
    tm = TranslationMemory(path)
    print(f"BLEU with it: {bleu(translate(decoder, pairs, tm), pairs)}")
    turns = [[seconds(translate, decoder, pairs, each) for each in (None, tm)] for _ in range(3)]
    print(f"Time with it, against none: {statistics.median(b / a for a, b in turns):.2f}")
    times = sorted(1000 * seconds(decoder.learn, *pair, tm) for pair in pairs[:500])
    print(f"Learning a pair: {statistics.median(times):.1f} ms; 95% within {times[-25]:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", "--config", required=True)
    both = {"nargs": 2, "metavar": ("SOURCE", "TARGET")}
    parser.add_argument("--text", required=True, help="whole documents, in order", **both)
    parser.add_argument("--unrelated", help="for a memory of another subject", **both)
    parser.add_argument("--large", help=f"for a memory of {_LARGE:,} entries", **both)
    add_overrides(parser)
    args = parser.parse_args()
    decoder = Decoder(args.config, args.overrides)
    pairs, unrelated, large = (
        list(itertools.islice(zip(*map(read_lines, paths or ())), _LARGE))
        for paths in (args.text, args.unrelated, args.large)
    )

    print(f"BLEU with no memory: {bleu(translate(decoder, pairs, None), pairs)}")
    post_edit(decoder, pairs)
    change_terms(decoder, pairs)
    if unrelated:
        learn_pairs(
            decoder.system, decoder.text, unrelated, len(unrelated), tm := TranslationMemory()
        )
        print(f"BLEU with the unrelated memory: {bleu(translate(decoder, pairs, tm), pairs)}")
    if large:
        with tempfile.TemporaryDirectory() as folder:
            time_large(decoder, pairs, large, Path(folder, "large.tm"))


if __name__ == "__main__":
    main()
