"""The aligner's hidden Markov model, with whole transition matrices."""

import numpy as np


def expectations(emissions, unlinked, weights, reach):
    """Each word's posterior at each position, and the expected count of each near jump."""
    words, positions = emissions.shape
    states = np.arange(-1, positions + 1)
    jumps = states - states[:, None]
    moves = np.where(
        abs(jumps) <= reach, weights[np.clip(jumps + reach, 0, 2 * reach)], weights[-1]
    )
    moves = moves * (states >= 0) / (moves * (states >= 0)).sum(axis=1, keepdims=True, dtype=float)
    arrivals = [moves * np.pad(row, 1) for row in emissions] + [moves * (states == positions)]
    steps = [x + y * np.eye(len(states)) for x, y in zip(arrivals, [*unlinked, 0])]
    forward, backward = [states == -1], [np.ones(len(states))]
    for step, last in zip(steps, steps[::-1]):
        forward.append(forward[-1] @ step)
        backward.insert(0, last @ backward[0])
    taken = np.array([forward[n][:, None] * x * backward[n + 1] for n, x in enumerate(arrivals)])
    taken /= forward[-1].sum()
    counts = [taken[:, jumps == jump].sum() for jump in range(-reach, reach + 1)]
    return taken.sum(axis=1)[:words, 1:-1], counts
