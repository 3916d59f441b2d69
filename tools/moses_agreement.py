"""Check the totals of a wide monotone search against a Moses n-best list.

The list must come from a monotone Moses run with no table limit and no reordering model.
"""

from __future__ import annotations

import argparse
import sys

import numpy as np

from btgdecoder import Decoder
from btgdecoder.text.lines import read_lines
from btgdecoder.text.source import Source

TOLERANCE = 0.01
SETTINGS = [
    "search={max_inversion: 0, table_limit: 0, threshold: 0, beam: 500, pop_limit: 1000}",
    "weights={lm: 0.5, translation: [0.2, 0.2, 0.2, 0.2], word_penalty: -1, phrase_penalty: 0.2}",
    "weights.reordering=0",
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("source")
    parser.add_argument("nbest", help="Moses' best translation of the first lines of the source")
    args = parser.parse_args()

    theirs = np.array([float(line.split("|||")[-1]) for line in read_lines(args.nbest)])
    sources = [Source(line.split()) for line in read_lines(args.source)][: len(theirs)]
    system = Decoder(args.config, SETTINGS).system
    lead = np.array([found.totals[0] for found in system.search_all(sources)]) - theirs
    matched, higher = (abs(lead) <= TOLERANCE).sum(), (lead > TOLERANCE).sum()
    print(f"{matched} of {len(lead)} match, {higher} are higher, {(lead < -TOLERANCE).sum()} lower")
    return int(higher > 0 or matched < 0.95 * len(lead))


if __name__ == "__main__":
    sys.exit(main())
