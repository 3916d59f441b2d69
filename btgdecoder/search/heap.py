"""A binary max-heap of scored integers, in a preallocated array. The caller keeps its size."""

from __future__ import annotations

import numpy as np

from btgdecoder.kernels import inner

HEAP_ITEM = np.dtype([("score", np.float64), ("item", np.int64)])


@inner
def push(heap: np.ndarray, size: int, score: float, item: int) -> None:
    """Add to a heap that held `size` items."""
    hole = size
    while hole > 0 and heap[(hole - 1) >> 1].score < score:
        heap[hole] = heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    heap[hole].score = score
    heap[hole].item = item


@inner
def pop(heap: np.ndarray, size: int) -> int:
    """Remove and return the best of `size` items."""
    best = heap[0].item
    last = size - 1
    hole, child = 0, 1
    while child < last:
        child += heap[child + 1].score > heap[child].score
        if heap[child].score <= heap[last].score:
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = heap[last]
    return best
