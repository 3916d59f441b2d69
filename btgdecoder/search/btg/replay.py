"""The features of the trees that were found.

The search lets a winner's vectors stand for those recombined with it. Here each tree gets its own.
"""

from __future__ import annotations

import numpy as np

from btgdecoder.features.orders import INVERTED
from btgdecoder.kernels import inner
from btgdecoder.reordering import blocks as scoring
from btgdecoder.search.btg.cube import ChartState
from btgdecoder.search.forest import BOUNDARY, NONE
from btgdecoder.search.kbest import KBest
from btgdecoder.search.options import MARKER, target_of
from btgdecoder.search.replay import Replay, reordering_features, start_features


@inner
def score_steps(replay: Replay, search: ChartState, kbest: KBest) -> None:
    for index in range(replay.counts[0].steps):
        step, derivation = replay.steps[index], kbest.derivations[replay.derivations[index]]
        edge, node = search.chart.forest.edges[derivation.edge], search.chart.nodes[derivation.node]
        step.start, step.end = node.start, node.end
        # The search already has the block of a node's best derivation, if it ever merged that node.
        step.block = node.block if derivation.rank == 0 else NONE
        start_features(replay, search.options, index, edge.lm)
        features = reordering_features(replay, search.options, index)
        if step.first != NONE:
            _score_merge(replay, search.scorer, step, features)
        elif step.entry != MARKER:
            _score_phrase(search, step, features)


@inner
def _score_phrase(search: ChartState, step: np.record, features: np.ndarray) -> None:
    target = target_of(search.options, step.label)
    scoring.add_phrase_features(search.scorer, step.start, step.end, target, features)
    if step.block == NONE and scoring.reads_blocks(search.scorer):
        step.block = scoring.start_block(search.scorer, step.start, step.end, target)


@inner
def _score_merge(
    replay: Replay, scorer: scoring.BlockModels, step: np.record, features: np.ndarray
) -> None:
    first, second = replay.steps[step.first], replay.steps[step.second]
    if step.label == BOUNDARY:
        step.block = second.block
        return
    left, right = (second, first) if step.label == INVERTED else (first, second)
    scoring.add_span_features(scorer, left.start, left.end, right.end, step.label, features)
    if scoring.reads_blocks(scorer):
        scoring.add_pair_features(scorer, left.block, right.block, step.label, features)
        if step.block == NONE:
            step.block = scoring.compose(scorer, left.block, right.block, step.label)
