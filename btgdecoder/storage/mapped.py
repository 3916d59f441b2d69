"""Arrays that lie in files, and take memory only for the pages in use."""

from __future__ import annotations

import mmap
import os
import weakref

import numpy as np
from numpy.typing import DTypeLike

from btgdecoder.storage.files import PathLike

_models: weakref.WeakValueDictionary[int, mmap.mmap] = weakref.WeakValueDictionary()


def map_model(descriptor: int, access: int = mmap.ACCESS_READ) -> mmap.mmap:
    """A whole file, whose pages `release_models` gives back."""
    data = mmap.mmap(descriptor, 0, access=access)
    _models[id(data)] = data
    return data


def release_models() -> None:
    for reference in _models.valuerefs():  # A copy: another thread may be loading a model.
        release_pages(reference())


def map_array(path: PathLike, dtype: DTypeLike) -> np.ndarray:
    """A whole file of ours. It is writable, so kernels take it for the same type as any array."""
    if not os.path.getsize(path):  # An empty file cannot be mapped.
        return np.empty(0, dtype)
    with open(path, "r+b") as file:
        return np.frombuffer(mmap.mmap(file.fileno(), 0), dtype)


def release_pages(*arrays: np.ndarray | mmap.mmap | None) -> None:
    """Give back the pages of the files under these arrays, which return when next touched.

    Nothing is lost, and other threads may go on reading. An array in memory is left alone.
    """
    for array in arrays:
        owner: object = array
        while isinstance(owner, np.ndarray):
            owner = owner.base
        if isinstance(owner, memoryview):
            owner = owner.obj
        if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            owner.madvise(mmap.MADV_DONTNEED)
