"""The hypotheses of one sentence: a packed forest, with recombination."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.features.options import Options, target_of
from btgdecoder.features.orders import INVERTED
from btgdecoder.kernels import CapacityExceeded, inlined, inner
from btgdecoder.kernels.hashing import mix, next_slot, slot_of
from btgdecoder.neural import junctions
from btgdecoder.neural.junctions import ABSENT
from btgdecoder.reordering import blocks
from btgdecoder.reordering.block import NO_WORD
from btgdecoder.search import ngrams
from btgdecoder.search.forest import BOUNDARY, NONE, Forest, add_edge, make_forest, new_edge
from btgdecoder.search.phrases import PhraseStore

NODE = np.dtype(
    [
        # Its first words count with the context they have so far; `join` puts that right.
        ("score", np.float64),
        ("key", np.uint64),
        ("block", np.int32),  # Its row in the reordering model, or NONE until that is needed.
        ("first_word", np.int32),
        ("last_word", np.int32),
        ("first_end", np.int32),  # Its outermost options, as the joint model knows them.
        ("last_end", np.int32),
        ("start", np.int16),
        ("end", np.int16),
    ],
    align=True,
)
_COUNTS = np.dtype([(name, np.int64) for name in ("nodes", "ranked", "cell_start")])


class Chart(NamedTuple):
    recombine: bool
    nodes: np.ndarray
    states: np.ndarray  # By node.
    forest: Forest  # A merge's label is its order, or BOUNDARY.
    ranked: np.ndarray  # Nodes, best first within each cell.
    by_key: np.ndarray  # A hash table of the nodes of the cell being built.
    lms: ngrams.LanguageModels
    joint: junctions.WeightedJunctions
    counts: np.ndarray


def make_chart(
    recombine: bool,
    store: PhraseStore,
    options: Options,
    joint: junctions.WeightedJunctions,
    capacity: Capacity,
) -> Chart:
    return Chart(
        recombine,
        np.empty(capacity.nodes, NODE),
        ngrams.make_states(store.lms, capacity.nodes),
        make_forest(options.rows, store.strings, capacity),
        np.empty(
            2 * capacity.nodes, np.int32
        ),  # A node may also be in a cell that includes its own.
        np.empty(2 * capacity.queue, np.int32),
        store.lms,
        joint,
        np.zeros(1, _COUNTS),
    )


@inlined
def clear(chart: Chart) -> None:
    counts = chart.counts[0]
    counts.nodes = counts.ranked = chart.forest.edge_count[0] = 0
    for slot in range(len(chart.by_key)):
        chart.by_key[slot] = NONE


@inner
def add_option(
    chart: Chart, store: PhraseStore, options: Options, classifiers: blocks.BlockModels, index: int
) -> None:
    new, option = chart.counts[0].nodes, options.rows[index]
    node, target = chart.nodes[new], target_of(options, index)
    node.score = option.score
    node.first_word = target[0] if len(target) else NO_WORD
    node.last_word = target[len(target) - 1] if len(target) else NO_WORD
    node.first_end = node.last_end = junctions.end_of(option, index)
    ngrams.copy_states(chart.lms, store.states[option.phrase], chart.states[new])
    edge = new_edge(chart.forest, index, NONE, NONE, node.score)
    _add_or_recombine(chart, classifiers, edge)


@inner
def add_merge(
    chart: Chart,
    classifiers: blocks.BlockModels,
    first: int,
    second: int,
    order: int,
    score: float,
) -> None:
    """Add the hypothesis that joins two nodes, given in target order, and has `score` in all."""
    new = chart.counts[0].nodes
    node, before, after = chart.nodes[new], chart.nodes[first], chart.nodes[second]
    node.score = score
    node.first_word = after.first_word if before.first_word == NO_WORD else before.first_word
    node.last_word = before.last_word if after.last_word == NO_WORD else after.last_word
    junctions.join_ends(before, after, node)
    ngrams.join(chart.lms, chart.states[first], chart.states[second], chart.states[new])
    edge = new_edge(chart.forest, order, first, second, score - before.score - after.score)
    _add_or_recombine(chart, classifiers, edge)


@inner
def add_goal(chart: Chart, last_prefix: np.record, marker: np.record) -> int:
    """End every whole translation with </s>, all in one node."""
    goal, end = chart.counts[0].nodes, chart.ranked[marker.first_node]
    for rank in range(last_prefix.node_count):
        prefix = chart.ranked[last_prefix.first_node + rank]
        lm = ngrams.junction_score(chart.lms, chart.states[prefix], chart.states[end])
        edge = new_edge(chart.forest, BOUNDARY, prefix, end, lm)
        score = chart.nodes[prefix].score + chart.nodes[end].score + lm
        if rank == 0:
            chart.nodes[goal].score, chart.nodes[goal].block = score, NONE
            chart.nodes[goal].start, chart.nodes[goal].end = 0, last_prefix.end
            chart.forest.best_edges[goal] = edge
        else:
            add_edge(chart.forest, chart.nodes, goal, edge, score)
    return goal


@inner
def _add_or_recombine(chart: Chart, classifiers: blocks.BlockModels, edge: int) -> None:
    """Keep the node written just past the last, or give its edge to one with the same future."""
    new = chart.counts[0].nodes
    node = chart.nodes[new]
    if chart.recombine:
        boundary_words = blocks.recombination_key(classifiers, node.first_word, node.last_word)
        node.key = mix(ngrams.both_keys(chart.lms, chart.states[new]), boundary_words)
        if chart.joint.column != ABSENT:
            ends = junctions.recombination_key(chart.joint, node.first_end, node.last_end)
            node.key = mix(node.key, ends)
        slot = slot_of(node.key, chart.by_key)
        while chart.by_key[slot] >= chart.counts[0].cell_start:
            if chart.nodes[chart.by_key[slot]].key == node.key:
                add_edge(chart.forest, chart.nodes, chart.by_key[slot], edge, node.score)
                return
            slot = next_slot(slot, chart.by_key)
        chart.by_key[slot] = new
    if new + 1 == len(chart.nodes):
        raise CapacityExceeded("nodes")
    node.block, chart.forest.best_edges[new] = NONE, edge
    chart.counts[0].nodes += 1


@inner
def make_block(chart: Chart, options: Options, classifiers: blocks.BlockModels, node: int) -> None:
    """Give a node the block of its best edge. Most nodes are never merged, and never get one."""
    edge = chart.forest.edges[chart.forest.best_edges[node]]
    if edge.first != NONE and edge.label == BOUNDARY:  # <s> changes nothing about a block.
        edge = chart.forest.edges[chart.forest.best_edges[edge.second]]
    if edge.first == NONE:
        start, end = chart.nodes[node].start, chart.nodes[node].end
        block = blocks.start_block(classifiers, start, end, target_of(options, edge.label))
    else:
        first, second = chart.nodes[edge.first].block, chart.nodes[edge.second].block
        left, right = (second, first) if edge.label == INVERTED else (first, second)
        block = blocks.compose(classifiers, left, right, edge.label)
    chart.nodes[node].block = block
