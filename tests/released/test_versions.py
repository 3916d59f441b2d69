"""Every version of every stored format has a frozen sample."""

import ast
import gzip
import importlib
import json
import re
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

FROZEN = Path(__file__).parent
PACKAGE = FROZEN.parents[1] / "btgdecoder"


def of_table(path):
    return struct.unpack_from("<I", path.read_bytes(), len(b"btg phrase table\0"))[0]


def of_seal(path):
    magic, version, _ = struct.unpack("<12sII", path.read_bytes()[-20:])
    return version if magic == b"btg checksum" else None


def of_language_model(path):
    return path.read_bytes().splitlines(keepends=True)[0]


def of_network(path):
    with np.load(path) as archive:
        return json.loads(bytes(archive["header"]))["version"]


def of_memory(path):
    return struct.unpack_from(">I", path.read_bytes(), 60)[0]  # SQLite's user_version.


def of_pack(path):
    return int(zipfile.Path(path, "btgdecoder-pack").read_text())


def of_json(path):
    data = path.read_bytes()
    return json.loads(gzip.decompress(data) if path.suffix == ".gz" else data)["version"]


# For each constant: its samples in a release's folder, and how to read a sample's version.
STORED = {
    "phrases.compiling.storage.VERSION": ("*/phrase-table.btg", of_table),
    "storage.integrity._VERSION": ("*/lm.binary", of_seal),
    "lm.binary._VERSION": ("*/lm.binary", of_language_model),
    "storage.model_file.VERSION": ("*/neural.npz", of_network),
    "text.output.casing.VERSION": ("*/casing.json.gz", of_json),
    "documents.memory_file.VERSION": ("*/*.tm", of_memory),
    "packing.archive.VERSION": ("packs/*.pack", of_pack),
    "pipeline.folder.VERSION": ("*/btg-train.json", of_json),
    "tuning.folder.VERSION": ("*.tuning/tuning.json", of_json),
}
# Keys of the cache, which is made again, and output that we never read back.
NOT_STORED = {
    "lm.model._COMPILER_VERSION",
    "reordering.lexicalized.table.VERSION",
    "evaluation.comparison.JSON_VERSION",
    "translating.jsonl.VERSION",
}


def test_every_version_constant_is_listed():
    constants = {
        ".".join([*path.relative_to(PACKAGE).with_suffix("").parts, node.id])
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        if re.search(r"(^|_)VERSION$", node.id)
    }
    assert constants == {*STORED, *NOT_STORED}


@pytest.mark.parametrize("constant", STORED)
def test_every_version_has_a_sample(constant):
    module, _, name = constant.rpartition(".")
    newest = getattr(importlib.import_module(f"btgdecoder.{module}"), name)
    pattern, version_of = STORED[constant]
    samples = FROZEN.glob(f"[0-9]*/{pattern}")
    needed = set(range(1, newest + 1)) if isinstance(newest, int) else {newest}
    assert needed <= set(map(version_of, samples)), "freeze one; see README.md"
