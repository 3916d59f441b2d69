"""A sentence is *seen* if a corpus has its source or a reference, whatever the case and spacing."""

from __future__ import annotations

import hashlib
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from btgdecoder.text.normalizing import fold

TRAINING_TEXT = Path("corpus/train.source"), Path("corpus/train.target")  # In a training folder.


def text_key(text: str) -> int:
    letters = "".join(fold(text).lower().split())
    return int.from_bytes(hashlib.blake2b(letters.encode(), digest_size=8).digest(), "little")


def pair_keys(pairs: Iterable[Sequence[str]]) -> np.ndarray:
    """[pair, side]"""
    keys = array("Q", (text_key(text) for pair in pairs for text in pair))
    return np.array(keys, np.uint64).reshape(-1, 2)


def shares_a_side(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.isin(keys[:, 0], others[:, 0]) | np.isin(keys[:, 1], others[:, 1])
