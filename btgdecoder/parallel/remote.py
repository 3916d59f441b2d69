"""A worker's side of a cluster: running shards, once it is sure of its code and its files."""

from __future__ import annotations

import functools
import hashlib
import os
import pickle
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import btgdecoder
from btgdecoder.errors import BtgError, Changed

MARKER = ".shared"  # In a scratch folder, for as long as its owner wants it.


class Unfit(BtgError):
    """What is wrong with this worker. The client puts the worker's address before it."""


class Outcome(NamedTuple):
    """The results of a batch of shards, up to any error that a user is meant to read."""

    results: list[Any]
    error: BaseException | None


@functools.cache
def code_digest() -> str:
    """Results are the same only if the code is, and a checkout's version number does not tell."""
    package, digest = Path(btgdecoder.__file__).parent, hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def serve(folders: Sequence[Path], work: bytes, shards: bytes) -> bytes:
    """Apply the pickled function `work` to each shard, and return the pickled Outcome."""
    results: list[Any] = []
    for folder in folders:
        if not os.path.exists(folder / MARKER):
            return pickle.dumps(Outcome(results, _unseen(folder.parent)))
    try:
        function = pickle.loads(work)
        for shard in pickle.loads(shards):
            results.append(function(shard))
    except Changed as error:
        return pickle.dumps(Outcome(results, _unseen(Path(str(error.path)))))
    except (BtgError, OSError, MemoryError) as error:
        return pickle.dumps(Outcome(results, error))
    finally:
        for folder in folders:
            if not os.path.exists(folder / MARKER):  # The client gave up while we wrote here.
                shutil.rmtree(folder, ignore_errors=True)
    return pickle.dumps(Outcome(results, None))


def _unseen(path: Path) -> Unfit:
    if os.path.exists(path) and not path.is_dir():
        return Unfit(f"sees another {path}; share the file, and leave it alone while in use")
    return Unfit(f"cannot see {path}; use a file system that every worker mounts at the same path")
