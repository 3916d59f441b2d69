"""The folder from which tuning resumes. docs/tuning.md describes its files."""

from __future__ import annotations

import json
import re
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.metrics.bleu import bleu
from btgdecoder.progress import log
from btgdecoder.storage.files import PathLike, atomic_path, write_text
from btgdecoder.tuning.pool import Pool

FORMAT = "btgdecoder tuning"
VERSION = 1
POOL = "pool"  # Names the scratch folders in which pools go to a cluster's workers.
_MANIFEST = "tuning.json"
_OURS = re.compile(r"(\.partial-\w+-)?(start|seed-\d+-(round-\d+|best))\.npz")


class Tuned(NamedTuple):
    """Weights, and the BLEU of what the decoder really produced with them."""

    weights: np.ndarray
    bleu: float


class Round(NamedTuple):
    """Weights, and the n-best lists decoded with them."""

    weights: np.ndarray
    lists: Pool

    @property
    def statistics(self) -> np.ndarray:
        """Of the decoder's output: the first entry of each list."""
        return self.lists.statistics[self.lists.starts[:-1]].sum(axis=0)

    @property
    def result(self) -> Tuned:
        return Tuned(self.weights, float(bleu(self.statistics)))


class TuningFolder:
    """Holds the work of one task, which `fingerprint` identifies, for any number of seeds."""

    def __init__(self, path: PathLike, fingerprint: str) -> None:
        self.path = Path(path)
        found = self._read_fingerprint()
        for left_by_a_kill in self.path.glob(f".partial-*-{POOL}"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        if found == fingerprint:
            return
        if found is not None:
            log.info(f"{path} was made with other models, text or settings; starting afresh.")
            self._delete("*")
        with write_text(self.path / _MANIFEST) as file:
            json.dump({"format": FORMAT, "version": VERSION, "fingerprint": fingerprint}, file)

    def load_round(self, seed: int, number: int) -> Round | None:
        arrays = self._load(_round_name(seed, number), "weights", *Pool._fields)
        return Round(arrays[0], Pool(*arrays[1:])) if arrays else None

    def save_round(self, seed: int, number: int, decoded: Round) -> None:
        self._save(
            _round_name(seed, number), {"weights": decoded.weights} | decoded.lists._asdict()
        )

    def load_best(self, seed: int) -> Tuned | None:
        arrays = self._load(f"seed-{seed}-best.npz", *Tuned._fields)
        return Tuned(arrays[0], float(arrays[1])) if arrays else None

    def save_best(self, seed: int, best: Tuned) -> None:
        """Record a finished run, whose lists are then of no more use."""
        self._save(f"seed-{seed}-best.npz", best._asdict())
        self._delete(f"*seed-{seed}-round-*")

    def remove(self) -> None:
        self._delete("*")
        (self.path / _MANIFEST).unlink(missing_ok=True)
        with suppress(OSError):  # It holds files that are not ours.
            self.path.rmdir()

    def _read_fingerprint(self) -> str | None:
        path = self.path / _MANIFEST
        if not path.is_file():
            if any(_OURS.fullmatch(file.name) for file in self.path.glob("*")):
                raise InputError("is missing; delete its folder to tune afresh", path)
            return None
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format"] != FORMAT:
                raise ValueError
            if manifest["version"] > VERSION:
                problem = f"has format version {manifest['version']}, newer than {VERSION}"
                raise InputError(f"{problem}; upgrade btgdecoder", path)
            return manifest["fingerprint"]
        except (ValueError, LookupError, TypeError):
            raise InputError("is damaged or not ours; tune in another folder", path) from None

    def _load(self, name: str, *keys: str) -> list[np.ndarray]:
        path = self.path / name
        try:
            with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as archive:
                return [archive[key] for key in keys]
        except FileNotFoundError:
            return []
        except (zipfile.BadZipFile, EOFError, KeyError, ValueError):
            log.warning(f"{path} is damaged; doing its work again.")
            return []

    def _save(self, name: str, arrays: dict) -> None:
        with atomic_path(self.path / name) as scratch:
            np.savez(scratch, **arrays)

    def _delete(self, pattern: str) -> None:
        for file in self.path.glob(pattern):
            if _OURS.fullmatch(file.name):
                file.unlink(missing_ok=True)


def _round_name(seed: int, number: int) -> str:
    """No chance is involved before the first round, so all seeds share it."""
    return "start.npz" if number == 1 else f"seed-{seed}-round-{number}.npz"
