"""Find where a system loses the references: in its options, the table limit, search or model.

python tools/losses.py -c config.yaml --source dev.zh --reference dev.en
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from btgdecoder import Decoder
from btgdecoder.cli.arguments import add_overrides
from btgdecoder.explaining.derivation import Derivation
from btgdecoder.explaining.phrasebook import Phrasebook
from btgdecoder.explaining.verdict import judge
from btgdecoder.features.options import FIRST_OPTION, target_of
from btgdecoder.metrics.bleu import bleu
from btgdecoder.metrics.statistics import bleu_statistics
from btgdecoder.search.search import Search
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.source import Source
from btgdecoder.tuning.development import checked_set

SIZES = 1, 10, 50, 200
PLACES = "in the output", "in the 200 best", "in an option", "past the table limit", "in no option"


def offered(search: Search, source: Source, words: Sequence[str]) -> set[str]:
    """Those of the words that some option holds."""
    search.read(source)
    options = search.options
    ids = np.concatenate([target_of(options, row) for row in range(FIRST_OPTION, options.size[0])])
    return {word for word, found in zip(words, np.isin(search.ids_of(words), ids)) if found}


def fate(book: Phrasebook, source: Source, output: Derivation, reference: list[str]) -> str:
    """Pruning is to blame only for a reference that would have won."""
    verdict = judge(book, source, [output], reference)
    if verdict.outcome == "pruned" and verdict.derivation:
        return "pruned" if verdict.derivation.total > output.total else "scores lower"
    return verdict.outcome


def oracle_bleu(lists: Sequence[np.ndarray]) -> float:
    """Each sentence in turn takes the candidate that is best for the corpus's BLEU."""
    chosen = np.array([rows[0] for rows in lists], np.float64)
    for index, rows in 2 * list(enumerate(lists)):
        chosen[index] = rows[bleu(chosen.sum(axis=0) - chosen[index] + rows).argmax()]
    return float(bleu(chosen.sum(axis=0)))


def print_shares(title: str, counts: Counter[str], names: Iterable[str]) -> None:
    print(f"{title}:", ", ".join(f"{counts[name] / counts.total():.1%} {name}" for name in names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", "--config", required=True)
    parser.add_argument("--source", required=True)
    parser.add_argument("--reference", required=True)
    add_overrides(parser)
    args = parser.parse_args()
    decoder, references = Decoder(args.config, args.overrides), read_lines(args.reference)
    lines, system = list(read_lines(args.source)), decoder.system
    pairs = checked_set(decoder, lines, [[line] for line in references], args.source)

    book = Phrasebook(system)
    unlimited = book.open_search()
    limited = type(unlimited)(system.models, system.config.search, unlimited.weights)
    places, outcomes, lists = Counter[str](), Counter[str](), []
    for source, texts in zip(*pairs):
        found, words = system.search(source, max(SIZES)), texts[0].split()
        lists.append(bleu_statistics(found.texts, texts))
        outcomes[fate(book, source, Derivation.of(found, 0), words)] += 1
        rungs = [set(found.words(0)), set(" ".join(found.texts).split())]
        rungs += [offered(limited, source, words), offered(unlimited, source, words), set(words)]
        for word in words:
            places[next(name for name, rung in zip(PLACES, rungs) if word in rung)] += 1
    print_shares("Reference words", places, PLACES)
    print_shares("Whole references", outcomes, sorted(outcomes))
    for size in SIZES:
        print(f"BLEU of the best of {size}: {oracle_bleu([rows[:size] for rows in lists]):.2f}")


if __name__ == "__main__":
    main()
