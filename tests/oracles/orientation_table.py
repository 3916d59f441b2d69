"""A reordering table joined to a phrase table with a dictionary."""

import math

import numpy as np

from btgdecoder.text.escaping import unescape


def table_pairs(table):
    """Each entry's source and target words, in the compiled order."""
    arrays, words = table.arrays, {number: word for word, number in table.source_ids.items()}
    sources = {0: ()}
    for node in range(len(arrays.node_words)):
        for child in range(*arrays.child_starts[node : node + 2]):
            sources[child] = (*sources[node], words[arrays.node_words[child]])
        for entry in range(*arrays.entry_starts[node : node + 2]):
            target = arrays.target_words[slice(*arrays.target_starts[entry : entry + 2])]
            yield sources[node], tuple(table.target_vocabulary[word] for word in target)


def join(lines, kind, table):
    rows = {}
    for line in lines:
        *phrases, scores = line.split("|||")
        key = tuple(tuple(map(unescape, phrase.split())) for phrase in phrases)
        rows[key] = [max(math.log(p), -100) if p else -100 for p in map(float, scores.split())]
    sides = len(kind.conditioning)
    return np.array([rows.get(pair[:sides], [0] * kind.width) for pair in table_pairs(table)])
