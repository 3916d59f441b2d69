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
    best, last, one = heap[0].item, np.uint64(size - 1), np.uint64(1)
    score = heap[last].score
    hole, child = np.uint64(0), one  # Unsigned, which spares each index a test of its sign.
    while child < last:
        child += np.uint64(heap[child + one].score > heap[child].score)
        if heap[child].score <= score:
            break
        heap[hole] = heap[child]
        hole, child = child, child + child + one
    heap[hole] = heap[last]
    return best
