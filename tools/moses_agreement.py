"""Check a wide search against Moses' best translations: their totals, and their features.

The list must come from a run with no table limit and these weights: 0.5 for the language model,
0.2 for each table score and for phrases, and -1 for words. Without --reordering-table, it must be
monotone, with no reordering model, and the BTG search is checked. With it, the stack search is: the
run had a distortion limit of 6, and 0.3 for distortion and each wbe-msd-bidirectional-fe score.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from btgdecoder import Decoder
from btgdecoder.cli.arguments import add_overrides, add_threads
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.escaping import unescape
from btgdecoder.text.source import Source

TOLERANCE = 0.01
LEAST_SHARE = 0.95
WEIGHTS = (
    "weights={lm: 0.5, translation: [0.2, 0.2, 0.2, 0.2], word_penalty: -1, phrase_penalty: 0.2}"
)
# Moses' labels, in the order of our features.
LABELS = ["LM0", "TranslationModel0", "WordPenalty0", "PhrasePenalty0"]
REORDERING_LABELS = ["Distortion0", "LexicalReordering0"]
TABLE_SCORES = slice(1, 5)


class Best(NamedTuple):
    text: str
    features: np.ndarray
    total: float

    def has_derivation_of(self, other: Best) -> bool:
        """Moses' list shows no phrases, but the sums of their table scores give them away."""
        difference = self.features[TABLE_SCORES] - other.features[TABLE_SCORES]
        return self.text == other.text and abs(difference).max() < TOLERANCE / 10


def settings(reordering_table: str | None) -> list[str]:
    search = "table_limit: 0, threshold: 0"
    if reordering_table is None:
        search += ", max_inversion: 0, beam: 500, pop_limit: 1000"
        return [f"search={{{search}}}", WEIGHTS, "weights.reordering=0"]
    search += ", algorithm: stack, distortion_limit: 6, beam: 1000, pop_limit: 5000"
    lexicalized = {"model": "lexicalized", "type": "msd-bidirectional-fe", "path": reordering_table}
    models = json.dumps([{"model": "distance"}, lexicalized], ensure_ascii=False)
    return [f"search={{{search}}}", f"reordering={models}", WEIGHTS, "weights.reordering=0.3"]


def parse_entry(line: str, labels: Sequence[str]) -> Best:
    _, text, features, total = line.split("|||")
    values = dict(re.findall(r"(\w+)=([-+.\de ]+)", features))
    numbers = " ".join(values[label] for label in labels).split()
    return Best(unescape(text.strip()), np.array(numbers, float), float(total))


def judge(ours: Sequence[Best], theirs: Sequence[Best], may_better: bool) -> bool:
    """Print how far two searches agree, and return whether that is far enough."""
    pairs = list(zip(ours, theirs, strict=True))
    lead = np.array([one.total - other.total for one, other in pairs])
    matched, higher = (abs(lead) <= TOLERANCE).sum(), (lead > TOLERANCE).sum()
    print(f"{matched} of {len(lead)} match, {higher} are higher, {(lead < -TOLERANCE).sum()} lower")
    differences = {
        number: abs(one.features[: len(other.features)] - other.features).max()
        for number, (one, other) in enumerate(pairs)
        if one.has_derivation_of(other)
    }
    unequal = [number for number, difference in differences.items() if difference > TOLERANCE]
    print(
        f"{len(differences)} have the same derivation; "
        f"their features differ by at most {max(differences.values(), default=0):.4f}"
    )
    for number in unequal:
        print(f"{number}: ours {ours[number].features}, Moses' {theirs[number].features}")
    enough = matched + higher >= LEAST_SHARE * len(lead) and (may_better or not higher)
    # A fault that raised every total would otherwise pass for a better search.
    return enough and not unequal and 2 * len(differences) > len(lead)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("config", help="names the phrase table and the language model")
    parser.add_argument("source")
    parser.add_argument("nbest", help="Moses' best translation of the first lines of the source")
    parser.add_argument("--reordering-table", metavar="FILE")
    add_overrides(parser)
    add_threads(parser)
    args = parser.parse_args(arguments)

    reorders = args.reordering_table is not None
    labels = LABELS + REORDERING_LABELS * reorders
    theirs = [parse_entry(line, labels) for line in read_lines(args.nbest)]
    sources = [Source(line.split()) for line in read_lines(args.source)][: len(theirs)]
    system = Decoder(args.config, settings(args.reordering_table) + args.overrides).system
    ours = [
        Best(found.texts[0], found.features[0], found.totals[0])
        for found in map_in_order(system.search, sources, args.threads)
    ]
    return 0 if judge(ours, theirs, may_better=reorders) else 1


if __name__ == "__main__":
    sys.exit(main())
