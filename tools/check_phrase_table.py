"""Compare a phrase table, or a reordering table, with one that Moses made from the same text.

    btg extract --source train.zh --target train.en --alignment train.align -o table.gz \\
        --reordering-table wbe-msd-bidirectional-fe msd.gz
    python tools/check_phrase_table.py table.gz moses/phrase-table.gz
    python tools/check_phrase_table.py --reordering msd.gz moses/reordering-table.gz

Moses' table, which is held in memory, may be a part of the whole. Fails unless each of its pairs
is in ours with the same counts and probabilities, and 95% have lexical weights within 1%.
"""

import argparse
import sys

import numpy as np

from btgdecoder.storage.files import read_binary

# Both print six digits, and Moses divides in single precision.
ROUNDING = 2e-5


def read_entries(path, wanted=None):
    """{(source, target): the scores, then any counts}"""
    entries = {}
    with read_binary(path) as lines:
        for line in lines:
            source, target, rest = line.split(b" ||| ", 2)
            if wanted is None or (source, target) in wanted:
                scores_and_counts = b" ".join(rest.split(b"|||")[:3:2])
                entries[source, target] = [float(number) for number in scores_and_counts.split()]
    return entries


def phrase_scores_agree(errors):
    probabilities, counts = errors[:, [0, 2]].max(), errors[:, 4:].max()
    close = (errors[:, [1, 3]] <= 0.01).all(axis=1).mean()
    print(f"Largest relative difference: {probabilities:.1e} in a phrase probability, ", end="")
    print(f"{counts:.1e} in a count")
    print(f"Both lexical weights within 1%: {close:.2%} of pairs")
    return max(probabilities, counts) <= ROUNDING and close >= 0.95


def reordering_scores_agree(errors):
    print(f"Largest relative difference: {errors.max():.1e}")
    return errors.max() <= ROUNDING


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--reordering", action="store_true", help="they are reordering tables")
    parser.add_argument("ours")
    parser.add_argument("moses")
    args = parser.parse_args()
    moses = read_entries(args.moses)
    ours = read_entries(args.ours, wanted=moses)
    print(f"Moses' pairs: {len(moses):,}, of which we lack {len(moses) - len(ours):,}")
    if not ours:
        return 1
    errors = abs(np.array(list(ours.values())) / np.array([moses[pair] for pair in ours]) - 1)
    agree = reordering_scores_agree if args.reordering else phrase_scores_agree
    return 0 if agree(errors) and len(ours) == len(moses) else 1


if __name__ == "__main__":
    sys.exit(main())
