"""A packed forest: every way in which a search reached each of its hypotheses."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.capacity import Capacity
from btgdecoder.kernels import CapacityExceeded, inlined

NONE = -1
BOUNDARY = 2  # The label of an edge that adds <s> or </s>.

# An edge has two children, in the order in which their strings are joined, or none. The label of
# one with none is its option.
EDGE = np.dtype(
    [
        ("score", np.float64),  # Its own share: a derivation's score is the sum over its edges.
        ("label", np.int32),
        ("first", np.int32),
        ("second", np.int32),
        ("next", np.int32),  # Another edge into the same node.
    ]
)


class Forest(NamedTuple):
    best_edges: np.ndarray  # By node: the head of its list of edges, which is also its best.
    edges: np.ndarray
    edge_count: np.ndarray
    leaves: np.ndarray  # The options,
    strings: np.ndarray  # and the strings of their phrases.


def make_forest(leaves: np.ndarray, strings: np.ndarray, capacity: Capacity) -> Forest:
    best_edges, edges = np.empty(capacity.nodes, np.int32), np.empty(capacity.edges, EDGE)
    return Forest(best_edges, edges, np.zeros(1, np.int64), leaves, strings)


@inlined
def new_edge(forest: Forest, label: int, first: int, second: int, score: float) -> int:
    index = forest.edge_count[0]
    if index == len(forest.edges):
        raise CapacityExceeded("edges")
    forest.edge_count[0] += 1
    edge = forest.edges[index]
    edge.label, edge.first, edge.second, edge.next = label, first, second, NONE
    edge.score = score
    return index


@inlined
def add_edge(forest: Forest, nodes: np.ndarray, node: int, edge: int, score: float) -> None:
    """Give a node another edge, by which it scores `score`. The node keeps its best score."""
    edges, best = forest.edges, forest.best_edges[node]
    if score > nodes[node].score:
        nodes[node].score = score
        edges[edge].next, forest.best_edges[node] = best, edge
    else:
        edges[edge].next, edges[best].next = edges[best].next, edge
