"""Slow twins of the tuning kernels, and random pools to try them on."""

import numpy as np
from sacrebleu.metrics import BLEU

from btgdecoder.tuning.pool import Pool


def sacrebleu_statistics(candidate, references):
    metric = BLEU(lowercase=True, tokenize="none", force=True)
    score = metric.corpus_score([candidate], [[reference] for reference in references])
    return [score.sys_len, score.ref_len, *score.counts, *score.totals]


def sacrebleu_score(statistics):
    length, reference_length, *counts = (int(count) for count in statistics)
    return BLEU.compute_bleu(counts[:4], counts[4:], length, reference_length, "exp").score


def bleu_of_winners(pool, scores):
    rows = [
        start + np.argmax(scores[start:end]) for start, end in zip(pool.starts, pool.starts[1:])
    ]
    return sacrebleu_score(pool.statistics[rows].sum(axis=0))


def expected_statistics(pool, weights):
    scores = pool.features.astype(float) @ weights + pool.fixed_scores
    total = np.zeros(pool.statistics.shape[1])
    for start, end in zip(pool.starts, pool.starts[1:]):
        masses = np.exp(scores[start:end] - scores[start:end].max())
        total += masses / masses.sum() @ pool.statistics[start:end]
    return total


def mira_offsets(pool, region, sentences, offset, background, max_step, decay):
    """The weights' offset in their region after each visit to a sentence, and the background."""
    offsets = [offset]
    for sentence in sentences:
        rows, weights = range(*pool.starts[sentence : sentence + 2]), region.at(offsets[-1])
        score = {row: pool.features[row] @ weights + pool.fixed_scores[row] for row in rows}
        gain = {}
        for row in rows:
            length, reference_length, *counts = background + pool.statistics[row]
            precision = np.prod(np.divide(counts[:4], counts[4:])) ** (1 / 4)
            gain[row] = background[1] * precision * min(1, np.exp(1 - reference_length / length))
        _, hope = max((score[row] + gain[row], row) for row in rows)
        _, fear = max((score[row] - gain[row], row) for row in rows)
        loss = gain[hope] - gain[fear] - (score[hope] - score[fear])
        direction = region.axes * (pool.features[hope] - pool.features[fear])
        step = min(max_step, loss / (direction @ direction)) if loss > 0 else 0
        offset = offsets[-1] + step * direction
        offsets.append(offset / max(1, np.linalg.norm(offset)))
        background = np.maximum(decay * background + pool.statistics[max(rows, key=score.get)], 1)
    return offsets[1:], background


def random_pool(random, sentences=8, most=12, width=4, whole=False):
    """With `whole`, features are small whole numbers: many lines are parallel or share a corner."""
    starts = np.cumsum([0, *random.integers(1, most + 1, sentences)])
    size = starts[-1]
    features = random.integers(-2, 3, (size, width)) if whole else random.normal(size=(size, width))
    totals = random.integers(6, 15, (size, 1)) - np.arange(4)
    matches = np.sort(random.integers(0, totals + 1))[:, ::-1].clip(max=totals)
    statistics = np.hstack([totals[:, :1], np.full((size, 1), 10), matches, totals])
    fixed_scores = -1.0 * (random.random(size) < 0.1)
    return Pool(
        features.astype(np.float32),
        fixed_scores.astype(np.float32),
        statistics.astype(np.int32),
        starts,
    )
