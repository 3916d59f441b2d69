"""The features of the trees that were found.

The search lets a winner's vectors stand for those recombined with it. Here each tree gets its own.
"""

from __future__ import annotations

import numpy as np

from btgdecoder.features.options import MARKER, target_of
from btgdecoder.features.orders import INVERTED
from btgdecoder.kernels import inner
from btgdecoder.neural import junctions
from btgdecoder.reordering import blocks
from btgdecoder.search.btg.cube import ChartState
from btgdecoder.search.btg.merges import add_merge_features
from btgdecoder.search.forest import BOUNDARY, NONE
from btgdecoder.search.kbest import KBest
from btgdecoder.search.ngrams import add_junction_features
from btgdecoder.search.replay import Replay, start_features


@inner
def score_steps(replay: Replay, search: ChartState, kbest: KBest, length: int) -> None:
    chart, classifiers = search.chart, search.classifiers
    for index in range(replay.counts[0].steps):
        step, derivation = replay.steps[index], kbest.derivations[replay.derivations[index]]
        edge, node = chart.forest.edges[derivation.edge], chart.nodes[derivation.node]
        step.start, step.end = node.start, node.end
        # The search already has the block of a node's best derivation, if it ever merged that node.
        step.block = node.block if derivation.rank == 0 else NONE
        start_features(replay, search.store, search.options, index)
        if step.first != NONE:
            before, after = chart.states[edge.first], chart.states[edge.second]
            add_junction_features(chart.lms, before, after, replay.features[index])
            ends = chart.nodes[edge.first].last_end, chart.nodes[edge.second].first_end
            junctions.add_junction_features(chart.joint, ends[0], ends[1], replay.features[index])
            _score_merge(replay, search, length, step, replay.features[index])
        elif step.entry != MARKER and step.block == NONE and blocks.reads_blocks(classifiers):
            target = target_of(search.options, step.label)
            step.block = blocks.start_block(classifiers, step.start, step.end, target)


@inner
def _score_merge(
    replay: Replay, search: ChartState, length: int, step: np.record, features: np.ndarray
) -> None:
    first, second, classifiers = (
        replay.steps[step.first],
        replay.steps[step.second],
        search.classifiers,
    )
    if step.label == BOUNDARY:
        step.block = second.block
        return
    left, right = (second, first) if step.label == INVERTED else (first, second)
    scores = search.plan.scores
    add_merge_features(scores, length, left.start, left.end, right.end, step.label, features)
    if blocks.reads_blocks(classifiers):
        blocks.add_pair_features(classifiers, left.block, right.block, step.label, features)
        if step.block == NONE:
            step.block = blocks.compose(classifiers, left.block, right.block, step.label)
