"""A trained reordering model, and its file."""

from __future__ import annotations

import json
import math
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from btgdecoder.errors import InputError
from btgdecoder.storage.files import PathLike, atomic_path, check_expansion

FORMAT = "btgdecoder reordering model"
VERSION = 2  # Version 1 has no joint model.
UNKNOWN = 0

# A damaged archive may also claim a method of packing that is unknown, or an array of any size.
_DAMAGE: tuple[type[Exception], ...] = (
    *(zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError),
    *(RuntimeError, MemoryError),
)


@dataclass(frozen=True)
class ModelFile:
    """Parameters by part, with the vocabularies that they share.

    Word i of a vocabulary has id i + 1; every other word has id UNKNOWN. `scores` maps each
    score's name to its default weight, in the order of `parts`.
    """

    model: str  # maxent or neural, as in the config
    architecture: str
    scores: dict[str, float]
    source_vocabulary: list[str]
    target_vocabulary: list[str]
    parts: dict[str, dict[str, np.ndarray]]

    @cached_property
    def _source_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.source_vocabulary, 1)}

    @cached_property
    def _target_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.target_vocabulary, 1)}

    def source_ids(self, words: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self._source_ids.get, words, repeat(UNKNOWN)), np.int32, len(words))

    def target_ids(self, words: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self._target_ids.get, words, repeat(UNKNOWN)), np.int32, len(words))

    def save(self, path: PathLike) -> None:
        """Write an .npz file. The same model always gives the same bytes."""
        header = {
            "format": FORMAT,
            "version": VERSION,
            "model": self.model,
            "architecture": self.architecture,
            "scores": self.scores,
            "parts": list(self.parts),
            "source_vocabulary": self.source_vocabulary,
            "target_vocabulary": self.target_vocabulary,
        }
        arrays = {"header": np.frombuffer(json.dumps(header, ensure_ascii=False).encode(), "u1")}
        for kind, part in self.parts.items():
            arrays |= {f"{kind}.{name}": array for name, array in part.items()}
        with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)

    @classmethod
    def load(cls, path: PathLike) -> ModelFile:
        try:
            with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as archive:
                members = zipfile.ZipFile(file).infolist()
                check_expansion(path, sum(member.file_size for member in members))
                return cls._from_arrays(dict(archive), path)
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror}); check the path", path) from None
        except _DAMAGE:
            problem = "is damaged or not a reordering model; make one with btg train-reordering"
            raise InputError(problem, path) from None

    @classmethod
    def _from_arrays(cls, arrays: dict[str, np.ndarray], path: PathLike) -> ModelFile:
        header = json.loads(bytes(arrays.pop("header")))
        if header["format"] != FORMAT:
            raise ValueError
        if header["version"] > VERSION:
            problem = f"has format version {header['version']}, newer than {VERSION}"
            raise InputError(f"{problem}; upgrade btgdecoder", path)
        parts: dict[str, dict[str, np.ndarray]] = {kind: {} for kind in header["parts"]}
        for key, array in arrays.items():
            if not np.isfinite(array).all():
                raise InputError(f"{key} holds NaN or infinity; train the model again", path)
            kind, name = key.split(".", 1)
            parts[kind][name] = array
        scores = dict(header["scores"])
        if not all(map(math.isfinite, scores.values())):
            raise ValueError
        vocabularies = header["source_vocabulary"], header["target_vocabulary"]
        return cls(header["model"], header["architecture"], scores, *vocabularies, parts)
